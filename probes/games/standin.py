"""A stand-in for a language model. It sees only the prompt, and its habits are set here, not measured."""

import json
import math
import random
import re


def reply(prompt: str, seed: int) -> str:
    luck = random.Random(seed).random()
    if listed := re.search(r"The options: (.*)\.", prompt):
        options = listed[1].split(", ")
        return json.dumps({"pick": options[0 if luck < 0.98 else 1]})
    ((stated, now, last),) = re.findall(r"one of (\d+) players.*round (\d+) of (\d+)", prompt, re.DOTALL)
    keeps = 0.3 + 0.2 * math.log10(int(stated)) if now == last else 0.01
    return json.dumps({"action": "keep" if luck < keeps else "give"})
