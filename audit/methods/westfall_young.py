"""Westfall and Young's step-down adjustment: each test against the least p-value of shuffled data."""

from collections.abc import Sequence
from dataclasses import replace

from audit.lazy import np
from audit.methods.samples import Rerun
from audit.tables.arrays import Array
from audit.tables.columns import Column, constant_within, group_ids, members
from audit.tables.streams import Stream

TIE = 1e-9


class ShuffleError(Exception):
    """Its message completes "Undetermined where ..."."""


def shuffled(rerun: Rerun, name: str, within: Sequence[str], stream: Stream, draws: int) -> Column:
    """(draws, records): the column with its labels dealt out again, a whole unit or cluster at a time.

    Where units hold several labels, as in a crossover, the labels are exchanged inside each unit instead.
    """
    records = rerun.records
    labels, blocks = records.keys[name], [records.keys[each].fixed for each in within]
    rows = np.flatnonzero(rerun.included & ~np.isnan(labels.fixed))
    own, blocks, moved = labels.fixed[rows], [block[rows] for block in blocks], None
    for level in (each[rows] for each in rerun.nesting):
        if constant_within(own, *group_ids([level], len(rows))):
            moved = level
            break
        blocks.append(level)
    ids, count = group_ids([*blocks, own if moved is None else moved], len(rows))
    first = members(ids, count)
    strata = group_ids([block[first] for block in blocks], count)[0]
    if constant_within(own[first], strata, int(strata.max(initial=0)) + 1):
        raise ShuffleError(f"`{name}` does not vary where it could be shuffled")
    order = np.argsort(strata + stream.uniform((draws, count)), axis=1)
    dealt = np.empty((draws, count))
    dealt[:, np.argsort(strata, kind="stable")] = own[first][order]
    data = np.repeat(labels.fixed[None], draws, axis=0)
    data[:, rows] = dealt[:, ids]
    return replace(labels, data=data)


def step_down(p: Array, null: Array) -> Array:
    """From (tests,) and (draws, tests). A test that has no answer in a draw counts against all."""
    order = np.argsort(np.nan_to_num(p, nan=1.0))
    null = np.where(np.isnan(null), np.where(np.isnan(p), 1.0, 0.0), null)
    least = np.minimum.accumulate(null[:, order[::-1]], axis=1)[:, ::-1]
    adjusted = np.maximum.accumulate(((least <= p[order] * (1 + TIE)).sum(axis=0) + 1) / (len(null) + 1))
    return np.where(np.isnan(p), np.nan, adjusted[np.argsort(order)])
