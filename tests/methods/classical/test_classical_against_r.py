import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from audit.methods.imputation.method import rubin
from tests.judge.helpers import judged, rows_of
from tests.r import needs_r

GAP = {"method": "difference", "of": "y", "between": {"arm": ["a", "b"]}}
PAIRED = GAP | {"unit": "pair"}
LINK = {"method": "correlation", "of": "y", "against": "x", "errors": "classical"}
TABLE = {"method": "chi-square", "of": "y", "against": "x"}
ANOVA = {"method": "anova", "errors": "classical"}
KAISER = ANOVA | {"formula": "y ~ treatment * gender * phase * hour", "within": ["phase", "hour"], "unit": "id"}
META = {"method": "meta-analysis", "of": "y", "se": "s", "errors": "classical"}
VARIANCES = {"REML": "reml", "DL": "dersimonian-laird", "PM": "paule-mandel", "EE": "none"}
UNPAIRED = {
    "pearson": LINK,
    "spearman": LINK | {"kind": "spearman"},
    "kendall": LINK | {"kind": "kendall", "side": "less"},
    "student": GAP | {"test": "student", "d_interval": True},
    "welch": GAP | {"test": "welch"},
    "rank-sum": GAP | {"test": "rank-sum"},
    "quantile": {"method": "quantile", "of": "y", "at": 0.7},
    "bayes": GAP | {"prior": 0.5**0.5},
}
IN_PAIRS = {
    "paired-t": PAIRED | {"test": "paired-t"},
    "signed-rank": PAIRED | {"test": "signed-rank"},
    "one-sided bayes": PAIRED | {"prior": 0.5**0.5, "side": "greater"},
}
CASES = {
    **{f"{name} {data}": keys for name, keys in UNPAIRED.items() for data in ("fresh", "cars")},
    **{f"{name} {data}": keys for name, keys in IN_PAIRS.items() for data in ("fresh", "naps")},
    "mcnemar": PAIRED | {"test": "mcnemar"},
    "fieller": {"method": "ratio", "of": "y", "over": "x", "interval": "t"},
    "table": TABLE,
    "yates": TABLE | {"test": "yates"},
    **{f"sparse {name}": TABLE for name in ("tea", "gears", "jobs", "fresh")},
    "shares": {"method": "chi-square", "of": "y", "levels": ["a", "b", "c"], "shares": [2, 1, 1]},
    "sparse shares": {"method": "chi-square", "of": "y", "levels": ["a", "b"], "shares": [0.2, 0.8]},
    "clustered table": TABLE | {"cluster": "school"},
    "factorial": {"method": "anova", "formula": "breaks ~ wool * tension"},
    "unbalanced": {"method": "anova", "formula": "mpg ~ cyl * am"},
    "ancova": ANOVA | {"formula": "y ~ g * arm + x"},
    "mixed GG": KAISER | {"errors": "robust"},
    "mixed HF": KAISER | {"sphericity": "huynh-feldt"},
    "mixed ancova": ANOVA | {"formula": "y ~ (g + age) * time", "within": "time", "unit": "id"},
    **{f"{name} {data}": META | {"variance": own} for name, own in VARIANCES.items() for data in ("bcg", "fresh")},
    "moderator": META | {"moderators": {"x": "x"}, "errors": "knapp-hartung"},
    "mantel": {"method": "mantel", "of": "y", "against": "x", "dyad": ["i", "j"], "side": "greater"},
}
# BayesFactor approximates its integrals. `survey` scales by each cell's own share, and we by its expected one.
TOLERANCES = {"bayes": 1e-3, "clustered": 0.2}


@pytest.fixture(scope="module")
def oracle():
    """AUDIT_TEST_SEED gives other fresh data."""
    needs_r("car", "jsonlite")
    command = ["Rscript", Path(__file__).with_name("oracle.R"), os.environ.get("AUDIT_TEST_SEED", "1")]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def case_of(oracle, name):
    if name not in oracle:
        pytest.skip("This needs one of R's BayesFactor, metafor, mice, survey and vegan.")
    return oracle[name]["data"], oracle[name]["results"]


@pytest.mark.parametrize("name", CASES)
def test_results_are_those_of_r(oracle, name):
    data, theirs = case_of(oracle, name)
    fractions = {name: "float" for name, values in data.items() if any(isinstance(each, float) for each in values)}
    rows = judged(rows_of(**data), {"it": CASES[name]}, columns=fractions).endpoints["it"].rows
    ours = {f"{row['term']}/{key}" if "term" in row else key: value for row in rows for key, value in row.items()}
    tolerance = next((own for word, own in TOLERANCES.items() if word in name), 1e-6)
    assert theirs
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs, rel=tolerance, abs=0)


def test_rubins_rules_are_those_of_mice(oracle):
    data, theirs = case_of(oracle, "rubin")
    ours = rubin(np.array(data["value"]), np.array(data["se"]), np.full(7, 28.0), 0.95, "both")
    assert {key: float(getattr(ours, key)) for key in theirs} == pytest.approx(theirs, rel=1e-6)
