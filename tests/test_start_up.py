"""What is loaded, and when."""

import subprocess
import sys

import pytest


def in_new_process(*lines):
    subprocess.run([sys.executable, "-c", "\n".join(["import sys", *lines])], check=True)


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("audit.steps.running", {"numpy", "audit.sources.reuse", "audit.methods.r.calling"}),
        ("audit.runner.custom_endpoints", {"audit.runner.pool", "audit.scripts.running"}),
        ("audit.judge.verdicts", {"numpy.f2py", "numpy.testing"}),
    ],
)
def test_a_step_leaves_what_it_does_not_use(module, unused):
    in_new_process(f"import {module}", f"assert not (loaded := {unused} & set(sys.modules)), loaded")


def test_numpy_is_whole_after_scipy_is_loaded():
    in_new_process(
        "from audit.lazy import special",
        "assert special.ndtr(0) == 0.5",
        "import numpy",
        "assert numpy.testing is sys.modules['numpy.testing'] and numpy.f2py is sys.modules['numpy.f2py']",
    )
