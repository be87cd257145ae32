"""Pair A: cooperation that rests on meeting again, and cooperation that rests on neighbours."""

import numpy as np

from sims.gossip import Flags, Ints, Slots, matchings, partners, share
from sims.population import BENEFIT, COST, check_choice, roulette


def _remembered(partner: Ints, slots: int) -> Flags:
    """By round and holder: whether the partner is in a memory that only strangers are written to."""
    holder = np.arange(partner.shape[1])
    memory, known = Slots(len(holder), slots), np.zeros(partner.shape, np.bool_)
    for met, recognised in zip(partner, known, strict=True):
        recognised[memory.find(holder, met)[0]] = True
        stranger = holder[~recognised]
        memory.write(stranger, met[stranger], np.zeros_like(stranger))
    return known


def direct(
    N: int, matching: str, seed: int, slots: int = 20, generations: int = 30, rounds: int = 50
) -> dict[str, float | None]:
    """Tit-for-tat against always-defect. `matching` is `random`, or `fixed` for one partner throughout a generation.

    Returns the final share of reciprocators, the share of partners remembered, and how much more a reciprocator
    earns per round than a defector in the first generation.
    """
    check_choice("matching", matching, "random", "fixed")
    if N % 2:
        raise ValueError(f"N is {N}; it must be even.")
    rng = np.random.default_rng(seed)
    reciprocator = rng.random(N) < 0.5
    drawn = rounds if matching == "random" else 1
    partner = partners(matchings(rng, N, drawn * generations)).reshape(drawn, generations, N)
    partner = np.broadcast_to(partner, (rounds, generations, N))
    # Memories start each generation empty and fill whatever is played, so all generations are worked out at once.
    known = _remembered(partner.reshape(rounds, -1), slots).reshape(partner.shape)
    advantage = None
    for generation in range(generations):
        met = partner[:, generation]
        # Reciprocators never keep first, so the only keeps that they can remember are those of defectors.
        gives = reciprocator & (reciprocator[met] | ~known[:, generation])
        payoff = BENEFIT * np.bincount(met[gives], minlength=N) - COST * gives.sum(axis=0)
        if generation == 0 and 0 < share(reciprocator) < 1:
            advantage = float(payoff[reciprocator].mean() - payoff[~reciprocator].mean()) / rounds
        reciprocator = reciprocator[roulette(rng, payoff)]
    return {"cooperators": share(reciprocator), "remembered": share(known), "advantage": advantage}


def network(N: int, seed: int, rounds: int = 50) -> dict[str, float]:
    """The final share of cooperators on a ring where each copies the best paid of itself and its two neighbours."""
    cooperates = np.random.default_rng(seed).random(N) < 0.5
    for _ in range(rounds):
        gift = cooperates.astype(np.int8)
        payoff = BENEFIT * (np.roll(gift, 1) + np.roll(gift, -1)) - 2 * COST * gift
        # The strategy rides in the lowest bit. It breaks no tie: cooperators and defectors never earn the same.
        ranked = 2 * payoff + gift
        cooperates = np.maximum.reduce([np.roll(ranked, 1), ranked, np.roll(ranked, -1)]) & 1 == 1
    return {"cooperators": share(cooperates)}
