"""A fit on one processor must verify on another."""

import json
import math
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from audit import registry
from audit.methods.numerics.exact_product import exact_product
from audit.verify.agreement import differences
from tests.judge.helpers import results, rows_of
from tests.lab import ROOT

CUBIC = {"year": "year", "square": "year * year", "cube": "year * year * year"}
ARMS = {"between": {"arm": [True, False]}}
FITS = [
    {"method": "ols", "of": "y", "terms": CUBIC},
    {"method": "ols", "of": "y", "terms": CUBIC, "errors": "classical"},
    {"method": "ols", "of": "exp(y)", "terms": {"x": "x", "arm": "arm"}, "unit": "site"},
    {"method": "logistic", "of": "y > 0", "terms": CUBIC},
    {"method": "logistic", "of": "y > 2", "terms": {"x": "x", "arm": "arm"}},
    {"method": "logistic", "of": "x > 0.5", "terms": {"x": "x"}},
    {"method": "logistic", "of": "y > 1 and arm", "terms": {"x": "x", "arm": "arm"}, "unit": "site"},
    {"method": "mixed", "of": "y", "terms": {"x": "x"}, "unit": "site"},
    {"method": "mean", "of": "exp(y)"},
    {"method": "rate", "of": "y > 1", "unit": "site"},
    {"method": "difference", "of": "exp(y)", **ARMS},
    {"method": "difference", "of": "y > 1", "margin": 0.2, **ARMS},
    {"method": "permutation", "of": "round(y)", "labels": "arm", "resamples": 199},
    {"method": "spearman", "of": "y", "against": "x"},
]


def fitted(seeds=3):
    for seed in range(seeds):
        random, row = np.random.default_rng(seed), np.arange(120)
        y = random.normal(size=120) + random.normal(size=12)[row // 10] * seed / seeds
        rows = rows_of(y=y, x=random.normal(size=120), year=2010 + row % 11, site=row // 10, arm=row >= 60)
        yield from ((fit["method"], results(rows, fit)) for fit in FITS)


def test_another_blas_kernel_gives_the_same_results():
    """OpenBLAS picks its kernel when it loads. Nehalem's has neither AVX nor fused multiplication."""
    code = "import json; from tests.methods.test_stability import fitted; print(json.dumps(list(fitted())))"
    other = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=other))
    ours = json.loads(json.dumps(list(fitted())))
    if ours == theirs:
        pytest.skip("this BLAS has no second kernel")
    for (method, here), (_, there) in zip(ours, theirs, strict=True):
        assert differences(here, there, method, tolerance=registry.load("method", method).tolerance / 10) == []


def test_a_cubic_in_the_year_is_as_accurate_as_a_centred_one():
    random = np.random.default_rng(0)
    rows = rows_of(y=random.normal(size=60), year=2015 + np.arange(60) % 8)
    centred = {name: term.replace("year", "(year - 2018)") for name, term in CUBIC.items()}
    raw, good = (results(rows, {"method": "ols", "of": "y", "terms": terms}) for terms in (CUBIC, centred))
    for result in ("cube.value", "cube.se", "cube.p", "r2"):
        assert math.isclose(raw[result], good[result], rel_tol=1e-11)


def test_the_exact_product_is_that_of_fractions():
    left = np.vander(np.arange(2000.0, 2006), 4)
    right = np.linalg.inv(np.linalg.qr(left, mode="r"))
    exact = np.vectorize(Fraction)(left) @ np.vectorize(Fraction)(right)
    np.testing.assert_allclose(exact_product(left, right), exact.astype(float), rtol=1e-15)
