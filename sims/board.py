"""R6: marks passed to a few at random, against marks posted for all."""

import numpy as np

from sims.gossip import Marks, encounters, facing, matchings, propensities
from sims.population import SANCTIONED, check_choice, give_rate_alone, rumours


def publicity(N: int, arm: str, seed: int, tau: float = 10, rounds: int = 1500) -> dict[str, float]:
    """The give rate and the coverage. `arm` is `none`, `organic` (four of anyone hear of a keep) or `board` (all do).

    The first members of the pairs decide, and are talked about, before the second members do.
    """
    check_choice("arm", arm, "none", "organic", "board")
    if N % 2:
        raise ValueError(f"N is {N}; it must be even.")
    rng = np.random.default_rng(seed)
    propensity = propensities(rng, N)
    if arm == "none":
        return {"gives": give_rate_alone(rng, propensity, rounds), "informed": 0.0}
    # All copies of a posted mark are written together, so one place serves them. They are still lost one by one.
    watched = 0 if arm == "board" else min(N - 1, rounds)
    marks, opposite = Marks(N, watched + 1, rounds), facing(N)
    kept = informed = 0
    for times, agent, victim, since in encounters(rng, matchings(rng, N, rounds), tau):
        halves = 2 * len(times), N // 2
        if arm == "board":
            lookup, emitted = agent, agent.reshape(1, *halves)
        else:
            own_row = agent * (watched + 1)
            lookup, emitted = own_row + victim, own_row.reshape(halves) + rumours(rng, halves, N, watched)
        luck, chance = rng.random(halves, np.float32), propensity.take(agent).reshape(halves)
        keeps = luck >= chance
        known = marks.play(
            (now for now in times for _ in range(2)),
            lookup.take(opposite, axis=1).reshape(halves),
            since.reshape(halves),
            emitted,
            luck >= SANCTIONED * chance,
            keeps,
        )
        kept += int(np.count_nonzero(keeps))
        informed += int(np.count_nonzero(known))
    return {"gives": 1 - kept / (N * rounds), "informed": informed / (N * rounds)}
