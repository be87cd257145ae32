"""Studies to start from, and the means to forge one."""

import json
import shutil

import pytest

from audit.errors import AuditError
from audit.store import hashes, layout
from tests.lab import Lab

TAILS = ("share.low > 0.5", "share.high < 0.5")
EXTERNAL = (("{python: coin.py:toss}", "external\nunit: record"), ("replicates: 200", "replicates: 20"))
TOSSES = "heads\n" + "true\n" * 18 + "false\n" * 2
# Fails after as many trials as the environment says.
FRAGILE = """\
import os, random

def toss(seed):
    toss.calls = getattr(toss, "calls", 0) + 1
    if toss.calls > int(os.environ.get("BREAK", 1000)):
        raise RuntimeError("broken")
    return {"heads": random.Random(seed).random() < 0.7}
"""


def named(name):
    return "id: coin", f"id: {name}"


def copy_of(lab, folder, *, history=True):
    shutil.copytree(lab.root, folder, symlinks=True, ignore=None if history else shutil.ignore_patterns(".git"))
    return Lab(folder, None)


def clone_of(lab, folder, *options):
    lab.git("clone", "-q", *options, lab.root.as_uri(), folder)
    return Lab(folder, None)


def commit(lab, message="Change things"):
    lab.git("add", "-A")
    lab.git("commit", "-q", "--allow-empty", "-m", message)


def hook(lab, name, script):
    lab.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def interrupt(lab, name="coin", after=50):
    """Start a run of FRAGILE, and leave it open."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BREAK", str(after))
        lab.audit("run", name, "--workers", 1, status=5)
    return lab.ledger.runs_of(name)[-1]


def refused(lab, action, *arguments, **options):
    """The code of a refusal that left the study as it was."""
    before = lab.snapshot()
    with pytest.raises(AuditError) as refusal:
        action(*arguments, **options)
    assert refusal.value.status == 3
    assert lab.snapshot() == before
    return refusal.value.code


def found(lab, **options):
    """The codes of the faults that verification finds, by section."""
    result = lab.study.verify(**options)
    assert all(fault.file and fault.remedy for fault in result.faults)
    assert result.ok == (not result.faults)
    return {name: {fault.code for fault in each.faults} for name, each in result.sections.items() if each.faults}


def unchecked(lab, **options):
    """The sections that were not checked, in a study with no fault."""
    result = lab.study.verify(**options)
    assert result.faults == []
    return {name for name, section in result.sections.items() if section.status != "passed"}


def assert_sound(lab):
    assert unchecked(lab) == {"witnesses"}
    assert lab.git("status", "--porcelain", "--", "ledger", "protocols", "HASHES.txt") == ""


def store(lab, data):
    lab.write(layout.object_path(layout.sha256(data)), data)
    return layout.sha256(data)


def rewrite_records(lab, close, change):
    """For `forge`: change the lines of the run that a close entry ends, and make the entry fit."""
    [file] = (lab.root / layout.RUNS).glob(f"*-{close['start'][:12]}/{layout.RECORDS}")
    lines = change(file.read_bytes().splitlines(keepends=True))
    file.write_bytes(b"".join(lines))
    close["records"] = len(lines)
    close["files"][layout.RECORDS] = {"sha256": layout.file_sha256(file), "size": file.stat().st_size}


def forge(lab, **changes):
    """Change entries by kind, or drop those whose change is None. Then make every hash fit, in a new git history."""
    originals = [(digest, lab.read(layout.entry_path(digest))) for digest in lab.ledger.entries]
    shutil.rmtree(lab.root / layout.ENTRIES)
    renamed, dropped = {}, {}
    for digest, text in originals:
        for old, new in renamed.items():
            text = text.replace(old, new)
        entry = json.loads(text)
        entry["parents"] = [kept for parent in entry.get("parents", []) for kept in dropped.get(parent, [parent])]
        change = changes.get(entry["kind"], len)
        if change is None:
            dropped[digest] = entry["parents"]
            continue
        change(entry)
        data = json.dumps(entry).encode()
        renamed[digest] = layout.sha256(data)
        lab.write(layout.entry_path(renamed[digest]), data)
        for folder in (lab.root / layout.RUNS).glob(f"*-{digest[:12]}"):
            folder.rename(folder.with_name(folder.name[:-12] + renamed[digest][:12]))
    lab.write(layout.HASHES, hashes.rendered(hashes.expected(lab.ledger)))
    lab.git("update-ref", "-d", "HEAD")
    commit(lab, "Start afresh")
