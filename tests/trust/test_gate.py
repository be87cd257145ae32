"""What is refused or labelled as it happens. The numbers are those of the table in docs/explanation/trust.md."""

import pytest

from audit.errors import AuditError
from audit.store.layout import file_sha256
from tests.lab import COIN_CODE
from tests.trust.scenes import (
    EXTERNAL,
    TAILS,
    TOSSES,
    assert_sound,
    commit,
    found,
    hook,
    interrupt,
    named,
    refused,
)

WITH_HELPER = """\
import pathlib, helper

def toss(seed):
    return {"heads": helper.HEADS and pathlib.Path("word.txt").read_text() == pathlib.Path("big.txt").read_text()}
"""
CUSTOM = (
    ("{method: rate, of: heads}", "{method: python, function: analysis.py:share, results: [low]}"),
    ("replicates: 200", "replicates: 5"),
)


def verdict(result):
    return result.predictions["biased"].verdict


def outcomes(lab):
    return [(failure.run or failure.protocol, failure.outcome) for failure in lab.study.failures().failures]


def attempts(lab):
    """Each way into the ledger."""
    lab.write("tosses.csv", TOSSES)
    return [(lab.study.run, "coin"), (lab.study.import_, "coin", "tosses.csv"), (lab.study.adjudicate, "coin")]


def test_01_no_filing(lab):
    lab.write("protocols/coin.yaml", lab.coin().read_bytes())
    commit(lab)
    assert {refused(lab, *attempt) for attempt in attempts(lab)} == {"unfiled"}
    assert lab.judge("protocols/coin.yaml").held


def test_01_an_uncommitted_filing(filed):
    filed.git("update-ref", "-d", "HEAD")
    assert {refused(filed, *attempt) for attempt in attempts(filed)} == {"uncommitted"}
    commit(filed)
    assert filed.study.run("coin").state == "complete"


@pytest.mark.parametrize("where", ["working copy", "both", "commit"])
def test_01_the_hash_gone_from_the_manifest(closed, where):
    whole = closed.read("HASHES.txt")
    closed.write("HASHES.txt", "".join(line for line in whole.splitlines(True) if "protocols/" not in line))
    if where != "working copy":
        commit(closed)
    if where == "commit":
        closed.write("HASHES.txt", whole)
    assert {refused(closed, *attempt) for attempt in attempts(closed)} == {"hash-missing"}
    assert found(closed) == ({"history": {"uncommitted"}} if where == "commit" else {"hashes": {"hash-missing"}})
    closed.study.repair()
    assert closed.study.adjudicate("coin").held
    assert_sound(closed)


@pytest.mark.parametrize("manifest_too", [False, True])
def test_02_protocol_edited_after_filing(closed, manifest_too):

    before = file_sha256(closed.root / "protocols/coin.yaml")
    closed.edit("protocols/coin.yaml", "> 0.5", "> 0.1")
    if manifest_too:
        closed.edit("HASHES.txt", f"{before}  pro", f"{file_sha256(closed.root / 'protocols/coin.yaml')}  pro")
    commit(closed)
    assert {refused(closed, *attempt) for attempt in attempts(closed)} == {"protocol-changed"}
    assert found(closed) == {"hashes": {"protocol-changed", *["hash-changed"] * manifest_too}}
    [draft] = closed.study.repair().drafts
    assert "> 0.1" in closed.read(draft)
    assert found(closed) == {}


@pytest.fixture
def with_helper(lab):
    for path, content in {"helper.py": "HEADS = True\n", "word.txt": "True", "big.txt": "True"}.items():
        lab.write(path, content)
    lab.study.file(lab.coin(("columns:", "pins: [word.txt]\ninputs: [big.txt]\ncolumns:"), code=WITH_HELPER))
    return lab


def test_03_pinned_files_changed_before_the_run(with_helper):
    lab = with_helper
    for path in ("coin.py", "helper.py", "word.txt", "big.txt"):
        original = lab.read(path)
        lab.write(path, original + "#")
        assert refused(lab, lab.study.run, "coin") == ("input-changed" if path == "big.txt" else "changed-since-filing")
        lab.write(path, original)
    lab.write("unrelated.py", "HEADS = False\n")
    assert lab.study.run("coin").state == "complete"


def test_04_files_changed_during_the_run_have_no_effect(with_helper):

    lab = with_helper
    # The start is committed just before the first trial.
    hook(lab, "post-commit", "echo 'HEADS = False' > helper.py; echo False > word.txt; echo Other > big.txt")
    lab.study.run("coin")
    assert lab.read("helper.py") == "HEADS = False\n"
    assert lab.study.adjudicate("coin").endpoints["share"].rows[0]["value"] == 1


def test_04_analysis_changed_before_adjudication_has_no_effect(lab):
    lab.write("analysis.py", "def share(columns, seed):\n    return {'low': 0.25}\n")
    lab.study.file(lab.coin(*CUSTOM))
    lab.study.run("coin")
    lab.edit("analysis.py", "0.25", "0.75")
    assert verdict(lab.study.adjudicate("coin")) == "failed"
    assert_sound(lab)


def test_05_study_code_reached_around_the_private_copy(lab, monkeypatch):
    lab.write("sidedoor.py", "HEADS = True\n")
    code = "def toss(seed):\n    return {'heads': __import__('side' + 'door').HEADS}\n"
    lab.study.file(lab.coin(code=code))
    monkeypatch.setenv("PYTHONPATH", str(lab.root))
    with pytest.raises(AuditError) as refusal:
        lab.study.run("coin")
    assert (refusal.value.status, refusal.value.code) == (3, "unpinned-code")
    assert "sidedoor" in str(refusal.value)
    lab.study.file(lab.coin(("columns:", "pins: [sidedoor.py]\ncolumns:"), code=code), amend="Pin the module.")
    assert lab.study.run("coin").run == "coin"
    assert_sound(lab)


def test_06_running_again_until_it_passes(failed):
    assert refused(failed, failed.study.run, "coin") == "already-run"
    repeat = failed.study.run("coin", again="Another try.")
    assert (repeat.run, repeat.counts) == ("coin.2", False)
    assert failed.study.adjudicate("coin.2").first_run == {"biased": "failed"}
    assert outcomes(failed) == [("coin", "failed"), ("coin.2", "failed")]
    assert_sound(failed)


def test_07_unfinished_business_is_listed(filed, closed, judged):
    assert outcomes(judged) == []
    assert outcomes(filed) == outcomes(closed) == [("coin", "open")]
    interrupt(filed)
    assert outcomes(filed) == [("coin", "open")]
    assert_sound(filed)
    filed.study.abandon("coin", "It looked bad.")
    assert outcomes(filed) == [("coin", "abandoned")]
    assert refused(filed, filed.study.run, "coin") == "already-run"


def test_08_stopped_early(filed):
    interrupt(filed)
    assert refused(filed, filed.study.adjudicate, "coin") == "run-open"
    filed.study.abandon("coin", "It looks good enough.")
    assert verdict(filed.study.adjudicate("coin")) == "inconclusive"
    assert_sound(filed)


@pytest.mark.parametrize(("rows", "wanted"), [(19, "inconclusive"), (20, "held"), (21, "inconclusive")])
def test_08_imported_short_of_the_rule_or_past_it(lab, rows, wanted):
    lab.study.file(lab.coin(*EXTERNAL))
    lab.write("tosses.csv", "heads\n" + "true\n" * rows)
    if wanted != "held":
        lab.audit("import", "coin", "tosses.csv", status=2)
    lab.study.import_("coin", "tosses.csv", deviation=None if wanted == "held" else "We went by feel.")
    assert verdict(lab.study.adjudicate("coin")) == wanted
    assert_sound(lab)


@pytest.mark.parametrize("change", ["edited", "dropped", "reordered", "swapped", "deleted"])
def test_09_records_changed(closed, failed, change):
    file = closed.ledger.run("coin").records
    original = file.read_bytes()
    lines = original.splitlines(keepends=True)
    changed = {
        "edited": original.replace(b"false", b"true", 1),
        "dropped": b"".join(lines[:-1]),
        "reordered": b"".join(reversed(lines)),
        "swapped": failed.ledger.run("coin").records.read_bytes(),
    }
    file.unlink() if change == "deleted" else file.write_bytes(changed[change])
    commit(closed)
    assert refused(closed, closed.study.adjudicate, "coin") == "records-changed"
    assert found(closed) == {"hashes": {"records-missing" if change == "deleted" else "records-changed"}}
    file.write_bytes(original)
    commit(closed)
    assert closed.study.adjudicate("coin").held
    assert_sound(closed)


def test_10_records_edited_while_interrupted(filed, closed):
    file = interrupt(filed).records
    original = file.read_bytes()
    file.write_bytes(original.replace(b"false", b"true", 1))
    assert refused(filed, filed.study.run, "coin") == "records-changed"
    assert found(filed) == {"hashes": {"records-changed"}}
    file.write_bytes(original + original.splitlines(keepends=True)[-1])
    assert refused(filed, filed.study.run, "coin") == "records-changed"
    file.write_bytes(original)
    filed.study.run("coin")
    assert file.read_bytes() == closed.ledger.run("coin").records.read_bytes()
    assert_sound(filed)


def test_14_an_id_used_twice(filed, closed):
    assert not filed.study.file("coin.yaml").new
    for lab in (filed, closed):
        assert refused(lab, lab.study.file, lab.coin(TAILS)) == "id-taken"
    assert refused(closed, closed.study.file, "coin.yaml", amend="Second thoughts.") == "already-recorded"
    assert filed.study.file("coin.yaml", amend="Second thoughts.").revision == 2
    assert_sound(filed)


@pytest.mark.parametrize(("committed", "standing"), [("before", "retrospective"), ("after", "declared")])
def test_15_data_that_were_already_in_git(lab, committed, standing):
    if committed == "before":
        lab.write("pilot/old-name.csv", TOSSES)
        commit(lab)
        lab.git("rm", "-q", "pilot/old-name.csv")
        commit(lab)
    lab.study.file(lab.coin(*EXTERNAL))
    lab.write("tosses.csv", TOSSES)
    commit(lab)
    assert lab.study.import_("coin", "tosses.csv").standing == standing
    assert_sound(lab)


@pytest.mark.parametrize(
    ("change", "standing"),
    [
        (("replicates: 200", "replicates: 200, seed: 1"), "post-hoc"),
        (("replicates: 200", "replicates: 150, seed: 1"), "post-hoc"),
        (("design: {replicates: 200}\nacquire: {python: coin.py:toss}", "acquire: {reuse: coin}"), "post-hoc"),
        (("replicates: 200", "replicates: 200, seed: 2"), "prospective"),
    ],
)
def test_16_refiled_with_looser_criteria(failed, change, standing):
    second = failed.judge(failed.coin(named("looser"), change, code=COIN_CODE))
    assert (verdict(second), second.standing) == ("held", standing)
    assert outcomes(failed) == [("coin", "failed")]
    assert_sound(failed)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (("of: heads", "of: heads"), "def toss(seed):\n    return {'heads': float('nan')}\n"),
        (("of: heads", "of: heads, where: replicate < 0"), COIN_CODE),
        (("share.low > 0.5", "not log(share - share) * 0 > 0.5"), COIN_CODE),
    ],
    ids=["nan", "empty", "broken"],
)
def test_17_no_answer_is_never_held(lab, change, code):
    assert verdict(lab.judge(lab.coin(change, code=code))) == "inconclusive"
    assert_sound(lab)


@pytest.mark.parametrize("command", ["file coin.yaml", "try coin.yaml", "seal test coin.py", "describe --title Coins"])
def test_a_researchers_own_hashes_file_is_kept(lab, command):
    lab.write("HASHES.txt", "# locked in 2020\n")
    lab.coin()
    before = lab.snapshot()
    assert lab.json(*command.split(), status=2)["error"]["code"] == "file-exists"
    assert lab.snapshot() == before
