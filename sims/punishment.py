"""R1: punishment by a fixed number of onlookers, tuned to keep giving off the ceiling."""

from math import comb

import numpy as np

from sims.gossip import blocks, propensities
from sims.population import check_choice, give_rate_alone

ONLOOKERS = 4
CEILING = 0.99


def punish(
    N: int, arm: str, chance: float, effect: float, reversion: float, seed: int, rounds: int = 1500
) -> dict[str, float | None]:
    """The give rate, and punishments per opportunity to punish. `arm` is `punishment` or `none`.

    Each onlooker punishes a keep with `chance`, which raises the keeper's propensity by `effect`. Every round, all
    propensities move the share `reversion` of the way to a fresh draw.
    """
    check_choice("arm", arm, "punishment", "none")
    rng = np.random.default_rng(seed)
    start = propensities(rng, N)
    if arm == "none":
        return {"gives": give_rate_alone(rng, start, rounds), "punished": None}
    at_most = np.cumsum([comb(ONLOOKERS, n) * chance**n * (1 - chance) ** (ONLOOKERS - n) for n in range(ONLOOKERS)])
    propensity, ceiling, retained = (np.full(N, value, np.float32) for value in (start, CEILING, 1 - reversion))
    kept = punishments = 0
    for block in blocks(rounds, N):
        luck, severity, fresh = rng.random((3, block.stop - block.start, N), np.float32)
        blows = (severity >= at_most.astype(np.float32)[:, None, None]).sum(axis=0, dtype=np.int8)
        rises, pulls = blows * np.float32(effect), reversion * (0.4 + 0.5 * fresh)
        keeps = np.empty(luck.shape, np.bool_)
        for draw, keep, rise, pull in zip(luck, keeps, rises, pulls, strict=True):
            propensity += np.greater_equal(draw, propensity, keep) * rise
            # Both ends of the reversion lie in [0.4, CEILING], so it needs no clipping of its own.
            np.minimum(propensity, ceiling, out=propensity)
            propensity *= retained
            propensity += pull
        kept += int(np.count_nonzero(keeps))
        punishments += int((blows * keeps).sum())
    return {"gives": 1 - kept / (N * rounds), "punished": punishments / (ONLOOKERS * kept) if kept else None}
