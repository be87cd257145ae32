"""A failure at every write and every git step of every command, and real kills."""

import errno
import os
import runpy
import shutil
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from audit.errors import AuditError
from audit.runner.in_process import InProcessExecutor
from audit.sources.pinned import PythonSource
from audit.store import git, layout
from benchmarks import _crashes
from tests.lab import Lab, posix_only
from tests.trust.authority import serving
from tests.trust.scenes import EXTERNAL, FRAGILE, TAILS, TOSSES, assert_sound, commit, copy_of, hook, interrupt

COMMANDS = ["file", "amend", "run", "resume", "abandon", "import", "adjudicate", "note", "witness", "repair", "erase"]


@pytest.fixture(params=COMMANDS)
def scene(request, tmp_path):
    """A study, and a command to try on copies of it."""
    name = request.param
    lab = Lab(tmp_path / "study", "--template=")
    lab.coin(*(EXTERNAL if name == "import" else [("replicates: 200", "replicates: 2")]), code=FRAGILE)
    if name == "erase":
        lab.edit("coin.yaml", "columns:", "records: hashed\ncolumns:")
    if name != "file":
        lab.study.file("coin.yaml")
    if name in ("adjudicate", "erase"):
        lab.study.run("coin")
    elif name == "import":
        lab.write("tosses.csv", TOSSES)
    elif name == "amend":
        lab.coin(TAILS, code=FRAGILE)
    elif name in ("resume", "abandon"):
        interrupt(lab, after=1)
    elif name == "repair":
        lab.write("HASHES.txt", "")
        lab.edit("protocols/coin.yaml", *TAILS)
        commit(lab)
    answer = request.getfixturevalue("authority").reply if name == "witness" else None
    with serving(answer) as (url, _):
        commands = {
            "file": lambda study: study.file("coin.yaml"),
            "amend": lambda study: study.file("coin.yaml", amend="Second thoughts."),
            "run": lambda study: study.run("coin", workers=1),
            "resume": lambda study: study.run("coin", workers=1),
            "abandon": lambda study: study.abandon("coin", "Enough."),
            "import": lambda study: study.import_("coin", "tosses.csv"),
            "adjudicate": lambda study: study.adjudicate("coin"),
            "note": lambda study: study.note("coin", "A remark."),
            "witness": lambda study: study.witness(url),
            "repair": lambda study: study.repair(),
            "erase": lambda study: study.erase("coin", where="replicate == 0", reason="Withdrew."),
        }
        yield lab, commands[name]


class _Stream:
    """A file whose every write can fail halfway."""

    def __init__(self, stream, step):
        self._stream, self._step = stream, step

    def write(self, data):
        self._stream.write(data[: len(data) // 2])
        self._stream.flush()
        self._step(f"write {Path(self._stream.name).name}")
        self._stream.write(data[len(data) // 2 :])

    def __getattr__(self, name):
        return getattr(self._stream, name)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._stream.close()


@contextmanager
def before_each_step(lab, step):
    """Calls `step(name)` before each change to the study and each git command. An OSError makes that one fail."""
    open_path, execute = Path.open, git._execute

    def watched(module, name):
        original = getattr(module, name)

        def call(*arguments, **options):
            if name == "fsync" or any(str(argument).startswith(str(lab.root)) for argument in arguments):
                step(name)
            return original(*arguments, **options)

        patch.setattr(module, name, call)

    def opening(path, mode="r", *arguments, **options):
        stream = open_path(path, mode, *arguments, **options)
        return _Stream(stream, step) if mode[0] in "wa" and path.is_relative_to(lab.root) else stream

    def executing(folder, arguments, *rest):
        try:
            step(f"git {arguments[0]}")
        except OSError as error:
            return git.Reply(128, b"", f"fatal: {error.strerror}")
        return execute(folder, arguments, *rest)

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink", "fsync"):
            watched(os, name)
        for name in ("copyfile", "move", "rmtree"):
            watched(shutil, name)
        patch.setattr(Path, "open", opening)
        patch.setattr(git, "_execute", executing)
        yield


def outcome(lab):
    """What must not depend on how the study got here."""
    ledger = lab.ledger
    kinds = [kind for entry in ledger.entries.values() if (kind := type(entry).__name__) != "Progress"]
    closes = [run.close and (run.close.files, run.close.ending, run.close.standing) for run in ledger.runs.values()]
    records = [run.records.read_bytes() for run in ledger.runs.values() if run.close and run.records.exists()]
    # A draft that was cut short may stay beside the whole one.
    drafts = {text for file in lab.root.glob("protocols/*.yaml") if (text := file.read_bytes()).endswith(b"0.5\n")}
    return kinds, closes, records, drafts, bool(layout.read_file(lab.root, layout.HASHES))


def files(lab):
    found = (file for file in lab.root.rglob("*") if file.is_file() and "objects" not in file.parts)
    return frozenset((file.relative_to(lab.root), file.read_bytes()) for file in found if file.suffix != ".lock")


def without_a_worker(source, job):
    """A worker writes nothing to the study, and starting one for each of a hundred recoveries is slow."""
    toss = runpy.run_path(str(job.copy / "coin.py"))["toss"]
    return InProcessExecutor(job, lambda arguments, _: toss(arguments["seed"]))


def assert_recovers(lab, command, wanted, where):
    try:
        if outcome(lab) != wanted or (lab.root / layout.PENDING / "plan").exists():
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(PythonSource, "executor", without_a_worker)
                command(lab.study)
        assert outcome(lab) == wanted
        assert lab.study.verify(hashes_only=True).faults == []
        assert lab.git("status", "--porcelain", "--untracked-files=no") == ""
        assert lab.git("ls-files", "--others", "--exclude-standard", "ledger") == ""
    except BaseException as error:
        error.add_note(f"After a failure at {where}.")
        raise


def test_death_at_every_step(scene, tmp_path):
    """A copy taken before a step is what a kill at that moment leaves."""
    lab, command = scene
    left, copying = {}, []

    def keep(name):
        if not copying and (state := files(lab)) not in left:
            copying.append(name)
            left[state] = f"step {len(left)}, {name}", copy_of(lab, tmp_path / f"killed-{len(left)}")
            copying.clear()

    with before_each_step(lab, keep):
        command(lab.study)
    assert len(left) > 8
    wanted = outcome(lab)
    for where, killed in left.values():
        assert_recovers(killed, command, wanted, where)


@pytest.mark.parametrize("scene", sorted({*COMMANDS} - {"abandon", "note", "witness"}), indirect=True)
def test_a_full_disk_at_every_step(scene, tmp_path):
    """The commands left out append to the ledger as the others do, and write nothing else."""
    original, command = scene
    whole, steps = copy_of(original, tmp_path / "whole"), []
    with before_each_step(whole, steps.append):
        command(whole.study)
    assert {"git commit", "replace", "fsync"} <= set(steps)
    untouched, wanted = files(original), outcome(whole)
    for failing in range(len(steps)):
        lab, taken = copy_of(original, tmp_path / f"failed-{failing}"), []

        def fail(name, failing=failing, taken=taken):
            taken.append(name)
            if len(taken) == failing + 1:
                raise OSError(errno.ENOSPC, "No space left on device")

        with before_each_step(lab, fail), suppress(AuditError, OSError):
            command(lab.study)
        if files(lab) != untouched:
            assert_recovers(lab, command, wanted, f"step {failing}, {taken[failing : failing + 1]}")


def test_a_hook_that_rejects_the_commit(scene):
    lab, command = scene
    hook(lab, "pre-commit", "exit 1")
    before = lab.snapshot()
    with pytest.raises(AuditError) as error:
        command(lab.study)
    assert error.value.code == "commit-rejected"
    assert lab.snapshot()[1] == before[1]
    hook(lab, "pre-commit", "exit 0")
    command(lab.study)
    assert lab.study.verify().faults == []


def test_a_hook_that_verifies_lets_our_own_commits_through(lab):
    hook(lab, "pre-commit", f"'{Path(sys.executable).as_posix()}' -P -m audit verify")
    lab.study.file(lab.coin(code=FRAGILE))
    interrupt(lab)
    assert lab.ledger.run("coin").progress
    lab.study.run("coin")
    assert_sound(lab)


@posix_only
def test_a_real_limit_on_file_size(filed, closed):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    process = filed.spawn("run", "coin", preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 5
    filed.study.run("coin")
    assert outcome(filed) == outcome(closed)
    assert_sound(filed)


@posix_only
def test_real_kills_at_random_moments():
    assert _crashes.kill_at_random(kills=5, seed=1).total() >= 5


@posix_only
def test_git_killed_in_a_hook_leaves_nothing_staged(lab):
    lab.study.file(lab.coin())
    lab.write(".git/hooks/pre-commit", "#!/bin/sh\nrm $0\nkill -9 $PPID\n").chmod(0o755)
    lab.audit("run", "coin", status=2)
    assert lab.git("diff", "--cached", "--name-only") == ""
    lab.study.run("coin")
    assert lab.study.verify().ok
