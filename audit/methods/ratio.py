"""The ratio of two means or rates."""

from functools import partial
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from audit.expressions.results import COUNT, ESTIMATE, HIGH, LOW
from audit.lazy import np
from audit.methods.contract import Input, Reducing
from audit.methods.numerics.inference import opened, tail
from audit.methods.numerics.means import mean
from audit.methods.numerics.shares import share_ends
from audit.methods.numerics.skew import leaning_mean
from audit.methods.numerics.summaries import count, moments, total
from audit.methods.samples import Batch, Items
from audit.methods.sides import Comparing, pairs_of, two_sides
from audit.protocol.base import Expression
from audit.tables.arrays import Array


class _Mean(NamedTuple):
    value: Array
    down: Array  # how far its interval reaches
    up: Array


class Ratio(Comparing, Reducing):
    """The ratio of two means or rates, with an interval made from each one's own (Donner and Zou). With `between`
    it is a over b, such as a risk ratio, and units that stand on both sides are allowed for. With `over` it is the
    ratio of two measures' totals, such as cost per success. The denominator must be positive, and an end is open if it
    could be zero."""

    over: Expression | None = Field(None, description="The denominator, on the same rows.")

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

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        items = batch.items
        a, b = two_sides(batch) if self.between else (items, items._replace(inputs={"of": batch["over"]}))
        (a_n, a_mean, a_variance), (b_n, b_mean, b_variance) = (moments(x.values, x.weights) for x in (a, b))
        ours, theirs, both = pairs_of(a, b)
        found = {"value": a_mean / b_mean, "n": a_n + b_n - count(ours, both)}
        batch.undetermined("a side is empty, or the denominator is not above 0", ~((a_n > 0) & (b_mean > 0)))
        if batch.setting.estimate_only:
            return found
        products = total((ours - a_mean[:, None]) * (theirs - b_mean[:, None]), both)
        r = np.nan_to_num(products / np.sqrt(a_variance * (a_n - 1) * b_variance * (b_n - 1)), posinf=0, neginf=0)
        top, bottom = self._mean(a, batch), self._mean(b, batch)
        if self.over:  # a constant there, such as equal exposure, has no error
            bottom = _Mean(b_mean, *np.where(b_variance == 0, 0, bottom[1:]))
        low, high = _lowest(top, bottom, r), -_lowest(_Mean(-top.value, top.up, top.down), bottom, -r)
        wide = high - low > 1e-7 * np.abs(found["value"])
        if (~wide & (a_n > 0) & (b_mean > 0)).any():
            batch.caveat("no-spread-of-ratio")
        low, high = np.where(wide, opened(low, high, batch.side), np.nan)
        return found | {"low": low, "high": high}

    def _mean(self, side: Items, batch: Batch) -> _Mean:
        values, weights, chance = side.values, side.weights, tail(batch.confidence, batch.side)
        leaning = leaning_mean(values, weights, batch.setting.interim)
        by_t = partial(mean, values, weights) if self.interval == "t" else leaning.estimate
        ends = by_t(confidence=1 - 2 * chance)
        binary = (total(values * (1 - values) != 0, weights) == 0) & (self.interval != "t")
        low, high = np.where(binary, share_ends(ends.value.clip(0, 1), ends.n, chance), [ends.low, ends.high])
        return _Mean(ends.value, ends.value - low, high - ends.value)


def _lowest(a: _Mean, b: _Mean, r: Array) -> Array:
    """The least ratio at which the interval of a - ratio * b still reaches zero."""
    positive = a.value >= a.down
    reach = np.where(positive, b.up, b.down)
    square, middle, rest = b.value**2 - reach**2, a.value * b.value - r * a.down * reach, a.value**2 - a.down**2
    root = np.sqrt(np.maximum(middle**2 - square * rest, 0))
    cases = [np.isnan(root), positive & (rest > 0), positive, square > 0]
    return np.select(cases, [np.nan, rest / (middle + root), 0, (middle - root) / square], -np.inf)
