"""Row functions against pandas and SciPy, and a batch against its data sets one by one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from audit.errors import InputError
from audit.expressions.evaluation import Scope
from audit.tables.columns import Column, Table

ORACLES = {
    "mean(x{})": lambda x: x.mean(),
    "sum(x{})": lambda x: x.sum(min_count=1),
    "min(x{})": lambda x: x.min(),
    "max(x{})": lambda x: x.max(),
    "spread(x{})": lambda x: x.max() - x.min(),
    "median(x{})": lambda x: x.median(),
    "sd(x{})": lambda x: x.std(),
    "count(x{})": lambda x: x.count(),
    "count(x > 0{})": lambda x: (x > 0).sum(),
    "distinct(x{})": lambda x: x.nunique(),
    "quantile(x, 0.9{})": lambda x: x.quantile(0.9),
    "mad(x{})": lambda x: 1.4826 * stats.median_abs_deviation(x.dropna()) if x.count() else np.nan,
    "zscore(x{})": lambda x: (x - x.mean()) / x.std() if x.nunique() > 1 else np.nan,
    "rank(x{})": lambda x: x.rank(),
    "lag(x{})": lambda x: x.shift(),
    "lag(x, 3{})": lambda x: x.shift(3),
    "trim(x, 0.1{})": lambda x: x.where(x.between(x.quantile(0.1) - 1e-13, x.quantile(0.9) + 1e-13)),
    "winsorize(x, 0.1{})": lambda x: x.clip(x.quantile(0.1), x.quantile(0.9)),
    "winsorize(x, 0, 0.8{})": lambda x: x.clip(None, x.quantile(0.8)),
}


def values(source, present=None, **columns):
    keys = {name: Column(np.atleast_2d(np.array(data, float))) for name, data in columns.items()}
    table = Table(next(iter(keys.values())).data.shape[1], keys)
    present = np.ones((1, table.size), bool) if present is None else present
    return replace(Scope({}), present=present).rows(source, table)


def with_gaps(rng, data):
    return np.where(rng.random(data.shape) < 0.15, np.nan, data)


@pytest.mark.parametrize("source", ORACLES)
@pytest.mark.parametrize("by", [[], ["g"], ["g", "h"]])
def test_every_data_set_of_a_batch_agrees_with_pandas(source, by):
    rng = np.random.default_rng([len(source), len(by)])
    x, h = with_gaps(rng, rng.normal(size=(4, 50)).round(1)), rng.integers(2, size=(4, 50))
    g, present = with_gaps(rng, rng.integers(7, size=50)), rng.random((4, 50)) < 0.8
    found = values(source.format(f", by=[{', '.join(by)}]" if by else ""), present, x=x, g=g, h=h).data
    for run in range(4):
        frame = pd.DataFrame({"x": x[run], "g": g, "h": h[run], "all": 0})[present[run]]
        wanted = frame.groupby(by or "all")["x"].transform(ORACLES[source])
        np.testing.assert_allclose(found[run, present[run]], wanted, atol=1e-12)


def test_equal_values_have_no_z_score_whatever_rounding_leaves():
    assert values("zscore(x)", x=[0.1] * 7).values() == [None] * 7


def test_a_broken_value_breaks_its_group_and_no_other():
    found = values("mean(1 / x, by=g)", x=[0, 1, 2, np.nan], g=[1, 1, 2, 2])

    assert found.values() == [None, None, 0.5, 0.5]
    assert [mask.tolist() for mask in found.faults.values()] == [[[True, True, False, False]]]


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("mean_of(a, b, 8 - c)", [3, 3.5, 1, None]),
        ("mean_of(a, b, 8 - c, least=2)", [3, 3.5, None, None]),
        ("coalesce(a, b, c, 0)", [1, 5, 7, 0]),
        ("count()", [4] * 4),
        ("count(by=missing(a))", [1, 3, 3, 3]),
        ('cut(c, [3, 6], ["low", "mid", "high"])', ["low", "mid", "high", None]),
        ('cut(c, [3, 6], labels=["low", "mid", "high"], right=false)', ["mid", "high", "high", None]),
        ("cut(c, [3, 6, 7])", [None, 1, 2, None]),
        ('cut(c, [median(c)], ["low", "high"])', ["low", "low", "high", None]),
    ],
)
def test_by_hand(source, wanted):
    nan = np.nan
    assert values(source, a=[1, nan, nan, nan], b=[3, 5, nan, nan], c=[3, 6, 7, nan]).values() == wanted


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("derive: {z: 'mean(heads, by=\"seed\")'}", "is not a column"),
        ("derive: {z: 'mean(heads, per=seed)'}", "has no `per`"),
        ("derive: {z: 'quantile(heads, 98)'}", "share from 0 to 1"),
        ("derive: {z: 'quantile(heads, seed)'}", "same for every row"),
        ("derive: {z: 'winsorize(heads, 0.05, 0.05)'}", "lower quantile"),
        ("derive: {z: 'mean_of(heads, seed, least=3)'}", "from 1 to 2"),
        ("derive: {z: 'cut(seed, [2, 1])'}", "must rise"),
        ("derive: {z: 'cut(seed, [1, 2], [1, 2])'}", "one label more"),
        ("derive: {z: 'lag(heads, 0)'}", "whole number"),
        ("derive: {z: 'coalesce(heads, \"x\")'}", "same type"),
        ("derive: {z: 'increasing(seed)'}", "whole column"),
        ("derive: {z: 'median(1)'}", "is not a column"),
    ],
)
def test_a_mistake_is_named_at_filing(lab, change, said):
    with pytest.raises(InputError) as caught:
        lab.study.check(lab.coin(("endpoints:", f"{change}\nendpoints:")))
    assert said in " ".join(f"{each.problem} {each.remedy}" for each in caught.value.problems)


@pytest.mark.parametrize(
    "change", [("of: heads", "of: heads > median(heads)"), ("share.low > 0.5", "coalesce(share.low, 1) > 0.5")]
)
def test_they_have_no_place_in_an_endpoint_or_a_criterion(lab, change):
    assert "under `derive`" in " ".join(lab.audit("check", lab.coin(change), status=2).output.split())
