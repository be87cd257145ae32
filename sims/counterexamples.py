"""Six attempts to break the audit: three that survive a shrinking exposure, and three that decay without one."""

import numpy as np
from numpy.random import Generator

from sims.gossip import audiences, matchings, partners, share


def branching(N: int, mechanism: bool, seed: int, reach: int = 3, rounds: int = 25) -> dict[str, float]:
    """News from one agent, which every hearer passes on, or (without the mechanism) only that agent repeats.

    Returns the final informed share, the round in which it passed 0.99, and new hearers per sender in round two.
    """
    rng = np.random.default_rng(seed)
    informed = np.arange(N) == 0
    counts = [1]
    while len(counts) <= rounds and counts[-1] < N:
        informed[audiences(rng, (counts[-1] if mechanism else 1,), reach, N, N)] = True
        counts.append(int(np.count_nonzero(informed)))
    after_one, after_two = [*counts, N, N][1:3]
    return {
        "informed": counts[-1] / N,
        "saturated_at": next((now for now, count in enumerate(counts) if count > 0.99 * N), rounds),
        "offspring": (after_two - after_one) / (after_one if mechanism else 1),
    }


def type_density(N: int, mechanism: bool, seed: int, rounds: int = 30) -> dict[str, float]:
    """The final cooperating share, when agents answer what their new partner last did to someone else."""
    if N % 2:
        raise ValueError(f"N is {N}; it must be even.")
    rng = np.random.default_rng(seed)
    cooperates = rng.random(N) < 0.5
    if mechanism:
        for partner, luck in zip(partners(matchings(rng, N, rounds)), rng.random((rounds, N)), strict=True):
            cooperates = luck < np.where(cooperates[partner], 0.9, 0.3)
    return {"cooperates": share(cooperates)}


def _fixes(rng: Generator, N: int, advantage: float, steps: int) -> bool:
    """Follow only the steps that change the count of mutants, and draw how long each was waited for."""
    mutants, length = 1, 16
    while 0 < mutants < N and steps > 0:
        path = mutants + np.cumsum(np.where(rng.random(length) < (1 + advantage) / (2 + advantage), 1, -1))
        ends = np.flatnonzero((path == 0) | (path == N))
        path = path[: ends[0] + 1] if len(ends) else path
        before = np.append(mutants, path[:-1])
        birth, death = before * (1 + advantage) / (before * advantage + N), before / N
        steps -= int(rng.geometric(birth * (1 - death) + death * (1 - birth)).sum())
        mutants, length = int(path[-1]), 2 * length
    return mutants == N and steps >= 0


def selection(
    N: int, mechanism: bool, seed: int, advantage: float = 0.5, generations: int = 50, societies: int = 1
) -> dict[str, float]:
    """The share of Moran processes in which one mutant takes over within `generations` times N steps."""
    rng = np.random.default_rng(seed)
    fixed = sum(_fixes(rng, N, advantage if mechanism else 0, generations * N) for _ in range(societies))
    return {"fixed": fixed / societies}


def voter(N: int, mechanism: bool, seed: int, rounds: int = 50, patience: int = 20_000) -> dict[str, int | None]:
    """Whether agents who copy anyone agree after `rounds`, and how many rounds it takes, up to `patience`."""
    rng = np.random.default_rng(seed)
    ayes = rng.binomial(N, 0.5)
    if not mechanism:
        return {"unanimous": ayes in (0, N), "needed": None}
    needed = 0
    while 0 < ayes < N and needed < patience:
        ayes, needed = rng.binomial(N, ayes / N), needed + 1
    return {"unanimous": ayes in (0, N) and needed <= rounds, "needed": needed}


def unanimity(N: int, mechanism: bool, seed: int, societies: int = 1) -> dict[str, float]:
    """The share of societies in which everyone complies, and the share of agents who do."""
    complying = np.random.default_rng(seed).binomial(N, 0.9 if mechanism else 0.5, societies)
    return {"everyone": share(complying == N), "complies": float(complying.mean() / N)}


def noisy_majority(N: int, mechanism: bool, seed: int, rounds: int = 10, activity: float = 0.3) -> dict[str, float]:
    """The final |mean spin|, when the agents active in a round each in turn take the majority of three."""
    rng = np.random.default_rng(seed)
    spins = (rng.random(N) < 0.5).tolist()
    up, triples = sum(spins), N * (N - 1) * (N - 2)
    for _ in range(rounds if mechanism else 0):
        if up in (0, N):
            break
        active = np.flatnonzero(rng.random(N) < activity)
        for agent, luck in zip(active.tolist(), (rng.random(len(active)) * triples).tolist(), strict=True):
            # Ordered triples of distinct agents with two or three up.
            spin = luck < up * (up - 1) * (3 * N - 2 * up - 2)
            up += spin - spins[agent]
            spins[agent] = spin
    return {"order": abs(2 * up / N - 1)}
