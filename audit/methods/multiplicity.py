"""Adjusted p-values for a family of tests along the last axis. A test with no answer still counts as a member."""

import numpy as np

from audit.tables.arrays import Array, floats


def _ascending(p: Array) -> tuple[Array, Array]:
    filled = np.nan_to_num(floats(p), nan=1.0)
    order = np.argsort(filled, axis=-1)
    return np.take_along_axis(filled, order, -1), order


def _restored(adjusted: Array, order: Array, p: Array) -> Array:
    return np.where(np.isnan(p), np.nan, np.take_along_axis(np.minimum(adjusted, 1), np.argsort(order, axis=-1), -1))


def holm(p: Array) -> Array:
    ordered, order = _ascending(p)
    return _restored(np.maximum.accumulate(ordered * np.arange(order.shape[-1], 0, -1), axis=-1), order, p)


def benjamini_hochberg(p: Array) -> Array:
    ordered, order = _ascending(p)
    scaled = ordered * order.shape[-1] / np.arange(1, order.shape[-1] + 1)
    return _restored(np.minimum.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1], order, p)
