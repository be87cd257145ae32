"""Pair B: majority rule with samples from the ring, from everyone, or from a mixture."""

import numpy as np

from sims.gossip import share
from sims.population import RING


def majority(N: int, epsilon: float, seed: int, sweeps: int = 200) -> dict[str, float | bool]:
    """Each agent takes the majority of itself and four others: its neighbours or, with chance `epsilon`, anyone.

    Returns whether all agree in the end, the sweeps used, and the share of adjacent agents who disagree.
    """
    rng = np.random.default_rng(seed)
    opinion = rng.random(N) < 0.5
    used = 0
    while used < sweeps and 0 < (support := share(opinion)) < 1:
        votes = sum((np.roll(opinion, offset) for offset in RING), np.zeros(N, np.int8))
        if epsilon:
            # Four draws with replacement from everyone depend on nothing but the overall share.
            roaming = np.flatnonzero(rng.random(N) < epsilon)
            votes[roaming] = rng.binomial(len(RING), support, len(roaming))
        before, opinion = opinion, votes + opinion >= 3
        frozen = not epsilon and np.array_equal(before, opinion)
        used = sweeps if frozen else used + 1
    discord = share(opinion != np.roll(opinion, 1))
    return {"unanimous": discord == 0, "used": used, "discord": discord}
