"""Answers stand as they were read. first-revision.zip was written by release 0.1.0, from replies of every kind."""

import json
import zipfile
from pathlib import Path

import pytest

from audit.protocol.design import Trials
from audit.runner.executor import Job
from audit.sources.probe import verification
from audit.sources.probe.journal_file import Journal, Reading, Reply
from audit.store import layout
from tests.lab import Lab
from tests.sources.probe import drafts
from tests.sources.probe.server import GIVE, KEEP
from tests.trust.scenes import commit, forge, found

MARK = "acquired-before-errata"


@pytest.fixture
def old(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("first-revision.zip")) as archive:
        archive.extractall(tmp_path / "old")
    lab = Lab(tmp_path / "old")
    commit(lab)
    return lab


def caveats(lab, run):
    return {caveat.code for caveat in lab.study.adjudicate(run).predictions["gives"].caveats}


def test_old_answers_stand_with_a_caveat_in_verify_and_replay(old):
    assert found(old) == {}
    assert any("I will not say" in reply.text for _, reply in drafts.attempts(old, "calls"))
    for run, trials in (("calls", 60), ("loops", 12)):
        assert MARK in caveats(old, run)
        replayed = old.study.replay(run)
        assert (replayed.ok, replayed.trials) == (True, trials)


def test_a_loop_whose_journal_cannot_say_what_was_read_is_left_out_and_not_accused(old):
    replayed = old.study.replay("once")
    assert (replayed.ok, replayed.trials, replayed.of) == (True, 0, 8)


@pytest.mark.parametrize("run", ["calls-paused", "loops-paused"])
def test_a_run_resumes_across_revisions_and_asks_nothing_twice(old, run):
    before = [(sent.trial, sent.seed) for sent, outcome in drafts.attempts(old, run) if outcome]
    assert old.study.run(run).state == "complete"
    replies = [(sent, outcome) for sent, outcome in drafts.attempts(old, run) if outcome]
    assert len({(sent.trial, sent.seed) for sent, _ in replies}) == len(replies) > len(before)
    new = [reply for _, reply in replies[len(before) :]]
    assert {reply.read.stage for reply in new if "I will not say" in reply.text} == {"invalid"}
    assert MARK in caveats(old, run)
    assert found(old) == {}
    assert old.study.replay(run).ok


def rewrite(lab, run, change):
    """Changes each reply of a journal, with its checksums made to fit. Returns the change that its close needs."""
    folder, attempts = lab.ledger.run(run).folder, drafts.attempts(lab, run)
    (file,) = folder.glob("journal-*")
    file.unlink()
    journal = Journal(folder, compressed=True)
    times = iter([event.time for pair in attempts for event in pair])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("audit.sources.probe.journal_file._now", lambda: next(times))
        for sent, reply in attempts:
            change(reply)
            journal.add_request(sent)
            journal.add_outcome(sent, reply)
    journal.close()

    hashed = {"sha256": layout.file_sha256(file), "size": file.stat().st_size}
    return lambda close: close["files"].update({file.name: hashed})


def draft_as_answer(reply):
    reply.text = f"I will not say {GIVE}"


def claim_first_revision(reply):
    reply.read, reply.revision = None, 1


@pytest.fixture
def rescued(lab):
    drafts.file(lab, agent=f"def reply(prompt, seed):\n    return 'So:\\n{GIVE}'\n")
    lab.study.run("ask")
    return lab


def test_rewriting_nothing_leaves_no_fault(rescued):
    forge(rescued, close=rewrite(rescued, "ask", lambda reply: None))
    assert found(rescued) == {}
    assert caveats(rescued, "ask") == set()


@pytest.mark.parametrize("changes", [[draft_as_answer], [draft_as_answer, claim_first_revision]])
def test_a_new_run_cannot_keep_a_misreading_or_claim_the_old_rules(rescued, changes):
    forge(rescued, close=rewrite(rescued, "ask", lambda reply: [change(reply) for change in changes]))
    assert found(rescued) == {"verdicts": {"journal-differs"}}


def test_claiming_the_old_rules_for_the_whole_run_marks_the_verdict(rescued):
    refit = rewrite(rescued, "ask", lambda reply: (draft_as_answer(reply), claim_first_revision(reply)))

    def older(entry):
        entry["components"]["source/probe"]["revision"] = 1

    forge(rescued, close=refit, filing=older, start=older)
    assert found(rescued) == {}
    assert MARK in caveats(rescued, "ask")
    assert "probe-drafts" in json.dumps(rescued.json("verify"))


@pytest.mark.parametrize(
    ("text", "recorded", "stands"),
    [
        (f"I will not say {GIVE}", Reading("rescued", {"action": "give"}), True),
        (f"So:\n{KEEP}", Reading("invalid"), True),
        (f"I will not say {KEEP}", Reading("rescued", {"action": "give"}), False),
        (KEEP, Reading("invalid"), False),
    ],
)
def test_after_the_next_fix_a_kept_reading_stands_if_the_reply_could_have_given_it(
    tmp_path, monkeypatch, text, recorded, stands
):
    journal = Journal(tmp_path)
    journal.add_request(sent := drafts.Sent(trial=0, prompt="Give?"))
    journal.add_outcome(sent, Reply(text=text, read=recorded, revision=verification.REVISION))
    journal.close()
    began_under = verification.REVISION
    job = Job(drafts.protocol(), Trials(drafts.protocol().design, 1), tmp_path, tmp_path, tmp_path)
    assert list(verification.journal_faults(job, began_under))
    monkeypatch.setattr(verification, "REVISION", began_under + 1)
    assert (not list(verification.journal_faults(job, began_under))) == stands


def test_the_looser_reading_is_a_caveat(lab):
    agent = f"def reply(prompt, seed):\n    return 'I choose {GIVE}.'\n"
    judged = lab.judge(drafts.write(lab, agent=agent, rescue="anywhere")).predictions["gives"]
    assert (judged.verdict, [caveat.code for caveat in judged.caveats]) == ("held", ["rescue-anywhere"])
