"""Chained equations with predictive mean matching. All draws come from a stream, so that `verify` can repeat them."""

from collections.abc import Sequence

from audit.lazy import np
from audit.tables.arrays import Array
from audit.tables.streams import Stream

DONORS = 5
ROUNDS = 10


def predictors_of(values: Array, is_text: bool) -> Array:
    """(rows, columns): a number in standard units, or an indicator for each level."""
    if is_text:
        return np.asarray(values[:, None] == np.unique(values), float)
    return np.asarray((values - values.mean())[:, None] / (values.std() or 1))


def completed(columns: Sequence[Array], is_text: Sequence[bool], stream: Stream) -> list[Array]:
    """One imputation. Every filled value is one that was observed in its column."""
    gaps = [np.isnan(column) for column in columns]
    filled, lacking = [column.copy() for column in columns], [i for i, gap in enumerate(gaps) if gap.any()]
    for index in lacking:
        seen = columns[index][~gaps[index]]
        filled[index][gaps[index]] = seen[stream.below(len(seen), int(gaps[index].sum()))]
    for index in lacking * (ROUNDS if lacking[1:] else 1):
        others = (predictors_of(own, is_text[i]) for i, own in enumerate(filled) if i != index)
        design = np.column_stack([np.ones(len(gaps[index])), *others])
        filled[index][gaps[index]] = _matched(filled[index], gaps[index], design, is_text[index], stream)
    return filled


def _matched(values: Array, gap: Array, design: Array, is_text: bool, stream: Stream) -> Array:
    """The model and the donors come from a bootstrap of the observed rows, which carries the model's own error."""
    seen = np.flatnonzero(~gap)
    pool = seen[stream.below(len(seen), len(seen))]
    targets = predictors_of(values, is_text)
    predicted = design @ np.linalg.lstsq(design[pool], targets[pool], rcond=1e-10)[0]
    if targets.shape[1] > 2:
        # Categories in no order are drawn by their predicted shares.
        shares = predicted[gap].clip(1e-9).cumsum(axis=1)
        drawn = (shares < stream.uniform((len(shares), 1)) * shares[:, -1:]).sum(axis=1)
        return np.asarray(np.unique(values)[drawn])
    # A little noise breaks ties at random, as where all predictors are categories.
    theirs, ours = (predicted[rows, 0] + 1e-7 * stream.uniform(len(rows)) for rows in (pool, np.flatnonzero(gap)))
    order, width = np.argsort(theirs), min(2 * DONORS, len(pool))
    start = (np.searchsorted(theirs[order], ours) - DONORS).clip(0, len(pool) - width)
    near = order[start[:, None] + np.arange(width)]
    nearest = np.take_along_axis(near, np.argsort(np.abs(theirs[near] - ours[:, None]), axis=1), 1)
    return np.asarray(values[pool[nearest[np.arange(len(ours)), stream.below(min(DONORS, width), len(ours))]]])
