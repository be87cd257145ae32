"""Uncorrelated slopes get one answer from exact gradients and from finite differences."""

import numpy as np
import pytest

from audit.methods.regression import any_slopes
from tests.judge.helpers import results, rows_of


def test_large_and_small_models_are_fitted_alike(monkeypatch):
    rng, subject = np.random.default_rng(0), np.arange(120) // 10
    x = rng.normal(size=120)
    y = rng.normal(rng.normal(size=12)[subject] + x * rng.normal(size=12)[subject])
    rows = rows_of(y=y.tolist(), x=x.tolist(), subject=subject.tolist())
    endpoint = {"method": "regression", "formula": "y ~ x + (x || subject)"}
    exact = results(rows, endpoint, columns={"y": "float", "x": "float"})
    monkeypatch.setattr(any_slopes, "MOST_INVERTED", 0)
    rough = results(rows, endpoint, columns={"y": "float", "x": "float"})
    for name in ("x.value", "x.se", "x.df", "x|subject.sd"):
        assert rough[name] == pytest.approx(exact[name], rel=1e-4)
