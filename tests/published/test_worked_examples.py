"""docs/worked-examples.md, against the same analyses in pandas, SciPy and statsmodels."""

import shutil

import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_ind

from tests.lab import ROOT
from tests.published.judging import judged, rows, verdicts

EXAMPLES = ROOT / "docs" / "examples"


@pytest.fixture(autouse=True)
def _examples(lab):
    shutil.copytree(EXAMPLES, lab.root, dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["two-models", "framing", "coverage"])
def test_the_page_shows_the_protocol_and_it_draws_no_warning(lab, name):
    page = (ROOT / "docs" / "worked-examples.md").read_text(encoding="utf-8")
    assert lab.read(f"{name}.yaml") in page
    assert lab.json("check", f"{name}.yaml")["warnings"] == []


def test_two_models(lab):
    found = judged(lab, "two-models.yaml", "two-models.csv")
    items = pd.read_csv(EXAMPLES / "two-models.csv").pivot_table("correct", ["task", "item"], "model")
    gaps = [gap for _, gap in (items.student - items.teacher).groupby("task")]
    p = [stats.ttest_1samp(gap, -0.15, alternative="greater").pvalue for gap in gaps]
    assert [row["value"] for row in rows(found, "gap")] == pytest.approx([gap.mean() for gap in gaps])
    assert [row["p"] for row in rows(found, "close_enough")] == pytest.approx(multipletests(p, method="holm")[1])
    assert verdicts(found) == {"no-worse": "failed"}


def test_framing(lab):
    found = judged(lab, "framing.yaml", "framing.csv")
    finished = pd.read_csv(EXAMPLES / "framing.csv", skiprows=[1, 2]).query("Finished")
    data = finished.query("Q2 == 'Blue'")
    data = data.assign(loss=(data.Frame == "Loss") - 0.5, expert=(data.Messenger == "Expert") - 0.5)
    assert found["excluded"] == {"inattentive": len(finished) - len(data)}
    [fit], [gap] = rows(found, "fit"), rows(found, "source_gap")
    interval = ols("Q1 ~ loss * expert", data).fit(cov_type="HC2", use_t=True).conf_int().loc["loss"]
    assert (fit["framing.low"], fit["framing.high"]) == pytest.approx(tuple(interval), rel=1e-3)
    groups = data.Q1[data.expert > 0], data.Q1[data.expert < 0]
    assert gap["margin_p"] == pytest.approx(ttost_ind(*groups, -0.6, 0.6, usevar="unequal")[0])
    assert verdicts(found) == {"loss-frame": "held", "messenger": "held"}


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
