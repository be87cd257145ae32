"""Pair B's twin: Schelling's segregation on the same ring."""

import numpy as np

from sims.gossip import Flags, Ints, share
from sims.population import RING

CONTENT_WITH = 2  # of an agent's four neighbours


def _alike(kind: Flags) -> Ints:
    """How many of each agent's neighbours are of its kind."""
    return sum((np.roll(kind, offset) == kind for offset in RING), np.zeros(len(kind), np.int8))


def segregation(N: int, seed: int, sweeps: int = 200) -> dict[str, float]:
    """Half of the agents are of each kind, in random order. One with fewer than two neighbours of its kind is unhappy.

    In a sweep each unhappy agent looks for a move with chance one half. Those of different kinds are paired at random,
    and trade places. Returns the share unhappy at the start, the share of like neighbours then and at the end, and
    the moves for each agent.
    """
    if N < 6 or N % 2:
        raise ValueError("Need an even N of 6 or more.")
    rng = np.random.default_rng(seed)
    kind = rng.permutation(N) < N // 2
    start, moves = _alike(kind), 0
    for _ in range(sweeps):
        unhappy = np.flatnonzero(_alike(kind) < CONTENT_WITH)
        if kind[unhappy].all() or not kind[unhappy].any():
            break  # nobody has anyone to trade with
        looking = rng.permutation(unhappy[rng.random(len(unhappy)) < 0.5])
        ones, others = looking[kind[looking]], looking[~kind[looking]]
        pairs = min(len(ones), len(others))
        kind[ones[:pairs]], kind[others[:pairs]] = False, True
        moves += 2 * pairs
    return {
        "unhappy": share(start < CONTENT_WITH),
        "before": float(start.mean()) / len(RING),
        "after": float(_alike(kind).mean()) / len(RING),
        "moves": moves / N,
    }
