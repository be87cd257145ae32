"""What macOS and Windows do differently, imitated here. This does not replace running there."""

import ctypes
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from audit.errors import InputError
from audit.runner.guard import sitecustomize
from audit.store import disk, layout

JOINED, APART = "caf\u00e9.txt", "cafe\u0301.txt"
linux = pytest.mark.skipif(sys.platform != "linux", reason="imitates another system")


def imitate(monkeypatch, module, platform):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))


def test_replacing_waits_for_a_program_that_holds_the_file(tmp_path, monkeypatch):
    imitate(monkeypatch, disk, "win32")
    refusals, replace = [PermissionError()] * 3, os.replace

    def held(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", held)
    (tmp_path / "new").write_text("new")
    disk.replace(tmp_path / "new", tmp_path / "file")
    assert (tmp_path / "file").read_text() == "new"


@linux
def test_macos_is_asked_to_empty_the_drives_cache(tmp_path, monkeypatch):
    imitate(monkeypatch, disk, "darwin")
    asked = []
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda descriptor, command: asked.append(command))
    disk.write_durably(tmp_path / "file", b"data")
    assert asked == [51]


@linux
def test_a_path_too_long_for_windows_is_not_taken_for_damage(tmp_path, monkeypatch):
    imitate(monkeypatch, layout, "win32")
    system = SimpleNamespace(RtlAreLongPathsEnabled=lambda: 0)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(ntdll=system), raising=False)
    layout.require_reachable(tmp_path)
    with pytest.raises(InputError, match="path-too-long"):
        layout.require_reachable(tmp_path / ("x" * 170))
    system.RtlAreLongPathsEnabled = lambda: 1
    layout.require_reachable(tmp_path / ("x" * 170))


@linux
@pytest.mark.parametrize(("platform", "noted"), [("darwin", "wrote Notes.txt\n"), ("linux", "")])
def test_the_guard_knows_the_study_in_either_case_where_the_system_does(tmp_path, platform, noted):
    (tmp_path / "STUDY").mkdir()
    (report := tmp_path / "report").touch()
    code = (
        f"import runpy, sys; install = runpy.run_path({sitecustomize.__file__!r})['install'];"
        f"sys.platform = {platform!r}; install('/copy', {str(tmp_path / 'study')!r}, {str(report)!r});"
        f"open({str(tmp_path / 'STUDY/Notes.txt')!r}, 'w')"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert report.read_text() == noted


@pytest.mark.parametrize("key", ["pins", "inputs"])
def test_a_file_whose_accent_was_rewritten_is_still_the_filed_one(lab, key):
    lab.write(f"data/{APART}", "text")
    lab.study.file(lab.coin(("id: coin", f"id: coin\n{key}: [data]")))
    (lab.root / "data" / APART).rename(lab.root / "data" / JOINED)
    assert lab.study.run("coin").records == 200
