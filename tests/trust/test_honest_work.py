"""Honest work that must raise no alarm, alone and in teams."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from audit.errors import AuditError
from tests.lab import COIN_CODE, Lab
from tests.trust.scenes import (
    EXTERNAL,
    FRAGILE,
    TAILS,
    TOSSES,
    assert_sound,
    clone_of,
    commit,
    found,
    hook,
    interrupt,
    named,
    refused,
    unchecked,
)


def on_two_branches(lab, left, right):
    lab.git("branch", "side")
    left()
    lab.git("switch", "-q", "side")
    right()
    lab.git("switch", "-q", "main")


@pytest.fixture
def diverged(filed):
    on_two_branches(filed, *(lambda name=name: filed.judge(filed.coin(named(name))) for name in ("left", "right")))
    return filed


def test_a_clone_that_converts_line_endings(filed, tmp_path):
    commit(filed)
    clone = clone_of(filed, tmp_path / "clone", "-c", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "coin.py").read_bytes()
    assert clone.judge("protocols/coin.yaml").held
    assert_sound(clone)


def test_filed_on_windows_and_run_on_linux(lab, tmp_path):
    lab.git("config", "core.autocrlf", "true")
    draft = lab.coin(code=COIN_CODE.replace("\n", "\r\n").encode())
    draft.write_bytes(draft.read_bytes().replace(b"\n", b"\r\n"))
    lab.study.file(draft)
    commit(lab)
    clone = clone_of(lab, tmp_path / "clone")
    assert b"\r" not in (clone.root / "coin.py").read_bytes()
    clone.study.run("coin")
    assert clone.study.adjudicate("coin").held
    assert_sound(clone)


@pytest.mark.parametrize("joining", [("merge", "--no-edit"), ("rebase",)])
def test_two_branches_that_each_filed_and_ran(diverged, joining):
    diverged.git(*joining, "side")
    assert set(diverged.ledger.runs) == {"left", "right"}
    assert_sound(diverged)
    if shutil.which("sha256sum"):
        subprocess.run(["sha256sum", "-c", "--strict", "--quiet", "HASHES.txt"], cwd=diverged.root, check=True)
    diverged.study.note("left", "Both are in.")
    assert len(diverged.ledger.heads) == 1
    assert_sound(diverged)


def test_a_squash_merge(diverged):
    diverged.git("merge", "--squash", "side")
    commit(diverged)
    assert unchecked(diverged) == {"history", "witnesses"}


@pytest.mark.parametrize("conflict_committed", [False, True])
def test_a_hosting_sites_merge_is_settled_by_repair(diverged, conflict_committed):
    diverged.write(".git/info/attributes", "HASHES.txt merge=text\n")
    assert subprocess.run(["git", "merge", "side"], cwd=diverged.root, capture_output=True).returncode == 1
    if conflict_committed:
        commit(diverged)
        assert refused(diverged, diverged.study.run, "coin", as_filed=True) == "hashes-conflict"
    assert found(diverged) == {"hashes": {"hashes-conflict"}}
    diverged.study.repair()
    assert found(diverged) == {}
    if not conflict_committed:
        diverged.git("commit", "-q", "--no-edit")
    assert_sound(diverged)


def test_14_two_branches_that_each_ran_the_same_protocol(filed):
    on_two_branches(filed, *[lambda: filed.judge("coin.yaml")] * 2)
    filed.git("merge", "--no-edit", "side")
    assert [(run.run, run.counts) for run in filed.study.status().protocols[0].runs] == [
        ("coin", True),
        ("coin.2", False),
    ]
    assert_sound(filed)
    filed.study.run("coin", again="Once more, together.")
    assert_sound(filed)


def test_14_two_branches_that_each_took_the_same_id(judged):
    on_two_branches(
        judged,
        lambda: judged.judge(judged.coin(named("twin"), TAILS)),
        lambda: judged.judge(judged.coin(named("twin"))),
    )
    subprocess.run(["git", "merge", "side"], cwd=judged.root, capture_output=True)
    judged.study.repair()
    judged.git("commit", "-q", "--no-edit")
    assert [(failure.run, failure.outcome) for failure in judged.study.failures().failures] == [("twin", "failed")]
    assert "twin.2" in judged.ledger.runs
    assert found(judged) == {}


def test_two_branches_that_each_adjudicated(closed):
    on_two_branches(closed, *[lambda: closed.study.adjudicate("coin")] * 2)
    closed.git("merge", "--no-edit", "side")
    assert_sound(closed)


def test_two_branches_that_each_resumed(filed):
    interrupt(filed)
    on_two_branches(filed, *[lambda: filed.study.run("coin")] * 2)
    filed.git("merge", "--no-edit", "side")
    assert filed.study.adjudicate("coin").held
    assert_sound(filed)


def test_one_branch_amends_while_the_other_runs(filed):
    on_two_branches(
        filed, lambda: filed.study.run("coin"), lambda: filed.study.file(filed.coin(TAILS), amend="Second thoughts.")
    )
    filed.git("merge", "--no-edit", "side")
    assert filed.study.adjudicate("coin").held
    assert_sound(filed)


def test_a_worktree(filed, tmp_path):
    commit(filed)
    filed.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Lab(tmp_path / "tree", None)
    assert tree.judge("coin.yaml").held
    assert_sound(tree)
    assert_sound(filed)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_subfolder_with_spaces_and_other_letters(tmp_path, object_format):
    top = Lab(tmp_path / "моя работа", f"--object-format={object_format}")
    lab = Lab(top.root / "实验 [1]", None)
    lab.write("модель один.py", COIN_CODE)
    assert lab.judge(lab.coin(("coin.py:toss", '"модель один.py:toss"'))).held
    assert_sound(lab)
    assert top.json("verify", lab.root)["history"]["status"] == "passed"


def test_drafts_and_code_refactored_after_its_run(judged):
    (judged.root / "coin.py").unlink()
    judged.write("protocols/next.yaml", "id: next\n")
    judged.write("ledger/entries/.DS_Store", "Finder")
    commit(judged)
    assert_sound(judged)
    assert judged.study.replay("coin").ok


def test_the_users_staged_work(filed):
    filed.write("paper.md", "staged\n")
    filed.git("add", "paper.md")
    filed.write("paper.md", "staged, then edited\n")
    assert filed.judge("coin.yaml").held
    assert filed.git("status", "--porcelain", "paper.md") == "AM paper.md\n"
    assert filed.git("show", ":paper.md") == "staged\n"
    assert_sound(filed)


def test_a_formatter_hook(lab):
    formatter = 'for f in $(git diff --cached --name-only | grep "[.]py$"); do echo "# tidy" >> $f; git add $f; done'
    hook(lab, "pre-commit", formatter)
    assert lab.judge(lab.coin()).held
    commit(lab)
    assert lab.read("coin.py").endswith("# tidy\n")
    assert_sound(lab)


def test_a_hook_that_rewrites_hashed_files_is_not_let_through(filed):
    hook(
        filed, "pre-commit", 'for f in $(git diff --cached --name-only | grep "json$"); do echo >> $f; git add $f; done'
    )
    before = filed.snapshot()
    with pytest.raises(AuditError) as error:
        filed.study.note("coin", "A remark.")
    assert (error.value.code, filed.snapshot()) == ("commit-altered", before)
    assert_sound(filed)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_commit_signing(filed, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    settings = {"gpg.format": "ssh", "user.signingKey": tmp_path / "key", "commit.gpgSign": 1, "log.showSignature": 1}
    for setting in settings.items():
        filed.git("config", *setting)
    assert filed.judge("coin.yaml").held
    assert "gpgsig" in filed.git("cat-file", "commit", "HEAD")
    assert_sound(filed)


def test_records_kept_out_of_git(lab, tmp_path):
    lab.study.file(lab.coin(*EXTERNAL, ("columns:", "records: hashed\ncolumns:")))
    lab.study.import_("coin", lab.write("tosses.csv", TOSSES))
    lab.study.adjudicate("coin")
    assert_sound(lab)
    assert unchecked(clone_of(lab, tmp_path / "clone")) == {"hashes", "verdicts", "witnesses"}
    lab.edit(lab.ledger.run("coin").records, "false", "true")
    assert found(lab) == {"hashes": {"records-changed"}}


def test_several_commands_at_once(filed):
    for name in ("second", "third"):
        filed.write(f"{name}.yaml", filed.read("coin.yaml").replace(*named(name)))
    commands = ["run coin", "run coin", "file second.yaml", "file third.yaml", "note coin Meanwhile."]
    with ThreadPoolExecutor(len(commands)) as pool:
        processes = [filed.spawn(*command.split()) for command in commands]
        list(pool.map(subprocess.Popen.communicate, processes))
    assert sorted(process.returncode for process in processes) == [0, 0, 0, 0, 3]
    ledger = filed.ledger
    assert (set(ledger.filings), list(ledger.runs), len(ledger.heads)) == ({"coin", "second", "third"}, ["coin"], 1)
    assert_sound(filed)


def test_nothing_about_the_machine_reaches_the_ledger(filed):
    interrupt(filed)
    filed.judge("coin.yaml")
    private = [str(filed.root), filed.root.parent.name, "Test Lab", "lab@example.invalid", os.path.dirname(os.__file__)]
    private += filed.git("log", "--format=%H").split()
    stored = b"".join(file.read_bytes() for file in (filed.root / "ledger").rglob("*") if file.is_file())
    assert [text for text in private if text.encode() in stored] == []


def test_an_earlier_run_that_finishes_later_on_the_same_seeds(lab):
    seeded = ("replicates: 200", "replicates: 200, seed: 1")
    lab.study.file(lab.coin(seeded, code=FRAGILE))
    interrupt(lab, after=0)
    assert lab.judge(lab.coin(named("second"), seeded, code=FRAGILE)).standing == "prospective"
    lab.study.run("coin")
    assert_sound(lab)


def test_a_repeat_of_records_that_are_kept_out_of_git(lab, tmp_path):
    lab.judge(lab.coin(("replicates: 200}", "replicates: 200, seed: 1}\nrecords: hashed")))
    assert lab.judge(lab.coin(named("second"), ("replicates: 200", "replicates: 99, seed: 1"))).standing == "post-hoc"
    assert unchecked(clone_of(lab, tmp_path / "clone")) == {"hashes", "verdicts", "witnesses"}


def test_after_a_merge_a_repeat_keeps_to_the_filing_that_ran(lab):
    lab.study.file(lab.coin(("> 0.5", "> 0.99")))
    lab.git("checkout", "-q", "-b", "side")
    lab.study.run("coin")
    lab.git("checkout", "-q", "main")
    lab.study.file(lab.coin(), amend="Looser.")
    lab.git("merge", "--no-edit", "side")
    lab.study.run("coin", again="Hoping.")
    assert not lab.study.adjudicate("coin.2").held
    assert "another branch" in lab.study.failures().failures[0].figures[0]
    assert lab.study.verify().ok
