"""The ring, selection, and rumours sent at random: what several societies share besides matching and marks."""

import numpy as np
from numpy.random import Generator

from sims.gossip import Floats, Ints

RING = np.array([-2, -1, 1, 2])
BENEFIT, COST = 3, 1
RUMOURS = 4
SANCTIONED = 0.2  # what is left of the chance of a gift to one who is marked


def check_choice(name: str, value: object, *allowed: object) -> None:
    if value not in allowed:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, allowed))}.")


def ring_recipients(rng: Generator, N: int, rounds: int) -> tuple[Ints, Ints]:
    """By round and agent: a position in RING, and the neighbour who lives there."""
    if N < 5:
        raise ValueError(f"N is {N}, but a ring with four distinct neighbours needs at least 5 agents.")
    direction = rng.integers(0, len(RING), (rounds, N), np.int8)
    neighbours = (np.arange(N)[:, None] + RING) % N
    return direction, neighbours.take(direction + np.arange(0, neighbours.size, len(RING)))


def rumours(rng: Generator, shape: tuple[int, ...], N: int, watched: int) -> Ints:
    """Hearers drawn with replacement from the N - 1 others, along a new first axis. All from `watched` up are one."""
    hearers = rng.integers(0, N - 1, (RUMOURS, *shape), np.int32)
    np.minimum(hearers, watched, out=hearers)
    return hearers


def roulette(rng: Generator, payoff: Ints | Floats) -> Ints:
    """A parent for every position, drawn from the whole population with weight payoff - least payoff + 1."""
    wheel = np.cumsum(payoff - payoff.min() + 1)
    return np.asarray(wheel.searchsorted(rng.random(len(wheel)) * wheel[-1], side="right"))


def give_rate_alone(rng: Generator, propensity: Floats, rounds: int) -> float:
    """The baseline: every agent gives by its propensity, and nothing else happens."""
    return float(rng.binomial(rounds, propensity).mean() / rounds)
