"""Runs that git cannot hold as plain files: large ones, and open ones. The limits are lowered to keep this quick."""

import shutil
import time

import pytest

from audit import RefusalError
from audit.steps import run_files
from audit.store import layout
from tests.format.verifier import faults
from tests.trust.scenes import FRAGILE, assert_sound, clone_of, commit, forge, found, interrupt, named, unchecked

LIMIT = 20_000
LONG = ("replicates: 200", "replicates: 900")


@pytest.fixture
def large(lab, monkeypatch):
    monkeypatch.setattr(layout, "LARGEST_FILE", LIMIT)
    lab.study.file(lab.coin(LONG, code=FRAGILE))
    return lab


def largest_ever_committed(lab):
    blobs = {line.split()[0] for line in lab.git("rev-list", "--objects", "--all").splitlines()}
    rows = map(str.split, lab.git("cat-file", "--batch-all-objects", "--batch-check").splitlines())
    return max(int(size) for name, _, size in rows if name in blobs)


def test_a_large_run_verifies_from_a_clone_and_a_bundle(large, tmp_path):
    large.study.run("coin")
    held = large.study.adjudicate("coin").held
    whole = large.ledger.run("coin").records.read_bytes()
    assert largest_ever_committed(large) == LIMIT < len(whole) / 2
    assert_sound(large)
    clone = clone_of(large, tmp_path / "clone")
    folder, before = clone.ledger.run("coin").folder, clone.snapshot()
    assert [file.name for file in folder.iterdir()] == ["README.txt"]
    assert_sound(clone)
    assert list(faults(clone.root)) == []
    assert clone.audit("records", "coin", "--format", "jsonl").stdout_bytes == whole
    assert clone.study.adjudicate("coin").held == held
    clone.audit("replay", "coin", "--sample", 5)
    assert clone.snapshot() == before
    clone.audit("bundle", "-o", tmp_path / "study.zip")
    assert clone.json("verify", tmp_path / "study.zip")["verdicts"]["status"] == "passed"
    clone.study.repair()
    assert (folder / layout.RECORDS).read_bytes() == whole
    assert_sound(clone)


@pytest.mark.parametrize("damage", ["copy", "shortened", "part", "order"])
def test_damage_to_a_large_run_is_found(large, damage):
    large.study.run("coin")
    run = large.ledger.run("coin")
    [parts] = run.close.parts.values()
    if damage == "order":
        forge(large, close=lambda entry: next(iter(entry["parts"].values())).reverse())
    elif damage == "shortened":
        run.records.write_bytes(run.records.read_bytes()[:LIMIT])
    else:
        large.edit(layout.object_path(parts[1]) if damage == "part" else run.records, "true", "false")
    code = {"part": "object-changed", "order": "parts-differ"}.get(damage, "records-changed")
    assert found(large) == {"hashes": {code}}
    if code != "records-changed":
        shutil.rmtree(large.ledger.run("coin").folder)
    with pytest.raises(RefusalError, match=code):
        large.study.adjudicate("coin")


def test_a_large_run_passes_between_clones_and_is_stored_once(large, tmp_path):
    commit(large)
    interrupt(large, after=400)
    clone = clone_of(large, tmp_path / "clone")
    assert len(clone.study.records("coin")) == 400
    interrupt(clone, after=200)
    large.git("pull", "-q", clone.root)
    assert_sound(large)
    assert large.study.run("coin").records == 900
    assert_sound(large)
    clone.git("pull", "-q")
    assert "earlier sitting" in clone.study.verify().hashes.unchecked[0]
    assert list(clone.study.records("coin")) == list(large.study.records("coin"))
    run = large.ledger.run("coin")
    first, last = (state.parts[state.files[layout.RECORDS].sha256] for state in (run.progress[0], run.close))
    assert last[: len(first)] == first
    assert largest_ever_committed(large) == LIMIT


def test_large_imports_reuses_and_objects(large, tmp_path):
    columns = ("heads: bool", "heads: bool, person: str")
    table = ("endpoints:", "endpoints:\n  each: {method: rate, of: heads, by: person}")
    code = "def toss(seed):\n    return {'heads': seed % 3 > 0, 'person': f'person {seed % 400}'}\n"
    large.judge(large.coin(LONG, named("wide"), columns, table, code=code))
    assert large.ledger.run("wide").adjudication.parts
    reuse = [("design: {replicates: 200}\n", ""), ("python: coin.py:toss", "reuse: wide")]
    large.judge(large.coin(named("again"), *reuse, code=code))
    imported = [("{python: coin.py:toss}", "external"), ("200", "3000"), ("of: heads", "of: heads, unit: person")]
    large.study.file(large.coin(named("given"), columns, *imported, code=code))
    rows = "".join(f"{person % 2 == 0},p{person}\n" for person in range(3000))
    large.audit("import", "given", large.write("data.csv", f"heads,person\n{rows}"))
    assert largest_ever_committed(large) == LIMIT
    clone = clone_of(large, tmp_path / "clone")
    assert_sound(clone)
    assert list(faults(clone.root)) == []
    assert [len(clone.study.records(name)) for name in ("wide", "again", "given")] == [900, 900, 3000]


def test_a_run_too_large_for_git_stays_out_and_says_so(large, monkeypatch, tmp_path):
    monkeypatch.setattr(layout, "LARGEST_RUN", 30_000)
    interrupt(large, after=100)
    assert "too large for git" in " ".join(large.audit("run", "coin").output.split())
    assert "too large for git" in large.study.adjudicate("coin").labels[0]
    assert_sound(large)
    assert large.git("ls-files", layout.RUNS) == ""
    clone = clone_of(large, tmp_path / "clone")
    assert unchecked(clone) == {"hashes", "verdicts", "witnesses"}
    assert "too large for git" in clone.study.verify().hashes.unchecked[0]
    clone.audit("records", "coin", status=3)


HOLDING = """\
    while toss.calls == 5 and os.path.exists(os.environ.get("HOLD", "")):
        time.sleep(0.01)
    return"""


@pytest.mark.parametrize("paused", [False, True])
def test_git_cannot_replace_the_files_of_a_running_run(lab, tmp_path, paused):
    lab.study.file(lab.coin(("200", "60"), code="import time\n" + FRAGILE.replace("    return", HOLDING)))
    commit(lab)
    before = interrupt(lab, after=4).latest.records if paused else 0
    (hold := tmp_path / "hold").touch()
    with lab.spawn("run", "coin", "--workers", 1, env={"HOLD": str(hold)}) as process:
        try:
            while sum(file.read_bytes().count(b"\n") for file in lab.root.glob("ledger/runs/*/rec*")) < before + 4:
                assert process.poll() is None
                time.sleep(0.02)
            # As pre-commit sets unstaged changes aside around its hooks.
            lab.write("diary.txt", "unrelated")
            lab.git("stash", "-q", "--include-untracked")
            lab.git("checkout", "--", ".")
            assert found(lab) == {}
            lab.git("stash", "pop", "-q")
            commit(lab)
        finally:
            hold.unlink()
        assert process.wait() == 0, process.stderr.read()
    assert len(lab.study.records("coin")) == 60
    assert_sound(lab)


def test_a_paused_run_of_format_one_leaves_git_before_it_goes_on(filed):
    keep = run_files._keep
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run_files, "_keep", lambda *arguments, last: keep(*arguments, last=True))
        interrupt(filed)
    assert layout.WORKLOG in filed.git("ls-files", layout.RUNS)
    interrupt(filed)
    assert filed.git("ls-tree", "-r", "HEAD~1", layout.RUNS) == filed.git("ls-files", layout.RUNS) == ""
    assert filed.study.run("coin").records == 200
    assert found(filed) == {}


@pytest.mark.parametrize("step", [("run", "coin"), ("abandon", "coin", "Enough.")])
def test_stray_files_are_not_the_runs(filed, step):
    run = interrupt(filed)
    strays = ["desktop.ini", "records.jsonl~", "records (copy).jsonl", "notes.txt", "journal-00001.jsonl.bak"]
    for name in strays:
        (run.folder / name).write_text("stray")
    filed.audit(*step)
    assert list(filed.ledger.run("coin").close.files) == [layout.RECORDS]
    for name in strays:
        (run.folder / name).unlink()
    assert_sound(filed)
