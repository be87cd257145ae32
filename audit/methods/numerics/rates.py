"""The textbook's intervals and exact tests for rates. Values are 0 or 1."""

from collections.abc import Callable

from audit.corrections.marks import mark
from audit.lazy import np, special
from audit.methods.numerics.inference import Estimate, Side, opened, tail
from audit.methods.numerics.means import mean
from audit.methods.numerics.shares import TwoRates, wilson_low
from audit.methods.numerics.summaries import count, total
from audit.tables.arrays import Array, floats, quiet

# Outcomes whose chances are this close count as equally likely, as in R.
EQUALLY_LIKELY = 1 + 1e-7


def _share(values: Array, weights: Array | None) -> tuple[Array, Array]:
    n = count(values, weights)
    return floats(total(values, weights) / n), n


@quiet
def rate(values: Array, weights: Array | None = None, *, confidence: float = 0.95, side: Side = "both") -> Estimate:
    """Wilson's interval."""
    share, n = _share(values, weights)
    bar = -special.ndtri(tail(confidence, side))
    low, high = opened(wilson_low(share, n, bar), 1 - wilson_low(1 - share, n, bar), side, (0, 1))
    return Estimate.of(value=share, se=np.sqrt(share * (1 - share) / n), low=low, high=high, n=n, df=np.inf)


def unit_rate(
    shares: Array, weights: Array | None = None, *, confidence: float = 0.95, side: Side = "both"
) -> Estimate:
    """Student's interval over units' own rates. If they all agree, each unit counts as one observation in Wilson's."""
    by_t = mean(shares, weights, confidence=confidence, side=side, null=np.nan)
    if np.any((by_t.low < 0) & (side != "less")) or np.any((by_t.high > 1) & (side != "greater")):
        mark("rate-outside-range")
    low, high = opened(by_t.low.clip(0), by_t.high.clip(max=1), side, (0, 1))
    by_wilson = rate(shares, weights, confidence=confidence, side=side)
    return Estimate(*np.where(by_t.se == 0, by_wilson, by_t._replace(low=low, high=high)))


def _exact_p(
    log_chances: Callable[..., tuple[Array, Array]], seen: Array, sizes: tuple[Array, ...], side: Side
) -> Array:
    """An exact test, whose two-sided p adds up the outcomes that are no likelier than the one seen."""
    cases = np.stack(np.broadcast_arrays(seen, *sizes), axis=-1)
    usable = np.isfinite(cases).all(axis=-1)
    distinct, back = np.unique(np.rint(cases[usable]).astype(np.int64), axis=0, return_inverse=True)
    found = []
    for observed, *given in distinct:
        outcomes, logs = log_chances(*given)
        chances = np.exp(logs - logs.max())
        beyond = {
            "greater": outcomes >= observed,
            "less": outcomes <= observed,
            "both": chances <= chances[observed - outcomes[0]] * EQUALLY_LIKELY,
        }[side]
        found.append(chances[beyond].sum() / chances.sum())
    p = np.full(usable.shape, np.nan)
    p[usable] = floats(found)[back.ravel()]
    return p


def _log_ways(n: int, k: Array) -> Array:
    """The logarithm of n choose k, but for a term that does not depend on k."""
    return floats(-special.gammaln(k + 1) - special.gammaln(n - k + 1))


@quiet
def binomial(
    values: Array, weights: Array | None = None, *, confidence: float = 0.95, side: Side = "both", null: float = 0.5
) -> Estimate:
    """The exact binomial test, with Clopper and Pearson's interval."""

    def log_chances(n: int) -> tuple[Array, Array]:
        k = np.arange(n + 1)
        return k, _log_ways(n, k) + special.xlogy(k, null) + special.xlog1py(n - k, -null)

    share, n = _share(values, weights)
    hits, chance = np.rint(share * n), tail(confidence, side)
    low = np.where(hits == 0, 0.0, special.betaincinv(hits, n - hits + 1, chance))
    high = np.where(hits == n, 1.0, 1 - special.betaincinv(n - hits, hits + 1, chance))
    low, high = opened(low, high, side, (0, 1))
    p = _exact_p(log_chances, hits, (n,), side)
    return Estimate.of(value=share, se=np.sqrt(share * (1 - share) / n), low=low, high=high, p=p, n=n)


@quiet
def fisher(
    a: Array,
    b: Array,
    a_weights: Array | None = None,
    b_weights: Array | None = None,
    *,
    confidence: float = 0.95,
    side: Side = "both",
) -> Estimate:
    """Fisher's exact test, beside Newcombe's interval for a - b."""

    def log_chances(a_n: int, b_n: int, hits: int) -> tuple[Array, Array]:
        k = np.arange(max(0, hits - b_n), min(a_n, hits) + 1)
        return k, _log_ways(a_n, k) + _log_ways(b_n, hits - k)

    a, a_n, b, b_n, _ = rates = TwoRates.of(a, b, a_weights, b_weights, exact=False)
    p = _exact_p(log_chances, a * a_n, (a_n, b_n, a * a_n + b * b_n), side)
    return rates.interval(confidence=confidence, side=side)._replace(p=p)
