import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.judge.helpers import results, rows_of
from tests.r import needs_r

CLOSED, FITTED = 1e-6, 1e-3
R = {"errors": "classical"}
MEANS = {"means": "tension", "contrasts": {"gap": 'mean(tension="L") - mean(tension="H")'}}
CYLINDERS = {"levels": {"cyl": [4, 6, 8]}, "reference": {"cyl": 6}}
CLAIMS = {"family": "poisson", "offset": "log(Holders)"}
SHARES = {"family": "binomial", "weights": "size"}
COX = {"family": "cox", "event": "status"}
CASES = {
    "factorial": (CLOSED, "breaks ~ wool * tension", R | MEANS),
    "nested": (CLOSED, "breaks ~ wool / tension", R),
    "no intercept": (CLOSED, "breaks ~ 0 + wool + tension", R),
    **{name: (CLOSED, "breaks ~ tension", R | {"coding": name}) for name in ("sum", "helmert", "successive")},
    "weighted": (CLOSED, "mpg ~ cyl * wt", R | CYLINDERS | {"weights": "hp", "offset": "qsec / 2"}),
    "adjusted means": (CLOSED, "mpg ~ cyl + wt", R | CYLINDERS | {"means": "cyl"}),
    **{name: (CLOSED, "mpg ~ wt + hp", {"weights": "qsec", "errors": name.lower()}) for name in ("HC0", "HC1", "HC3")},
    "HC2": (CLOSED, "mpg ~ wt + hp", {"weights": "qsec", "errors": "robust"}),
    **{link: (FITTED, "vs ~ mpg", R | {"family": "binomial", "link": link}) for link in ("logit", "probit", "cloglog")},
    "shares": (FITTED, "share ~ period", R | SHARES),
    "poisson": (FITTED, "Claims ~ District + Age", R | CLAIMS),
    "poisson HC0": (FITTED, "Claims ~ District + Age", CLAIMS | {"errors": "hc0"}),
    "negative binomial": (FITTED, "Days ~ Sex * Age", R | {"family": "negative-binomial"}),
    "gamma log": (FITTED, "mpg ~ wt + hp", R | {"family": "gamma"}),
    "gamma inverse": (FITTED, "mpg ~ wt + hp", R | {"family": "gamma", "link": "inverse"}),
    "ordinal logistic": (FITTED, "Sat ~ Infl + Cont", R | {"family": "ordinal"}),
    "ordinal probit": (FITTED, "Sat ~ Infl + Cont", R | {"family": "ordinal", "link": "probit"}),
    "cox": (FITTED, "time ~ karno + celltype", R | COX),
    "cox strata": (FITTED, "time ~ karno + trt | celltype", COX | {"errors": "hc0"}),
    "cox clusters": (FITTED, "time ~ rx", COX | {"errors": "hc0", "unit": "litter"}),
    "sleep": (FITTED, "Reaction ~ Days + (Days | Subject)", {}),
    "sleep apart": (FITTED, "Reaction ~ Days + (Days || Subject)", {}),
    "factor apart": (FITTED, "y ~ x + cue + (cue || subject)", {"coding": "sum"}),
    "split plot": (FITTED, "Y ~ V * N + (1 | B/V)", {"means": "V"}),
    "herds": (FITTED, "share ~ period + (1 | herd)", R | SHARES),
    "crossed": (FITTED, "y ~ x + (1 + x | subject) + (1 + x | item)", {"weights": "w"}),
    "slope alone": (FITTED, "y ~ x + cue + (1 | item) + (0 + x | subject)", {"weights": "w"}),
    "crossed binomial": (FITTED, "hit ~ x + (1 | subject) + (1 | item)", R | {"family": "binomial"}),
    "mixed poisson": (FITTED, "count ~ x + (1 | subject)", R | {"family": "poisson", "offset": "log(w)"}),
    "absorbed": (CLOSED, "y ~ x + z | subject + item", R | {"weights": "w"}),
    "absorbed HC1": (CLOSED, "y ~ x + z | subject + item", {"weights": "w", "errors": "hc1"}),
    "absorbed poisson": (FITTED, "count ~ x + z | subject + item", R | {"family": "poisson", "offset": "log(w)"}),
    "clusters": (CLOSED, "y ~ x", {"errors": "hc1", "unit": "subject"}),
    "CR2": (CLOSED, "y ~ x", {"errors": "robust", "unit": "subject"}),
    "two ways": (CLOSED, "y ~ x", {"errors": "hc1", "cluster": ["subject", "item"]}),
    "instruments": (CLOSED, "y ~ x | taken ~ z", R),
}


@pytest.fixture(scope="module")
def oracle():
    """AUDIT_TEST_SEED gives other fresh data."""
    needs_r("lmerTest", "survival", "MASS", "sandwich", "emmeans", "car", "jsonlite")
    command = ["Rscript", Path(__file__).with_name("oracle.R"), os.environ.get("AUDIT_TEST_SEED", "1")]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", CASES)
def test_results_are_those_of_r(oracle, name):
    (tolerance, formula, keys), case = CASES[name], oracle[name]
    data, theirs = case["data"], case["results"]
    data.pop("_row", None)
    fractions = {name: "float" for name, values in data.items() if any(isinstance(each, float) for each in values)}
    endpoint = {"method": "regression", "formula": formula, **keys}
    ours = results(rows_of(**data), endpoint, columns=fractions | dict(case["levels"]))
    assert theirs
    for result, value in theirs.items():
        term, _, part = result.rpartition(".")
        # An estimate may lie near 0, so it is held to a share of its error.
        slack = {"z": 1, "p": 1e-2 * (tolerance == FITTED)}.get(part, 0)
        slack = theirs.get(f"{term}.se", 0) if part in ("value", "low", "high") else slack
        spread = max(1, theirs.get(f"{term}.z", 1) ** 2) if part == "p" else 1
        assert ours[result] == pytest.approx(value, rel=tolerance * spread, abs=tolerance * slack), result
