"""A template's random draws, which depend only on the trial's seed."""

import random
from collections.abc import Sequence
from typing import Any


class Draw:
    """Built on `random()` alone, the one stream that Python promises to keep from version to version."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def uniform(self, least: float, greatest: float) -> float:
        return least + self._random() * (greatest - least)

    def integer(self, least: int, greatest: int) -> int:
        if greatest < least:
            raise ValueError(f"There is no whole number from {least} to {greatest}.")
        return least + int(self._random() * (greatest - least + 1))

    def choice(self, items: Sequence[Any]) -> Any:
        return items[self.integer(0, len(items) - 1)]

    def sample(self, items: Sequence[Any] | int, count: int) -> list[Any]:
        """Distinct items in random order. A number stands for the whole numbers below it."""
        pool = range(items) if isinstance(items, int) else items
        if count > len(pool):
            raise ValueError(f"{count} distinct items cannot be drawn from {len(pool)}.")
        places: dict[int, None] = {}
        while len(places) < count:
            places[self.integer(0, len(pool) - 1)] = None
        return [pool[place] for place in places]

    def shuffle(self, items: Sequence[Any]) -> list[Any]:
        return self.sample(items, len(items))
