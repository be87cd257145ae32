"""Fixed effects that are taken out of the data instead of being estimated."""

from collections.abc import Sequence
from typing import Any

from audit.errors import InputError
from audit.lazy import np
from audit.methods.regression.problem import INSTALL, NEEDS_EXTRA, NoFitError
from audit.tables.arrays import Array, floats, group_sums
from audit.tables.columns import constant_within


def pyfixest() -> Any:
    try:
        import pyfixest
    except ImportError:
        raise InputError("missing-extra", NEEDS_EXTRA, INSTALL) from None
    return pyfixest


def demeaned(columns: Array, effects: Sequence[Array], weights: Array | None) -> Array:
    """(rows, columns), less what the effects explain."""
    if not effects:
        return columns
    weights = np.ones(len(columns)) if weights is None else weights
    first, count = effects[0], int(effects[0].max()) + 1
    means = group_sums(columns.T * weights, first, count) / group_sums(weights, first, count)
    columns = columns - means.T[first]
    if len(effects) == 1:
        return columns
    scale = np.maximum(np.abs(columns).max(axis=0), 1e-300)  # its tolerance is absolute
    levels = np.column_stack(effects).astype(np.uint64)
    found, converged = pyfixest().estimation.demean(columns / scale, levels, weights, tol=1e-11)
    if not converged:
        raise NoFitError("the absorbed effects are too weakly connected to be told apart")
    return floats(found * scale)


def degrees_used(effects: Sequence[Array], units: Array | None) -> int:
    """An effect that lies within `units` costs clustered errors nothing beyond the intercept."""
    counts = [int(codes.max()) + 1 for codes in effects]
    pairs = zip(effects, counts, strict=True)
    free = [count - 1 for codes, count in pairs if units is None or not constant_within(units, codes, count)]
    return sum(free) + 1 if effects else 0
