"""The comparison of two tables, apart from any ledger."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from audit.standing import chance
from audit.standing.matching import share_data
from audit.standing.roles import Roles
from audit.standing.sheets import Sheet
from benchmarks._standing import DISGUISES, WORLDS, false_alarms, found


def sheet(measure="y", factors="", **columns):
    return Sheet.of(columns, Roles(factors=factors.split(), measures=[measure.split()]))


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.mark.parametrize("world", WORLDS)
def test_fresh_data_are_no_repeat(world, random):
    assert false_alarms(WORLDS[world], 100, random) == 0


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize(
    ("world", "ids"), [("coin flips", True), ("three-point ratings", True), ("two decimals", False)]
)
def test_a_disguised_repeat_is_found(world, ids, disguise, random):
    assert found(WORLDS[world], disguise, 80, 5, random, ids=ids) == 5


def test_the_bound_on_an_overlap_is_no_smaller_than_its_exact_chance():
    pooled = [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 4, 5, 6]
    dealt = []
    for own in itertools.combinations(range(14), 7):
        ours = Counter(pooled[index] for index in own)
        dealt.append((ours & (Counter(pooled) - ours)).total())
    tallies = (sheet(y=[0, 1, 2, 3, 4, 4, last]).tally(("y",)) for last in (5, 6))
    assert 2 < chance.in_any_order(*tallies)[0] <= -math.log2(dealt.count(6) / len(dealt))


def test_the_orders_of_coin_flips_are_a_binomial_coefficient(random):
    flips = (random.random(200) < 0.5).astype(float)
    assert chance.surprise(flips, []) == pytest.approx(math.log2(math.comb(200, int(flips.sum()))), abs=8)
    assert chance.surprise(np.sort(flips), []) == chance.surprise(flips, [flips]) == 0


def test_renamed_and_added_columns_and_other_spellings(random):
    flips, order = random.random(50) < 0.5, random.permutation(50)
    old = sheet(id=[f"p{n}" for n in range(50)], y=flips)
    spelt = np.where(flips, "yes", "no")[order]
    assert share_data(sheet("won", who=[f"p{n}" for n in order], won=spelt, age=random.integers(20, 70, 50)), old)


def test_rows_of_several_ratings_in_another_order(random):
    ratings = {name: random.integers(1, 6, 80) for name in ("y", "a", "b", "c", "d", "e")}
    order = random.permutation(80)[:70]
    assert share_data(sheet(**{name: own[order] for name, own in ratings.items()}), sheet(**ratings))


def test_a_few_precise_values_and_a_few_coarse_ones(random):
    values = random.normal(size=6).round(3)
    assert share_data(sheet(y=values[::-1]), sheet(y=values))
    assert not share_data(sheet(y=[7]), sheet(y=[7, 10**9]))
    assert not share_data(sheet(y=np.array([9, 11, 13]) / 21), sheet(y=np.array([9, 11, 13]) / 21))


def test_runs_of_other_sizes_and_distributions(random):
    assert not share_data(sheet(y=np.arange(200) < 100), sheet(y=np.arange(1200) < 1100))
    assert not share_data(sheet(y=random.normal(0, 0.3, 2000).round(3)), sheet(y=random.normal(0, 3, 20_000).round(3)))


def test_what_honest_replications_share_is_no_evidence(random):
    gold, sizes, frequency = random.integers(0, 10_000, 300), np.arange(1, 301) * 10, random.random(300)

    def answers():
        return np.where(random.random(300) < 0.98, gold, random.integers(0, 10_000, 300))

    def timed():
        times = random.integers(0, 3000, 1000)
        return sheet(rt=times, y=times > 2500)

    replications = [
        lambda: sheet("answer gold", "item", item=np.arange(300), gold=gold, answer=answers()),
        lambda: sheet(frequency=frequency, y=random.normal(size=300)),
        lambda: sheet(factors="N", N=sizes, y=sizes + random.integers(0, 2, 300)),
        lambda: sheet(factors="N", N=2 ** np.arange(4, 20), y=2 ** np.arange(4, 20)),
        lambda: sheet(y=random.permutation(100)),
        lambda: sheet(y=np.sqrt(random.poisson(500, 40))),
        timed,
    ]
    assert [number for number, make in enumerate(replications) for _ in range(10) if share_data(make(), make())] == []
    once = {"item": np.arange(300), "gold": gold, "answer": np.where(random.random(300) < 0.8, gold, 0)}
    assert share_data(sheet("answer gold", "item", **once), sheet("answer gold", "item", **once))
