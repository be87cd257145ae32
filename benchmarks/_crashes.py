"""Kills real commands at random moments: `python -m benchmarks._crashes [KILLS [SEED]]`. POSIX only.

Each study is filed, run, adjudicated and annotated, and each command is killed and repeated until it ends by itself.
The study must then verify, with the records of a run that nobody touched, and no recorded trial may have run again.
"""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

from audit import Study
from audit.store import layout
from audit.store.ledger import Ledger
from benchmarks.timing import AUDIT, run, scratch_study

CODE = """\
import os, random, time

def trial(size, seed):
    time.sleep(0.003)
    with open(os.environ["TRIALS_RUN"], "a") as log:
        log.write(f"{seed}\\n")
    draws = random.Random(seed)
    return [{"value": draws.random()} for _ in range(size)]
"""
PROTOCOL = """\
format: 1
id: draws
title: Uniform draws average a half
foreknowledge: none
design: {factors: {size: [1, 3]}, replicates: 100}
acquire: {python: draws.py:trial}
columns: {value: float}
endpoints: {average: {method: mean, of: value}}
predictions: {half: {claim: The mean is near a half., criteria: {near: 0.4 < average < 0.6}}}
"""
# Each command, and the kind of entry that shows it done.
STEPS = {
    "file draws.yaml": "Filing",
    "run draws --workers 2": "Close",
    "adjudicate --run draws": "Adjudication",
    "note draws Done.": "Note",
}


def _attempt(root, command, patience=None, in_commit=False):
    """Whether the command was killed, with git and its workers, before it could end.

    `patience` is in seconds from its start, or with `in_commit` from its first step towards a commit.
    """
    environment = {**os.environ, "TRIALS_RUN": str(root / "trials.log")}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*AUDIT, *command.split()], cwd=root, env=environment, process_group=0, **pipes) as process:
        while in_commit and process.poll() is None and not (root / layout.PENDING).exists():
            time.sleep(0.001)
        try:
            complaint = process.communicate(timeout=patience)[1]
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return True
    assert process.returncode == 0, f"audit {command}: {complaint}"
    return False


def _done(root, kind):
    present = any(type(entry).__name__ == kind for entry in Ledger.read(root).entries.values())
    return present and not (root / layout.PENDING / "plan").exists()


def _records(root):
    return b"".join(file.read_bytes() for file in root.glob(f"{layout.RUNS}/*/{layout.RECORDS}"))


def _trials_run(root):
    return (layout.read_file(root, "trials.log") or b"").split()


def _prepare(root):
    (root / "draws.py").write_text(CODE, encoding="utf-8")
    (root / "draws.yaml").write_text(PROTOCOL, encoding="utf-8")


def _survive(root, command, delay):
    """Yields the state that each kill left."""
    while not _done(root, STEPS[command]):
        recorded = {json.loads(line)["seed"] for line in _records(root).split(b"\n")[:-1]}
        before = len(_trials_run(root))
        killed = _attempt(root, command, *delay())
        assert recorded.isdisjoint(map(int, _trials_run(root)[before:])), "A recorded trial was run again."
        if killed:
            among_trials = len(_trials_run(root)) > before
            yield "in a commit" if (root / layout.PENDING).exists() else "in trials" if among_trials else "elsewhere"


def kill_at_random(kills, seed):
    """Where the kills fell. Raises AssertionError if a study does not recover."""
    chance, seconds, tally = random.Random(seed), {}, Counter()
    with scratch_study() as root:
        _prepare(root)
        for command in STEPS:
            began = time.perf_counter()
            _attempt(root, command)
            seconds[command] = time.perf_counter() - began
        wanted = _records(root)
    while tally.total() < kills:
        with scratch_study() as root:
            _prepare(root)
            for command in STEPS:

                def delay(usual=seconds[command], trials=STEPS[command] == "Close"):
                    # Most of a command's time goes on imports, so many kills wait for a commit.
                    spans = [(usual, False), (0.04, True), (usual / 2, True)]
                    longest, in_commit = chance.choices(spans, [1, 1, 4 * trials])[0]
                    return (chance.uniform(0, longest), in_commit) if chance.random() < 0.8 else ()

                tally.update(f"{command.split()[0]} {where}" for where in _survive(root, command, delay))
            assert Study(root).verify().faults == []
            assert _records(root) == wanted, "The records differ from an uninterrupted run's."
            assert run("git", "status", "--porcelain", "--untracked-files=no", cwd=root) == ""
    return tally


if __name__ == "__main__":
    kills, seed = [*map(int, sys.argv[1:]), *(200, 0)[len(sys.argv) - 1 :]]
    tally = kill_at_random(kills, seed)
    print(f"Every study recovered from {tally.total()} kills:")
    for where, number in sorted(tally.items()):
        print(f"{number:5} {where}")
