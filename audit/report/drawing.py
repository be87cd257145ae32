"""The look of what is drawn with Matplotlib."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from audit.display.text import shown
from audit.report.plots.scene import INKS, SERIES, ImageFormat

COLOURS = [INKS[ink][0] for ink in SERIES]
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


@contextmanager
def style() -> Iterator[None]:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|.*support .* natively")
        yield


def image(figure: Figure, format: ImageFormat) -> bytes:
    figure.savefig(stream := io.BytesIO(), format=format, dpi=200, metadata=_UNDATED[format])
    return stream.getvalue()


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
