"""The wheel and the workflows."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.lab import ROOT, Lab


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_workflow_passes_actionlint():
    subprocess.run(["actionlint", *(ROOT / ".github/workflows").iterdir()], check=True)


def test_wheel_carries_the_study_folders_as_data_only(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {"audit"}
        tracked = subprocess.check_output(["git", "ls-files", "audit"], cwd=ROOT, encoding="utf-8").split()
        assert set(tracked) <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    with Lab(tmp_path / "work", None).spawn("demo", "demo", env={"PYTHONPATH": str(tmp_path / "site")}) as process:
        assert "Level 2: held" in process.communicate()[0]
