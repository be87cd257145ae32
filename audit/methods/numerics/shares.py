"""Intervals for proportions that hold where events are few, or come in units. Each unit has a value from 0 to 1."""

from collections.abc import Callable
from typing import NamedTuple

from audit.corrections.marks import mark
from audit.lazy import np, special
from audit.methods.numerics.inference import Estimate, Side, critical, opened, sided, tail
from audit.methods.numerics.means import mean
from audit.methods.numerics.summaries import count, degrees_of_spread, total
from audit.tables.arrays import Array, floats, quiet

# With more of each outcome than this, neither end of Wilson's 95% interval errs over 1.5 times as often as it should.
FEW_EVENTS = 30
FEW_UNITS = 10


def wilson_low(share: Array, n: Array, z: Array | float) -> Array:
    # The product of the two roots gives the lower one without cancellation, so 0 of n starts at exactly 0.
    far = share + z * z / (2 * n) + z * np.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2)
    return np.where(share == 0, 0.0, share**2 / far)


def _low(share: Array, n: Array, z: Array | float, few: Array | float) -> Array:
    """Clopper and Pearson's end with up to `few` of either outcome, else Wilson's."""
    share, n, z = np.broadcast_arrays(share, n, z)
    low, hits = wilson_low(share, n, z), share * n
    exact = (np.minimum(hits, n - hits) <= few + 1e-6) & (few > 0) & (hits > 0)
    low[exact] = special.betaincinv(hits[exact], (n - hits)[exact] + 1, special.ndtr(-z[exact]))
    return low


@quiet
def share_ends(share: Array, n: Array, chance: float) -> tuple[Array, Array]:
    """Each errs with this chance. `n` may be an effective size."""
    z = -special.ndtri(chance)
    return _low(share, n, z, FEW_EVENTS), 1 - _low(1 - share, n, z, FEW_EVENTS)


def highest_low(units: Array | float, chance: float) -> Array | float:
    """So many units can all miss a kind of unit that never succeeds, unless it is rarer than 1 less this."""
    return chance ** (1 / units)


@quiet
def rate_of_units(
    shares: Array, weights: Array | None = None, *, confidence: float = 0.95, side: Side = "both", records: float = 1
) -> Estimate:
    """On Korn and Graubard's effective size, which is the number of units if each is 0 or 1.

    If all have one rate between those, it is the number of their records, of which a unit has `records` on average.
    """
    by_t, chance = mean(shares, weights), tail(confidence, side)
    share, n = by_t.value.clip(0, 1), by_t.n
    graded = total(shares * (1 - shares), weights) > 0
    df = by_t.df
    if graded.any():
        # Where a few units hold most of the spread, it is less sure than their number says.
        df = np.minimum(df, degrees_of_spread(np.square(shares - share[..., None]), weights))
        if (graded & (df < by_t.df)).any():
            mark("events-in-few-units")
    size = share * (1 - share) * (special.ndtri(chance) / critical(df, chance) / by_t.se) ** 2
    size = np.where(by_t.se == 0, n * records, size)
    low, high = share_ends(share, np.where(graded, np.fmax(size, n), n), chance)
    most = highest_low(n, chance)
    low, high = opened(np.minimum(low, most), np.maximum(high, 1 - most), side, (0, 1))
    se = np.where(graded & (by_t.se > 0), by_t.se, np.sqrt(share * (1 - share) / n))
    return Estimate.of(value=share, se=se, low=low, high=high, n=n)


def too_coarse_for_t(values: Array, weights: Array | None, usual: tuple[float, ...]) -> Array:
    """Whether the values are whole, or all but a few are one of the `usual`. Units then count as observations."""
    others = np.min([total(values != own, weights) for own in usual], axis=0)
    whole = total(values != np.rint(values), weights) == 0
    return np.asarray(whole | (others < np.minimum(FEW_UNITS, count(values, weights) / 2)))


def _last(holds: Callable[[Array], Array], start: Array, width: float) -> Array:
    """The largest value up to `start + width` for which something holds, if it holds for all smaller ones."""
    for _ in range(50):
        width /= 2
        start = np.where(holds(start + width), start + width, start)
    return start


class TwoRates(NamedTuple):
    """Newcombe's interval for a - b, made of each rate's own ends. They are exact with up to `few` of an outcome."""

    a: Array
    a_n: Array
    b: Array
    b_n: Array
    few: Array

    @classmethod
    @quiet
    def of(cls, a: Array, b: Array, a_weights: Array | None, b_weights: Array | None, exact: bool) -> "TwoRates":
        """In groups of one size the skews of the two rates cancel, and `exact` ends would only cost power."""
        a_n, b_n = count(a, a_weights), count(b, b_weights)
        few = np.floor(exact * FEW_EVENTS * np.abs(a_n - b_n) / (a_n + b_n))
        return cls(*np.broadcast_arrays(total(a, a_weights) / a_n, a_n, total(b, b_weights) / b_n, b_n, few))

    def _reach(self, z: Array | float) -> Array:
        """How far below a - b the interval reaches."""
        a, a_n, b, b_n, few = self
        return floats(np.hypot(a - _low(a, a_n, z, few), 1 - b - _low(1 - b, b_n, z, few)))

    def _swapped(self) -> "TwoRates":
        return TwoRates(self.b, self.b_n, self.a, self.a_n, self.few)

    def _z(self, null: float) -> Array:
        """The critical value at which the interval just touches the null, so that test and interval always agree."""
        gap = self.a - self.b - null
        cases = np.stack([*np.where(gap > 0, self, self._swapped()), np.abs(gap)], axis=-1)
        distinct, back = np.unique(cases.reshape(-1, 6), axis=0, return_inverse=True)
        rates = TwoRates(*distinct.T[:5])
        z = _last(lambda z: rates._reach(np.minimum(z, 37)) < distinct[:, 5], np.zeros(len(distinct)), 64)
        return floats(np.sign(gap) * np.minimum(z, 37)[back].reshape(gap.shape))  # beyond 37, p would round to 0

    @quiet
    def interval(self, *, confidence: float = 0.95, side: Side = "both") -> Estimate:
        a, a_n, b, b_n, _ = self
        z = -special.ndtri(tail(confidence, side))
        low, high = opened(a - b - self._reach(z), a - b + self._swapped()._reach(z), side, (-1, 1))
        se = np.sqrt(a * (1 - a) / a_n + b * (1 - b) / b_n)
        return Estimate.of(value=a - b, se=se, low=low, high=high, n=a_n + b_n)

    @quiet
    def estimate(self, *, confidence: float = 0.95, side: Side = "both", null: float = 0.0) -> Estimate:
        z = self._z(null)
        return self.interval(confidence=confidence, side=side)._replace(
            z=z, p=sided(special.ndtr(-z), special.ndtr(z), side)
        )


class PairedRates(NamedTuple):
    """Tango's score test, from the shares of pairs in which only a and only b has the outcome. At 0 it is McNemar's."""

    only_a: Array
    only_b: Array
    n: Array

    @classmethod
    @quiet
    def of(cls, differences: Array, weights: Array | None) -> "PairedRates":
        n = count(differences, weights)
        return cls(total(differences.clip(0), weights) / n, total((-differences).clip(0), weights) / n, n)

    def _z(self, null: Array | float) -> Array:
        a, b, n = self
        slope = null * (2 - a + b) - a - b
        fitted_b = (np.sqrt(np.maximum(slope**2 + 8 * b * null * (1 - null), 0)) - slope) / 4
        variance = np.maximum(2 * fitted_b + null * (1 - null), 0) / n
        return np.where(a - b == null, 0.0, (a - b - null) / np.sqrt(variance))

    def _low(self, bar: float) -> Array:
        value = self.only_a - self.only_b
        return floats(_last(lambda null: (null < value) & (self._z(null) > bar), value * 0 - 1, 2))

    @quiet
    def estimate(self, *, confidence: float = 0.95, side: Side = "both", null: float = 0.0) -> Estimate:
        (a, b, n), bar = self, -special.ndtri(tail(confidence, side))
        low, high = opened(self._low(bar), -PairedRates(b, a, n)._low(bar), side, (-1, 1))
        z = self._z(null).clip(-37, 37)
        p = sided(special.ndtr(-z), special.ndtr(z), side)
        return Estimate.of(value=a - b, se=np.sqrt((a + b - (a - b) ** 2) / n), z=z, low=low, high=high, p=p, n=n)
