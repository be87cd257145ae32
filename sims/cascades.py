"""Pair C: a majority of private signals, against a queue in which each agent sees what the others did."""

import numpy as np

from sims.gossip import share


def vote(N: int, independence: float, seed: int, accuracy: float = 0.6, societies: int = 100) -> dict[str, float]:
    """Over `societies` queues: how often the majority of N actions is right, and the decisions made outside a cascade.

    An agent follows its signal with chance `independence`. Otherwise it follows a lead of two or more, if there is one.
    """
    rng = np.random.default_rng(seed)
    lead, uncascaded = np.zeros((2, societies), np.int64)
    left = np.full(societies, N)
    while left.any():
        cascade = abs(lead) >= 2
        right = np.where(cascade, independence * accuracy + (1 - independence) * (lead > 0), accuracy)
        # A lead of d cannot leave its cascade in fewer than d - 1 actions, so those are drawn at once.
        actions = np.minimum(left, np.maximum(1, abs(lead) - 1))
        lead += 2 * rng.binomial(actions, right) - actions
        uncascaded += actions * ~cascade
        left -= actions
    return {"right": share(lead > 0), "uncascaded": float(uncascaded.mean())}
