"""The shipped protocols, made smaller, from the sweep to the surrogate."""

import numpy as np
import pytest
from scipy.stats import permutation_test

from audit.errors import InputError
from probes.encodings import agents, panel, standin, trials
from probes.encodings.fields import Field, panel_digest
from tests.encodings.helpers import acquire
from tests.encodings.null_rate import findings
from tests.lab import Lab

FLAKY = """
from probes.encodings.agents import sensitive


def flaky(prompt, seed):
    return "No idea." if " from [" in prompt and seed % 10 else sensitive(prompt, seed)
"""


def judge(lab, name, *changes):
    for old, new in changes:
        lab.edit(f"protocols/{name}.yaml", old, new)
    assert lab.study.check(f"protocols/{name}.yaml").warnings == []
    judged = lab.judge(f"protocols/{name}.yaml")
    assert (judged.standing, judged.labels) == ("prospective", ["scripted"])
    return judged


def verdicts(judged, *names):
    return [judged.predictions[name].verdict for name in names]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("encodings"))
    lab.study.init("state-encodings")
    lab.write("flaky.py", FLAKY)
    return lab


@pytest.fixture(scope="module")
def loop(study):
    return judge(study, "enc-loop", ("T: 40", "T: 16"))


@pytest.fixture(scope="module")
def trained(study, loop):
    return judge(study, "enc-training")


def test_the_sweep_finds_each_encodings_own_response(study):
    judged = judge(study, "enc-sweep", ("[2, 4, 6, 9, 12]", "[2, 12]"), ("sharp_a1_least: 0.5", "sharp_a1_least: 1.5"))
    assert verdicts(judged, "moments", "centers", "opposed") == ["failed", "held", "held"]


def test_the_closed_loop_finds_the_effect_and_gives_a_panel(loop):
    assert verdicts(loop, "gate-a", "gate-b", "panel") == ["held"] * 3


def test_replay_shows_the_frozen_panel_and_finds_the_effect(study, loop):
    judged = judge(study, "enc-replay", ("replies: 8", "replies: 4"))
    assert verdicts(judged, "presented", "deviance") == ["held"] * 2
    frozen = loop.endpoints["panel"].rows[0]
    entries = panel.thaw(frozen["panel"])
    assert frozen["digest"] == panel_digest(Field.of(entry.counts) for entry in entries)
    shown = [row["source"] for row in judged.endpoints["lean"].rows if row["encoding"] == "moments" and row["n"]]
    assert shown == [entry.source for entry in entries]


def test_the_presentation_control_finds_the_effect(study, loop):
    assert verdicts(judge(study, "enc-presentation", ("replies: 8", "replies: 4")), "presented") == ["held"]


def test_unreadable_replies_under_one_encoding_invalidate_the_controls(study, loop):
    changes = ("probes/encodings/agents.py:sensitive", "flaky.py:flaky"), ("replies: 8", "replies: 1")
    judged = judge(study, "enc-controls", *changes, ("indexed, positions]", "indexed, positions, intervals]"))
    assert verdicts(judged, "length", "binding") == ["invalid"] * 2


def test_only_a_surrogate_that_passed_two_stages_reaches_the_third(study, trained):
    assert verdicts(trained, "moments-supported", "intervals-compressible", "intervals-supported") == [
        "failed",
        "held",
        "held",
    ]
    study.write("stopped.yaml", study.read("protocols/enc-transport.yaml").replace("intervals", "moments"))
    with pytest.raises(InputError, match="moments-supported"):
        study.study.file("stopped.yaml")
    judged = judge(study, "enc-transport", ("T: 40", "T: 8"), ("copies: 8", "copies: 2"))
    errors = {row["measure"]: row["value"] for row in judged.endpoints["error"].rows}
    assert list(errors) == list(standin.COMPARED)
    assert errors["mean_r1"] < 0.1


def test_a_frozen_surrogate_stands_in_for_the_model(study, trained):
    assert verdicts(judge(study, "enc-standin", ("T: 30", "T: 20")), "synchronizes") == ["held"]
    (frozen,) = (row["frozen"] for row in trained.endpoints["surrogate"].rows if row["encoding"] == "moments")
    assert standin.population(1, frozen, K=0.15, N=17, T=30)["terminal_lock"]
    assert study.study.verify().ok


def test_a_loop_with_unrecoverable_calls_never_holds(lab):
    lab.study.init("state-encodings")
    lab.write("flaky.py", FLAKY)
    changes = ("probes/encodings/agents.py:sensitive", "flaky.py:flaky"), ("N: 17, T: 40", "N: 5, T: 4")
    assert verdicts(judge(lab, "enc-loop", *changes), "gate-a", "moments-lock") == ["invalid"] * 2


def test_an_agent_that_ignores_the_encoding_shows_no_effect(lab):
    found = findings(lab.study, seed=0)
    assert [met for name, met in found.items() if name.endswith("held")] == [False] * 3


def test_without_an_effect_the_exact_test_rejects_at_about_its_level():
    def p_value(seed):
        factors = {"encoding": panel.SOURCES, "seed_index": range(4)}
        scores = np.reshape(
            acquire(trials.closed_loop, agents.indifferent, factors, seed, K=0.3, N=4, T=4)["final_r1"], (3, 4)
        )
        return permutation_test(
            scores,
            lambda *groups, axis: np.var(np.mean(groups, axis=-1), axis=0),
            permutation_type="samples",
            alternative="greater",
        ).pvalue

    # Of 120 seeds, 6 are expected below 0.05, and 60 below a half.
    p_values = np.array([p_value(seed) for seed in range(120)])
    assert (p_values < 0.05).sum() <= 13
    assert 42 <= (p_values < 0.5).sum() <= 78


def test_the_protocol_for_a_local_model_is_valid(study):
    assert study.study.check("protocols/enc-local.yaml").warnings == []
