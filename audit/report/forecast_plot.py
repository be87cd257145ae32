"""A forecast as a figure: each path's exposure, and the aggregate effect where it is identified."""

import math
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from audit.errors import InputError
from audit.steps.forecasting import Configuration, Forecast, Point

_FORMATS = (".png", ".svg", ".pdf")
_DASHES = ("-", "--", "-.", ":")
_LONGEST_LEGEND = 24


def forecast_figure(forecast: Forecast) -> Figure:
    figure = Figure(figsize=(9, 7 if forecast.identified else 4.2), layout="constrained")
    panels = figure.subplots(2 if forecast.identified else 1, sharex=True, squeeze=False)[:, 0]
    paths = list(dict.fromkeys(name for each in forecast.configurations for point in each.curve for name in point.q))
    for index, each in enumerate(forecast.configurations):
        setting = ", ".join(f"{name}={level}" for name, level in each.factors.items())
        for number, path in enumerate(paths):
            if any(path in point.q for point in each.curve):
                label = f"{path}: {setting}" if setting else path
                _draw(panels[0], each, path, f"C{index % 10}", _DASHES[number % len(_DASHES)], label)
        if forecast.identified:
            _draw(panels[1], each, None, f"C{index % 10}", "-", setting)
    if forecast.identified:
        panels[1].axhline(0, color="0.6", linewidth=0.8, zorder=0)
    for axes, name in zip(panels, ("Exposure q", "Aggregate effect E"), strict=False):
        axes.set(xscale="log", ylabel=name)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel(f"{forecast.size} (dots: sizes in the table; diamonds: crossovers)")
    state = "" if forecast.identified else ", aggregate unidentified"
    figure.suptitle(f"{forecast.id}: forecast from the path table{state}")
    if len(panels[0].get_legend_handles_labels()[0]) <= _LONGEST_LEGEND:
        legend = figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _draw(axes: Axes, each: Configuration, path: str | None, colour: str, dash: str, label: str) -> None:
    def columns(points: list[Point]) -> tuple[list[float], list[float]]:
        values = [point.q.get(path) if path else point.effect for point in points]
        return [point.size for point in points], [math.nan if value is None else value for value in values]

    # Matplotlib hides a label that starts with an underscore.
    axes.plot(*columns(each.curve), color=colour, linestyle=dash, label=f" {label}")
    axes.plot(*columns(each.points), "o", color=colour, markersize=3.5)
    for crossover in (found for found in each.crossovers if found.path == path):
        axes.plot(crossover.size, crossover.level, "D", color=colour, markerfacecolor="white")


def save_forecast(forecast: Forecast, path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError("bad-option", f"A plot cannot be saved as `{path.name}`.", f"End it in {', '.join(_FORMATS)}.")
    with rc_context({"svg.fonttype": "none"}):
        forecast_figure(forecast).savefig(path, dpi=150)
