"""docs/worked-examples.md, against the same analyses in pandas and statsmodels."""

import shutil

import pandas as pd
import pytest
from statsmodels.formula.api import mixedlm
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

from tests.lab import ROOT
from tests.published.judging import judged, rows, verdicts

EXAMPLES = ROOT / "docs" / "examples"


@pytest.fixture(autouse=True)
def _examples(lab):
    shutil.copytree(EXAMPLES, lab.root, dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["priming", "trial", "agents", "coverage"])
def test_the_page_shows_the_protocol_and_it_draws_no_warning(lab, name):
    page = (ROOT / "docs" / "worked-examples.md").read_text(encoding="utf-8")
    assert lab.read(f"{name}.yaml") in page
    assert lab.json("check", f"{name}.yaml")["warnings"] == []


def test_priming(lab):
    found = judged(lab, "priming.yaml", "priming.csv")
    data = pd.read_csv(EXAMPLES / "priming.csv").query("eligible")
    data = data[(data.correct & (data.rt <= 500)).groupby(data.subject).transform("mean") >= 0.6]
    data = data.query("correct and 100 <= rt <= 500").eval("log_rt = log(rt)")
    table = AnovaRM(data, "log_rt", "subject", ["prime", "target"], aggregate_func="mean").fit().anova_table
    [row] = rows(found, "effects", term="prime:target")
    assert [row[part] for part in ("value", "df1", "df", "p")] == pytest.approx(list(table.loc["prime:target"]))
    assert verdicts(found) == {"primed": "held"}


def test_trial(lab):
    found = judged(lab, "trial.yaml", "trial.csv")
    data = pd.read_csv(EXAMPLES / "trial.csv").dropna(subset="health_gain")
    fit = mixedlm("health_gain ~ treated + size", data, groups="clinic").fit()
    [health], [healing] = rows(found, "health"), rows(found, "healing")
    assert health["treated.value"] == pytest.approx(fit.params["treated[T.True]"], rel=1e-3)
    assert (health["n"], healing["n"]) == (len(data), 240)
    assert set(verdicts(found).values()) == {"held"}


def test_agents(lab):
    found = judged(lab, "agents.yaml", "agents.csv")
    data = pd.read_csv(EXAMPLES / "agents.csv")
    harmed = data.pivot(index="fault", columns="agent", values="harmed")
    [harm], [asking] = rows(found, "harm"), rows(found, "asking")
    assert harm["p"] == pytest.approx(mcnemar(pd.crosstab(harmed.cautious, harmed.plain), exact=True).pvalue)
    counts = data.query("asked").groupby("agent").needed.agg(["sum", "size"]).to_numpy().ravel()
    assert asking["low"] == pytest.approx(confint_proportions_2indep(*counts, method="newcomb", alpha=0.1)[0])
    tests = pd.DataFrame(rows(found, "secondary"))
    assert list(tests.p) == pytest.approx(multipletests(tests.unadjusted, method="holm")[1], rel=1e-6, abs=0)
    assert set(verdicts(found).values()) == {"held"}


def test_coverage(lab):
    lab.audit("file", "coverage.yaml")
    lab.audit("run", "coverage", "--workers", "1")
    found = lab.json("adjudicate", "--run", "coverage")
    records = pd.read_json(lab.ledger.run("coverage").records, lines=True, precise_float=True)
    for row in rows(found, "bias"):
        errors = records.error[(records["shape"] == row["shape"]) & (records["size"] == row["size"])]
        assert (row["value"], row["se"]) == pytest.approx((errors.mean(), errors.sem()))
    for row in rows(found, "coverage", shape="normal"):
        assert abs(row["value"] - 0.95) < 3 * row["se"]
    assert verdicts(found) == {"unbiased": "held", "nominal": "held", "skewed": "held"}
