"""Whether a curve that has the filed shape stands out from its noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from audit.expressions.evaluation import Scope
from audit.expressions.kinds import result_name
from audit.expressions.results import beside
from audit.expressions.syntax import references
from audit.scale.keys import ScaleClaim
from audit.tables.arrays import Array
from audit.tables.columns import Column, Table, numeric

_STEP = 1e-3  # of the way to an interval's end, so that an expression is as good as linear
_MOST_MOVED_ALONE = 1000


class Point(NamedTuple):
    size: float
    value: float
    below: float  # how far its interval reaches
    above: float

    def change_to(self, other: "Point") -> tuple[float, float]:
        """An interval for the other's value less this one's."""
        gap = other.value - self.value
        return gap - math.hypot(self.above, other.below), gap + math.hypot(self.below, other.above)

    def trend_to(self, other: "Point") -> int:
        """1 or -1 if the other lies clearly above or below, and else 0."""
        low, high = self.change_to(other)
        return (low > 0) - (high < 0)


def stands_out(claim: ScaleClaim, points: Sequence[Point]) -> bool:
    """The points are in order of size, and have the filed shape."""
    first, last, tolerance = points[0], points[-1], claim.tolerance or 0
    if claim.curve == "flat":
        return max(map(abs, first.change_to(last))) <= 2 * tolerance * (1 + 1e-9) + 1e-12 * abs(first.value)
    if claim.curve == "non-monotone":
        return any(a.trend_to(b) * b.trend_to(c) < 0 for a, b, c in combinations(points, 3))
    if claim.curve == "conditional":
        zero = Point(0, 0, 0, 0)
        signs = {math.copysign(1, point.value) for point in points if abs(point.value) > tolerance}
        return signs <= {zero.trend_to(point) for point in points}
    return bool(first.trend_to(last))


def reaches(source: str, scope: Scope) -> list[tuple[float, float]]:
    """For each element of a series: how far below and above it the intervals of its estimates take it."""
    centre = numeric(scope.series(source).column).data[0]
    moves = [np.zeros((1, len(centre)))]
    named = ((node.value[0], node.value[1:]) for node in references(source) if node.value[0] in scope.endpoints)
    for name, result in sorted(
        {(name, result_name(rest, scope.endpoints[name].results) or "") for name, rest in named}
    ):
        for nudged in _nudged(scope.endpoints[name], result):
            moved = replace(scope, endpoints={**scope.endpoints, name: nudged}).series(source)
            moves.append(np.nan_to_num(numeric(moved.column).data - centre) / _STEP)
    below, above = (np.linalg.norm(side(np.concatenate(moves), 0), axis=0) for side in (np.minimum, np.maximum))
    return list(zip(below.tolist(), above.tolist(), strict=True))


def _nudged(table: Table, result: str) -> Iterator[Table]:
    """Batches in which one row after another has moved towards an end of its interval."""
    # What every size shares, such as one baseline, cannot change the curve's shape.
    if not (table.keys and result.endswith("value") and beside(result, "low") in table.results):
        return
    value = table.results[result].data
    ends = ((table.results[end], table.withheld.get(end)) for end in (beside(result, "low"), beside(result, "high")))
    down, up = (np.where(np.isnan(own.data), (least or own).data, own.data) - value for own, least in ends)
    rows: Array = np.eye(table.size) if table.size <= _MOST_MOVED_ALONE else np.ones((1, table.size))
    for way, mirror in ((down, up), (up, down)):
        # A one-sided interval has only one end. Constant data have none, and no noise.
        way = np.nan_to_num(np.where(np.isinf(way), -mirror, way))
        yield replace(table, results={**table.results, result: Column(value + rows * way * _STEP)})
