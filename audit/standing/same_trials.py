"""Repeats that too few or too plain values cannot show by themselves, and that the way they were made does."""

import numpy as np

from audit.standing import chance
from audit.standing.plans import Kinship
from audit.standing.sheets import LARGEST_NUMBER, Names, Sheet
from audit.tables.arrays import Array


def same_trials_agree(ours: Sheet, theirs: Sheet, kinship: Kinship) -> bool:
    """Whether the trials that both have, by their cell and any seed that matters, gave the same outcomes."""
    if not (kinship.related and ours.size and theirs.size):
        return False
    cell = tuple(name for name in ours.factors if name in theirs.factors)
    by_seed = not kinship.ignore_seeds and kinship.same_seeds
    keys = (*cell, "seed") if by_seed else cell
    (names, rows, _), (their_names, their_rows, _) = ours.index(keys), theirs.index(keys)
    here, there = chance.common(names, their_names)

    def agrees(name: str) -> bool:
        values = ours.columns[name][rows[here]]
        return any(np.array_equal(values, theirs.columns[other][their_rows[there]]) for other in theirs.values)

    def tells(name: str) -> bool:
        values = ours.columns[name][rows[here]]
        if kinship.ignore_seeds or by_seed:
            # Different code may well hit the same ceiling.
            return (
                kinship.same_code or np.ptp(values) > 0 or (values[0] not in (0, 1) and abs(values[0]) < LARGEST_NUMBER)
            )
        return kinship.same_code and _never_moves(ours, cell, name, values)

    return bool(len(here)) and any(all(map(agrees, names)) and any(map(tells, names)) for names in ours.measures)


def _never_moves(sheet: Sheet, cell: Names, name: str, values: Array) -> bool:
    """The code takes a seed, and yet each cell gives one fraction, again and again."""
    fractions = (values != values.round()) & (np.abs(values) < LARGEST_NUMBER)
    return bool(fractions.any()) and sheet.size >= 3 * sheet.groups(cell) and sheet.is_settled_by(cell, name)
