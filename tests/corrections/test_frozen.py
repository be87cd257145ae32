"""What later versions may change without touching a filed study, and what a forger may not."""

import json

import pytest

from audit import registry
from audit.protocol import validate
from audit.protocol.base import Finding
from audit.store import layout
from tests.trust.scenes import TAILS, forge, found, store

# Holm's procedure makes these 0.06, 0.06 and 0.06, and Benjamini and Hochberg's 0.04.
FAMILY = (
    "  share: {method: rate, of: heads}\n",
    "  share: {method: rate, of: heads}\n"
    "  tests: {method: family, tests: {a: share * 0 + 0.02, b: share * 0 + 0.03, c: share * 0 + 0.04}}\n",
)


@pytest.fixture
def new_default():
    """Changes the default of `family`, as a later version might."""
    family = registry.load("method", "family")

    def change(value):
        family.model_fields["adjust"].default = value
        family.model_rebuild(force=True)

    yield change
    change("holm")


def test_a_changed_default_touches_no_filed_study(lab, new_default):
    lab.study.file(lab.coin(FAMILY, ("share.low > 0.5", "all(tests.p < 0.05)")))
    lab.study.run("coin")
    new_default("benjamini-hochberg")
    assert lab.study.adjudicate("coin").predictions["biased"].verdict == "failed"
    verification = lab.study.verify()
    assert verification.ok
    assert "endpoints.tests.adjust" in verification.verdicts.caveats[0]
    # A new filing does take the new default.
    draft = lab.coin(FAMILY, ("share.low > 0.5", "all(tests.p < 0.05)"), ("id: coin", "id: later"))
    assert lab.judge(draft).held


def test_a_result_that_a_method_has_gained_is_no_difference(lab):
    lab.judge(lab.coin())

    def without_se(entry):
        tables = json.loads(lab.read(layout.object_path(entry["tables"])))
        del tables["endpoints"]["share"]["rows"][0]["se"]
        entry["tables"] = store(lab, json.dumps(tables).encode())

    forge(lab, adjudication=without_se)
    assert lab.study.verify().verdicts.status == "passed"


def test_a_newer_rule_of_filing_is_a_caveat_and_the_filing_still_runs(lab, monkeypatch):
    lab.study.file(lab.coin())
    monkeypatch.setattr(validate, "_name_findings", lambda _: [Finding(("title",), "no-coins", "No coins.", "")])
    assert "filed before this rule" in lab.audit("check", "coin.yaml").output
    lab.write("other.yaml", (lab.root / "coin.yaml").read_text(encoding="utf-8").replace("id: coin", "id: other"))
    assert "no-coins" in lab.audit("check", "other.yaml", status=2).output
    lab.study.run("coin")
    assert lab.study.adjudicate("coin").held
    verdicts = lab.study.verify().verdicts
    assert (verdicts.status, len(verdicts.caveats)) == ("passed", 1)
    assert "no-coins" in verdicts.caveats[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda keys: keys["predictions"]["biased"]["criteria"].update({"above-half": "share.low > 0.5"}),
        lambda keys: keys.update(exclude={"unwanted": "heads"}),
        lambda keys: keys["endpoints"]["share"].update(where="not heads"),
    ],
    ids=["criterion", "exclusion", "selection"],
)
def test_the_frozen_protocol_cannot_depart_from_its_document(lab, change):
    lab.study.file(lab.coin(TAILS))

    def refreeze(entry):
        keys = json.loads(lab.read(layout.object_path(entry["resolved"])))
        change(keys)
        entry["resolved"] = store(lab, json.dumps(keys).encode())

    forge(lab, filing=refreeze)
    assert found(lab) == {"verdicts": {"filing-differs"}}


def test_a_filing_by_a_later_revision_is_not_run_and_not_blamed(lab):
    lab.study.file(lab.coin())
    forge(lab, filing=lambda entry: entry["components"]["method/rate"].update(revision=99))
    assert lab.json("run", "coin", status=2)["error"]["code"] == "newer-component"
    assert lab.study.verify().verdicts.status == "not checked"
