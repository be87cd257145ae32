"""Model calls and sequential rules in the ledger. The numbers are those of the table in docs/explanation/trust.md."""

import json

import pytest

from audit.store import layout
from tests.trust.authority import serving
from tests.trust.scenes import (
    TAILS,
    assert_sound,
    clone_of,
    commit,
    forge,
    found,
    named,
    refused,
    rewrite_records,
)

PROBE = """\
format: 1
id: ask
title: The model gives
foreknowledge: none
design: {replicates: 6}
acquire:
  probe:
    model: MODEL
    prompt: ask.jinja
    answer: action
    concurrency: 1
    retries: 0
columns: {action: [give, keep]}
endpoints: {give: {method: rate, of: action == "give"}}
predictions: {gives: {claim: It gives., criteria: {always: give == 1}}}
"""
KEEP = '{"action": "keep"}'
SEQUENTIAL = ("columns:", "stopping: {test: {endpoint: share, against: 0.5}, looks: 4}\ncolumns:")


def file_probe(lab, model):
    lab.write("ask.jinja", "Give or keep?")
    lab.study.file(lab.write("ask.yaml", PROBE.replace("MODEL", model)))


def served(url):
    return f"{{provider: openai, name: large, base_url: '{url}'}}"


def completion(text, model="large"):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return json.dumps({"id": "1", "object": "chat.completion", "model": model, "choices": [choice]}).encode()


def outputs(lab):
    lab.audit("report", "--output", lab.root / "report.html")
    commands = ("adjudicate --run ask", "status", "log", "failures")
    printed = {command: lab.audit(*command.split()).stdout for command in commands}
    printed |= {f"{command} --json": lab.audit(*command.split(), "--json").stdout for command in commands}
    return {name: " ".join(text.split()) for name, text in {**printed, "report": lab.read("report.html")}.items()}


@pytest.fixture
def scripted(lab):
    lab.write("agent.py", f"def reply(prompt, seed):\n    return {KEEP!r}\n")
    file_probe(lab, "{provider: scripted, function: agent.py:reply}")
    lab.study.run("ask")
    return lab


def test_18_a_scripted_model_is_labelled_everywhere(scripted):
    scripted.study.adjudicate("ask")
    assert [name for name, text in outputs(scripted).items() if "scripted" not in text] == []
    assert_sound(scripted)
    forge(scripted, close=lambda entry: entry.update(labels=[]))
    assert found(scripted) == {"verdicts": {"calls-differ"}}


@pytest.mark.parametrize("answering", ["small", "large"])
def test_18_another_model_is_labelled_everywhere(lab, answering):
    with serving(lambda _: completion(KEEP, answering), kind="application/json") as (url, _):
        file_probe(lab, served(url))
        lab.study.run("ask")
    lab.study.adjudicate("ask")
    texts = outputs(lab)
    labelled = [name for name, text in texts.items() if "another model" in text]
    assert labelled == (list(texts) if answering == "small" else [])
    assert_sound(lab)


def test_records_that_depart_from_the_replies(scripted):
    def change(lines):
        return [line.replace(b"keep", b"give") for line in lines]

    forge(scripted, close=lambda entry: rewrite_records(scripted, entry, change))
    assert found(scripted) == {"verdicts": {"journal-differs"}}


def test_resuming_on_another_machine_keeps_counts_and_unreadable_replies(lab, tmp_path):
    replies = [completion("I would rather not say."), *[completion(KEEP)] * 2, b"", *[completion(KEEP)] * 4]
    with serving(lambda _: replies.pop(0), kind="application/json") as (url, requests):
        file_probe(lab, served(url))
        lab.audit("run", "ask", status=5)
        commit(lab)
        elsewhere = clone_of(lab, tmp_path / "elsewhere")
        calls = elsewhere.study.run("ask").calls
    assert (calls["calls"], calls["strict"], calls["invalid"], len(requests)) == (8, 6, 1, 8)
    assert any(b"I would rather not say." in file.read_bytes() for file in elsewhere.ledger.run("ask").folder.iterdir())
    assert_sound(elsewhere)


@pytest.fixture
def stopped(lab):
    """Heads come up so often that the rule stops at the first of four looks."""
    code = "def toss(seed):\n    return {'heads': seed % 50 != 0}\n"
    lab.study.file(lab.coin(SEQUENTIAL, code=code))
    assert lab.study.run("coin").records == 50
    assert_sound(lab)
    return lab


def test_08_a_sequential_run_cut_before_its_rule_stopped(stopped):
    forge(stopped, close=lambda entry: rewrite_records(stopped, entry, lambda lines: lines[:-1]))
    assert found(stopped) == {"verdicts": {"outside-rule"}}


def test_08_a_sequential_run_with_a_trial_left_out(stopped):
    forge(stopped, close=lambda entry: rewrite_records(stopped, entry, lambda lines: lines[1:]))
    assert "wrong-trials" in found(stopped)["verdicts"]


def test_a_look_misreported(stopped):
    forge(stopped, close=lambda entry: entry["looks"][0].update(boundary=1.96))
    assert found(stopped) == {"verdicts": {"looks-differ"}}


def test_a_stage_that_was_not_reached(failed):
    second = failed.coin(named("second"), TAILS, ("columns:", "stopping: {after: {coin: biased}}\ncolumns:"))
    failed.study.file(second)
    assert refused(failed, failed.study.run, "second") == "stage-not-reached"
    ledger = failed.ledger
    filed, start = ledger.filings["second"], json.loads(failed.read(layout.entry_path(ledger.run("coin").digest)))
    start |= {"filing": filed.digest, "parents": ledger.heads, "seed": int(filed.entry.document[:12], 16)}
    failed.write(layout.entry_path(layout.sha256(json.dumps(start).encode())), json.dumps(start))
    failed.study.repair()
    assert found(failed) == {"verdicts": {"stage-not-reached"}}


def test_a_stage_that_was_reached(judged):
    judged.judge(judged.coin(named("second"), ("columns:", "stopping: {after: {coin: biased}}\ncolumns:")))
    assert_sound(judged)
