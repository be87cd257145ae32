"""`audit erase`."""

import hashlib
import json
import random
import shutil
import statistics

import pytest

from audit.privacy.rows import numbered, rows_digest
from audit.store.commit import Commit
from tests.privacy.people import FIRST, LAST, SCORES, SECOND, after_the_others, draft, imported, in_git, table
from tests.sources.probe import drafts
from tests.trust.scenes import clone_of, forge, found, refused, rewrite_records

REUSE = ("id: survey", "id: later"), ("external", "{reuse: survey}"), ("stopping: {records: [1, 100]}\n", "")
# One person decides the mean.
LOW, HIGH = SCORES | {FIRST: -500.25}, {who: 40.5 + place for place, who in enumerate(SCORES)} | {LAST: 500.25}


def erase(lab, who, run="survey"):
    return lab.study.erase(run, where=f'who == "{who}"', reason="Consent withdrawn")


def high(lab, run="survey"):
    shown = lab.json("adjudicate", "--run", run, status=None)["predictions"]["high"]
    assert lab.ledger.run(run).verdicts["high"] == shown["verdict"]
    return shown["verdict"], shown["recorded"], shown["recomputed"]


def test_34_a_person_is_erased_from_a_run_and_its_reuse_and_the_rest_verifies(lab, tmp_path):
    imported(lab)
    lab.study.adjudicate("survey")
    lab.judge(draft(lab, *REUSE))
    before = lab.ledger.run("survey").records.read_bytes().splitlines()
    said = lab.audit("erase", "later", "--where", f'who == "{SECOND}"', "--reason", "Consent withdrawn").stdout
    assert said.count("22 remain, and are unchanged") == 2
    rest = statistics.mean(score for who, score in SCORES.items() if who != SECOND)
    for name in ("survey", "later"):
        assert lab.ledger.run(name).records.read_bytes().splitlines() == before[:2] + before[4:]
        verdicts = lab.study.adjudicate(name)
        assert verdicts.held
        assert (verdicts.records, verdicts.labels) == (22, ["2 records erased"])
        assert verdicts.endpoints["overall"].rows[0]["value"] == pytest.approx(rest)
    pseudonym = json.loads(before[2])["who"].encode()
    assert not [file for file in lab.root.rglob("*") if file.is_file() and pseudonym in file.read_bytes()]
    assert "Consent withdrawn" in lab.audit("log").stdout
    assert lab.study.verify().verdicts.status == "corrected"
    assert found(lab) == {}
    assert lab.study.report(tmp_path / "report.html").ok
    clone = clone_of(lab, tmp_path / "clone")
    assert "figures-before-erasure" in clone.study.status().protocols[0].runs[0].marks["high"]
    shutil.copytree(lab.root / "ledger/runs", clone.root / "ledger/runs", dirs_exist_ok=True)
    assert clone.study.verify().verdicts.summary == "4 verdicts recomputed"
    assert found(clone) == {}


def test_34_git_confirms_no_guess_and_holds_no_figure_to_subtract(lab, tmp_path):
    imported(lab)
    lab.study.adjudicate("survey")
    plain = list(lab.study.records("survey").lines())
    erase(lab, FIRST)
    after = lab.study.adjudicate("survey").endpoints["overall"].rows[0]["value"]
    text = in_git(lab)
    guesses = [*plain, b"".join(plain), b"".join(plain[2:]), (tmp_path / "data.csv").read_bytes(), FIRST.encode()]
    guesses.append(b"".join(plain[:2]) + lab.ledger.run("survey").records.read_bytes())
    assert not [guess for guess in guesses if hashlib.sha256(guess).hexdigest() in text]
    assert FIRST not in text
    assert repr(after)[:8] not in text


@pytest.mark.parametrize("judged", [True, False], ids=["after-the-verdict", "before-any-verdict"])
def test_35_erasing_never_awards_held(lab, judged):
    imported(lab, scores=LOW)
    if judged:
        lab.study.adjudicate("survey")
    erase(lab, FIRST)
    assert high(lab) == ("failed", "failed", "held")
    assert not lab.study.adjudicate("survey").held
    assert "high" in [failure.prediction for failure in lab.study.failures().failures]
    assert found(lab) == {}


def test_35_erasing_can_take_held_away_and_a_second_erasure_does_not_give_it_back(lab, tmp_path):
    imported(lab, scores=HIGH)
    assert high(lab) == ("held", "held", "held")
    erase(lab, LAST)
    assert high(lab) == ("failed", "held", "failed")
    assert high(clone_of(lab, tmp_path / "clone")) == ("failed", "held", "failed")
    lab.study.erase("survey", where="score < 50", reason="More withdrew")
    assert high(lab)[0] == "failed"
    assert lab.study.adjudicate("survey").labels == ["22 records erased"]
    assert found(lab) == {}


def test_35_other_rows_or_verdicts_that_change_with_an_erasure_are_found(lab):
    imported(lab, scores=HIGH)
    lab.study.adjudicate("survey")
    erase(lab, LAST)
    forge(lab, erasure=lambda entry: entry["after"].update(high="held"))
    assert found(lab) == {"verdicts": {"verdict-differs"}}

    def raise_a_score(entry):
        made_to_fit = {"start": start, "files": {}}
        rewrite_records(lab, made_to_fit, lambda lines: [lines[0].replace(b"40.5", b"940.5"), *lines[1:]])
        entry["files"] = made_to_fit["files"]

    start = lab.ledger.run("survey").digest
    forge(lab, erasure=raise_a_score)
    assert found(lab) == {"verdicts": {"rows-changed"}}


def test_custom_results_are_made_again_without_the_person(lab):
    lab.write(
        "own.py", "def echo(columns, seed):\n    return {'value': len(columns['score']), 'all': columns['score']}\n"
    )
    imported(lab, after_the_others("own: {method: python, function: own.py:echo, results: [value]}"))
    lab.study.adjudicate("survey")
    custom = lab.ledger.run("survey").folder / "custom.json"
    assert repr(SCORES[FIRST]) in custom.read_text()
    erase(lab, FIRST)
    assert repr(SCORES[FIRST]) not in custom.read_text()
    assert lab.study.adjudicate("survey").endpoints["own"].rows[0]["value"] == 22
    assert found(lab) == {}
    assert lab.study.replay("survey").ok


def test_a_later_reuse_has_the_rest_and_says_so_and_everyone_can_leave(lab):
    imported(lab)
    erase(lab, FIRST)
    later = lab.judge(draft(lab, *REUSE))
    assert (later.records, later.labels) == (22, ["2 records erased"])
    assert found(lab) == {}
    assert [run.erased for run in lab.study.erase("survey", where="True", reason="Ethics").runs] == [22, 22]
    assert high(lab, "later") == ("inconclusive", "held", "inconclusive")
    assert found(lab) == {}


def test_a_reuse_that_reads_the_file_again_brings_nobody_back(lab):
    lab.study.file(draft(lab))
    header, *rows = table().splitlines()
    lab.write("data.csv", "\n".join([f"{header},age,friend", *(f"{row},30,{LAST}" for row in rows)]))
    lab.study.import_("survey", "data.csv")
    erase(lab, FIRST)
    lab.judge(draft(lab, *REUSE, ("score: float", "score: float, age: int, friend: id")))
    old, new = (list(lab.study.records(run)) for run in ("survey", "later"))
    assert new == [record | {"age": 30, "friend": old[-1]["who"]} for record in old]
    assert found(lab) == {}
    assert [(run.erased, run.others_unchanged) for run in erase(lab, SECOND).runs] == [(2, True)] * 2
    assert found(lab) == {}


def test_erasing_everyone_frees_neither_the_protocol_nor_the_data(lab):
    imported(lab, scores=LOW)
    lab.study.erase("survey", where="True", reason="Ethics")
    looser = ("> 50", "> 0")
    assert refused(lab, lab.study.file, draft(lab, looser), amend="Looser.") == "already-recorded"
    assert imported(lab, looser, ("id: survey", "id: later"), scores=LOW).standing == "post-hoc"
    assert found(lab) == {}


def test_waves_are_salted_and_an_open_run_must_close_first(lab):
    rule = ("{records: [1, 100]}", "{records: 24, looks: [12, 24], abort: {huge: overall.value > 1000}}")
    people = list(SCORES.items())
    assert imported(lab, rule, scores=dict(people[:6])).state == "open"
    assert refused(lab, erase, lab, FIRST) == "run-open"
    again = lab.json("import", "survey", lab.write("all.csv", table()), status=2)
    assert again["error"]["code"] == "repeated-wave"
    assert lab.study.import_("survey", lab.write("rest.csv", table(dict(people[6:])))).state == "complete"
    assert found(lab) == {}
    assert erase(lab, FIRST).runs[0].others_unchanged
    assert found(lab) == {}


def test_an_erasure_that_was_killed_is_completed_by_repeating_it(lab, monkeypatch):
    def die(commit):
        raise SystemExit

    imported(lab)
    with monkeypatch.context() as patch:
        patch.setattr(Commit, "make", die)
        with pytest.raises(SystemExit):
            erase(lab, FIRST)
    assert erase(lab, FIRST).erased == 2
    assert not (lab.root / "ledger/.pending").exists()
    assert found(lab) == {}


def test_a_probes_journal_loses_the_erased_trials(lab):
    drafts.file(lab, top={"records": "hashed"})
    lab.study.run("ask")
    lab.study.adjudicate("ask")
    before = drafts.attempts(lab)
    assert lab.study.erase("ask", where="replicate == 1", reason="Withdrew").erased == 2
    assert drafts.attempts(lab) == [attempt for attempt in before if attempt[0].trial not in (2, 3)]
    assert (len(before), len(drafts.attempts(lab))) == (8, 6)
    assert found(lab) == {}
    assert lab.study.replay("ask").ok


def test_a_stored_run_refuses(lab):
    imported(lab, ("records: hashed", "records: stored"))
    lab.judge(draft(lab, *REUSE))
    for run in ("survey", "later"):
        assert refused(lab, erase, lab, FIRST, run) == "records-stored"


@pytest.mark.parametrize(
    ("where", "reason", "code"),
    [
        ('who == "nobody"', "Withdrew", "no-records"),
        ('woh == "x"', "Withdrew", "unknown-name"),
        ("who == 7", "Withdrew", "wrong-type"),
        ("score", "Withdrew", "wrong-type"),
        (f'who == "{FIRST}"', f"{FIRST} withdrew", "names-identifier"),
    ],
)
def test_a_mistake_erases_nothing(lab, where, reason, code):
    imported(lab)
    before = lab.snapshot()
    assert lab.json("erase", "survey", "--where", where, "--reason", reason, status=2)["error"]["code"] == code
    assert lab.snapshot() == before


def test_a_rejected_commit_leaves_the_records_whole(lab):
    imported(lab)
    before = lab.snapshot()
    (hook := lab.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")).chmod(0o755)
    lab.audit("erase", "survey", "--where", "score > 60", "--reason", "Withdrew", status=2)
    assert lab.snapshot() == before
    hook.unlink()
    assert erase(lab, FIRST).erased == 2


def test_rows_without_salts_can_be_erased_and_the_limit_is_told(lab):
    lab.study.file(lab.coin(("id: coin", "id: tosses"), ("columns:", "records: hashed\ncolumns:")))
    lab.study.run("tosses")
    erased = lab.study.erase("tosses", where="replicate == 3", reason="Withdrew")
    assert (erased.erased, erased.runs[0].others_unchanged) == (1, False)
    assert "no salt" in " ".join(erased.limits)
    assert lab.ledger.run("tosses").erased == {3: ""}
    assert found(lab) == {}


@pytest.mark.parametrize("seed", range(20))
def test_the_digest_of_the_rows_outlasts_any_erasures(tmp_path, seed):
    chance, file = random.Random(seed), tmp_path / "records"
    lines = original = [b"%d\n" % row for row in range(chance.randrange(1, 12))]
    whole = hashlib.sha256(b"".join(hashlib.sha256(line).digest() for line in lines)).hexdigest()
    erased = {}
    while lines:
        places = dict(numbered(lines, erased))
        assert all(original[place] == line for place, line in places.items())
        gone = chance.choice(list(places))
        erased[gone] = hashlib.sha256(places.pop(gone)).hexdigest()
        file.write_bytes(b"".join(lines := list(places.values())))
        assert rows_digest(file, erased) == whole


def test_tables_for_a_paper_tell_of_the_erasure(lab, tmp_path):
    imported(lab)
    lab.study.adjudicate("survey")
    erase(lab, SECOND)
    assert lab.study.table("flow").rows[:2] == [["Erased", 2, None, None, None], ["Records", 0, 22, 0, 11]]
    assert "2 records erased" in (methods := lab.audit("table", "methods").stdout)
    assert "before the erasure" not in methods
    clone = clone_of(lab, tmp_path / "clone")
    for table_name in ("methods", "results", "hypotheses", "macros"):
        assert "figures from before the erasure" in clone.audit("table", table_name).stdout
