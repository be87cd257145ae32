"""Spearman's rank correlation."""

import numpy as np
from scipy import special

from audit.methods.arrangements import MOST_ARRANGEMENTS, arrangement_count, label_sums
from audit.methods.inference import Estimate, Side, sided
from audit.methods.summaries import count, total
from audit.tables.arrays import Array, data_sets, floats, paired_with_weights, quiet

# More pairs than this have few enough arrangements only if nearly all of them tie.
MOST_EXACT_PAIRS = 22


def _centred_ranks(values: Array, weights: Array) -> Array:
    """Half of (the weight below less the weight above), which is the midrank less the mean rank."""
    order = np.broadcast_to(np.argsort(values, axis=-1), weights.shape)
    ordered = np.take_along_axis(np.broadcast_to(values, weights.shape), order, -1)
    weights = np.take_along_axis(weights, order, -1)

    def before(values: Array, weights: Array) -> Array:
        fresh = np.diff(values, axis=-1, prepend=np.nan) != 0
        return np.maximum.accumulate((weights.cumsum(axis=-1) - weights) * fresh, axis=-1)

    ranks = np.empty(weights.shape)
    above = before(ordered[..., ::-1], weights[..., ::-1])[..., ::-1]
    np.put_along_axis(ranks, order, (before(ordered, weights) - above) / 2, -1)
    return ranks


def _exact_p(x: Array, y: Array, side: Side) -> float:
    """NaN if there are too many arrangements."""
    for fixed, dealt in ((x, y), (y, x)):
        levels, sizes = np.unique(fixed, return_counts=True)
        if arrangement_count(sizes.tolist()) <= MOST_ARRANGEMENTS:
            sums, observed = levels @ label_sums(dealt, tuple(sizes.tolist())), x @ y  # exact, being quarters
            beyond = {"greater": sums >= observed, "less": sums <= observed, "both": np.abs(sums) >= abs(observed)}
            return float(beyond[side].mean())
    return np.nan


@quiet
def spearman(x: Array, y: Array, weights: Array | None = None, *, side: Side = "both", test: bool = True) -> Estimate:
    """p is exact for up to 9 pairs, or up to 22 with enough ties. Beyond that it comes from Student's t."""
    x, y = (np.clip(floats(values), -1e300, 1e300) for values in (x, y))
    known, weights = paired_with_weights(x * 0 + y * 0, weights)
    x, y = _centred_ranks(x, weights), _centred_ranks(y, weights)
    n = count(x, weights)
    rho = np.clip(total(x * y + known, weights) / np.sqrt(total(x * x, weights) * total(y * y, weights)), -1, 1)
    if not test:
        return Estimate.of(value=rho, n=n)
    t = rho * np.sqrt((n - 2) / (1 - rho**2))
    # No order is rarer than one arrangement among all, though t is infinite for a perfect one.
    rarest = np.maximum(np.exp(-special.gammaln(n + 1)), 1e-300)
    p = sided(np.maximum(special.stdtr(n - 2, -t), rarest), np.maximum(special.stdtr(n - 2, t), rarest), side)
    small = (n <= MOST_EXACT_PAIRS) & ~np.isnan(rho)
    for place, rows, own in data_sets(x, weights) if small.any() else ():
        if small[place] and not np.isnan(exact := _exact_p(own, y[place][rows], side)):
            p[place] = exact
    return Estimate.of(value=rho, p=p, n=n)
