import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from audit import registry
from audit.judge.context import Context
from audit.judge.engine import Engine
from audit.judge.verdicts import decide, judge
from audit.tables.columns import Column, Table, column_of
from tests.judge.helpers import checked, judged, outcome, rows_of, table_of

ROWS = rows_of(x=[1.0, 2.0, 3.0])
MEAN = {"it": {"method": "mean", "of": "x"}}
YES, NO, UNKNOWN = ({"rule": rule} for rule in ("it > 0", "it < 0", "log(-it) > 0"))


@pytest.mark.parametrize(
    ("keys", "outside", "verdict"),
    [
        ({"criteria": YES}, None, "held"),
        ({"criteria": YES, "requires": YES, "inconclusive_if": NO, "after": ["held"]}, None, "held"),
        ({"criteria": UNKNOWN}, None, "inconclusive"),
        ({"criteria": {"a": "it < 0", "b": "log(-it) > 0"}}, None, "failed"),
        ({"criteria": NO}, "max_calls", "inconclusive"),
        ({"criteria": YES}, "max_calls", "inconclusive"),
        ({"criteria": NO, "after": ["failed"]}, None, "inconclusive"),
        ({"criteria": NO, "inconclusive_if": YES}, None, "inconclusive"),
        ({"criteria": YES, "inconclusive_if": UNKNOWN}, None, "inconclusive"),
        ({"criteria": NO, "requires": NO}, "max_calls", "invalid"),
        ({"criteria": YES, "requires": UNKNOWN}, None, "invalid"),
        ({"criteria": YES, "requires": NO, "level": 2}, None, "unidentified"),
    ],
)
def test_the_verdict_table(keys, outside, verdict):
    alternatives = {"unknown": "log(-it) > 0", "no": "it < 0", "first": "it > 0", "second": "it > 1"}
    claims = {"held": {"criteria": YES}, "failed": {"criteria": NO}, "own": keys | {"alternatives": alternatives}}
    predictions = {name: {"claim": "So.", **claim} for name, claim in claims.items()}
    found = judged(ROWS, MEAN, context=Context(outside_rule=outside), predictions=predictions).predictions["own"]
    assert (found.verdict, found.alternative) == (verdict, "first" if verdict == "failed" else None)
    assert list(found.criteria) == list(keys["criteria"])


GAPS = rows_of(g=["a", "a", "a", "b", "b"], x=[1.0, 3.0, 8.0, 4.0, 6.0], gap=[1, 1, None, 1, 1])


@pytest.mark.parametrize(
    ("endpoint", "keys", "without"),
    [
        ({"of": "x * gap"}, {}, [None, 5]),
        ({"where": "gap > 0"}, {}, [None, 5]),
        ({"unit": ["x", "gap"]}, {}, [None, 5]),
        ({"by": ["g", "gap"]}, {}, [None, None]),
    ],
)
def test_missing_values_are_dropped_only_on_request(endpoint, keys, without):
    endpoints = {"it": {"method": "mean", "of": "x", "by": ["g"]} | endpoint}
    strict = judged(GAPS, endpoints, **keys).endpoints["it"]
    assert ([row["value"] for row in strict.rows], strict.dropped) == (without, 0)
    assert "missing: drop" in str(strict.caveats[0])
    lenient = judged(GAPS, endpoints, missing="drop", **keys).endpoints["it"]
    assert ([row["value"] for row in lenient.rows], lenient.dropped) == ([2, 5], 1)


def test_rows_that_are_left_out_may_be_missing_or_broken():
    endpoints = {"it": {"method": "mean", "of": "gap * log(x - 1) * 0", "where": "x != 1"}}
    found = judged(GAPS, endpoints, exclude={"blank": "missing(gap)", "large": "x > 5"})
    assert (found.endpoints["it"].rows[0]["n"], found.excluded) == (2, {"blank": 1, "large": 2})


@pytest.mark.parametrize("source", ["log(x - 1) * 0", "1 / (x - 1)", "sqrt(x - 2)", "exp(x * 1000)", "broken"])
def test_a_computed_nan_is_never_dropped(source):
    endpoints = {
        "first": {"method": "mean", "of": source, "by": ["x"]},
        "it": {"method": "mean", "from": "first", "of": "value"},
    }
    found = outcome(ROWS, endpoints, "it < 1e300", missing="drop", derive={"broken": "log(x - 1)"})
    assert (found.result, "is not a finite number" in found.explanation) == ("undetermined", True)


def test_empty_cells_keep_their_rows():
    design = {"factors": {"g": ["b", "c", "a", "d"]}}
    endpoint = {"method": "mean", "of": "x", "where": 'g != "d" and not missing(gap)'}
    endpoints = {"it": endpoint | {"by": ["g"]}, "split": endpoint | {"by": ["g", "gap"]}}
    found = judged(GAPS, endpoints, ["all(it > 0)", "all(split > 0)"], design=design, missing="drop")
    assert [(row["g"], row["n"], row["value"]) for row in found.endpoints["it"].rows] == [
        ("b", 2, 5),
        ("c", 0, None),
        ("a", 2, 2),
    ]
    assert [item.result for item in found.predictions["claim"].criteria.values()] == ["undetermined"] * 2


BETWEEN = {"of": "x", "between": {"arm": ["a", "b"]}, "unit": "item"}
EVERY_METHOD = {
    "mean": {"method": "mean", "of": "x", "unit": "item", "reduce": "median"},
    "rate": {"method": "rate", "of": "x > 0", "unit": "item"},
    "binomial": {"method": "binomial", "of": "x > 0", "where": "x < 1"},
    "summary": {"method": "summary", "of": "x"},
    "crossing": {"method": "crossing", "of": "x - item", "along": "item", "at": -2},
    "spearman": {"method": "spearman", "of": "x", "against": "item"},
    "permutation": {"method": "permutation", "of": "x", "labels": "arm", "within": "item"},
    "shuffled": {"method": "permutation", "of": "x > 0", "labels": "arm", "statistic": "deviance"},
    "distance": {"method": "distance", "of": "x > 0", "labels": "arm"},
    "ols": {"method": "ols", "of": "x", "terms": {"t": "item / 2"}, "unit": "item"},
    "logistic": {"method": "logistic", "of": "x > 0", "terms": {"t": "item / 2"}},
    "mixed": {"method": "mixed", "of": "x", "terms": {"t": 'arm == "a"'}, "unit": "item"},
    "regression": {"method": "regression", "formula": "x ~ arm", "means": "arm"},
    "r": {"method": "r", "function": "own.R:f", "results": ["value"]},
    "filed": {"method": "filed", "of": "x", "table": "filed.csv", "by": ["arm"]},
    "python": {"method": "python", "function": "own.py:f", "results": ["value"]},
    "command": {"method": "command", "run": ["own"], "results": ["value"]},
    **{
        test.replace("-", "_"): {"method": "difference", "test": test, "margin": 1, **BETWEEN}
        for test in ("welch", "paired-t", "sign-flip", "skew-robust")
    },
    "sign": {"method": "difference", "test": "sign", **BETWEEN},
    **{
        test: {"method": "difference", "test": test, **BETWEEN, "of": "x > 0"}
        for test in ("newcombe", "fisher", "score")
    },
    **{
        name.replace("-", "_"): {"method": name, "of": "x", "against": "item > 2"}
        for name in ("auroc", "average-precision")
    },
    **{name: {"method": name, "of": "x * item > 0.15", "against": "item > 2"} for name in ("f1", "kappa")},
    "ece": {"method": "ece", "of": "1 / (1 + exp(x))", "against": "item > 2"},
    "passes": {"method": "pass-at-k", "of": "x > 0", "k": 1, "unit": "item"},
    "correlation": {"method": "correlation", "of": "x", "against": "item"},
    "counts": {"method": "chi-square", "of": "x > 0", "against": "arm"},
    "anova": {"method": "anova", "formula": "x ~ arm", "within": "arm", "unit": "item"},
    "top": {"method": "quantile", "of": "x", "at": 0.6},
    "ratio": {"method": "ratio", **BETWEEN, "of": "exp(x)"},
    "mantel": {"method": "mantel", "of": "x", "against": "item", "dyad": ["item", "arm"], "resamples": 19},
    "meta": {"method": "meta-analysis", "of": "x", "se": "1 + item"},
    "filled": {"method": "imputed", "from": "mean", "impute": "x", "imputations": 2},
    "each": {"method": "difference", "test": "paired-t", "of": "x", "by": ["arm"]},
    "family": {"method": "family", "from": "each"},
    "named": {"method": "family", "tests": {"a": "welch.p", "b": "sign.p"}},
    "select": {"method": "select", "from": "each", "pick": "max"},
}
CONTEXT = Context(
    call=lambda _, requests: [{"value": sum(request["columns"]["x"])} for request in requests],
    read=lambda _: b"arm,value\na,0\nb,0\n",
)
DESIGN = {"design": {"factors": {"arm": ["a", "b"]}}, "columns": {"item": "int", "x": "float"}, "missing": "drop"}
ARMS, ITEMS = ["a", "b"] * 6, [index // 2 for index in range(12)]
WITHOUT_BOOTSTRAP = ("family", "select", "mixed", "anova", "chi-square", "mantel", "imputed")


def with_bootstraps(endpoints):
    return {
        name: item | ({} if item["method"] in WITHOUT_BOOTSTRAP else {"bootstrap": 40})
        for name, item in endpoints.items()
    }


def test_every_method_is_covered_here():
    assert {endpoint["method"] for endpoint in EVERY_METHOD.values()} == set(registry.names("method"))


@pytest.mark.parametrize("endpoints", [EVERY_METHOD, with_bootstraps(EVERY_METHOD)])
@pytest.mark.parametrize("rows", [[], rows_of(arm=ARMS, item=ITEMS, x=[None] * 12)])
def test_no_data_give_no_results(rows, endpoints):
    for name, table in judged(rows, endpoints, context=CONTEXT, **DESIGN).endpoints.items():
        known = {key for row in table.rows for key, value in row.items() if value is not None}
        assert known <= {"n", "filed", *table.by}, name


@pytest.mark.parametrize("endpoints", [EVERY_METHOD, with_bootstraps(EVERY_METHOD)])
@pytest.mark.parametrize("size", [1, 2, 12])
def test_constant_data_never_give_an_interval_without_width(size, endpoints):
    rows = rows_of(arm=ARMS, item=ITEMS, x=[0.1] * 12)[:size]
    for name, table in judged(rows, endpoints, context=CONTEXT, **DESIGN).endpoints.items():
        for row in table.rows:
            assert row.get("low") is None or row["high"] - row["low"] > 0.01, name


@pytest.mark.parametrize("endpoints", [EVERY_METHOD, with_bootstraps(EVERY_METHOD)])
def test_a_batch_gives_what_its_data_sets_give_one_by_one(endpoints):
    values = np.random.default_rng(2).normal(0.3, 1, (4, 12))
    values[1, 3] = np.nan
    present = np.ones((4, 12))
    present[2, 10:] = 0
    endpoints = {name: keys for name, keys in endpoints.items() if name != "filled"}  # which takes no batch
    protocol = checked([], endpoints, ["mean > 0.3", "max(family.p) < 1"], **DESIGN)
    columns = {"arm": column_of(ARMS), "item": column_of(ITEMS), "x": Column(values)}
    engine = Engine(protocol, Table(12, columns, weight=present), CONTEXT)
    verdicts = decide(engine)["claim"].verdicts
    assert len(set(verdicts)) > 1
    for index, own in enumerate(values):
        rows = rows_of(arm=ARMS, item=ITEMS, x=[None if np.isnan(x) else float(x) for x in own])
        single = judge(protocol, table_of(rows[: int(present[index].sum())], protocol), CONTEXT)
        assert single.predictions["claim"].verdict == verdicts[index]
        for name, table in engine.tables.items():
            for result, column in table.results.items():
                for found, row in zip(column.values(index), single.endpoints[name].rows, strict=True):
                    assert found == row[result] or found == approx(row[result], 1e-4, 1e-6), (name, result, index)
