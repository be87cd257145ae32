"""Where a curve first passes a level."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from audit.caveats import Caveat
from audit.expressions.kinds import NUMERIC
from audit.expressions.results import ESTIMATE
from audit.lazy import np
from audit.methods.contract import Reducing
from audit.methods.planning import Setup
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Name, Place
from audit.tables.arrays import ROUNDING, Array, floats, group_sums, quiet
from audit.tables.columns import Column, matches, numeric


class Crossing(Reducing):
    """Where the means of `of` first cross a threshold, interpolated between two values of `along`. Going down, that is
    the first pair with v1 >= at > v2. The value is missing without a crossing, or if an empty point comes first."""

    along: Name = Field(description="The numeric column to move along.")
    at: Expression = Field(description="The threshold. It may use the `by` columns and earlier endpoints.")
    direction: Literal["down", "up"] = Field("down", description="Which way the means cross.")
    scale: Literal["log", "linear"] = Field("linear", description="The scale of `along` for interpolating.")

    gives = {"value": ESTIMATE}

    @property
    def splits(self) -> dict[Place, str]:
        return {("along",): self.along}

    @property
    def axis(self) -> str:
        return self.along

    @property
    def settings(self) -> dict[Place, str]:
        return {("at",): self.at}

    @property
    def traits(self) -> Traits:
        return Traits(tests_a_sum=True)

    def check(self, setup: Setup) -> Iterator[Finding]:
        if (along := setup.columns[self.along]).kind not in NUMERIC:
            yield Finding(("along",), "wrong-type", f"`{self.along}` is {along}.", "Name a numeric column.")

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        at = numeric(setting.scope.rows(self.at, sample.groups))
        found = np.full((max(sample.batch, len(at.data)), sample.groups.size), np.nan)
        points, gaps = sample.points, False
        assert points is not None
        owners, own = matches(sample.groups.keys, points.keys, (sample.groups.size, points.size))
        planned = points.keys[self.along].fixed[own]
        for group, items in sample.parts():
            along = items.splits[self.along]
            if self.scale == "log" and (along <= 0).any():
                sample.spoil(f"`{self.along}` has no logarithm at or below 0", group)
            axis = np.unique(planned[(owners == group) & ~np.isnan(planned)])
            codes, count = np.searchsorted(axis, along), len(axis)
            weights = np.ones((1, len(along))) if items.weights is None else items.weights
            sums = group_sums(np.where(weights > 0, items.values * weights, 0), codes, count)
            means = sums / group_sums(weights, codes, count)
            found[:, group] = crossing(axis, means, at.data[:, group], self.direction, self.scale)
            gaps |= bool(len(along) and (np.isnan(found[:, group]) & np.isnan(means).any(axis=-1)).any())
        if gaps:
            sample.caveats.append(Caveat.of("hidden-crossing", along=self.along))
        elif np.isnan(found).any():
            sample.caveats.append(Caveat("no-crossing"))
        return {"value": Column(found).spoiled(at.faults)}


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
