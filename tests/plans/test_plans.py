"""The kinds of analysis in eighteen real preregistrations, with one prediction for each confirmatory hypothesis.

Subjects, words and sizes are ours. Where a plan repeats a test over many variables, the protocol has one or two. The
plan behind `trial` could not be read, so it follows a summary of its kinds of analysis.
"""

from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from tests.lab import ROOT
from tests.plans import invented
from tests.published.judging import judged, verdicts

EXAMPLES = ROOT / "docs" / "examples"
WORKED = ["priming", "trial", "agents"]
PLANS = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.yaml"))}
PLANS |= {name: EXAMPLES / f"{name}.yaml" for name in WORKED}

# These predictions use the nearest analysis that there is, and do not count.
ECE = "a simulated floor for calibration error, and a percentile interval for a difference of two"
OUT_OF_REACH = {
    ("agents", "useful"): "Newcombe's interval for paired rates",
    ("calibration", "logic-calibration"): ECE,
    ("calibration", "intent-calibration"): ECE,
    ("dispersal", "kin"): "random draws of individuals from one other group, and not only from all",
    ("monitoring", "drifts"): "a binomial test that takes an estimated threshold for known",
    ("vision", "points"): "a detector's average precision, which interpolates and counts the objects that it missed",
}

# These plans' own tests hold too often under no effect.
TOO_EASY = {
    ("accounting", "lying"): "it takes a player's periods for independent",
}


def data_of(name, effect):
    return getattr(invented, name)(np.random.default_rng(1), effect)


def verdicts_of(lab, name, effect):
    data_of(name, effect).to_csv(lab.root / "data.csv", index=False)
    return verdicts(judged(lab, lab.write(f"{name}.yaml", PLANS[name].read_bytes()), "data.csv"))


@pytest.mark.parametrize("name", PLANS)
def test_planted_effects_hold(lab, name):
    found = verdicts_of(lab, name, effect=1)
    assert found == dict.fromkeys(found, "held")


@pytest.mark.parametrize("name", PLANS)
def test_the_first_sound_prediction_does_not_hold_without_them(lab, name):
    found = verdicts_of(lab, name, effect=0)
    first = next(each for each in found if (name, each) not in TOO_EASY)
    assert found[first] in ("failed", "inconclusive")


def test_the_count_of_hypotheses_that_a_protocol_states():
    protocols = {name: YAML(typ="safe").load(file) for name, file in PLANS.items()}
    hypotheses = {(name, each) for name, protocol in protocols.items() for each in protocol["predictions"]}
    methods = {each["method"] for protocol in protocols.values() for each in protocol["endpoints"].values()}
    assert (len(protocols), len(hypotheses)) == (18, 53)
    assert not methods & {"python", "command", "r"}
    assert OUT_OF_REACH.keys() <= hypotheses
    page = (ROOT / "docs" / "worked-examples.md").read_text(encoding="utf-8")
    assert f"{len(hypotheses - OUT_OF_REACH.keys())} of the {len(hypotheses)}" in page
