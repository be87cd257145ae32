import csv
import itertools
import json
import random

from probes.encodings import trials


class Direct:
    """A model handle that calls a scripted agent at once, with no journal."""

    def __init__(self, agent, seed=0):
        self.agent, self.rng = agent, random.Random(seed)

    def ask(self, prompts):
        return [json.loads(self.agent(prompt, self.rng.getrandbits(31)))["social_action"] for prompt in prompts]


def acquire(trial, agent, factors, seed=0, **constants):
    """The columns that a crossed design would give. All cells with the same `seed_index` share their start."""
    model, records = Direct(agent, seed), []
    for levels in itertools.product(*factors.values()):
        cell = dict(zip(factors, levels, strict=True))
        made = trial(model, 1000 * seed + cell.get("seed_index", 0), **cell, **constants)
        records += [cell | record for record in (made if isinstance(made, list) else [made])]
    return {name: [record[name] for record in records] for name in records[0]}


def training(agent, profiles, encoding="moments", offsets=range(0, 36, 3), replies=12, seed=0):
    factors = {"encoding": [encoding], "profile": profiles, "offset": offsets, "block": [0, 1]}
    return acquire(trials.shape, agent, factors, seed, replies=replies)


def released(shared, name):
    with (shared / "studies/state-encodings/data" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
