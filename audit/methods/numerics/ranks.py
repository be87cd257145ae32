"""Ranks, and Wilcoxon's and McNemar's tests as R gives them. Each test returns its statistic and p."""

from typing import Any

from audit.lazy import lazy_module, np, special
from audit.methods.numerics.inference import Side, sided
from audit.methods.numerics.summaries import count, total
from audit.tables.arrays import Array, data_sets, paired_with_weights, quiet
from audit.tables.columns import close

stats = lazy_module("scipy.stats")

MOST_EXACT = 49


def centred_ranks(values: Array, weights: Array) -> Array:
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


def _ranks(values: Array) -> Array:
    """Values that differ only by rounding tie."""
    order = np.argsort(values)
    steps = np.empty(len(values))
    steps[order] = np.append(0, ~close(values[order][1:], values[order][:-1])).cumsum()
    return np.asarray(stats.rankdata(steps))


def _options(side: Side, exact: bool) -> dict[str, Any]:
    return {"alternative": "two-sided" if side == "both" else side, "method": "exact" if exact else "asymptotic"}


def rank_sum(a: Array, b: Array, a_weights: Array | None, b_weights: Array | None, side: Side) -> tuple[Array, Array]:
    """W counts the pairs in which a is the larger."""
    sets = np.broadcast_shapes(count(a, a_weights).shape, count(b, b_weights).shape)
    sides = (
        data_sets(np.broadcast_to(values, (*sets, values.shape[-1])), weights)
        for values, weights in ((a, a_weights), (b, b_weights))
    )
    w, p = np.full((2, *sets), np.nan)
    for (place, _, ours), (_, _, theirs) in zip(*sides, strict=True):
        if len(ours) and len(theirs) and np.ptp(ranks := _ranks(np.append(ours, theirs))):
            exact = max(len(ours), len(theirs)) <= MOST_EXACT and len(np.unique(ranks)) == len(ranks)
            w[place], p[place] = stats.mannwhitneyu(ranks[: len(ours)], ranks[len(ours) :], **_options(side, exact))
    return w, p


def signed_rank(differences: Array, weights: Array | None, side: Side) -> tuple[Array, Array]:
    """V sums the ranks of the positive differences. Zeros are left out."""
    v, p = np.full((2, *paired_with_weights(differences, weights)[0].shape[:-1]), np.nan)
    for place, _, values in data_sets(differences, weights):
        if len(untied := values[values != 0]):
            ranks = _ranks(np.abs(untied))
            exact = len(np.unique(ranks)) == len(values) <= MOST_EXACT
            v[place] = ranks[untied > 0].sum()
            p[place] = stats.wilcoxon(ranks * np.sign(untied), correction=True, **_options(side, exact)).pvalue
    return v, p


@quiet
def mcnemar(differences: Array, weights: Array | None, side: Side) -> tuple[Array, Array]:
    """With the correction for continuity."""
    gap, discordant = total(differences, weights), total(np.abs(differences), weights)
    upper, lower = (special.ndtr((1 - sign * gap) / np.sqrt(discordant)) for sign in (1, -1))
    statistic = np.maximum(np.abs(gap) - 1, 0) ** 2 / np.maximum(discordant, 1)
    return statistic + count(differences, weights) * 0, sided(upper, lower, side)
