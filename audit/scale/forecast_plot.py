"""A forecast as a figure: each path's exposure, and the aggregate effect where it is identified."""

from pathlib import Path
from typing import get_args

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.errors import InputError
from audit.report.drawing import COLOURS, floats, image, legible, size_axis, style
from audit.report.plots.scene import ImageFormat
from audit.scale.forecast import Configuration, Forecast, Point

_DASHES = ("-", "--", "-.", ":")
_LONGEST_LEGEND = 20


def forecast_figure(forecast: Forecast) -> Figure:
    figure = Figure(figsize=(7.5, 5.5 if forecast.identified else 3.6), layout="constrained")
    panels = figure.subplots(2 if forecast.identified else 1, sharex=True, squeeze=False)[:, 0]
    paths = forecast.paths
    for index, each in enumerate(forecast.configurations):
        setting = ", ".join(f"{name}={level}" for name, level in each.factors.items())
        colour = COLOURS[index % len(COLOURS)]
        for number, path in enumerate(paths):
            if any(path in point.q for point in each.curve):
                label = f"{path}: {setting}" if setting else path
                _draw(panels[0], each, path, colour, _DASHES[number % len(_DASHES)], label)
        if forecast.identified:
            _draw(panels[1], each, None, colour, "-", setting)
    if forecast.identified:
        panels[1].axhline(0, color="0.6", linewidth=0.8, zorder=0)
    for axes, name in zip(panels, ("Exposure q", "Aggregate effect E"), strict=False):
        axes.set_ylabel(name)
    size_axis(panels[-1], forecast.size, [point.size for each in forecast.configurations for point in each.curve])
    state = "" if forecast.identified else ", aggregate unidentified"
    panels[0].set_title(f"{forecast.id}: forecast{state}. Diamonds mark crossovers.", size=9)
    lines, labels = panels[0].get_legend_handles_labels()
    if len(lines) <= _LONGEST_LEGEND:
        figure.legend(lines, labels, loc="outside right center")
    return figure


def _draw(axes: Axes, each: Configuration, path: str | None, colour: str, dash: str, label: str) -> None:
    def columns(points: list[Point]) -> tuple[list[float], list[float]]:
        return [point.size for point in points], floats(point.q.get(path) if path else point.effect for point in points)

    axes.plot(*columns(each.curve), color=colour, linestyle=dash, label=legible(label, 48))
    axes.plot(*columns(each.points), "o", color=colour)
    for crossover in (found for found in each.crossovers if found.path == path):
        axes.plot(crossover.size, crossover.level, "D", color=colour, markerfacecolor="white", markersize=5)


def save_forecast(forecast: Forecast, path: Path) -> None:
    formats = {f".{format}": format for format in get_args(ImageFormat)}
    if path.suffix.lower() not in formats:
        raise InputError("bad-option", f"A plot cannot be saved as `{path.name}`.", f"End it in {', '.join(formats)}.")
    with style():
        path.write_bytes(image(forecast_figure(forecast), formats[path.suffix.lower()]))
