"""Ledgers that were changed with every hash made to fit. Numbered as in docs/explanation/trust.md."""

import json

import pytest

from audit.store import layout
from tests.trust.scenes import (
    EXTERNAL,
    TAILS,
    TOSSES,
    forge,
    found,
    interrupt,
    named,
    rewrite_records,
    store,
)


def setting(**values):
    return lambda entry: entry.update(values)


def hold(name="biased"):
    def change(entry):
        entry["predictions"][name]["verdict"] = "held"
        entry["predictions"][name]["criteria"]["above-half"]["result"] = "pass"

    return change


def test_forging_nothing_leaves_no_fault(failed):
    forge(failed)
    assert found(failed) == {}


def test_11_a_verdict_rewritten(failed):
    forge(failed, adjudication=hold())
    assert found(failed) == {"verdicts": {"verdict-differs"}}
    assert found(failed, hashes_only=True) == {}
    assert "verdict-differs" in failed.audit("verify", status=1).stdout


def test_11_a_prediction_named_like_a_prose_field(lab):
    lab.judge(lab.coin(TAILS, ("biased:", "notes:")))
    forge(lab, adjudication=hold("notes"))
    assert found(lab) == {"verdicts": {"verdict-differs"}}


@pytest.mark.parametrize(("factor", "faults"), [(1 + 1e-11, {}), (1 + 1e-7, {"verdicts": {"verdict-differs"}})])
def test_only_the_last_digits_may_move(judged, factor, faults):
    def change(entry):
        tables = json.loads(judged.read(layout.object_path(entry["tables"])))
        tables["endpoints"]["share"]["rows"][0]["low"] *= factor
        entry["tables"] = store(judged, json.dumps(tables).encode())
        entry["predictions"]["biased"]["explanation"] = "In other words."

    forge(judged, adjudication=change)
    assert found(judged) == faults


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: [line for line in lines if b"true" in line],
        lambda lines: lines[:-1],
        lambda lines: [*lines, lines[-1].replace(b":199,", b":200,")],
        lambda lines: [lines[0].replace(b'"seed":', b'"seed":1'), *lines[1:]],
    ],
    ids=["picked", "short", "extended", "reseeded"],
)
def test_08_a_complete_run_has_exactly_its_trials(closed, change):
    forge(closed, close=lambda entry: rewrite_records(closed, entry, change))
    assert found(closed) == {"verdicts": {"wrong-trials"}}


def test_08_an_abandoned_run_called_complete(filed):
    interrupt(filed)
    filed.study.abandon("coin", "Enough.")
    forge(filed, close=setting(ending="complete"))
    assert found(filed) == {"verdicts": {"wrong-trials"}}


def test_08_an_import_past_its_rule_called_complete(lab):
    lab.study.file(lab.coin(*EXTERNAL))
    lab.study.import_("coin", lab.write("tosses.csv", TOSSES + "true\n"), deviation="One more.")
    forge(lab, close=setting(ending="complete"))
    assert found(lab) == {"verdicts": {"outside-rule"}}


def test_10_the_first_sitting_rewritten_after_the_second(filed):
    interrupt(filed)
    filed.study.run("coin")

    def change(lines):
        return [line.replace(b"false", b"true") for line in lines]

    forge(filed, close=lambda entry: rewrite_records(filed, entry, change))
    assert found(filed) == {"verdicts": {"records-changed"}}


def test_21_invented_records_are_found_by_replay(closed):
    assert closed.study.replay("coin").ok

    def change(lines):
        return [line.replace(b"false", b"true") for line in lines]

    forge(closed, close=lambda entry: rewrite_records(closed, entry, change))
    closed.study.adjudicate("coin")
    assert found(closed) == {}
    closed.audit("replay", "coin", status=1)


@pytest.mark.parametrize(
    ("changes", "section", "codes"),
    [
        ({"filing": setting(title="Another title")}, "verdicts", {"filing-differs"}),
        ({"filing": setting(predictions={})}, "verdicts", {"filing-differs"}),
        ({"filing": setting(pins={})}, "verdicts", {"filing-differs"}),
        ({"start": setting(seed=7)}, "verdicts", {"wrong-seed", "wrong-trials"}),
        ({"close": setting(records=7)}, "verdicts", {"records-miscounted"}),
        ({"close": setting(standing="declared")}, "verdicts", {"standing-differs"}),
        ({"start": setting(parents=[])}, "graph", {"bad-reference"}),
        ({"close": None}, "graph", {"bad-reference"}),
        ({"close": setting(extra=1)}, "graph", {"entry-malformed", "entry-missing", "bad-reference"}),
    ],
)
def test_an_entry_that_misreports(judged, changes, section, codes):
    forge(judged, **changes)
    assert found(judged)[section] == codes


def test_a_criterion_replaced_through_a_link(failed):
    link = {"at": ["predictions", "biased", "criteria", "above-half"], "adjudication": "0" * 64, "value": "share > 0"}
    forge(failed, filing=setting(links=[link]))
    assert found(failed) == {"verdicts": {"link-differs"}}


def test_a_linked_value_changed(judged):
    link = "replicates: 200, constants: {pilot: {run: coin, endpoint: share, result: low}}"
    code = "def toss(seed, pilot):\n    return {'heads': True}\n"
    judged.study.file(judged.coin(named("main"), ("replicates: 200", link), ("> 0.5", "> pilot"), code=code))
    judged.study.note("coin", "Voided since.", kind="void")
    assert found(judged) == {}
    forge(judged, filing=lambda entry: [link.update(value=0.1) for link in entry.get("links", [])])
    assert found(judged) == {"verdicts": {"link-differs"}}


def test_16_a_post_hoc_run_called_prospective(failed):
    failed.judge(failed.coin(named("looser"), ("replicates: 200", "replicates: 200, seed: 1")))
    forge(failed, close=setting(standing="prospective", repeats=None))
    assert found(failed) == {"verdicts": {"standing-differs"}}


@pytest.mark.parametrize(("change", "code"), [({"again": None}, "already-run"), ({"attempt": 9}, "wrong-attempt")])
def test_06_a_repeat_disguised(failed, change, code):
    failed.study.run("coin", again="Another try.")
    forge(failed, start=lambda entry: entry["attempt"] == 2 and entry.update(change))
    assert found(failed)["graph"] == {code}


def test_06_a_first_run_dropped_and_the_repeat_kept(filed):
    interrupt(filed)
    filed.study.abandon("coin", "It looked bad.")
    filed.study.run("coin", again="Another try.")
    forge(filed, progress=None, close=None)
    assert found(filed)["graph"] == {"run-open"}


@pytest.mark.parametrize(
    ("kind", "code"), [("filing", "id-taken"), ("close", "run-closed"), ("adjudication", "adjudicated-twice")]
)
def test_a_step_taken_twice(failed, kind, code):
    ledger = failed.ledger
    texts = (json.loads(failed.read(layout.entry_path(digest))) for digest in ledger.entries)
    again = next(entry for entry in texts if entry["kind"] == kind)
    data = json.dumps({**again, "parents": ledger.heads}).encode()
    failed.write(layout.entry_path(layout.sha256(data)), data)
    forge(failed)
    assert found(failed) == {"graph": {code, *["already-recorded"] * (kind == "filing")}}


def test_a_frozen_document_that_is_no_protocol(judged):
    text = b"format: 1\nid: coin\n"
    judged.write("protocols/coin.yaml", text)
    forge(judged, filing=setting(document=store(judged, text)))
    assert set(found(judged)) == {"verdicts"}


def test_11_records_withheld_so_that_a_verdict_cannot_be_recomputed(failed):
    failed.ledger.run("coin").records.unlink()
    forge(failed, close=setting(hashed=True), adjudication=hold())
    assert found(failed) == {"verdicts": {"records-withheld"}}


def test_a_backdated_close_that_hides_a_verdict(failed):
    close = json.loads(failed.read(layout.entry_path(failed.ledger.run("coin").close_digest)))
    data = json.dumps({**close, "ending": "abandoned", "time": "2001-01-01T00:00:00.000Z"}).encode()
    failed.write(layout.entry_path(layout.sha256(data)), data)
    failed.study.repair()
    assert "closed twice" in failed.audit("verify").stdout
    assert failed.study.verify().graph.status == "not checked"


def test_a_run_of_a_revision_that_had_been_replaced(filed):
    filed.study.file(filed.coin(TAILS), amend="Second thoughts.")
    filed.study.run("coin")
    first = []

    def filing(entry):
        first.append(entry.get("revises", {}).get("filing"))

    forge(filed, filing=filing, start=lambda entry: entry.update(filing=first[-1]))
    assert found(filed)["graph"] == {"superseded"}
