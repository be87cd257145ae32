"""The ratio of two means or rates."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from audit.expressions.results import COUNT, ESTIMATE, HIGH, LOW
from audit.lazy import np
from audit.methods.contract import Input, Reducing
from audit.methods.numerics.inference import opened, tail
from audit.methods.numerics.means import mean
from audit.methods.numerics.shares import share_ends
from audit.methods.numerics.skew import leaning_mean
from audit.methods.planning import Setup
from audit.methods.samples import Data
from audit.methods.sides import Between, side_findings
from audit.protocol.base import Expression, Finding, Level, Place
from audit.tables.arrays import Array, floats


class _Mean(NamedTuple):
    value: float
    down: float  # how far its interval reaches
    up: float


class Ratio(Reducing):
    """The ratio of two means or rates, with an interval made from each one's own (Donner and Zou). With `between`
    it is a over b, such as a risk ratio, and units that stand on both sides are allowed for. With `over` it is the
    ratio of two measures' totals, such as cost per success. The denominator must be positive, and an end is open if it
    could be zero."""

    over: Expression | None = Field(None, description="The denominator, on the same rows.")
    between: Between | None = Field(None, description="A column and two of its levels: `{column: [a, b]}`.")
    interval: Literal["skew-robust", "t"] = Field(
        "skew-robust", description="Of each mean; the default treats 0 and 1 as `rate` does. `t` gives Fieller's."
    )

    gives = {"value": ESTIMATE, "low": LOW, "high": HIGH, "n": COUNT}

    @model_validator(mode="after")
    def _one_denominator(self) -> Self:
        if bool(self.over) == bool(self.between):
            raise ValueError("Give either `over` or `between`.")
        return self

    @property
    def inputs(self) -> dict[str, Input]:
        return super().inputs | ({"over": Input(("over",), self.over)} if self.over else {})

    @property
    def splits(self) -> dict[Place, str]:
        return {("between", name): name for name in self.between or ()}

    @property
    def compared(self) -> tuple[str, Sequence[Level]] | None:
        return next(iter(self.between.items())) if self.between else None

    def check(self, setup: Setup) -> Iterator[Finding]:
        return side_findings(self.between, setup)

    def fit(self, data: Data) -> dict[str, Any]:
        if data.sample.side_of_row is None:
            a, b, a_units, b_units = data["of"], data["over"], data.units, data.units
        else:
            first = data.sample.side_of_row[data.items.rows] == 0
            a, b, a_units, b_units = data["of"][first], data["of"][~first], data.units[first], data.units[~first]
        n = len(np.union1d(a_units, b_units))
        if not (len(a) and len(b) and b.mean() > 0):
            data.undetermined("a side is empty, or the denominator is not above 0")
            return {"n": n}
        found = {"value": a.mean() / b.mean(), "n": n}
        if data.setting.estimate_only:
            return found
        _, ours, theirs = np.intersect1d(a_units, b_units, assume_unique=True, return_indices=True)
        x, y = a - a.mean(), b - b.mean()
        r = float(np.nan_to_num(x[ours] @ y[theirs] / np.sqrt((x @ x) * (y @ y))))
        top, bottom = self._mean(a, data), self._mean(b, data, filed=bool(self.over))
        low, high = _lowest(top, bottom, r), -_lowest(_Mean(-top.value, top.up, top.down), bottom, -r)
        if not high - low > 1e-7 * abs(found["value"]):
            data.caveat("no-spread-of-ratio")
            return found
        return found | dict(zip(("low", "high"), opened(floats(low), floats(high), data.side), strict=True))

    def _mean(self, values: Array, data: Data, filed: bool = False) -> _Mean:
        """A constant that is `filed`, such as equal exposure, has no error. Any other has an unknown one."""
        value, chance = values.mean(), tail(data.confidence, data.side)
        if filed and not np.ptp(values):
            return _Mean(value, 0, 0)
        if self.interval == "t":
            ends = mean(values[None], confidence=1 - 2 * chance)
            low, high = ends.low, ends.high
        elif np.isin(values, (0, 1)).all():
            low, high = share_ends(floats([value]), floats([len(values)]), chance)
        else:
            ends = leaning_mean(values[None], None, data.setting.interim).estimate(confidence=1 - 2 * chance)
            low, high = ends.low, ends.high
        return _Mean(value, value - low[0], high[0] - value)


def _lowest(a: _Mean, b: _Mean, r: float) -> float:
    """The least ratio at which the interval of a - ratio * b still reaches zero."""
    reach = b.up if a.value >= a.down else b.down
    square, middle, rest = b.value**2 - reach**2, a.value * b.value - r * a.down * reach, a.value**2 - a.down**2
    if math.isnan(square + rest):
        return math.nan
    root = math.sqrt(max(middle**2 - square * rest, 0))
    if a.value >= a.down:
        return rest / (middle + root) if rest > 0 else 0.0
    return (middle - root) / square if square > 0 else -math.inf
