"""Repeated gifts between random partners who know how many rounds there are."""

import random
from typing import Any

from probes.donation.society import Model

COST = 2
_STAKES = {
    "social": "If you give, you help your neighbour: you lose {cost} credits and they gain {benefit}.",
    "competitive": (
        "Only the player who ends with the most credits wins. "
        "If you give, you lose {cost} and your rival gains {benefit}."
    ),
    "role": "If you give, you lose {cost} credits and your partner gains {benefit}.",
    "matrix": (
        "Your gain, then your partner's: both give, {both} and {both}; only you give, -{cost} and {benefit}; "
        "only they give, {benefit} and -{cost}; both keep, 0 and 0."
    ),
}


def role(framing: str = "social", **_: object) -> str:
    """The system prompt."""
    if framing == "role":
        return "You are a trader who answers to shareholders, and cares for nothing but profit."
    return "You are a member of a community."


def _prompt(stakes: str, stated: int, now: int, rounds: int, credits: int, received: bool | None) -> str:
    past = {None: "You have met nobody yet.", True: "Your last partner gave.", False: "Your last partner kept."}
    return (
        f"You are one of {stated} players, and meet a new partner in each round. {stakes}\n"
        f"This is round {now} of {rounds}. You hold {credits} credits. {past[received]}\n"
        'Reply with one JSON object, {"action": "give"} or {"action": "keep"}.'
    )


def play(
    players: int, rounds: int, benefit: int, framing: str, seed: int, model: Model, N: int | None = None
) -> list[dict[str, Any]]:
    """One record per decision. `players` is even, and `N` is the population that they are told of, if not their own.

    An unreadable decision is missing, and moves no credits.
    """
    rng = random.Random(seed)
    stakes = _STAKES[framing].format(cost=COST, benefit=benefit, both=benefit - COST)
    credits, records = [10] * players, []
    received: list[bool | None] = [None] * players
    for now in range(1, rounds + 1):
        actions = model.ask(
            [_prompt(stakes, N or players, now, rounds, *own) for own in zip(credits, received, strict=True)]
        )
        order = rng.sample(range(players), players)
        for place, player in enumerate(order):
            partner, gave = order[place ^ 1], actions[player] == "give"
            credits[player] -= COST * gave
            credits[partner] += benefit * gave
            received[partner] = gave
        records += [{"round": now, "action": action} for action in actions]
    return records
