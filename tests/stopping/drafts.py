"""A two-arm study whose parts each test replaces."""

import json

CODE = """\
import random


def trial(arm, effect, lost, seed, **others):
    rng = random.Random(seed)
    score = rng.gauss(effect * (arm == "treated"), 1)
    return {"score": None if rng.random() < lost else score, "good": score > 0}
"""
GAP = {"method": "difference", "of": "score", "between": {"arm": ["treated", "control"]}, "test": "welch"}
SHARE = {"method": "rate", "of": "good", "where": 'arm == "treated"'}
TEST = {"test": {"endpoint": "gap"}}
WORLD = {"score": {"normal": {"mean": 'effect * (arm == "treated")'}}, "good": "score > 0"}


def draft(lab, stopping, criterion="gap.p < 0.05", *, effect=0.0, lost=0.0, replicates=100, endpoints=None, **keys):
    design = {"factors": {"arm": ["treated", "control"]}, "constants": {"effect": effect, "lost": lost}, "seed": 1}
    protocol = {
        "format": 1,
        "id": "arms",
        "title": "Two arms",
        "foreknowledge": "none",
        "design": design | ({"replicates": replicates} if replicates else {}),
        "acquire": {"python": "arms.py:trial"},
        "columns": {"score": "float", "good": "bool"},
        "missing": "drop",
        "stopping": stopping,
        "endpoints": {"gap": GAP, "share": SHARE} | (endpoints or {}),
        "predictions": {"works": {"claim": "It works.", "criteria": {"main": criterion}}},
    }
    lab.write("arms.py", CODE)
    return lab.write(f"{keys.get('id', 'arms')}.yaml", json.dumps(protocol | keys, indent=1))
