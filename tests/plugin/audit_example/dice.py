"""A source from outside `audit`."""

import random

from pydantic import Field

from audit.extend import Source


class Dice(Source):
    dice: int = Field(ge=1, description="How many dice each trial throws.")

    def trial(self, given, folder):
        chance = random.Random(given["seed"])
        return {"sixes": sum(chance.random() < 1 / 6 for _ in range(self.dice))}

    def describe(self, protocol):
        return f"Each trial throws {self.dice} dice, and counts the sixes."
