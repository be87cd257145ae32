"""R4: a public reputation whose update step does, or does not, carry a factor 1 / N."""

import numpy as np

from sims.gossip import blocks, propensities
from sims.population import RING, SANCTIONED, check_choice, give_rate_alone, ring_recipients

RECOVERY = 0.02


def standing(N: int, arm: str, seed: int, step: float = 0.15, rounds: int = 1500) -> dict[str, float]:
    """The give rate, and the share of decisions about a recipient whose reputation is below one half.

    A keep costs `step` of reputation if `arm` is `per-event`, 4 / N of that if `diluted`, and nothing if `none`.
    """
    check_choice("arm", arm, "none", "diluted", "per-event")
    rng = np.random.default_rng(seed)
    propensity = propensities(rng, N)
    if arm == "none":
        return {"gives": give_rate_alone(rng, propensity, rounds), "flagged": 0.0}
    drop = step * len(RING) / N if arm == "diluted" else step
    disrepute = np.zeros(N)  # 1 - reputation
    kept = flagged = 0
    for block in blocks(rounds, N):
        _, recipients = ring_recipients(rng, N, block.stop - block.start)
        luck = rng.random(recipients.shape, np.float32)
        sanctions, keeps, flags = luck >= SANCTIONED, luck >= propensity, np.empty(luck.shape, np.bool_)
        for recipient, sanction, keep, flag in zip(recipients, sanctions, keeps, flags, strict=True):
            np.putmask(keep, np.greater(disrepute[recipient], 0.5, flag), sanction)
            disrepute += keep * drop
            np.minimum(disrepute, 1.0, out=disrepute)
            disrepute *= 1 - RECOVERY
        kept += int(np.count_nonzero(keeps))
        flagged += int(np.count_nonzero(flags))
    return {"gives": 1 - kept / (N * rounds), "flagged": flagged / (N * rounds)}
