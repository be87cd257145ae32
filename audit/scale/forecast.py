"""What a draft's path table says over the population size, before any run."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from audit.display.table import Table, Tabular
from audit.errors import InputError
from audit.expressions.syntax import names_in
from audit.protocol.design import Cell
from audit.scale.path_table import PathTable, finite
from audit.steps.drafting import read_draft

MOST_CURVES = 200
MOST_SIZES = 200
LARGEST_SIZE = 1e9
_STEPS_PER_DECADE = 16

Curve = Callable[[float], float | None]


class Point(Struct, kw_only=True):
    size: float
    q: dict[str, float | None]  # of the active paths
    effect: float | None  # E, where the aggregate is identified


class Crossover(Struct, kw_only=True):
    path: str | None  # None for the aggregate
    level: float
    size: float
    in_design: bool  # whether the design has sizes on both sides


class Configuration(Struct, kw_only=True):
    """The forecast at one setting of the other factors."""

    factors: Cell
    points: list[Point]  # at the design's sizes, or those asked for
    curve: list[Point]  # evenly spaced in the logarithm of the size
    crossovers: list[Crossover]
    worth_testing: list[int]


class Forecast(Tabular, kw_only=True):
    id: str
    title: str
    size: str  # the name of the population size
    identified: bool
    notes: list[str]
    configurations: list[Configuration]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.configurations for point in each.curve for name in point.q))

    def table(self) -> Table:
        paths, factors = self.paths, self.configurations[0].factors
        rows = [
            [*each.factors.values(), point.size, *map(point.q.get, paths), point.effect]
            for each in self.configurations
            for point in each.points
        ]
        return Table(f"Forecast of {self.id}", [*factors, self.size, *(f"q {name}" for name in paths), "E"], rows)


def forecast(root: Path, path: Path, at: float | None = None, sizes: Sequence[float] = ()) -> Forecast:
    """`at` is the exposure whose crossing is the crossover. `sizes` replace the design's in the table."""
    if len(sizes) > MOST_SIZES or not all(1 <= size <= LARGEST_SIZE for size in sizes):
        raise InputError("bad-option", "These sizes cannot be forecast.", f"Give up to {MOST_SIZES}, from 1 to 10^9.")
    if at is not None and not math.isfinite(at):
        raise InputError("bad-option", f"An exposure cannot cross {at}.", "Give a number, such as 0.3.")
    protocol = read_draft(root, path).protocol
    table = PathTable(protocol)
    if not table.active:
        remedy = "Give `paths`, each with its `q`. See `audit schema`."
        raise InputError("no-paths", f"{protocol.id} has no active path to forecast.", remedy)
    settings = table.cells([key for key in table.keys if key != table.size])
    if len(settings) > MOST_CURVES:
        remedy = f"Forecast a draft with at most {MOST_CURVES}."
        raise InputError("too-large", f"The path table has {len(settings):,} settings besides the size.", remedy)
    forecasts = [_Forecaster(table, setting, at).configuration(sizes) for setting in settings]
    forecasts = [each for each in forecasts if any(point.q for point in each.curve)] or forecasts
    return Forecast(
        id=protocol.id,
        title=protocol.title.strip(),
        size=table.size,
        identified=not table.obstacles,
        notes=table.obstacles,
        configurations=forecasts,
    )


def spaced(low: float, high: float) -> list[float]:
    steps = max(1, math.ceil(math.log10(high / low) * _STEPS_PER_DECADE))
    return sorted({low, high, *(low * (high / low) ** (step / steps) for step in range(1, steps))})


def crossings_of(curve: Curve, level: float, grid: Sequence[float]) -> Iterator[float]:
    """Where a curve passes from one side of a level to the other, found by bisection between points of the grid."""
    sides = [(size, value > level) for size in grid if (value := curve(size)) is not None and value != level]
    for (low, above), (high, above_later) in pairwise(sides):
        if above != above_later:
            for _ in range(40):
                value = curve(middle := math.sqrt(low * high))
                unchanged = value is not None and value != level and (value > level) == above
                low, high = (middle, high) if unchanged else (low, middle)
            yield float(f"{high:.9g}")


class _Forecaster:
    def __init__(self, table: PathTable, setting: Cell, at: float | None) -> None:
        self.table, self.setting, self.at = table, setting, at
        self.claims = list(table.audit.predictions.values())
        self.designed = sorted(
            size
            for cell in table.cells(table.keys)
            if setting.items() <= cell.items()
            and (size := finite({**table.protocol.constants, **cell}.get(table.size))) is not None
        )
        ends = [*self.designed, *(end for claim in self.claims for end in claim.range.get(table.size, ()))]
        if not ends:
            remedy = "Name the size in a prediction's `range`, as in `range: {N: [10, 1000]}`."
            raise InputError("no-size", f"There is no numeric factor `{table.size}` to forecast along.", remedy)
        self.low, self.high = (min(max(end, 1.0), LARGEST_SIZE) for end in (min(ends), max(ends)))

    def point(self, size: float) -> Point:
        accounting = self.table.account({**self.setting, self.table.size: size})
        return Point(size=size, q=accounting.q, effect=accounting.predicted)

    def configuration(self, sizes: Sequence[float]) -> Configuration:
        grid = [self.point(size) for size in spaced(self.low, LARGEST_SIZE)]
        crossovers = [found for name in self.table.active for found in self._crossovers(name, grid)]
        crossovers += self._crossovers(None, grid)
        # Doubling on both sides brackets a crossover even if the forecast is out by a factor of two or three.
        around = [found.size * factor for found in crossovers for factor in (0.25, 0.5, 1, 2, 4)]
        worth = _thinned(
            [max(size, self.low) for size in around] or [self.low, math.sqrt(self.low * self.high), self.high]
        )
        shown = sorted(set(sizes)) or self.designed or [self.low, self.high]
        return Configuration(
            factors=self.setting,
            points=[self.point(size) for size in shown],
            curve=[
                self.point(size) for size in spaced(max(1.0, min(self.low, *shown)), max(self.high, *worth, *shown))
            ],
            crossovers=crossovers,
            worth_testing=worth,
        )

    def _crossovers(self, path: str | None, grid: list[Point]) -> list[Crossover]:
        def value(point: Point) -> float | None:
            return point.q.get(path) if path else point.effect

        known = {point.size: value(point) for point in grid}
        values = [each for each in known.values() if each is not None]
        if not values:
            return []
        level = self._filed_level(path)
        if level is None and path is None and min(values) < 0 < max(values):
            level = 0.0
        elif level is None and path is None and len(grid[0].q) == 1:
            return []  # the aggregate only follows its one path
        elif level is None:
            level = max(values[: len(spaced(self.low, self.high))], key=abs) / 2
        places = crossings_of(lambda size: known[size] if size in known else value(self.point(size)), level, [*known])
        return [
            Crossover(path=path, level=level, size=size, in_design=self._brackets(size))
            for size, _ in zip(places, range(4), strict=False)
        ]

    def _brackets(self, size: float) -> bool:
        return bool(self.designed) and self.designed[0] < size < self.designed[-1]

    def _filed_level(self, path: str | None) -> float | None:
        """The level that the draft itself cares about: a `threshold`, or that of a crossing that it measures."""
        if path and self.at is not None:
            return self.at
        protocol = self.table.protocol
        for prediction, claim in self.table.audit.predictions.items():
            about = (claim.level == 1 and claim.path == path) if path else claim.level == 2
            if not (about and self.table.covers(claim, self.setting)):
                continue
            if claim.threshold is not None:
                return claim.threshold
            for endpoint in (protocol.endpoints[name] for name in self.table.endpoints_of(prediction) if path):
                along_size = endpoint.axis == self.table.size
                source = endpoint.settings.get(("at",), "") if along_size else ""
                if source and set(names_in(source)) <= {*protocol.constants, *self.setting}:
                    return finite(self.table.value(source, self.setting))
        return None


def _thinned(sizes: list[float]) -> list[int]:
    """Whole sizes in order, leaving out any within a tenth of the one before."""
    kept: list[int] = []
    for size in sorted(map(round, sizes)):
        if not kept or size > kept[-1] * 1.1:
            kept.append(size)
    return kept
