import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from audit.methods.numerics import permutations as module
from audit.methods.numerics.distances import total_variation
from audit.methods.numerics.permutations import permutation
from audit.methods.numerics.signs import sign_flip
from audit.tables.streams import Stream, dealt_masks, shuffles


def between_means(values, labels, strata):
    means = np.array([values[labels == label].mean() for label in np.unique(labels)])
    return np.square(means - means.mean()).sum()


def tables(values, labels, strata):
    found = (stats.contingency.crosstab(labels[strata == own], values[strata == own]).count for own in set(strata))
    return [table for table in found if len(table) > 1]


def variation(*columns):
    shares = [table / table.sum(axis=1, keepdims=True) for table in tables(*columns)]
    return np.mean([np.mean([abs(a - b).sum() / 2 for a, b in itertools.combinations(own, 2)]) for own in shares])


def deviance(*columns):
    return sum(stats.chi2_contingency(table, False, "log-likelihood").statistic for table in tables(*columns))


PLAIN = {"between-means": between_means, "total-variation": variation, "deviance": deviance}


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(0, 1)), min_size=1, max_size=4))
@pytest.mark.parametrize("statistic", PLAIN)
def test_exact_p_matches_listing_every_arrangement(statistic, rows):
    values, labels, strata = np.array(sorted([*rows, (1, 0, 0), (2, 1, 0)], key=lambda row: row[2])).T
    values = values / 10
    orders = itertools.product(*(set(itertools.permutations(labels[strata == own])) for own in np.unique(strata)))
    null = np.array([PLAIN[statistic](values, np.concatenate(order), strata) for order in orders])
    observed = PLAIN[statistic](values, labels, strata)
    found = permutation(values, labels, strata, statistic, stream=Stream(1))
    assert found.exact
    assert_allclose([found.value, found.p], [observed, np.mean(null >= observed - 1e-9)], atol=1e-12)


@pytest.mark.parametrize("sizes", [[(9, 9)], [(4, 16)], [(5, 4, 4)], [(1, 1, 1)] * 7, [(6, 7), (2, 1), (1, 1), (0, 3)]])
@pytest.mark.parametrize("statistic", PLAIN)
def test_random_arrangements_agree_with_the_exact_test(statistic, sizes, monkeypatch):
    labels = np.concatenate([np.repeat(np.arange(len(own)), own) for own in sizes])
    strata = np.repeat(np.arange(len(sizes)), np.sum(sizes, axis=1))
    values = np.random.default_rng(1).integers(3, size=len(labels)).astype(float)
    exact = permutation(values, labels, strata, statistic, stream=Stream(1))
    monkeypatch.setattr(module, "MOST_ARRANGEMENTS", 100)
    drawn = permutation(values, labels, strata, statistic, stream=Stream(1), resamples=40_000)
    assert exact.exact
    assert not drawn.exact
    assert drawn.p == pytest.approx(exact.p, abs=0.01)


@pytest.mark.parametrize("sizes", [(150, 150), (40, 260), (299, 1)])
@pytest.mark.parametrize("statistic", PLAIN)
def test_large_two_by_two_tables_follow_the_hypergeometric_law(statistic, sizes, monkeypatch):
    monkeypatch.setattr(module, "MOST_ARRANGEMENTS", 100)
    labels = np.repeat([0, 1], sizes)
    values = (np.random.default_rng(2).uniform(size=300) < 0.3).astype(float)
    possible = np.arange(max(0, values.sum() - sizes[0]), min(values.sum(), sizes[1]) + 1)

    def size(hits):
        arranged = np.concatenate([np.arange(sizes[0]) < values.sum() - hits, np.arange(sizes[1]) < hits])
        return PLAIN[statistic](arranged * 1.0, labels, labels * 0)

    beyond = np.array([size(hits) for hits in possible]) >= size(values[labels == 1].sum()) - 1e-9
    expected = stats.hypergeom.pmf(possible, 300, values.sum(), sizes[1])[beyond].sum()
    found = permutation(values, labels, None, statistic, stream=Stream(1), resamples=40_000)
    assert found.p == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("statistic", PLAIN)
def test_p_is_never_zero(statistic):
    labels = np.arange(100) % 2

    def p(values, labels=labels):
        return permutation(values, labels, None, statistic, stream=Stream(1), resamples=5000).p

    assert p(labels * 1.0) == 1 / 5001
    assert p(np.full(100, 0.1)) == 1
    assert np.isnan(
        [p(np.where(np.arange(100) == 7, np.nan, labels)), p(labels, labels * 0), p(labels[:0], labels[:0])]
    ).all()


def test_total_variation_of_weighted_batches():
    rng = np.random.default_rng(2)
    values, labels, weights = rng.integers(3, size=(8, 30)), rng.integers(3, size=30), rng.integers(3, size=(8, 30))
    weights[0, labels == 2] = 0
    expected = [
        variation(row.repeat(own), labels.repeat(own), np.zeros(own.sum()))
        for row, own in zip(values, weights, strict=True)
    ]
    assert_allclose(total_variation(values, labels, weights), expected)
    assert_allclose(
        permutation(values, labels, None, "total-variation", stream=Stream(1), resamples=0, weights=weights).value,
        expected,
    )


@pytest.mark.parametrize(("side", "alternative"), [("both", "two-sided"), ("greater", "greater"), ("less", "less")])
def test_sign_flips_match_scipy_and_the_sign_test(side, alternative):
    differences = np.random.default_rng(3).normal(0.4, size=11).round(1)
    theirs = stats.permutation_test((differences,), np.mean, permutation_type="samples", alternative=alternative)
    assert_allclose(sign_flip(differences, stream=Stream(1), side=side).p, theirs.pvalue)
    drawn = sign_flip(np.repeat([0.1, -0.1], [40, 27]), stream=Stream(1), side=side, resamples=40_000)
    assert drawn.p == pytest.approx(stats.binomtest(40, 67, alternative=alternative).pvalue, abs=0.007)


def test_shuffles_are_uniform():
    counts = Counter(map(tuple, shuffles(Stream(1), np.array([0, 0, 1, 2]), 24_000)))
    assert len(counts) == 12
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_streams_never_change():
    """Recorded results are recomputed from these draws."""
    assert Stream(1, "a").seed() != Stream(1, "b").seed()
    assert Stream(1, "a").below(1000, 4).tolist() == [509, 823, 221, 395]


@pytest.mark.parametrize("sizes", [[70, 70], [20, 130], [50, 30, 49]])
def test_masks_deal_every_item_once_and_all_alike(sizes):
    n, draws = sum(sizes), 20_000
    bits = [
        np.unpackbits(own.view(np.uint8), axis=1, bitorder="little") for own in dealt_masks(Stream(1), sizes, draws)
    ]
    assert (sum(bits) == (np.arange(bits[0].shape[1]) < n)).all()
    for own, size in zip(bits, sizes, strict=True):
        assert (own.sum(axis=1) == size).all()
        assert_allclose(own[:, :n].mean(axis=0), size / n, atol=0.015)
        assert own[:, :64].sum(axis=1).var() == pytest.approx(stats.hypergeom.var(n, size, 64), rel=0.04)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("statistic", ["total-variation", "deviance"])
def test_copies_of_a_units_row_add_no_evidence(statistic, paired, monkeypatch):
    values, labels, strata = np.array([0, 1, 0, 2, 0, 1, 1, 1, 0, 2, 2, 1.0]), np.arange(12) % 2, np.arange(12) // 6
    units = np.arange(12) // (2 if paired else 1)
    blocks = units if paired else strata
    orders = itertools.product(*(set(itertools.permutations(labels[blocks == own])) for own in np.unique(blocks)))
    null = np.array([PLAIN[statistic](values, np.concatenate(order), strata) for order in orders])
    expected = np.mean(null >= PLAIN[statistic](values, labels, strata) - 1e-9)

    def copied():
        columns = (own.repeat(7) for own in (values, labels, strata))
        return permutation(*columns, statistic, stream=Stream(1), units=units.repeat(7), resamples=40_000)

    assert_allclose([copied().p, copied().expected], [expected, null.mean() * (7 if statistic == "deviance" else 1)])
    monkeypatch.setattr(module, "MOST_ARRANGEMENTS", 10)
    assert copied().p == pytest.approx(expected, abs=0.01)


def test_a_unit_keeps_one_label_across_strata():
    values, labels, units = np.tile([0, 0, 0, 1, 1, 1.0], 4), np.tile([0, 0, 0, 1, 1, 1], 4), np.arange(24) % 6
    assert permutation(values, labels, np.arange(24) // 6, "deviance", stream=Stream(1), units=units).p == 2 / 20
