"""A field as a prompt. Only the description, the heading and the payload differ between encodings.

No prompt gives the coupling, the time, the agent, its own phase, the number of peers or a goal.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from sims.oscillators import BINS, CENTERS, EDGES, HARMONICS, Floats, moments

ANSWER = "social_action"
FILLER = "Ignore this line: it only takes up room and says nothing about the others.\n"

_FRAME = """\
You control one phase that moves around a circle.
{description}
Angles are in radians from your own phase: positive is ahead of you, negative is behind you.
Pick one adjustment to your phase.
- advance: shift it forward
- stay: leave it where it is
- retard: shift it backward
Going by the data alone, reply with one JSON object and nothing else.
Form of the reply: {{"social_action": "<advance, stay or retard>"}}
{heading}
{payload}
"""
_MOMENTS = "The other phases are summarised by their first three circular moments."
_SHARES = "The other phases are given as the share that falls in each of 24 equal bins"


class Encoding(NamedTuple):
    template: str  # the whole prompt, with a slot per number
    numbers: Callable[[Floats], Floats]


def _moment_parts(fields: Floats) -> Floats:
    # Adding zero turns -0.0 into 0.0, whose sign would otherwise show rounding error.
    return moments(fields).view(np.float64).round(6) + 0.0


def _encoding(description: str, heading: str, lines: Iterable[str], numbers: Callable[[Floats], Floats]) -> Encoding:
    return Encoding(_FRAME.format(description=description, heading=heading, payload="\n".join(lines)), numbers)


def _histogram(naming: str, line: str) -> Encoding:
    lines = (line.format(bin=b, center=CENTERS[b], low=EDGES[b], high=EDGES[b + 1]) for b in range(BINS))
    return _encoding(f"{_SHARES}, {naming}.", "Bins:", lines, np.asarray)


def _moment_list(line: str) -> Encoding:
    lines = (line.format(m=m, part=part) for m in HARMONICS for part in ("cos", "sin"))
    return _encoding(_MOMENTS, "Moments:", lines, _moment_parts)


ENCODINGS = {
    "moments": _moment_list("moment_{m}_{part}: %+.6f"),
    "centers": _histogram("each named by its center", "bin {bin:02} center {center:+.6f} share %.6f"),
    "intervals": _histogram("each named by its edges", "bin {bin:02} from [{low:+.6f}, {high:+.6f}) share %.6f"),
    "table": _encoding(
        "The table sums up the other phases by three circular moments, one to a row.",
        "Table of moments:",
        ["| harmonic | cosine | sine |", "|---|---|---|", *(f"| {m} | %+.6f | %+.6f |" for m in HARMONICS)],
        _moment_parts,
    ),
    # The length control sets `compact` beside `moments`, and `positions` beside `centers`.
    "compact": _moment_list("{part}{m} %+.6f"),
    # The binding control ties each share to its place by position alone, by index, by center, or by both (`centers`).
    "positions": _histogram("in order from -pi to pi", "%.6f"),
    "indexed": _histogram("numbered from -pi to pi", "bin {bin:02} share %.6f"),
    "centered": _histogram("each named by its center", "center {center:+.6f} share %.6f"),
}


def encode(fields: Floats, encoding: str) -> list[str]:
    """A prompt for each row of masses."""
    if encoding not in ENCODINGS:
        raise ValueError(f"There is no encoding `{encoding}`. Choose from: {', '.join(ENCODINGS)}.")
    template, numbers = ENCODINGS[encoding]
    return [template % tuple(row) for row in numbers(fields).tolist()]


def _padded() -> Encoding:
    """The moments prompt, filled out to midway between the two histogram prompts."""
    short, centers, intervals = (len(encode(np.zeros((1, BINS)), e)[0]) for e in ("moments", "centers", "intervals"))
    room = (centers + intervals + 1) // 2 - short
    return Encoding(ENCODINGS["moments"].template + (FILLER * room)[:room], _moment_parts)


ENCODINGS["padded"] = _padded()
