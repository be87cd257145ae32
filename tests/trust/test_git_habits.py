"""Other gits, hooks and half-edited files, as they are in a working repository."""

import os
import shutil
import sys
import threading

import pytest

from audit.store import git
from tests.lab import Lab
from tests.trust.scenes import assert_sound, commit, hook, refused


def test_another_gits_lock_is_waited_out(filed):
    lock = filed.write(".git/index.lock", "")
    threading.Timer(1, lock.unlink).start()
    filed.study.note("coin", "A remark.")
    assert_sound(filed)


def test_a_lock_taken_in_the_middle_of_a_step_is_waited_out(filed, monkeypatch):
    def lock_now(repository):
        threading.Timer(1, filed.write(".git/index.lock", "").unlink).start()

    monkeypatch.setattr(git.Repository, "await_index", lock_now)
    filed.study.note("coin", "A remark.")
    assert_sound(filed)


def test_a_lock_that_stays_is_named_and_left_alone(filed, monkeypatch):
    monkeypatch.setattr(git, "LOCK_PATIENCE", 0.1)
    lock, before = filed.write(".git/index.lock", ""), filed.snapshot()
    assert filed.json("run", "coin", status=2)["error"]["code"] == "git-locked"
    assert (lock.exists(), filed.snapshot()) == (True, before)


def test_nothing_is_recorded_on_a_detached_head(judged):
    judged.git("checkout", "-q", "--detach")
    assert refused(judged, judged.study.run, "coin", again="once more") == "detached-head"
    assert refused(judged, judged.study.note, "coin", "A remark.") == "detached-head"
    assert judged.study.adjudicate("coin").held
    assert_sound(judged)
    judged.git("switch", "-q", "-c", "more")
    assert judged.study.run("coin", again="once more").records == 200


@pytest.fixture(params=["", "sub/study"])
def placed(lab, request):
    return Lab(lab.root / request.param, None)


@pytest.mark.parametrize("state", ["untracked", "edited", "staged"])
def test_our_attribute_rule_is_committed_without_the_users_lines(placed, state):
    if state != "untracked":
        placed.write(".gitattributes", "*.a text\n")
        commit(placed)
    placed.write(".gitattributes", "*.a text\n*.b text\n")
    if state == "staged":
        placed.git("add", ".gitattributes")
    placed.study.file(placed.coin())
    versions = [placed.git("show", f"{where}:./.gitattributes") for where in ("HEAD", "")]
    versions.append(placed.read(".gitattributes"))
    assert all("merge=union" in version for version in versions)
    assert ["*.b" in version for version in versions] == [False, state == "staged", True]
    assert_sound(placed)


def test_a_hook_that_stages_everything_adds_nothing_to_our_commits(lab, placed):
    lab.write("diary.txt", "old")
    commit(lab)
    lab.write("diary.txt", "private")
    lab.write("staged.txt", "staged")
    lab.git("add", "staged.txt")
    hook(lab, "pre-commit", "git add -u")
    placed.judge(placed.coin())
    assert lab.git("log", "--format=%s", "--", "diary.txt", "staged.txt") == "Change things\n"
    assert lab.git("status", "--porcelain", "diary.txt", "staged.txt") == " M diary.txt\nA  staged.txt\n"
    assert_sound(placed)


@pytest.mark.skipif(sys.platform == "win32", reason="wraps git in a shell script")
@pytest.mark.parametrize(("version", "status"), [("2.27.0", 2), ("2.29.0.windows.1", 0)])
def test_the_version_of_git_is_checked(filed, tmp_path, monkeypatch, version, status):
    script = f'#!/bin/sh\n[ "$1" = version ] && echo git version {version} && exit\nexec {shutil.which("git")} "$@"\n'
    (tmp_path / "git").write_text(script)
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert ("needs 2.29" in filed.audit("note", "coin", "A remark.", status=status).stderr) == bool(status)
