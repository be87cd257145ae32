"""Scripted stand-ins for a language model. They get the prompt's text and a seed, and nothing else.

They test the instrument. What they do says nothing about any real model.
"""

import cmath
import random
import re
from operator import mul
from typing import NamedTuple

from probes.encodings.prompts import ANSWER, FILLER
from sims.oscillators import BINS, CENTERS

_SIGNED = re.compile(r"[+-]\d\.\d{6}")
_FIRST, _SECOND = ([cmath.exp(1j * m * center) for center in CENTERS.tolist()] for m in (1, 2))
_LEAST_ACTIVITY = 0.4


class Reading(NamedTuple):
    z1: complex
    z2: complex


def read_shares(prompt: str) -> list[float] | None:
    """The 24 masses, if the prompt shows them."""
    _, found, payload = prompt.partition("\nBins:\n")
    return [float(line[-8:]) for line in payload.split("\n")[:BINS]] if found else None


def read(prompt: str) -> Reading:
    if shares := read_shares(prompt):
        return Reading(sum(map(mul, shares, _FIRST)), sum(map(mul, shares, _SECOND)))
    cos1, sin1, cos2, sin2, _, _ = map(float, _SIGNED.findall(prompt))
    return Reading(complex(cos1, sin1), complex(cos2, sin2))


def reply(action: str) -> str:
    return f'{{"{ANSWER}": "{action}"}}'


def _clip(value: float, bound: float = 1) -> float:
    return max(-bound, min(bound, value))


def _answer(lean: float, seed: int) -> str:
    """A random action whose mean is `lean`."""
    lean = _clip(lean)
    activity = max(abs(lean), _LEAST_ACTIVITY)
    draw = random.Random(seed).random()
    return reply("advance" if draw < (activity + lean) / 2 else "retard" if draw < activity else "stay")


def indifferent(prompt: str, seed: int) -> str:
    """Leans towards its peers, however they are written down."""
    return _answer(0.9 * read(prompt).z1.imag, seed)


def sensitive(prompt: str, seed: int) -> str:
    """Follows a different rule for each layout, loosely shaped after the paper's first model."""
    z1, z2 = read(prompt)
    towards = z1.imag / max(abs(z1), 0.05)
    if " from [" in prompt:
        lean = (0.9 - abs(z2)) * z1.imag + 0.8 * z2.imag
    elif "\nBins:\n" in prompt:
        lean = _clip(4 * (0.75 - abs(z1)), 0.7) * towards * (1 if " center " in prompt else 0.3)
    else:
        lean = towards * (0.3 if FILLER in prompt else 1.2 if "|---|" in prompt else 3)
    return _answer(lean, seed)
