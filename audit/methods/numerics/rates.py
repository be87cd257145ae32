"""One rate, and the difference between two. Values are 0 or 1."""

from collections.abc import Callable

from audit.lazy import np, special
from audit.methods.numerics.inference import Estimate, Side, opened, sided, tail
from audit.methods.numerics.means import mean
from audit.methods.numerics.summaries import count, total
from audit.tables.arrays import Array, floats, quiet

# Outcomes whose chances are this close count as equally likely, as in R.
EQUALLY_LIKELY = 1 + 1e-7


def _share(values: Array, weights: Array | None) -> tuple[Array, Array]:
    n = count(values, weights)
    return floats(total(values, weights) / n), n


def _wilson(share: Array, n: Array, z: Array | float) -> tuple[Array, Array]:
    def low(share: Array) -> Array:
        # The product of the two roots gives the lower one without cancellation, so 0 of n starts at exactly 0.
        far = share + z * z / (2 * n) + z * np.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2)
        return np.where(share == 0, 0.0, share**2 / far)

    return low(share), 1 - low(1 - share)


@quiet
def rate(
    values: Array,
    weights: Array | None = None,
    *,
    confidence: float = 0.95,
    side: Side = "both",
    null: float | None = None,
) -> Estimate:
    """Wilson's interval and, given a null rate, the score test that it inverts."""
    share, n = _share(values, weights)
    low, high = opened(*_wilson(share, n, -special.ndtri(tail(confidence, side))), side, (0, 1))
    z = share * np.nan if null is None else (share - null) / np.sqrt(null * (1 - null) / n)
    p = sided(special.ndtr(-z), special.ndtr(z), side)
    return Estimate.of(value=share, se=np.sqrt(share * (1 - share) / n), z=z, low=low, high=high, p=p, n=n, df=np.inf)


def unit_rate(
    shares: Array,
    weights: Array | None = None,
    *,
    confidence: float = 0.95,
    side: Side = "both",
    null: float | None = None,
) -> Estimate:
    """Student's t over units' own rates. If they all agree, each unit counts as one observation in Wilson's."""
    by_t = mean(shares, weights, confidence=confidence, side=side, null=np.nan if null is None else null)
    low, high = opened(by_t.low, by_t.high, side, (0, 1))
    by_wilson = rate(shares, weights, confidence=confidence, side=side, null=null)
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


def _reach(a: Array, a_n: Array, b: Array, b_n: Array, z: Array | float) -> Array:
    """How far below a - b Newcombe's interval reaches."""
    return floats(np.hypot(a - _wilson(a, a_n, z)[0], _wilson(b, b_n, z)[1] - b))


def _newcombe_z(a: Array, a_n: Array, b: Array, b_n: Array, null: float) -> Array:
    """The critical value at which the interval just touches the null, so that test and interval always agree."""
    gap = a - b - null
    above = gap > 0
    sides = np.where(above, a, b), np.where(above, a_n, b_n), np.where(above, b, a), np.where(above, b_n, a_n)
    least, step = np.zeros(gap.shape), 32.0
    for _ in range(50):
        least = np.where(_reach(*sides, least + step) < np.abs(gap), least + step, least)
        step /= 2
    return floats(np.sign(gap) * np.minimum(least, 37))  # beyond 37, p would round to 0


def _difference(a: Array, a_n: Array, b: Array, b_n: Array, confidence: float, side: Side) -> dict[str, Array]:
    z = -special.ndtri(tail(confidence, side))
    low, high = opened(a - b - _reach(a, a_n, b, b_n, z), a - b + _reach(b, b_n, a, a_n, z), side, (-1, 1))
    se = np.sqrt(a * (1 - a) / a_n + b * (1 - b) / b_n)
    return {"value": a - b, "se": se, "low": low, "high": high, "n": a_n + b_n}


@quiet
def newcombe(
    a: Array,
    b: Array,
    a_weights: Array | None = None,
    b_weights: Array | None = None,
    *,
    confidence: float = 0.95,
    side: Side = "both",
    null: float = 0.0,
    margin: tuple[float, float] | None = None,
) -> Estimate:
    """Newcombe's hybrid score interval for a - b. With a margin, p tests that the difference lies within it."""
    counts = (*_share(a, a_weights), *_share(b, b_weights))
    z = _newcombe_z(*counts, null)
    if margin is None:
        p = sided(special.ndtr(-z), special.ndtr(z), side)
    else:
        p = special.ndtr(-np.minimum(_newcombe_z(*counts, margin[0]), -_newcombe_z(*counts, margin[1])))
    return Estimate.of(**_difference(*counts, confidence, side), z=z, p=p)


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

    (a, a_n), (b, b_n) = _share(a, a_weights), _share(b, b_weights)
    p = _exact_p(log_chances, a * a_n, (a_n, b_n, a * a_n + b * b_n), side)
    return Estimate.of(**_difference(a, a_n, b, b_n, confidence, side), p=p)
