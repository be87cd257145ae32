"""A row that a unit should have and lacks is lost, just as a row with a blank is."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from audit.judge.loss import Tally
from audit.judge.sampling import Rows
from audit.tables.arrays import Array, group_sums
from audit.tables.columns import constant_within, group_ids, matches, members

MOST_CELLS_PER_ROW = 4  # Beyond this most units lack a cell, so there is no result to doubt.


def with_absent_halves(tally: Tally, pairs: tuple[Array, int]) -> Tally:
    """A pair that has no record on one side has lost one there."""
    ((name, side),), (pair, count) = tally.groups.items(), pairs
    levels = np.unique(side.fixed[~np.isnan(side.fixed)])
    if len(levels) != 2:
        return tally
    has = [group_sums(tally.present & (side.fixed == level), pair, count) > 0 for level in levels]
    absent = np.concatenate([has[1] & ~has[0], has[0] & ~has[1]], axis=1)
    return _with_lost_rows(tally, absent, np.tile(members(pair, count), 2), {name: levels.repeat(count)})


def with_absent_cells(tally: Tally, rows: Rows, units: tuple[Array, int], analysed: Array) -> Tally:
    """A unit that lacks a cell of the factors within units has lost a record there.

    `analysed` is (rows,). Those rows show which factors vary within units, and which cells each group has.
    """
    (unit, count), shown = units, np.flatnonzero(analysed)
    within = {
        name: key.fixed
        for name, key in tally.groups.items()
        if not constant_within(key.fixed[shown], unit[shown], count)
    }
    if not within:
        return tally
    cell, _ = group_ids([*(key.fixed for key in rows.by.values()), *within.values()], len(unit))
    examples = [shown[np.unique(ids[shown], return_index=True)[1]] for ids in (unit, cell)]
    unit_keys, cell_keys = ({name: key.take(own) for name, key in rows.by.items()} for own in examples)
    group, groups = group_ids((key.fixed for key in rows.by.values()), len(unit))
    if np.dot(*(np.bincount(group[own], minlength=groups) for own in examples)) > MOST_CELLS_PER_ROW * len(unit):
        return tally
    crossed = matches(unit_keys, cell_keys, (len(examples[0]), len(examples[1])))
    of_unit, of_cell = examples[0][crossed[0]], examples[1][crossed[1]]
    slot, slots = group_ids([np.append(unit, unit[of_unit]), np.append(cell, cell[of_cell])], len(unit) + len(of_unit))
    filled = group_sums(tally.present, slot[: len(unit)], slots)[:, slot[len(unit) :]] > 0
    absent = (group_sums(tally.present, unit, count)[:, unit[of_unit]] > 0) & ~filled
    return _with_lost_rows(tally, absent, of_unit, {name: own[of_cell] for name, own in within.items()})


def _with_lost_rows(tally: Tally, absent: Array, like: Array, levels: Mapping[str, Array]) -> Tally:
    """`absent` is (batch or 1, new rows). Each new row is a copy of the row in `like`, but for its `levels`."""
    wanted = np.flatnonzero(absent.any(axis=0))
    longer = tally.take(np.concatenate([np.arange(len(tally.units)), like[wanted]]))
    present, lost = (
        np.concatenate([own, np.broadcast_to(absent[:, wanted], (len(own), len(wanted)))], axis=1)
        for own in np.broadcast_arrays(tally.present, tally.lost)
    )
    moved = {
        name: replace(key, data=np.append(key.fixed, levels[name][wanted])[None], faults={})
        for name, key in tally.groups.items()
        if name in levels
    }
    return longer._replace(present=present, lost=lost, groups={**longer.groups, **moved})
