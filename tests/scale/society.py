"""A protocol whose records are typed out, so that a test can choose what is observed."""

import copy
import json

import pytest

from audit.errors import InputError

SIZES = [10, 20, 40, 80]
PROTOCOL = {
    "format": 1,
    "id": "town",
    "title": "Gossip fades",
    "foreknowledge": "none",
    "checklist": "scale-v1",
    "design": {"factors": {"N": SIZES}, "constants": {"lifts": [0.4, 0.2, 0.1, 0.05]}, "replicates": 2},
    "acquire": {"python": "town.py:trial"},
    "columns": {"seen": "float", "y": "float"},
    "paths": {
        "gossip": {
            "input": "E1",
            "q": "8 / N",
            "q_source": "code",
            "gain": 0.5,
            "gain_source": "code",
            "stable": True,
            "codes": ["A2"],
        }
    },
    "interactions": "negligible",
    "endpoints": {
        "informed": {"method": "mean", "of": "seen", "by": ["N"]},
        "lift": {"method": "mean", "of": "y", "by": ["N"]},
    },
    "predictions": {
        "reach": {
            "claim": "Coverage falls.",
            "level": 1,
            "path": "gossip",
            "curve": "decay",
            "range": {"N": [10, 80]},
            "codes": ["A2"],
            "weakest_assumption": "Mixing.",
            "criteria": {"q": "all(informed == paths.gossip.q)"},
        },
        "fades": {
            "claim": "The effect fades.",
            "level": 2,
            "curve": "decay",
            "range": {"N": [10, 80]},
            "codes": ["A2"],
            "weakest_assumption": "No cascade.",
            "criteria": {"small": "max(lift) < 1000"},
        },
    },
}
CODE = "def trial(N, lifts, **others):\n    return {'seen': 8 / N, 'y': lifts[[10, 20, 40, 80].index(N)]}\n"
DROP = object()
_SHORT = {"gossip": "paths", "board": "paths", "reach": "predictions", "fades": "predictions"}
BOARD = {"q": 1, "gain": 0.1, "gain_source": "code", "stable": True}


def document(changes):
    """The protocol with each dotted key set or dropped."""
    data = copy.deepcopy(PROTOCOL)
    for dotted, value in changes.items():
        *parents, last = keys = dotted.split(".")
        holder = data[_SHORT[keys[0]]] if keys[0] in _SHORT else data
        for key in parents:
            holder = holder.setdefault(key, {})
        if value is DROP:
            del holder[last]
        else:
            holder[last] = copy.deepcopy(value)
    return data


def draft(lab, changes, code=CODE):
    lab.write("town.py", code)
    return lab.write("town.yaml", json.dumps(document(changes), indent=1))


def refusal(lab, changes):
    """What is said of a draft that must be refused."""
    with pytest.raises(InputError) as caught:
        lab.study.check(draft(lab, changes))
    return " ".join(f"[{problem.code}] {problem.problem}" for problem in caught.value.problems)
