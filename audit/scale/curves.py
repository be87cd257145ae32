"""The shape of a curve along the population size, and whether it is the shape that was filed."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from audit.scale.keys import ScaleClaim
from audit.store.judgement import Result

# Size and value, in order of size.
Points = Sequence[tuple[float, float]]


class Reading(NamedTuple):
    result: Result
    explanation: str
    unforeseen: bool = False  # it turns back, and nothing filed said so


def exceeds(value: float, bound: float) -> bool:
    return value > bound and not math.isclose(value, bound, rel_tol=1e-12)


def turns(points: Points, tolerance: float) -> list[float]:
    """The sizes of the peaks and troughs that stand out on both sides by more than the tolerance."""
    found, direction = [], 0
    low = high = points[0]
    for point in points[1:]:
        low, high = min(low, point, key=lambda p: p[1]), max(high, point, key=lambda p: p[1])
        if direction <= 0 and exceeds(point[1], low[1] + tolerance):
            found.append(low[0])
            direction, high = 1, point
        elif direction >= 0 and exceeds(high[1], point[1] + tolerance):
            found.append(high[0])
            direction, low = -1, point
    return found[1:]  # the first is where the curve sets out


def crossings(points: Points, level: float) -> list[float]:
    """Where the curve passes the level, interpolating in the logarithm of the size. Touching it is not passing it."""
    found = []
    off = [index for index, (_, value) in enumerate(points) if value != level]
    for before, after in pairwise(off):
        if (points[before][1] > level) != (points[after][1] > level):
            (start, first), (end, second) = points[before], points[before + 1]
            share = (first - level) / (first - second)
            found.append(start * (end / start) ** share if start > 0 else start + share * (end - start))
    return found


def shape(points: Points, tolerance: float) -> str:
    """The class of a curve. A negative effect decays or grows as its magnitude does."""
    values = [value for _, value in points]
    if not exceeds(max(values), min(values) + tolerance):
        return "flat"
    if turns(points, tolerance):
        return "non-monotone"
    if exceeds(max(values), tolerance) and exceeds(-min(values), tolerance):
        return "a change of sign"
    first, last = abs(values[0]), abs(values[-1])
    if exceeds(first, last + tolerance):
        return "decay"
    return "growth" if exceeds(last, first + tolerance) else "a drift that ends near its start"


def read_curve(claim: ScaleClaim, points: Points, positive: Mapping[float, bool] | None = None) -> Reading:
    """Judge one curve against the filed class. `positive` is the switching condition at each size."""
    if len(points) < 2:
        return Reading("undetermined", "fewer than two sizes were observed in the range")
    tolerance = claim.tolerance or 0.0
    seen = shape(points, tolerance)
    figures = f"from {points[0][1]:.4g} at {claim.size} = {points[0][0]:g} to {points[-1][1]:.4g} at {points[-1][0]:g}"
    if claim.curve == "conditional":
        return _read_conditional(claim, points, positive, figures)
    if seen == "non-monotone":
        places = turns(points, tolerance)
        if claim.curve == seen:
            return _within_turning(claim, places, "it turns")
        return Reading("fail", f"filed {claim.curve}, but it turns back at {_sizes(claim, places)}", unforeseen=True)
    if claim.curve == "transition" and seen != "flat":
        level = (points[0][1] + points[-1][1]) / 2 if claim.threshold is None else claim.threshold
        if not (places := crossings(points, level)):
            return Reading("fail", f"it runs {figures} without crossing {level:.4g}")
        return _within_turning(claim, places, f"it crosses {level:.4g}")
    if seen == claim.curve:
        return Reading("pass", f"{seen}, {figures}")
    return Reading("fail", f"filed {claim.curve}, observed {seen}, {figures}")


def _read_conditional(
    claim: ScaleClaim, points: Points, positive: Mapping[float, bool] | None, figures: str
) -> Reading:
    tolerance = claim.tolerance or 0.0
    if positive is not None:
        agreement = [(size, value if positive[size] else -value) for size, value in points]
        if wrong := [size for size, value in agreement if exceeds(-value, tolerance)]:
            return Reading("fail", f"its sign goes against the switching condition at {_sizes(claim, wrong)}")
        shown = {positive[size] for size, value in agreement if exceeds(value, tolerance)}
        if shown != {positive[size] for size, _ in points}:
            return Reading("fail", f"on one side of the switch it stays within {tolerance:g} of zero")
        if not claim.turning:
            return Reading("pass", f"its sign follows the switching condition, {figures}")
    clear = [size for size, value in points if exceeds(abs(value), tolerance)]
    if len({value > 0 for size, value in points if size in clear}) < 2:
        return Reading("fail", f"it runs {figures} without changing sign")
    return _within_turning(claim, crossings([p for p in points if clear[0] <= p[0] <= clear[-1]], 0), "it changes sign")


def _within_turning(claim: ScaleClaim, places: list[float], event: str) -> Reading:
    low, high = claim.turning[claim.size or ""]
    inside = not any(exceeds(low, place) or exceeds(place, high) for place in places)
    where = f"{event} at {_sizes(claim, places)}, {'inside' if inside else 'outside'} {low:g} to {high:g}"
    return Reading("pass" if inside else "fail", where)


def _sizes(claim: ScaleClaim, places: list[float]) -> str:
    return f"{claim.size} = {', '.join(f'{round(place, 1):g}' for place in places)}"
