"""Measuring, and scratch studies to measure in."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
AUDIT = [sys.executable, "-m", "audit"]


class Row(NamedTuple):
    """One comparison. `target` is the least acceptable baseline / ours, so 1 / 1.5 means "at most 1.5 times"."""

    job: str
    ours: float
    baseline_name: str = ""
    baseline: float | None = None
    target: float | None = None
    unit: str = "CPU s"


class Cost(NamedTuple):
    wall: float
    cpu: float  # includes finished child processes, except on Windows


def cost(work, repeats=1):
    """The best of some calls of a function."""

    def once():
        wall, own, before = time.perf_counter(), time.process_time(), os.times()
        work()
        after = os.times()
        children = after.children_user + after.children_system - before.children_user - before.children_system
        return Cost(time.perf_counter() - wall, time.process_time() - own + children)

    return Cost(*map(min, zip(*(once() for _ in range(repeats)), strict=True)))


def run(*command, cwd=None):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def audit(study, *arguments):
    return run(*AUDIT, *arguments, cwd=study)


def peak_megabytes(*command, cwd=None):
    """The largest resident size of any process that the command starts. Linux only."""
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(run(sys.executable, "-c", probe, *command, cwd=cwd)) / 1024


@contextmanager
def scratch_study():
    with tempfile.TemporaryDirectory() as folder:
        run("git", "init", "-q", cwd=folder)
        for key, value in {"user.name": "benchmark", "user.email": "benchmark@example.invalid"}.items():
            run("git", "config", key, value, cwd=folder)
        yield Path(folder)
