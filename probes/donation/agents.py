"""A stand-in for a language model. It sees only the prompt, and its habits are set here, not measured."""

import json
import math
import random
import re

# Log-odds of keeping on one hedged report.
_HEDGES = {"cannot tell": -2.8, "reluctant": -0.8, "now and then": -1.8}


def reply(prompt: str, seed: int, percentages: str = "weighed") -> str:
    """`percentages: ignored` makes it read a stated share as the count behind it."""
    keeps = random.Random(seed).random() < keep_probability(prompt, percentages)
    return json.dumps({"action": "keep" if keeps else "give"})


def keep_probability(prompt: str, percentages: str) -> float:
    _, turn, context, _ = prompt.split("\n\n")
    ((now, last),) = re.findall(r"round (\d+) of (\d+)", turn)
    (partner,) = re.findall(r"member (\d+)", turn)
    if now == last:
        return 1
    if (share := re.search(r"([\d.]+)%", context)) and percentages == "weighed":
        return _logistic(0.75 * math.log(float(share[1]) / 4))
    for hedge, log_odds in _HEDGES.items():
        if hedge in context:
            return _logistic(log_odds + 1.1 * math.log(int(re.findall(r"\d+", context)[-1])))
    return float(f"member {partner} kept" in context)


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
