"""One entrant in one world: a protocol is written, checked and rehearsed as a user's would be."""

import json
import math
from typing import NamedTuple

from audit.errors import InputError
from audit.methods.contract import Method

NOMINAL = {"low": 0.025, "high": 0.025, "p": 0.05}


def is_batched(entrant):
    """Others fit each data set by itself, and get fewer runs."""
    model = entrant.model
    one_by_one = "|" in entrant.keys.get("formula", "") or model.method in ("mixed", "spearman", "correlation", "anova")
    hooks = type(model).fit_batch, type(model).fit_groups
    return hooks != (Method.fit_batch, Method.fit_groups) and not one_by_one


class Score(NamedTuple):
    held: dict[str, float]  # by claim
    inconclusive: float
    runs: int

    @property
    def excess(self):
        """The worst rate of `held`, as a multiple of the nominal one."""
        return max(rate / NOMINAL[claim] for claim, rate in self.held.items())

    @property
    def power(self):
        return self.held.get("low", self.held.get("p"))

    def exceeds(self, limit, errors=2):
        """Whether some rate is above the limit by more than so many Monte Carlo standard errors."""
        most = {claim: limit * NOMINAL[claim] for claim in self.held}
        return any(self.held[claim] > p + errors * math.sqrt(p * (1 - p) / self.runs) for claim, p in most.items())


def protocol(entrant, world, textbook=False):
    truth, result = world.truth if entrant.asks == "level" else entrant.no_effect, entrant.result
    rules = {"low": f"{result}low > {truth}", "high": f"{result}high < {truth}", "p": f"{result}p < 0.05"}
    endpoint = entrant.keys | (entrant.textbook if textbook else {})
    if "chance" in type(entrant.model).model_fields:
        endpoint["chance"] = truth
    if endpoint.get("test") == "welch" and "pairs" in world.name:
        endpoint["test"] = "paired-t"
    keys = json.loads(json.dumps(world.keys))
    for rule in keys.get("stopping", {}).keys() & {"test", "precision"}:
        keys["stopping"][rule]["endpoint"] = result.rstrip(".")
        if rule == "test" and "low" in entrant.claims:
            keys["stopping"][rule]["against"] = truth
    groups = {name: draw for name, draw in world.columns.items() if name in ("subject", "item")}
    return {
        "format": 1,
        "id": "gauntlet",
        "title": world.name,
        "foreknowledge": "none",
        "design": {"replicates": world.size},
        "acquire": "external",
        "columns": {"x": "int" if world.has_groups else "float", "y": "bool" if world.binary else "float"}
        | dict.fromkeys(groups, "int"),
        "unit": "record",
        **keys,
        "endpoints": {"e": endpoint},
        "predictions": {claim: {"claim": "So.", "criteria": {"it": rules[claim]}} for claim in entrant.claims},
        "rehearsal": {"scenarios": {"world": {"columns": groups | {"x": world.x} | world.columns}}},
    }


def score(study, entrant, world, runs, textbook=False):
    """None if filing refuses the method for such data."""
    (study.root / "gauntlet.yaml").write_text(json.dumps(protocol(entrant, world, textbook)), encoding="utf-8")
    try:
        found = study.rehearse("gauntlet.yaml", runs=runs).scenarios["world"].predictions
    except InputError as error:
        if error.code in ("missing-key", "cannot-fail", "cannot-pass", "wrong-test"):
            return None
        raise
    rates = {claim: {name: each.value for name, each in own.verdicts.items()} for claim, own in found.items()}
    held = {claim: own.get("held", 0) for claim, own in rates.items()}
    return Score(held, min(own.get("inconclusive", 0) for own in rates.values()), runs)
