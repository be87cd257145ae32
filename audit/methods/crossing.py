"""Where a curve first passes a level."""

from typing import Literal

import numpy as np

from audit.tables.arrays import ROUNDING, Array, floats, quiet


@quiet
def crossing(
    along: Array,
    means: Array,
    at: Array | float,
    direction: Literal["down", "up"] = "down",
    scale: Literal["log", "linear"] = "log",
) -> Array:
    """Interpolate `along` at the first pair of means with v1 >= at > v2, or its mirror image for `up`.

    A missing mean before that pair could hide an earlier crossing, so it leaves no answer.
    """
    level = floats(at)[..., None]
    height = (means - level) * (1 if direction == "down" else -1)
    height = np.where(np.abs(height) <= ROUNDING * np.abs(level), 0.0, height)
    if height.shape[-1] < 2:
        return np.full(height.shape[:-1], np.nan)
    before, after = height[..., :-1], height[..., 1:]
    ends = ((before >= 0) & (after < 0)) | np.isnan(before) | np.isnan(after)
    first = ends.argmax(axis=-1)
    x = np.log(floats(along)) if scale == "log" else floats(along)
    share = np.take_along_axis(before / (before - after), first[..., None], -1)[..., 0]
    found = x[first] + share * (x[first + 1] - x[first])
    return np.where(ends.any(axis=-1) & np.isfinite(found), np.exp(found) if scale == "log" else found, np.nan)
