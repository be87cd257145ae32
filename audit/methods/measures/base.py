"""What the measures share. Each says how far a row pulls its value, and errors follow from whole units' pulls."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, DESCRIPTIVE, ERROR, ESTIMATE, HIGH, LOW, P_VALUE, SHARE, Result
from audit.lazy import np, special
from audit.methods.contract import Input, Measured, Want
from audit.methods.numerics.inference import opened, sided, tail
from audit.methods.samples import Data
from audit.methods.sides import Between, Comparing
from audit.methods.traits import Traits
from audit.protocol.base import Expression
from audit.tables.arrays import ROUNDING, Array


class NoMeasureError(Exception):
    """The rows cannot give this measure. The text completes "Undetermined where ..."."""


class Measurement(NamedTuple):
    value: float
    pulls: Array  # of each row. If rows are independent, their squares add up to the variance.
    scarce: Array  # which rows are of the kind that it has least of, and so limit what it can know
    floor: float = 0  # how much noise alone is expected to add to the value


def number_of(units: Array) -> int:
    return len(np.unique(units))


def variance(pulls: Array, units: Array) -> float:
    sums = np.bincount(np.unique(units, return_inverse=True)[1], pulls)
    if len(sums) < 2:
        return np.nan
    found = float(sums @ sums) * len(sums) / (len(sums) - 1) * (1 - 1 / len(units))
    return found if found > ROUNDING**2 else 0.0


class Measure(Comparing, Measured):
    treats_units = "cluster"
    whole: ClassVar[Range] = SHARE
    inflated: ClassVar[bool] = False

    between: Between | None = Field(
        None, description="`{column: [a, b]}` gives a minus b, with a `p`. Rows that share a unit are paired."
    )

    def measure(self, data: Data, rows: Array) -> Measurement:
        raise NotImplementedError

    @property
    def traits(self) -> Traits:
        return Traits(tests_a_sum=not self.inflated, is_distance=self.inflated, bounds_constant_data=True)

    @property
    def own_results(self) -> Mapping[str, Result]:
        span = self.whole.high - self.whole.low
        whole = Range(-span, span) if self.between else self.whole
        found = {"value": ESTIMATE.within(whole), "se": ERROR, "low": LOW.within(whole), "high": HIGH.within(whole)}
        more = {"p": P_VALUE} if self.between else {"floor": DESCRIPTIVE} if self.inflated else {}
        return {**found, **more, "n": COUNT}

    def fit(self, data: Data) -> dict[str, Any]:
        units, side_of_row = data.units, data.sample.side_of_row
        side = np.zeros(len(units)) if side_of_row is None else side_of_row[data.items.rows]
        sides = [np.flatnonzero(side == each) for each in range(2 if self.between else 1)]
        try:
            if not all(map(len, sides)):
                raise NoMeasureError("one side has no records")
            found = [self.measure(data, rows) for rows in sides]
        except NoMeasureError as error:
            data.undetermined(str(error))
            return {"n": number_of(units)}
        if self.between:
            results = self._difference(found, [units[rows] for rows in sides], data)
        else:
            results = self._alone(found[0], units, data)
        whole = self.own_results["value"].range
        low, high = opened(np.clip(results["low"], *whole), np.clip(results["high"], *whole), data.side, whole)
        return results | {"low": low, "high": high, "n": number_of(units)}

    def _alone(self, found: Measurement, units: Array, data: Data) -> dict[str, Any]:
        """Korn and Graubard's ends: exact ones for a proportion with this error. They hold for a perfect score too."""
        least, span = self.whole.low, self.whole.high - self.whole.low
        share, spread = (found.value - least) / span, variance(found.pulls, units)
        chance, scarce = tail(data.confidence, data.side), number_of(units[found.scarce])
        size = min(share * (1 - share) * span**2 / spread, number_of(units)) if spread else scarce
        size *= (special.ndtri(chance) / special.stdtrit(scarce - 1, chance)) ** 2 if chance < 0.5 else 1
        low = special.betaincinv(size * share, size * (1 - share) + 1, chance) if share > 0 else 0 * size
        high = special.betaincinv(size * share + 1, size * (1 - share), 1 - chance) if share < 1 else 1 + 0 * size
        ends = {"low": least + span * low - found.floor, "high": least + span * high}
        return {"value": found.value, "se": np.sqrt(spread) or None, "floor": found.floor, **ends}

    def _difference(self, found: list[Measurement], units: list[Array], data: Data) -> dict[str, Any]:
        a, b = found
        scarce = [number_of(own[each.scarce]) for each, own in zip(found, units, strict=True)]
        spread = variance(np.concatenate([a.pulls, -b.pulls]), np.concatenate(units))
        for each, own, count in zip(found, units, scarce, strict=True):
            # A side or a difference without any spread is one unit away from having some.
            spread += 1 / (count + 1) ** 2 if not (spread and variance(each.pulls, own)) else 0
        value, se, df = a.value - b.value, np.sqrt(spread), min(scarce) - 1
        reach = -special.stdtrit(df, tail(data.confidence, data.side)) * se
        above, below = special.stdtr(df, (a.floor - value) / se), special.stdtr(df, (value + b.floor) / se)
        p = sided(above, below, data.side)
        return {"value": value, "se": se, "low": value - a.floor - reach, "high": value + b.floor + reach, "p": p}


class AgainstTruth(Measure):
    """A measure of what was predicted, `of`, against what was so."""

    wants: ClassVar[tuple[Want, Want]] = "number", "binary"

    against: Expression = Field(description="The truth, or the other rater.")

    @property
    def traits(self) -> Traits:
        return super().traits._replace(limited_by_rare_class=not self.inflated)

    @property
    def inputs(self) -> dict[str, Input]:
        return {
            "of": Input(("of",), self.of, self.wants[0]),
            "against": Input(("against",), self.against, self.wants[1], outcome=False),
        }
