import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from audit.stopping.betting import STAKES, confidence_sequence
from audit.stopping.spending import boundaries, futility_boundary, spent


@pytest.mark.parametrize(
    ("spending", "published"),
    [("obrien-fleming", [4.8769, 3.3569, 2.6803, 2.2898, 2.0310]), ("pocock", [2.438, 2.4268, 2.4102, 2.3966, 2.386])],
)
def test_five_equal_looks_give_the_reference_boundaries(spending, published):
    assert_allclose(boundaries(spending, np.array([0.025]), [0.2, 0.4, 0.6, 0.8, 1])[:, 0], published, atol=2e-4)


@pytest.mark.parametrize("fractions", [[1], [0.3, 1], [0.01, 0.5, 1], [0.5, 0.99, 1]])
@pytest.mark.parametrize("spending", ["obrien-fleming", "pocock"])
def test_boundaries_spend_what_they_should_by_the_multivariate_normal(spending, fractions):
    tails, t = np.array([0.005, 0.05]), np.array(fractions)
    found, correlation = (
        boundaries(spending, tails, fractions),
        np.sqrt(np.minimum.outer(t, t) / np.maximum.outer(t, t)),
    )
    for look in range(1, len(t) + 1):
        law = stats.multivariate_normal(cov=correlation[:look, :look], seed=1, abseps=1e-6, releps=1e-6)
        assert_allclose(1 - law.cdf(found[:look].T[:, None]), spent(spending, tails, fractions)[look - 1], atol=1e-5)


def test_the_futility_boundary_has_the_predictive_power_asked_for():
    effect = stats.norm(futility_boundary(0.1, 0.4, 2.0) / np.sqrt(0.4), 1 / np.sqrt(0.4))
    chance = effect.expect(lambda drift: stats.norm.sf(2.0, 0.4 * effect.mean() + 0.6 * drift, np.sqrt(0.6)))
    assert chance == pytest.approx(0.1)


@pytest.mark.parametrize("n", [3, 50, 2000])
def test_a_sequences_bounds_are_where_plain_betting_reaches_the_threshold(n):
    values = np.random.default_rng(n).beta(2, 5, n)
    found = confidence_sequence(10 + 5 * values, bounds=(10, 15))
    for own, bound in ((values, (found.low - 10) / 5), (1 - values, (15 - found.high) / 5)):
        assert np.prod(1 + STAKES * (own / bound - 1), axis=1).mean() == pytest.approx(40)


@pytest.mark.parametrize("truth", [0.05, 0.5])
def test_a_sequence_covers_a_rate_at_every_size_at_once(truth):
    """By exact recursion over the counts that have not yet excluded the truth."""
    chances = np.ones(1)
    for n in range(1, 151):
        found = confidence_sequence(np.array([1.0, 0.0]), np.column_stack([np.arange(n + 1), np.arange(n, -1, -1)]))
        chances = np.convolve(chances, [1 - truth, truth]) * ((found.low <= truth) & (truth <= found.high))
    assert 0.95 <= chances.sum() < 0.999


@pytest.mark.parametrize("values", [[], [0.5, 1.5], [0.5, np.nan]])
def test_no_sequence_without_bounded_values(values):
    found = confidence_sequence(np.array(values))
    assert np.isnan([found.low, found.high]).all()
