"""Every built-in method keeps the contract, and `check_method` notices a method that does not."""

import subprocess
import sys
from typing import Literal

import numpy as np
import pytest
from scipy import stats

from audit import registry
from audit.caveats import built_in_wordings
from audit.errors import InputError
from audit.expressions.results import COUNT, ESTIMATE, HIGH, LOW, P_VALUE, SHARE, TEXT
from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.methods.contract import Measured
from audit.protocol.typecheck import with_defaults
from audit.testing import check_method
from audit.weak_rules.findings import rule_findings
from tests.judge.helpers import checked, rows_of, table_of
from tests.lab import ROOT

ARMS = {"between": {"arm": ["a", "b"]}}
GAPS = {"gaps": {"method": "difference", "of": "y", "test": "welch", "by": ["dose"], **ARMS}}
CONTEXT = Context(
    call=lambda _, requests: [{"value": float(np.mean(each["columns"]["of"]))} for each in requests],
    read=lambda _: b"dose,value\n1,0\n2,0\n4,0\n8,0\n",
)
MEASURES = {
    **{name: {"of": "y", "against": "hit"} for name in ("auroc", "average-precision")},
    **{name: {"of": "count > 0", "against": "hit"} for name in ("f1", "kappa")},
    "ece": {"of": "1 / (1 + exp(y))", "against": "hit"},
    "pass-at-k": {"of": "hit", "k": 1},
}
BUILT_IN = [
    ("mean", {"of": "y"}),
    ("rate", {"of": "hit"}),
    ("binomial", {"of": "hit"}),
    ("summary", {"of": "y"}),
    ("difference", {"of": "y", "test": "welch", "margin": 0.5, **ARMS}),
    *(("difference", {"of": "hit", "test": test, **ARMS}) for test in ("newcombe", "fisher")),
    *(
        ("difference", {"of": "y", "test": test, "unit": "pair", "resamples": 199, **ARMS})
        for test in ("paired-t", "sign", "sign-flip")
    ),
    *(("difference", {"of": of, "unit": unit, **ARMS}) for of in ("y", "hit") for unit in ("subject", "pair")),
    ("crossing", {"of": "y - dose", "along": "dose", "at": -3}),
    ("regression", {"formula": "y ~ x * arm"}),
    ("ols", {"of": "y", "terms": {"slope": "x"}}),
    ("ols", {"of": "y", "terms": {"slope": "x"}, "errors": "robust"}),
    ("logistic", {"of": "hit", "terms": {"slope": "x"}}),
    ("mixed", {"of": "y", "terms": {"slope": "dose"}, "unit": "pair"}),
    ("permutation", {"of": "y", "labels": "arm", "resamples": 199}),
    ("permutation", {"of": "choice", "labels": "arm", "statistic": "deviance", "resamples": 199}),
    ("distance", {"of": "choice", "labels": "arm"}),
    ("spearman", {"of": "y", "against": "x"}),
    *((name, keys | more) for name, keys in MEASURES.items() for more in ({}, {"unit": "pair", **ARMS})),
    *(("correlation", {"of": "y", "against": "x", "kind": kind}) for kind in ("pearson", "spearman", "kendall")),
    *(
        ("chi-square", {"of": "choice", **keys})
        for keys in ({}, {"against": "arm"}, {"against": "hit", "unit": "pair"})
    ),
    ("anova", {"formula": "y ~ arm * dose + x"}),
    ("anova", {"formula": "y ~ arm * dose", "within": "arm", "unit": "pair"}),
    *(("difference", {"of": "y", "test": test, "d_interval": True, **ARMS}) for test in ("student", "rank-sum")),
    ("difference", {"of": "y", "test": "signed-rank", "unit": "pair", "prior": 1, **ARMS}),
    ("difference", {"of": "hit", "test": "mcnemar", "unit": "pair", **ARMS}),
    *(("quantile", {"of": "y", "at": 0.8, "rule": rule}) for rule in ("linear", "conformal")),
    ("ratio", {"of": "count", **ARMS}),
    ("ratio", {"of": "count", "over": "exp(x / 2) * hit"}),
    ("mantel", {"of": "y", "against": "x", "dyad": ["subject // 8", "12 + subject % 8"], "resamples": 99}),
    ("meta-analysis", {"of": "y", "se": "1 + dose / 100", "moderators": {"slope": "x"}}),
    ("imputed", {"from": "gaps", "impute": "pair"}),
    ("family", {"from": "gaps", "adjust": "westfall-young", "shuffle": "arm", "within": "dose", "resamples": 19}),
    ("family", {"from": "gaps"}),
    ("select", {"from": "gaps", "pick": "max"}),
    ("filed", {"of": "y", "by": "dose", "table": "filed.csv"}),
    ("python", {"of": "y", "columns": [], "function": "own.py:mean", "results": ["value"]}),
    ("command", {"of": "y", "columns": [], "run": ["own"], "results": ["value"]}),
    ("r", {"of": "y", "columns": [], "function": "own.R:mean", "results": ["value"]}),
]


# Runs for what is slow, by a method's name or by one of its keys.
FEWER_RUNS = {"shuffle": 5, "mixed": 10, "imputed": 200} | dict.fromkeys(
    ("d_interval", "permutation", "correlation", "chi-square", "anova", "ratio", "mantel", "meta-analysis"), 300
)


@pytest.mark.parametrize(("name", "keys"), BUILT_IN)
def test_built_in_methods_keep_the_contract(name, keys):
    runs = min(FEWER_RUNS.get(word, 1000) for word in (name, *keys))
    check_method(name, keys, earlier=GAPS if "from" in keys else None, runs=runs, context=CONTEXT)


def test_every_built_in_method_is_checked():
    own = {name for name in registry.names("method") if registry.load("method", name).__module__.startswith("audit.")}
    assert {name for name, _ in BUILT_IN} == own


class Student(Measured):
    gives = {"value": ESTIMATE, "low": LOW, "high": HIGH, "chance": P_VALUE, "n": COUNT}

    def error(self, y):
        return y.std(ddof=1) / len(y) ** 0.5 if np.ptp(y) else np.nan

    def fit(self, data):
        y = data["of"]
        se, df = self.error(y), len(y) - 1
        reach, p = stats.t.isf(data.tails[0], df) * se, 2 * stats.t.sf(abs(y.mean() / se), df)
        return {"value": y.mean(), "low": y.mean() - reach, "high": y.mean() + reach, "chance": p, "n": len(y)}


class Reduced(Student):
    treats_units = "reduce"


class IgnoresUnits(Student):
    treats_units = "cluster"


class Overconfident(Student):
    def error(self, y):
        return super().error(y) * 0.7


class SureOfConstants(Student):
    def error(self, y):
        return y.std() / len(y) ** 0.5


class SkipsFirstRow(Student):
    def fit(self, data):
        return super().fit(data) | {"value": data["of"][1:].sum()}


class WrongRange(Student):
    gives = Student.gives | {"n": COUNT.within(SHARE)}


class Forgetful(Student):
    gives = Student.gives | {"kind": TEXT}


class Batched(Measured):
    gives = {"value": ESTIMATE}

    def fit(self, data):
        return {"value": data["of"].mean()}

    def weights(self, batch):
        return np.ones((1, len(batch.units))) if batch.weights is None else batch.weights

    def fit_batch(self, batch):
        return {"value": (batch["of"] * self.weights(batch)).sum(axis=-1) / self.weights(batch).sum(axis=-1)}


class IgnoresWeights(Batched):
    def weights(self, batch):
        return np.ones((1, len(batch.units)))


class CountsDrawsOnce(Batched):
    def weights(self, batch):
        return super().weights(batch) > 0


@pytest.mark.parametrize("model", [Student, Reduced, Batched])
def test_sound_methods_pass(model):
    check_method(model, {"of": "y"}, runs=200)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (IgnoresUnits, "ignores units"),
        (Overconfident, "false positives"),
        (SureOfConstants, "no width"),
        (SkipsFirstRow, "order of the rows"),
        (WrongRange, "declared range"),
        (Forgetful, "no value on ordinary data"),
        (IgnoresWeights, "a batch and its data sets"),
        (CountsDrawsOnce, "batched and the plain fit"),
    ],
)
def test_broken_methods_fail(model, fault):
    with pytest.raises(AssertionError, match=fault):
        check_method(model, {"of": "y"}, runs=400)


ROWS = rows_of(y=[1.0, 2.0, 4.0, 8.0], who=[1, 1, 2, 3], odd=[True, False, True, False])


def protocol_with(model, criteria=("True",), **keys):
    protocol = checked(ROWS, {"it": {"method": "mean", "of": "y"}}, ["True"])
    endpoints = {"it": model.model_validate({"method": "own", "of": "y", **keys})}
    claim = protocol.predictions["claim"].model_copy(update={"criteria": dict(enumerate(criteria))})
    return protocol.model_copy(update={"endpoints": endpoints, "predictions": {"claim": claim}})


def table_from(model, **keys):
    protocol = protocol_with(model, **keys)
    return judge(protocol, table_of(ROWS, protocol), Context()).endpoints["it"]


def test_the_engine_refuses_repeated_units_unless_the_method_handles_them():
    refused = table_from(Student, unit="who")
    assert refused.rows == [{"value": None, "low": None, "high": None, "chance": None, "n": 4}]
    assert "a unit has several rows" in str(refused.caveats[0])
    assert [row["value"] for row in table_from(Student, unit="who", by="odd").rows] == [5, 2.5]
    assert table_from(Reduced, unit="who").rows[0]["value"] == 4.5


def test_a_p_value_is_known_by_its_role_and_not_its_name():
    assert [finding.code for finding in rule_findings(protocol_with(Student, ["it.chance > 0.05"]))] == ["accepts-null"]


def test_defaults_that_depend_on_types_are_written_out():
    class Choosing(Student):
        test: Literal["exact", "t"] | None = None

        def with_defaults(self, setup):
            chosen = "exact" if setup.inputs["of"].kind == "truth" else "t"
            return self if self.test else self.model_copy(update={"test": chosen})

    cases = [{}, {"of": "odd"}, {"of": "odd", "test": "t"}]
    assert [with_defaults(protocol_with(Choosing, **keys)).endpoints["it"].test for keys in cases] == [
        "t",
        "exact",
        "t",
    ]


def test_a_fit_that_raises_is_a_clear_error():
    class Raising(Student):
        def fit(self, data):
            return {"value": 1 / 0}

    with pytest.raises(InputError, match="endpoint `it` failed: ZeroDivisionError"):
        table_from(Raising)


def test_a_plain_fit_can_give_text():
    class Wordy(Measured):
        gives = {"size": TEXT}

        def fit(self, data):
            return {"size": "large" if data["of"].max() > 4 else "small"}

    assert [row["size"] for row in table_from(Wordy, by="odd").rows] == ["large", "small"]


def test_each_caveat_for_constant_data_has_words():
    for name, keys in BUILT_IN:
        code = registry.load("method", name).model_validate({"method": name, **keys}).traits.no_spread
        assert {code, f"{code}-in-groups"} <= built_in_wordings().keys()


def test_reading_methods_loads_neither_numpy_nor_other_methods():
    script = (
        "import sys; from audit import registry; import audit.protocol.validate\n"
        "registry.load('method', 'mean'); assert 'audit.methods.difference' not in sys.modules\n"
        "[registry.load('method', name) for name in registry.names('method')]\n"
        "assert not {'numpy', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)
