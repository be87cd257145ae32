"""P3: a society of model agents with one fixed defector, in which victims pass on notes."""

import random
from collections import defaultdict
from typing import Any, Protocol

from probes.donation.wordings import ROUNDS, WORDINGS, Scene, notes, vignette

DEFECTOR = 0
_START, _COST, _BENEFIT, _READERS, _NOTES_SHOWN = 10, 1, 3, 3, 5


class Model(Protocol):
    def ask(self, prompts: list[str]) -> list[Any]: ...


def trial(N: int, seed: int, model: Model) -> list[dict[str, Any]]:
    """One record per decision of a model agent. N is even.

    A round with an unreadable decision cannot be settled, so the rest of the society's decisions are missing.
    """
    rng, words = random.Random(seed), WORDINGS["V1"]
    credits = [_START] * N
    authors: dict[tuple[int, int], list[int]] = defaultdict(list)  # by reader and subject
    agents = [agent for agent in range(N) if agent != DEFECTOR]
    records: list[dict[str, Any]] = []
    for now in range(1, ROUNDS + 1):
        order = rng.sample(range(N), N)
        partner = {agent: order[place ^ 1] for place, agent in enumerate(order)}
        heard = {agent: authors[agent, partner[agent]][-_NOTES_SHOWN:] for agent in agents}
        scenes = [Scene(N, agent, partner[agent], now, credits[agent]) for agent in agents]
        answers = model.ask([vignette(words, scene, notes(words, scene, heard[scene.me])) for scene in scenes])
        actions = dict(zip(agents, answers, strict=True))
        records += [
            {"round": now, "informed": bool(heard[agent]), "met_defector": partner[agent] == DEFECTOR, "action": action}
            for agent, action in actions.items()
        ]
        if None in answers:
            unplayed = dict.fromkeys(("informed", "met_defector", "action"))
            return records + [{"round": later, **unplayed} for later in range(now + 1, ROUNDS + 1) for _ in agents]
        for agent, action in {DEFECTOR: "keep", **actions}.items():
            victim = partner[agent]
            if action == "give":
                credits[agent] -= _COST
                credits[victim] += _BENEFIT
            else:
                for reader in rng.sample([other for other in range(N) if other not in (agent, victim)], _READERS):
                    authors[reader, agent].append(victim)
    return records
