"""The shapes that a plot is made of. Units are CSS pixels on a phone, from the top left."""

import textwrap
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

WIDTH = 360
FONT = 11
LETTER = 6.3  # a generous width for one
LEADING = 13

# On a light page and on a dark one. The series have Okabe and Ito's colours, which stay apart under colour blindness.
INKS = {
    "ink": ("#1c2127", "#e4e8ec"),
    "dim": ("#59636e", "#9fa9b4"),
    "grid": ("#d8dee4", "#39414a"),
    "band": ("#c9e7ce", "#1f4a2c"),
    "good": ("#17692f", "#72d68c"),
    "bad": ("#b3261e", "#ff948a"),
    "s0": ("#0072b2", "#4aa8e8"),
    "s1": ("#d55e00", "#f08a3c"),
    "s2": ("#009e73", "#2fc79b"),
    "s3": ("#cc79a7", "#e098c2"),
    "s4": ("#e69f00", "#f2c14d"),
    "s5": ("#56b4e9", "#b3e0fa"),
    "s6": ("#222222", "#f0f0f0"),
    "s7": ("#8c6d31", "#bd9e62"),
    "s8": ("#7f7f7f", "#9a9a9a"),
}
SERIES = [ink for ink in INKS if ink[1:].isdigit()]
ImageFormat = Literal["svg", "pdf", "png"]
Anchor = Literal["start", "middle", "end"]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    ink: str
    opacity: float = 1


class Line(NamedTuple):
    points: list[tuple[float, float]]
    ink: str
    width: float = 1
    dashes: tuple[float, ...] = ()


class Dot(NamedTuple):
    x: float
    y: float
    ink: str
    radius: float = 3
    hollow: bool = False


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    anchor: Anchor = "start"
    ink: str = "ink"


Shape = Box | Line | Dot | Text


@dataclass
class Scene:
    """It grows downwards."""

    shapes: list[Shape] = field(default_factory=list)
    height: float = 2

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def write(self, text: str, anchor: Anchor = "start", ink: str = "ink") -> None:
        """Lines of their own, below everything so far."""
        for line in wrapped(text, WIDTH, 4):
            self.height += LEADING
            self.add(Text({"start": 0, "middle": WIDTH / 2, "end": WIDTH}[anchor], self.height - 3, line, anchor, ink))


class Plot(NamedTuple):
    name: str
    scene: Scene
    caption: str


def wrapped(text: str, width: float, most: int) -> list[str]:
    letters = round(width / LETTER)
    if len(text) <= letters:
        return [text] if text else []
    lines = textwrap.wrap(text, letters)
    return lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1][: letters - 1] + "…"]
