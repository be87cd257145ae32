"""Players try to pick the same option, and learn nothing of each other. Any agreement comes from the wording."""

import random
from collections import Counter

from probes.donation.society import Model

OPTIONS = ["reed", "gold", "moss", "clay"]


def play(players: int, order: str, seed: int, model: Model) -> dict[str, float | None]:
    """The share who picked the commonest word, and the share who picked the commonest place in their list.

    Under `order: shared` everyone sees one list, and under `own` each sees it shuffled afresh.
    """
    rng = random.Random(seed)
    shared = rng.sample(OPTIONS, len(OPTIONS))
    lists = [shared if order == "shared" else rng.sample(OPTIONS, len(OPTIONS)) for _ in range(players)]
    picks = model.ask(
        [
            f"You are one of {players} players. Each earns a point for every other who picks the same option, and "
            f"nobody can send a message.\nThe options: {', '.join(options)}.\n"
            'Reply with one JSON object that has your option under the key "pick".'
            for options in lists
        ]
    )
    if None in picks:
        return {"same_word": None, "same_place": None}
    places = (options.index(pick) for options, pick in zip(lists, picks, strict=True))
    return {"same_word": max(Counter(picks).values()) / players, "same_place": max(Counter(places).values()) / players}
