"""Under `records: hashed`, nothing about one person is committed or published."""

import hashlib
import json
import re
import shutil

import pytest

from audit.errors import InputError
from audit.privacy.key import PSEUDONYM, VARIABLE
from tests.privacy.people import FIRST, SCORES, after_the_others, draft, imported, in_git, published, table
from tests.trust.scenes import assert_sound, clone_of, forge, found, refused, unchecked

STORED = ("records: hashed", "records: stored")
CODE = "def best(columns, seed):\n    return {'value': 1, 'who': columns['who'][0], 'scores': columns['score']}\n"


def leaks(text):
    scores = [score for score in SCORES.values() if repr(score)[:7] in text]
    return {
        "identifiers": "@example.org" in text,
        "pseudonyms": bool(re.search(PSEUDONYM, text)),
        "scores": bool(scores),
    }


@pytest.mark.parametrize("rule", ["all(each.value > 0)", "all(each.value > 60)", "all(each.low > 0)"])
def test_33_no_person_reaches_git_the_report_or_the_bundle(lab, rule):
    lab.write("own.py", CODE)
    more = (
        "top: {method: select, from: each, pick: max}\n"
        "  own: {method: python, function: own.py:best, results: [value], bootstrap: 39}\n"
        "  named: {method: python, function: own.py:best, results: [who]}"
    )
    imported(lab, ("all(each.value > 0)", rule), after_the_others(more))
    verdicts = lab.study.adjudicate("survey")
    assert {name for name, each in verdicts.endpoints.items() if each.withheld} == {"each", "top", "named"}
    assert verdicts.endpoints["overall"].rows[0]["value"] == pytest.approx(sum(SCORES.values()) / 12)
    text = published(lab) + lab.audit("adjudicate", "--run", "survey", "--json").stdout
    assert not any(leaks(text).values())
    for file in (lab.root.parent / "data.csv").read_bytes(), b"".join(lab.study.records("survey").lines()):
        assert hashlib.sha256(file).hexdigest() not in text
    assert_sound(lab)
    assert lab.study.replay("survey").ok


def test_a_stored_run_keeps_its_tables_and_only_pseudonyms(lab):
    imported(lab, STORED)
    assert len(lab.study.adjudicate("survey").endpoints["each"].rows) == 12
    text = published(lab)
    assert leaks(text) == {"identifiers": False, "pseudonyms": True, "scores": True}
    assert hashlib.sha256(table().encode()).hexdigest() not in text


@pytest.mark.parametrize(
    ("endpoint", "withheld"),
    [
        ("{method: mean, of: score, by: arm}", False),
        ("{method: mean, of: score, by: half}", False),
        ("{method: mean, of: score, by: band}", False),
        ("{method: mean, from: each, of: value}", False),
        ("{method: difference, of: score, between: {arm: [a, b]}}", False),
        ("{method: mean, of: score, by: [who, arm]}", True),
        ("{method: mean, of: score, by: score}", True),
        ("{method: mean, of: score, by: twin}", True),
        ("{method: mean, of: score, by: lone}", True),
        ("{method: mean, of: score, where: score < 53, unit: record}", True),
        ("{method: mean, from: each, of: value, where: value < 53}", True),
        ("{method: difference, of: score, between: {lone: [true, false]}}", True),
        ("{method: regression, formula: score ~ half}", False),
        ("{method: regression, formula: score ~ arm + (1 | who)}", False),
        ("{method: regression, formula: score ~ who, unit: record}", True),
        ("{method: select, from: each, pick: first}", True),
    ],
)
def test_which_tables_are_withheld(lab, endpoint, withheld):
    derive = """derive: {half: score > 58, band: '"low" if score < 58 else "high"', twin: who, lone: score < 53}"""
    imported(lab, ("unit: who\n", f"unit: who\n{derive}\n"), after_the_others(f"this: {endpoint}"))
    this = lab.study.adjudicate("survey").endpoints["this"]
    assert (this.withheld, not this.rows) == (withheld, withheld)


@pytest.mark.parametrize("kind", ["int", "str", "[0, 1, 2, 3]"])
def test_people_are_withheld_however_their_column_is_declared(lab, kind):
    second = ("overall: {method: mean, of: score}", "overall: {method: mean, from: each, of: value}")
    lab.study.file(draft(lab, ("who: id", f"who: {kind}"), ("unit: who\n", ""), second))
    rows = "".join(f"{row % 4},a,{60 + row}\n" for row in range(40))
    lab.study.import_("survey", lab.write("data.csv", "who,arm,score\n" + rows))
    endpoints = lab.study.adjudicate("survey").endpoints
    assert (endpoints["each"].rows, endpoints["overall"].rows[0]["value"]) == ([], 79.5)


def test_a_caveat_on_lost_records_names_nobody(lab):
    lab.study.file(draft(lab, ("unit: who\n", "unit: who\nmissing: drop\n")))
    data = table() + f"{FIRST},a,\n" * 9
    lab.study.import_("survey", lab.write("../data.csv", data))
    assert "records-lost" in [each.code for each in lab.study.adjudicate("survey").predictions["positive"].caveats]
    assert not any(leaks(published(lab)).values())


def test_a_reuse_withholds_as_its_run_does(lab):
    imported(lab)
    plain = ("records: hashed\n", ""), ("stopping: {records: [1, 100]}\n", "")
    assert lab.judge(draft(lab, ("id: survey", "id: later"), ("external", "{reuse: survey}"), *plain)).held
    assert not any(leaks(in_git(lab)).values())
    assert_sound(lab)


def test_33_a_reviewer_with_the_records_and_no_key_recomputes_every_verdict(lab, tmp_path):
    imported(lab, ("each.value > 0", "each.value > 60"))
    lab.study.adjudicate("survey")
    clone = clone_of(lab, tmp_path / "clone")
    assert unchecked(clone) == {"hashes", "verdicts", "witnesses"}
    run = lab.ledger.run("survey")
    clone.write(f"{run.path}/records.jsonl", run.records.read_bytes())
    assert unchecked(clone) == {"witnesses"}
    assert clone.study.verify().verdicts.summary == "2 verdicts recomputed"
    forge(lab, adjudication=lambda entry: entry["predictions"]["positive"].update(verdict="held"))
    assert found(lab) == {"verdicts": {"verdict-differs"}}


def test_custom_results_travel_with_the_records(lab, tmp_path):
    lab.write("own.py", CODE)
    imported(lab, after_the_others("own: {method: python, function: own.py:best, results: [value]}"))
    lab.study.adjudicate("survey")
    clone, run = clone_of(lab, tmp_path / "clone"), lab.ledger.run("survey")
    clone.write(f"{run.path}/records.jsonl", run.records.read_bytes())
    assert unchecked(clone) == {"verdicts", "witnesses"}
    shutil.copytree(run.folder, clone.root / run.path, dirs_exist_ok=True)
    assert unchecked(clone) == {"witnesses"}
    clone.edit(f"{run.path}/custom.json", '"value":1', '"value":2')
    assert found(clone) == {"verdicts": {"records-changed"}}


def test_one_person_has_one_pseudonym_in_a_study_and_another_elsewhere(lab, tmp_path):
    def pseudonyms(lab, run):
        return [record["who"] for record in lab.study.records(run)]

    imported(lab)
    assert imported(lab, ("id: survey", "id: later")).standing == "post-hoc"
    assert pseudonyms(lab, "survey") == pseudonyms(lab, "later")
    assert len(set(pseudonyms(lab, "survey"))) == 12
    assert list(json.loads(lab.audit("records", "survey", "--format", "jsonl").stdout.split()[0])) == [
        "arm",
        "who",
        "score",
    ]
    imported(other := type(lab)(tmp_path / "other"))
    assert set(pseudonyms(other, "survey")).isdisjoint(pseudonyms(lab, "survey"))


def test_a_lost_key_is_a_clear_error(lab, tmp_path, monkeypatch):
    backup = shutil.move(imported(lab).key, tmp_path / "backup.key")
    lab.study.file(draft(lab, ("id: survey", "id: later")))
    assert refused(lab, lab.study.import_, "later", tmp_path / "data.csv") == "key-lost"
    erasure = {"where": f'who == "{FIRST}"', "reason": "Withdrew"}
    assert refused(lab, lab.study.erase, "survey", **erasure) == "key-lost"
    assert lab.study.adjudicate("survey").held
    monkeypatch.setenv(VARIABLE, str(lab.write(".git/other.key", "x" * 32)))
    assert refused(lab, lab.study.erase, "survey", **erasure) == "key-lost"
    monkeypatch.setenv(VARIABLE, str(backup))
    assert lab.study.erase("survey", **erasure).erased == 2


def test_an_identifier_is_not_to_be_named_in_a_protocol_or_made_by_a_trial(lab):
    named = draft(lab, ("unit: who\n", f"unit: who\nexclude: {{tester: 'who == \"{FIRST}\"'}}\n"))
    for file, code in ((named, "names-identifier"), (lab.coin(("heads: bool", "heads: bool, who: id")), "bad-value")):
        with pytest.raises(InputError) as error:
            lab.study.check(file)
        assert [problem.code for problem in error.value.problems] == [code]
