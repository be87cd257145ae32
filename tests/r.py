"""R as an oracle. Without it those tests skip."""

import shutil
import subprocess
from functools import cache

import pytest


@cache
def _has(packages):
    wanted = "; ".join(f"stopifnot(nzchar(system.file(package = '{name}')))" for name in ("base", *packages))
    return shutil.which("Rscript") and not subprocess.run(["Rscript", "-e", wanted], capture_output=True).returncode


def needs_r(*packages):
    if not _has(packages):
        pytest.skip(f"This needs R{' with ' * bool(packages)}{', '.join(packages)}.")
