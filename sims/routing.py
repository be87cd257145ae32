"""R5: one sanction on an evolving ring, with marks sent to neighbours or to anyone."""

import numpy as np

from sims.gossip import Flags, Marks, meetings, share
from sims.population import BENEFIT, COST, RING, SANCTIONED, check_choice, ring_recipients, roulette, rumours

REFUSAL = 0.8
MUTATION = 0.05
WIDTH = len(RING) + 1  # a subject's four neighbours, and one place for everyone else


def _rate(gives: Flags, among: Flags) -> float | None:
    return share(gives[among]) if among.any() else None


def evolve(
    N: int, arm: str, seed: int, tau: float = 10, generations: int = 30, rounds: int = 50
) -> dict[str, float | None]:
    """Rates over the decisions played in the later half of the generations.

    `arm` is `none`, `local` (a keeper's neighbours hear of it), `global` (four of anyone do) or `refusal` (as
    `global`, but an informed agent mostly declines to play, and otherwise gives as usual).
    """
    check_choice("arm", arm, "none", "local", "global", "refusal")
    rng = np.random.default_rng(seed)
    propensity = rng.uniform(0.2, 0.8, N)
    direction, recipients = ring_recipients(rng, N, generations * rounds)
    since = None if arm == "none" else meetings(rng, direction, tau).since
    marks, own_row = Marks(N, WIDTH, generations * rounds), np.arange(N) * WIDTH
    neighbours = np.broadcast_to(own_row + np.arange(len(RING))[:, None, None], (len(RING), rounds, N))
    history = []
    for start in range(0, generations * rounds, rounds):
        now = slice(start, start + rounds)
        luck = rng.random((rounds, N), np.float32)
        keeps = luck >= propensity
        informed = declines = np.zeros_like(keeps)
        if since is not None:
            if arm == "refusal":
                declines = rng.random(luck.shape, np.float32) < REFUSAL
            sanctions = keeps & ~declines if arm == "refusal" else luck >= SANCTIONED * propensity
            emitted = neighbours if arm == "local" else own_row + rumours(rng, luck.shape, N, len(RING))
            lookup = recipients[now] * WIDTH + direction[now]
            informed = marks.play(range(start, now.stop), lookup, since[now], emitted, sanctions, keeps)
        played = ~(informed & declines)
        gives = played & ~keeps
        history.append((played, gives, informed))
        payoff = BENEFIT * np.bincount(recipients[now][gives], minlength=N) - COST * gives.sum(axis=0)
        propensity = np.clip(propensity[roulette(rng, payoff)] + rng.normal(0, MUTATION, N), 0.05, 0.95)
    played, gives, informed = map(np.concatenate, zip(*history[generations // 2 :], strict=True))
    return {
        "gives": _rate(gives, played),
        "informed": _rate(informed, played),
        "gives_informed": _rate(gives, played & informed),
        "gives_uninformed": _rate(gives, played & ~informed),
    }
