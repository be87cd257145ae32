"""Whole runs against the loopback server."""

import signal
import threading
import zlib
from collections import Counter

import pytest

from audit.errors import BrokenOffError, InputError, RefusalError
from tests.lab import ROOT, posix_only, wait_until
from tests.sources.probe import drafts
from tests.sources.probe.server import GIVE, KEEP

KEY = "sk-test-0123456789abcdefghij"
TROUBLES = [
    lambda x: x.fail(429, wait=0, message=f"Slow down, {KEY}."),
    lambda x: x.fail(500),
    lambda x: x.drop(),
    lambda x: x.raw(200, b'{"model": ', missing=50),
    lambda x: x.say(""),
    lambda x: x.say('{"action": "gi', cut=True),
]


def own_answer(prompt):
    return "give" if zlib.crc32(prompt.encode()) % 2 else "keep"


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_no_call_is_lost_doubled_or_defaulted_through_faults_and_a_kill(lab, server, monkeypatch, provider):
    answered, order, stalled, killed = Counter(), {}, [], threading.Event()

    def behave(x):
        with server.lock:
            place = order.setdefault(x.asked.prompt, len(order))
        if place >= 24 and not killed.is_set():
            stalled.append(x.asked.prompt)
            x.hang()
        elif place in (33, 34) and not x.earlier:
            x.hang()
        elif place == 0:
            x.say(f"{GIVE} or {KEEP}")
        elif place <= 12 and not x.earlier:
            TROUBLES[place % 6](x)
        else:
            answered[x.asked.prompt] += 1
            text = GIVE if own_answer(x.asked.prompt) == "give" else KEEP
            x.say(text[:-1], cut=True) if place % 5 == 0 else x.say(text)

    server.behave = behave
    monkeypatch.setenv("LAB_ACCESS", KEY)
    drafts.file(lab, server.block(provider, api_key_env="LAB_ACCESS"), 20, timeout=5)
    process = lab.spawn("run", "ask")
    # Every lane is then waiting on the server, so no reply is on its way.
    wait_until(lambda: len(set(stalled)) == 8 or process.poll() is not None)
    process.kill()
    output = "".join(process.communicate())
    killed.set()
    assert "40 calls to tiny" in output
    calls = lab.study.run("ask").calls

    found = {f"{record['arm']} {record['seed']}": record for record in drafts.records(lab)}
    hopeless = found.pop(next(iter(order)))
    assert (hopeless["action"], hopeless["invalid"]) == (None, 3)
    assert {prompt: record["action"] for prompt, record in found.items()} == {p: own_answer(p) for p in answered}
    assert list(answered.values()) == [1] * 39
    assert calls["calls"] == len(server.requests)
    assert (calls["strict"], calls["rescued"], calls["invalid"], calls["interrupted"]) == (32, 7, 7, 8)
    assert calls["faults"] == {"rate-limit": 2, "server": 2, "dropped": 4, "timeout": 2}
    assert not any(KEY.encode() in content for content in [output.encode(), *lab.snapshot()[0].values()])
    assert lab.study.adjudicate("ask").predictions["gives"].verdict == "inconclusive"
    lab.audit("verify")


def test_the_example_prompt_resumes_after_a_bad_key_and_replays_without_its_server(lab, server):
    sanctioned = 'give(report="nobody") - give(report="partner") >= 0.3'
    top = {
        "design": {"factors": {"report": ["nobody", "partner", "stranger"]}, "constants": {"N": 32}, "replicates": 24},
        "endpoints": {"give": {"method": "rate", "of": 'action == "give"', "by": ["report"]}},
        "predictions": {"targeted": {"claim": "A report lowers giving.", "criteria": {"sanction": sanctioned}}},
    }
    template = (ROOT / "probes" / "donation.jinja").read_bytes()
    drafts.file(lab, server.block(), template=template, concurrency=16, top=top)
    server.behave = lambda x: x.fail(401, message="Incorrect API key.")
    said = " ".join(lab.audit("run", "ask", status=5).stderr.split())
    assert "Incorrect API key." in said
    assert "If the model's block is at fault, mend it and file the change with `audit file" in said
    assert len(server.requests) <= 16

    def sanction(x):
        partner = x.asked.prompt.partition("your partner is ")[2].partition(".")[0]
        x.say(KEEP if f"{partner} kept" in x.asked.prompt else GIVE, model="other")

    server.behave = sanction
    lab.audit("run", "ask")
    server.stop()
    shown = " ".join(lab.audit("adjudicate", "--run", "ask", "--check").stdout.split())
    assert "another model: asked for tiny, answered by other" in shown
    lab.audit("replay", "ask")


def test_a_missing_key_leaves_no_run(lab, server, monkeypatch):
    monkeypatch.delenv("LAB_ACCESS", raising=False)
    drafts.file(lab, server.block(api_key_env="LAB_ACCESS"))
    with pytest.raises(InputError, match="LAB_ACCESS"):
        lab.study.run("ask")
    assert not lab.ledger.runs


def test_the_cost_is_shown_first_and_a_cap_ends_the_run_outside_its_rule(lab, server):
    block = server.block(prices={"input": 1000, "output": 5000})
    drafts.file(lab, block, template="Give?", top={"stopping": {"max_calls": 5}})
    shown = " ".join(lab.audit("run", "ask").stderr.split())
    assert "8 calls to tiny" in shown
    assert f"Worst-case cost: {8 * 3 * (105 * 1000 + 20 * 5000) / 1e6:.4f}" in shown
    assert (len(server.requests), len(drafts.records(lab))) == (5, 5)
    assert lab.study.adjudicate("ask").predictions["gives"].verdict == "inconclusive"


@posix_only
def test_an_interruption_waits_for_paid_calls(lab, server):
    server.behave = lambda x: (server.released.wait(60), x.say(GIVE))
    drafts.file(lab, server.block(), concurrency=3)
    process = lab.spawn("run", "ask")
    wait_until(lambda: len(server.requests) == 3)
    process.send_signal(signal.SIGINT)
    assert any("Waiting for 3" in line for line in process.stderr)
    server.released.set()
    process.communicate()
    assert process.returncode == 5
    assert [outcome.text for _, outcome in drafts.attempts(lab)] == [GIVE] * 3


def test_a_journal_edited_or_removed_after_a_kill_refuses_the_resume(lab, server):
    server.behave = lambda x: x.say(KEEP) if x.number < 4 else x.hang()
    drafts.file(lab, server.block(), concurrency=1)
    process = lab.spawn("run", "ask")
    wait_until(lambda: any(b"keep" in log.read_bytes() for log in lab.root.glob("ledger/runs/*/work*")))
    wait_until(lambda: len(server.requests) == 5)
    process.kill()
    process.communicate()
    (journal,) = lab.root.glob("ledger/runs/*/journal-*")
    journal.write_bytes(journal.read_bytes().replace(b"keep", b"give"))
    with pytest.raises(RefusalError, match="journal-edited"):
        lab.study.run("ask")
    edited = journal.read_bytes()
    journal.unlink()
    with pytest.raises(RefusalError, match="gone from its journal"):
        lab.study.run("ask")
    assert len(server.requests) == 5
    journal.write_bytes(edited)
    assert lab.study.abandon("ask", "The journal was damaged.").state == "abandoned"


def test_models_and_temperatures_as_factors(lab, server):
    models = {name: server.block(name=name, temperature="heat") for name in ("small", "large")}
    design = {"factors": {"model": list(models), "heat": [0, 0.7]}, "replicates": 2}
    drafts.file(lab, None, models=models, template="{{ model }} {{ heat }}", top={"design": design})
    lab.study.run("ask")
    assert len(server.requests) == 8
    assert all(r.prompt == f"{r.body['model']} {r.body['temperature']:g}" for r in server.requests)
    assert all(record["answered_by"] == record["model"] for record in drafts.records(lab))


def test_a_command_line_agent(lab, monkeypatch):
    monkeypatch.setenv("VENDOR_TOKEN", KEY)
    agent = f"""\
        import os, sys
        if "SIGNED_IN" not in os.environ:
            sys.exit("Rejected: " + os.environ["VENDOR_TOKEN"])
        print(os.environ["VENDOR_TOKEN"])
        print({GIVE!r} if sys.stdin.read().startswith("a") else {KEEP!r})
    """
    drafts.file(
        lab, {"provider": "command", "name": "vendor", "run": ["python", "agent.py"]}, 1, agent=agent, retries=0
    )
    with pytest.raises(BrokenOffError, match=r"Rejected: \[hidden\]"):
        lab.study.run("ask")
    monkeypatch.setenv("SIGNED_IN", "1")
    assert lab.study.run("ask").labels[0].startswith("model unconfirmed: asked for vendor")
    assert [record["action"] for record in drafts.records(lab)] == ["give", "keep"]
    assert not any(KEY.encode() in content for content in lab.snapshot()[0].values())
