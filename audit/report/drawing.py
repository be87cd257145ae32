"""The look of every plot, and the shapes that they are made of."""

import io
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from audit.display.text import shown

ImageFormat = Literal["svg", "pdf", "png"]

# Okabe and Ito's colours, which stay apart under colour blindness, and two more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c6d31", "#7f7f7f")
BAND = "#c9e7ce"
FILED: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9, "marker": "_", "markersize": 6}
_WIDTH = 5.2
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.4",
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",
    "svg.hashsalt": "audit",
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}


class Mark(NamedTuple):
    """One row of a forest plot."""

    label: str
    value: float | None
    low: float | None
    high: float | None
    filed: float | None
    bands: list[tuple[float, float]]


@contextmanager
def style() -> Iterator[None]:
    with rc_context(_STYLE), warnings.catch_warnings():
        # In a page, the reader's own fonts draw the letters that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|.*support .* natively")
        yield


def image(figure: Figure, format: ImageFormat) -> bytes:
    figure.savefig(stream := io.BytesIO(), format=format, dpi=200, metadata=_UNDATED[format])
    return stream.getvalue()


def inline_svg(figure: Figure) -> str:
    """For a page, where it takes the width that it is given."""
    svg = image(figure, "svg").decode()
    return re.sub(r'<svg[^>]*(viewBox="[^"]*")[^>]*>', r'<svg role="img" \1>', svg[svg.index("<svg") :], count=1)


def canvas(height: float = 3.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, height), layout="tight")
    return figure, figure.subplots()


def legible(text: str, longest: int = 32) -> str:
    """Short enough to leave room for the plot. Matplotlib would hide a label that starts with an underscore."""
    text = shown(text)
    return " " * text.startswith("_") + (text if len(text) <= longest else text[: longest - 1] + "…")


def floats(values: Iterable[Any]) -> list[float]:
    return [math.nan if value is None else float(value) for value in values]


def size_axis(axes: Axes, name: str, values: list[float]) -> None:
    """Logarithmic for population sizes, and for anything else that spans as much."""
    levels = sorted(set(values))
    if levels[0] > 0 and levels[-1] / levels[0] >= (4 if name == "N" else 30):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        steps = (1, 2, 5) if levels[-1] / levels[0] < 300 else (1,)
        rounded = [step * 10.0**power for power in range(-12, 13) for step in steps]
        gap = min(math.log(above / below) for below, above in pairwise(levels)) / math.log(levels[-1] / levels[0])
        levels = levels if gap > 0.11 else [tick for tick in rounded if levels[0] <= tick <= levels[-1]]
        axes.set_xticks(levels)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick:,.10g}"))
    elif len(levels) <= 8:
        axes.set_xticks(levels)
    axes.set_xlabel(legible(name))


def include(axes: Axes, axis: Literal["x", "y"], values: Iterable[float]) -> tuple[float, float]:
    """Widen an axis to show these values, and fix it there."""
    limits = axes.get_xlim() if axis == "x" else axes.get_ylim()
    finite = [value for value in values if math.isfinite(value)]
    margin = 0.07 * (max(*limits, *finite) - min(*limits, *finite))
    low = min([limits[0], *(value - margin for value in finite)])
    high = max([limits[1], *(value + margin for value in finite)])
    return axes.set_xlim(low, high) if axis == "x" else axes.set_ylim(low, high)


def shade(axes: Axes, axis: Literal["x", "y"], low: float, high: float) -> None:
    limits, span = (axes.get_xlim(), axes.axvspan) if axis == "x" else (axes.get_ylim(), axes.axhspan)
    span(max(low, limits[0]), min(high, limits[1]), color=BAND, linewidth=2 * (low == high), zorder=0)


def forest(marks: list[Mark], measure: str, *, zero: bool = False, scatter: Sequence[list[float]] = ()) -> Figure:
    """`scatter` holds further values for each row."""
    figure, axes = canvas(0.85 + (0.4 if scatter else 0.27) * len(marks))
    rows = range(len(marks))
    axes.plot(floats(mark.value for mark in marks), rows, "o", color=COLOURS[0], markersize=5)
    axes.plot(floats(mark.filed for mark in marks), rows, "|", color="black", markersize=11)
    for row, values in enumerate(scatter):
        heights = [row + 0.6 * (index * 0.618 % 1 - 0.5) for index in range(len(values))]
        axes.plot(values, heights, "o", color=COLOURS[0], alpha=0.55, markeredgewidth=0, markersize=4.5)
    axes.locator_params(axis="x", nbins=6)
    ends = [end for mark in marks for pair in ((mark.low, mark.high), *mark.bands) for end in pair]
    left, right = include(axes, "x", [*floats(ends), *[0.0] * zero])
    for row, mark in enumerate(marks):
        for low, high in mark.bands:
            axes.fill_betweenx([row - 0.42, row + 0.42], max(low, left), min(high, right), color=BAND, zorder=0)
        if mark.low is not None or mark.high is not None:
            # A one-sided interval runs off the plot.
            reach = [left if mark.low is None else mark.low, right if mark.high is None else mark.high]
            axes.plot(reach, [row, row], color=COLOURS[0], linewidth=1.6)
    if zero:
        axes.axvline(0, color="0.6", linewidth=0.8, zorder=1)
    axes.set_yticks(rows, [legible(mark.label) for mark in marks])
    axes.set(xlabel=measure, ylim=(len(marks) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return figure


def heat_map(axes: Axes, rows: list[dict[str, Any]], across: str, down: str, measure: str) -> None:
    xs, ys = (sorted({row[key] for row in rows}) for key in (across, down))
    cells = {(row[across], row[down]): row for row in rows}
    mesh = axes.pcolormesh([floats(cells[x, y]["value"] for x in xs) for y in ys], cmap="Blues", edgecolor="white")
    for (x, y), row in cells.items():
        if row["value"] is not None and len(xs) <= 8:
            roomy = len(xs) <= 4 and len(ys) <= 6 and row.get("low") is not None and row.get("high") is not None
            text = f"{row['value']:.3g}" + (f"\n{row['low']:.2g} to {row['high']:.2g}" if roomy else "")
            colour = "white" if mesh.to_rgba(row["value"])[0] < 0.4 else "black"
            axes.text(xs.index(x) + 0.5, ys.index(y) + 0.5, text, ha="center", va="center", color=colour, size=8)
    for axis, key, levels in ((axes.xaxis, across, xs), (axes.yaxis, down, ys)):
        axis.set_ticks([index + 0.5 for index in range(len(levels))], [shown(level) for level in levels])
        axis.set_label_text(legible(key))
    axes.set_title(measure, size=9)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
