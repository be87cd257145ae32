"""What git history shows, and strangers' repositories. Numbered as in docs/explanation/trust.md."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from audit.store import hashes, layout
from audit.verify import archive
from tests.lab import Lab, posix_only
from tests.trust.scenes import assert_sound, clone_of, commit, copy_of, found, hook, refused, unchecked

DELETED = {"history": {"entry-deleted"}}


def drop_newest(lab, count=1):
    for digest in list(lab.ledger.entries)[-count:]:
        (lab.root / layout.entry_path(digest)).unlink()
    lab.write("HASHES.txt", hashes.rendered(hashes.expected(lab.ledger)))


def move(lab, folder):
    (lab.root / folder).mkdir(parents=True)
    lab.git("mv", "ledger", "protocols", "HASHES.txt", ".gitattributes", folder)
    return Lab(lab.root / folder, None)


@pytest.mark.parametrize("count", [1, 3, 4])
def test_12_entries_deleted_in_a_later_commit(failed, count):
    drop_newest(failed, count)
    if count > 1:
        shutil.rmtree(failed.root / layout.RUNS)
    commit(failed)
    assert found(failed) == DELETED
    failed.git("revert", "--no-edit", "HEAD")
    assert_sound(failed)


def test_12_a_deleted_run_is_not_forgotten_by_running_again(failed):
    drop_newest(failed, 3)
    shutil.rmtree(failed.root / layout.RUNS)
    commit(failed)
    assert refused(failed, failed.study.run, "coin") == "entry-deleted"
    assert (
        failed.json("file", failed.coin(("200", "9")), "--amend", "Again.", status=3)["error"]["code"]
        == "entry-deleted"
    )
    assert found(failed) == DELETED
    failed.study.repair()
    assert_sound(failed)
    assert [each.outcome for each in failed.study.failures().failures] == ["failed"]


def test_12_a_summary_notices_when_a_packed_branch_has_moved(failed):
    failed.git("branch", "earlier", "HEAD~")
    failed.git("revert", "--no-edit", "HEAD")
    failed.git("switch", "-q", "earlier")
    failed.git("pack-refs", "--all")
    assert failed.study.status().entries == 3
    assert (failed.root / ".git/audit/whole").exists()
    failed.git("switch", "-q", "main")
    assert refused(failed, failed.study.status) == "entry-deleted"


def test_12_the_whole_ledger_deleted(failed):
    failed.git("rm", "-rq", "ledger", "HASHES.txt")
    commit(failed)
    assert found(failed)["history"] == {"entry-deleted"}


def test_12_an_entry_from_the_middle_deleted(failed):
    (failed.root / layout.entry_path(failed.ledger.run("coin").close_digest)).unlink()
    assert refused(failed, failed.study.run, "coin") == "ledger-damaged"
    assert all("entry-missing" in found(failed)[section] for section in ("hashes", "graph"))
    failed.study.repair()
    assert_sound(failed)


def test_12_a_branch_merged_without_its_entries(filed):
    filed.git("switch", "-qc", "side")
    filed.study.run("coin")
    filed.git("switch", "-q", "main")
    assert_sound(filed)
    commit(filed)
    filed.git("merge", "-q", "--no-edit", "-s", "ours", "side")
    assert found(filed) == DELETED


def test_12_deleted_as_the_study_moves(failed):
    moved = move(failed, "elsewhere")
    drop_newest(moved)
    commit(failed)
    assert found(moved) == DELETED


def test_12_put_away_in_a_second_ledger(failed):
    [head] = failed.ledger.heads
    failed.write(f"attic/{layout.entry_path(head)}", (failed.root / layout.entry_path(head)).read_bytes())
    drop_newest(failed)
    commit(failed)
    assert found(failed) == DELETED


def test_a_moved_study_and_a_new_one_in_its_place(judged):
    moved = move(judged, "first study")
    commit(judged)
    assert_sound(moved)
    judged.study.file(judged.coin())
    assert_sound(judged)
    assert_sound(moved)


def test_two_studies_that_began_as_one(filed):
    first = move(filed, "first")
    second = copy_of(first, filed.root / "second")
    commit(filed)
    first.study.note("coin", "Only here.")
    filed.git("mv", "first", "renamed")
    commit(filed)
    assert_sound(second)
    assert_sound(Lab(filed.root / "renamed", None))


@pytest.mark.parametrize("means", ["replace", "grafts"])
def test_20_history_hidden_by_replacement(failed, means):
    drop_newest(failed)
    commit(failed)
    head, earlier = failed.git("rev-parse", "HEAD", "HEAD~2").split()
    if means == "replace":
        failed.git("replace", "--graft", head, earlier)
    else:
        failed.write(".git/info/grafts", f"{head} {earlier}\n")
    assert "adjudicate" not in failed.git("log", "--format=%s")
    assert found(failed) == DELETED


def test_a_ledger_that_is_not_committed(judged):
    judged.git("reset", "-q", "HEAD~1")
    assert found(judged) == {"history": {"uncommitted"}}
    judged.study.repair()
    assert_sound(judged)


def test_a_shallow_clone(judged, tmp_path):
    clone = clone_of(judged, tmp_path / "clone", "--depth", "1")
    assert unchecked(clone) == {"history", "witnesses"}
    clone.git("fetch", "-q", "--unshallow")
    assert_sound(clone)


def test_a_copy_inside_another_repository(judged, lab):
    commit(lab)
    assert unchecked(copy_of(judged, lab.root / "download", history=False)) == {"history", "witnesses"}


def test_without_git(judged, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert unchecked(judged) == {"history", "witnesses"}


def test_a_zip_archive(judged, tmp_path, monkeypatch):
    file = tmp_path / "study.zip"
    judged.git("archive", "--prefix=study-main/", "-o", file, "HEAD")
    result = judged.json("verify", file)
    assert [result[name]["status"] for name in ("hashes", "graph", "history", "verdicts")] == [
        *("passed", "passed", "not checked", "passed")
    ]
    judged.audit("verify", file, "--strict", status=1)
    with zipfile.ZipFile(file, "a") as zipped:
        zipped.writestr(f"study-main/{layout.entry_path('0' * 64)}", "{}")
    judged.audit("verify", file, status=1)
    monkeypatch.setattr(archive, "MOST_BYTES", 100)
    assert judged.json("verify", file, status=2)["error"]["code"] == "too-large"
    file.write_bytes(file.read_bytes()[:500])
    assert judged.json("verify", file, status=2)["error"]["code"] == "bad-archive"


def test_a_folder_that_is_no_study(lab):
    assert lab.json("verify", status=2)["error"]["code"] == "no-study"


@posix_only
def test_nothing_is_run_and_nothing_is_written(lab, tmp_path):
    mark = tmp_path / "mark"
    lab.write("analysis.py", f"open({str(mark)!r}, 'w')\n\ndef share(columns, seed):\n    return {{'low': 0.75}}\n")
    lab.judge(lab.coin(("{method: rate, of: heads}", "{method: python, function: analysis.py:share, results: [low]}")))
    mark.unlink()
    for name in ("marking", "post-index-change", "reference-transaction"):
        hook(lab, name, f"touch '{mark}'")
    lab.write(".git/info/attributes", "* diff=marking filter=marking\n")
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.marking.textconv", "filter.marking.clean"):
        lab.git("config", key, lab.root / ".git/hooks/marking")

    def files():
        return {file: file.stat().st_mtime_ns for file in lab.root.rglob("*")}

    before = files()
    assert unchecked(lab) == {"witnesses"}
    assert files() == before
    assert not mark.exists()
    lab.git("status")
    assert mark.exists()


@posix_only
@pytest.mark.parametrize("path", ["HASHES.txt", "protocols/coin.yaml", "ledger/objects", "ledger/runs", "ledger"])
def test_no_link_out_of_the_study_is_followed(judged, tmp_path, path):
    (judged.root / path).rename(tmp_path / "outside")
    (judged.root / path).symlink_to(tmp_path / "outside")
    assert found(judged)["hashes"] & {"outside-study", "entry-missing"}


@posix_only
@pytest.mark.parametrize("kind", ["pipe", "loop"])
def test_special_files_are_not_read(judged, kind):
    ledger = judged.ledger
    for file in (ledger.run("coin").records, judged.root / "HASHES.txt"):
        file.unlink()
        os.mkfifo(file) if kind == "pipe" else file.symlink_to(file)
    assert found(judged) == {"hashes": {"records-missing", "hashes-missing"}}


@pytest.mark.parametrize(
    ("line", "code"),
    [("no hash here", "hashes-malformed"), (f"{'0' * 64}  ../outside", "hash-unexpected")],
)
def test_a_line_added_to_the_manifest(judged, line, code):
    judged.write("HASHES.txt", f"{judged.read('HASHES.txt')}{line}\n")
    assert found(judged) == {"hashes": {code}}


def test_hashes_alone_load_nothing_heavy(judged):
    code = "import sys, audit; assert audit.Study().verify(hashes_only=True, strict=True).ok; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=judged.root, encoding="utf-8").split()
    assert {"numpy", "pydantic", "polars", "cryptography"}.isdisjoint(loaded)
