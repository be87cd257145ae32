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
        ("audit.judge.verdicts, audit.tables.records, audit.standing.shelf", {"polars", "scipy.special"}),
    ],
)
def test_a_step_leaves_what_it_does_not_use(module, unused):
    in_new_process(f"import {module}", f"assert not (loaded := {unused} & set(sys.modules)), loaded")


def test_special_functions_are_scipys_own_and_leave_it_whole():
    in_new_process(
        "from audit.lazy import special",
        "early = special.stdtr",
        "assert 'scipy.special' not in sys.modules",
        "import scipy.special, scipy.stats",
        "assert early is scipy.special.stdtr and early(3, 1) == scipy.stats.t.cdf(1, 3)",
        "assert special.logsumexp is scipy.special.logsumexp",
    )


def loaded_by(lab, *arguments):
    with lab.spawn(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        imports = process.communicate()[1]
    assert process.returncode == 0, imports[-500:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}


def test_commands_load_only_what_they_use(lab):
    numerical = {"numpy", "scipy", "statsmodels", "polars", "pandas", "matplotlib"}
    lab.coin()
    assert not loaded_by(lab, "--help") & {*numerical, "pydantic", "rich", "msgspec"}
    assert not loaded_by(lab, "file", "coin.yaml") & numerical
    lab.study.run("coin")
    assert "numpy" in loaded_by(lab, "adjudicate", "--run", "coin")
    for command in ("status", "failures", "log"):
        assert not loaded_by(lab, command) & {*numerical, "pydantic"}
