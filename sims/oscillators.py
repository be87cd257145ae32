"""Phase oscillators that each see a histogram of their peers and choose to retard, stay or advance.

After Ezaki, Imura and Nishinari (arXiv:2608.06968). Angles are radians; an action is -1, 0 or +1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Gets every agent's field, a row each. Returns their actions, or None if some agent gave none.
Policy = Callable[[Floats], Ints | None]

ACTIONS = ("retard", "stay", "advance")
BINS = 24
WIDTH = 2 * np.pi / BINS
EDGES = -np.pi + WIDTH * np.arange(BINS + 1, dtype=float)
CENTERS = EDGES[:-1] + WIDTH / 2
HARMONICS = np.arange(1, 4)

# The bin index is rounded to 12 decimals before its floor, so that rounding error cannot move a peer off an edge.
_LOWER_EDGES = EDGES[:-1] - 0.5e-12 * WIDTH
_WAVES = np.exp(1j * np.outer(CENTERS, HARMONICS))


class Trajectory(NamedTuple):
    phases: Floats  # steps + 1 rows, unwrapped
    actions: Ints  # a row per step


def frequencies(agents: int) -> Floats:
    return -0.05 + 0.1 * np.arange(agents, dtype=float) / (agents - 1)


def initial_phases(agents: int, seed: int) -> Floats:
    if agents < 2:
        raise ValueError(f"N is {agents}, but an agent needs a peer to look at. Use at least 2.")
    return np.random.default_rng(seed).uniform(-np.pi, np.pi, agents)


def published_seed(agents: int, coupling: float, seed_index: int) -> int:
    """The paper's seed for a start. It gives some cells the same seed, so it serves only to repeat the paper."""
    return 2026072420 + 1000 * agents + 10 * seed_index + round(1000 * abs(coupling))


def bin_counts(phases: Floats, origins: Floats) -> Ints:
    """How many of the phases lie in each bin, as seen from each origin. Sorting spares comparing every pair."""
    turn = 2 * np.pi
    ring = np.sort(phases % turn)
    below = np.concatenate([ring - turn, ring, ring + turn]).searchsorted((origins % turn)[:, None] + _LOWER_EDGES)
    counts = np.empty_like(below)
    counts[:, :-1] = below[:, 1:] - below[:, :-1]
    counts[:, -1] = below[:, 0] + len(ring) - below[:, -1]
    return counts


def peer_counts(phases: Floats) -> Ints:
    """Each agent's peers per bin. Bins above the middle are ahead of it."""
    counts = bin_counts(phases, phases)
    counts[:, BINS // 2] -= 1
    return counts


def moments(fields: Floats) -> NDArray[np.complex128]:
    """The first three circular moments of a field, or of each row."""
    return np.asarray(fields @ _WAVES, dtype=np.complex128)


def simulate(start: Floats, coupling: float, steps: int, policy: Policy) -> Trajectory:
    """Move all agents together. A step that lacks an action is not applied, and the trajectory ends before it."""
    agents = len(start)
    drift = frequencies(agents)
    phases, actions = np.empty((steps + 1, agents)), np.empty((steps, agents), dtype=np.int64)
    phases[0] = start
    for t in range(steps):
        chosen = policy(peer_counts(phases[t]) / (agents - 1))
        if chosen is None:
            return Trajectory(phases[: t + 1], actions[:t])
        actions[t] = chosen
        phases[t + 1] = phases[t] + drift + coupling * chosen
    return Trajectory(phases, actions)


def spell(actions: Ints) -> str:
    """A word per step and an initial per agent. With the start and the coupling, this is the whole trajectory."""
    return " ".join("".join(ACTIONS[action + 1][0] for action in step) for step in actions.tolist())


def retrace(seed: int, coupling: float, spelt: str) -> Trajectory:
    values = {name[0]: index - 1 for index, name in enumerate(ACTIONS)}
    actions = np.array([[values[letter] for letter in word] for word in spelt.split()])
    steps = iter(actions)
    return simulate(initial_phases(actions.shape[1], seed), coupling, len(actions), lambda _: next(steps))
