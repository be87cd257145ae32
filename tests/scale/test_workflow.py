import shutil

import pytest

from tests.lab import ROOT
from tests.scale.society import DROP, draft

PROBE = """\
format: 1
id: response
title: A report lowers giving
foreknowledge: none
design: {factors: {told: [true, false]}, replicates: 8}
acquire:
  probe: {model: {provider: scripted, function: agent.py:reply}, prompt: agent.py:ask, answer: action}
columns: {action: [give, keep]}
endpoints:
  gap: {method: difference, of: action == "give", between: {told: [true, false]}, test: newcombe}
predictions:
  lowers: {claim: A report lowers giving., criteria: {down: gap.high < 0}}
"""
AGENT = """\
def ask(told, **others):
    return "They kept." if told else "Nothing is known."


def reply(prompt, seed):
    return '{"action": "keep"}' if "kept" in prompt else '{"action": "give"}'
"""


def test_a_gain_is_taken_from_an_adjudicated_probe(lab):
    linked = {"gossip.input": "E3", "gossip.gain": {"run": "response", "endpoint": "gap"}, "gossip.gain_source": DROP}
    town = draft(lab, {**linked, "effect": "lift"})
    lab.write("agent.py", AGENT)
    lab.study.file(lab.write("response.yaml", PROBE))
    lab.study.run("response")
    assert "response" in lab.audit("file", town.name, status=2).stderr

    lab.study.adjudicate("response")
    scale = lab.judge(town).scale
    assert [row.path_sum for row in scale.composition] == pytest.approx([-0.8, -0.4, -0.2, -0.1])
    assert scale.paths["gossip"].linked == "response"
    (link,) = lab.ledger.filings["town"].entry.links
    assert link.adjudication == lab.ledger.run("response").adjudication_digest
    lab.audit("verify")


def test_the_failure_ledger_marks_both_kinds_of_audit_failure(lab):
    changes = {"fades.observed": "lift", "fades.tolerance": 0.02, "design.constants.lifts": [0.4, 0.1, 0.3, 0.05]}
    lab.judge(draft(lab, {**changes, "reach.criteria.q": "min(informed) > 0.5"}))
    lab.audit("note", "town", "Memory turns over.", "--kind", "explanation", "--code", "I1", "--prediction", "reach")
    ledger = lab.audit("failures", "--format", "csv").stdout
    assert "audit failure: unforeseen non-monotonicity" in ledger
    assert "outside the checklist" not in ledger
    lab.audit("note", "town", "The agents were bored.", "--kind", "explanation", "--prediction", "reach")
    assert "outside the checklist" in lab.audit("failures", "--format", "csv").stdout


def test_an_unidentified_level_fails_the_check_and_enters_the_ledger(lab):
    lab.judge(draft(lab, {"gossip.stable": False, "checks.C4": "The end is not announced."}))
    shown = lab.audit("adjudicate", "--run", "town", "--check", status=4).stdout
    assert "Level 2: unidentified" in shown
    assert "declared C4 Endgame: The end is not announced." in shown
    assert "gain declared but untested" in shown
    assert "unidentified" in lab.audit("failures").stdout


def test_the_published_gossip_protocol_gives_its_residuals(lab, shared):
    shutil.copytree(ROOT / "sims", lab.root / "sims", ignore=shutil.ignore_patterns("__pycache__"))
    verdicts = lab.judge(shutil.copy(shared / "examples/R3prime.yaml", lab.root))
    giving, coverage = ([row["value"] for row in verdicts.endpoints[name].rows] for name in ("giving", "coverage"))
    expected = [gives - 0.65 + 0.45 * informed for gives, informed in zip(giving, coverage, strict=True)]
    assert [row.residual for row in verdicts.scale.composition] == pytest.approx(expected)
    assert not verdicts.scale.paths["gossip"].untested


def test_the_mesa_example(lab):
    pytest.importorskip("mesa")
    shutil.copytree(ROOT / "docs/examples/mesa", lab.root, dirs_exist_ok=True)
    (village,) = lab.study.forecast("village.yaml").configurations
    assert [(found.level, found.size) for found in village.crossovers] == [(0.25, pytest.approx(17))]
    verdicts = lab.judge("village.yaml")
    assert verdicts.levels == {"1": "held", "2": "held"}
    assert [row.path_sum for row in verdicts.scale.composition] == pytest.approx(
        [1.6 / (n - 1) for n in (6, 12, 24, 48, 96)]
    )
    assert max(abs(row.residual) for row in verdicts.scale.composition) < 0.03


CODE = '''\
"""SECRET: it collapses at 40."""


def trial(N, lifts, seed):  # SECRET
    """SECRET"""
    if N:
        "SECRET"
    return {"seen": 8 / N, "y": 0.0}
'''


def test_a_brief_holds_the_methods_and_no_result(lab):
    secrets = dict.fromkeys(
        ["id", "title", "notes", "fades.claim", "fades.weakest_assumption", "gossip.q_source"], "SECRET"
    )
    lab.write("results.py", "SECRET = 40\n")
    draft(lab, {**secrets, "pins": ["results.py"], "endpoints.SECRET": {"method": "mean", "of": "y"}}, CODE)
    lab.write("methods.md", "Agents meet at random, and [[SECRET\n[20, 40]]] follows.")
    before = lab.snapshot()
    brief = lab.audit("brief", "town.yaml", "--methods", "methods.md").stdout
    assert "SECRET" not in brief
    for method in (
        "'seen': 8 / N",
        '{"N": [10, 20, 40, 80]}',
        "at random, and [masked] follows.",
        "**B4",
        "contamination",
    ):
        assert method in brief
    assert lab.snapshot() == before


@pytest.mark.parametrize("methods", ["It [[fell.", "It fell]].", "[[It [[fell]] fast]]", b"\xff\xfe"])
def test_methods_that_cannot_be_masked_give_no_brief(lab, methods):
    draft(lab, {})
    lab.write("methods.md", methods)
    assert lab.audit("brief", "town.yaml", "--methods", "methods.md", status=2).stdout == ""


def test_an_amendment_does_not_undo_recognition(lab):
    lab.study.file(draft(lab, {}))
    lab.study.contamination("town", "I know this model.", recognised=True)
    lab.study.file(draft(lab, {"title": "Reworded"}), amend="A better title.")
    lab.audit("run", "town", status=3)


def test_recognition_voids_the_case_for_good(lab):
    lab.study.file(draft(lab, {"foreknowledge": "unseen"}))
    lab.audit("contamination", "town", "Perhaps.", status=2)
    lab.audit("contamination", "town", "It is new to me.", "--not-recognised", "--brief", "town.py")
    lab.study.run("town")
    assert lab.study.adjudicate("town").voided is None

    lab.audit("contamination", "town", "I know these authors.", "--recognised")
    lab.audit("contamination", "town", "On reflection, no.", "--not-recognised")
    assert "I know these authors." in lab.study.adjudicate("town").voided
    assert "void" in lab.audit("failures").stdout
    lab.audit("adjudicate", "--run", "town", "--check", status=4)
    first = next(iter(lab.ledger.notes.values()))
    assert first.fields["brief"] == lab.ledger.filings["town"].entry.pins["town.py"]
