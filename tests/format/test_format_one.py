"""study.zip was written in format 1, with every kind of entry. Every later version must open it whole."""

import json
import shutil
import zipfile

import pytest

from audit import InputError
from audit.store import layout
from tests.format.verifier import faults
from tests.lab import ROOT, Lab


@pytest.fixture
def old(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/format/study.zip") as archive:
        archive.extractall(tmp_path / "old")
    return Lab(tmp_path / "old", None)


def test_it_has_every_kind_of_entry_of_its_format(old):
    kinds = {"Filing", "Start", "Progress", "Close", "Adjudication", "Note", "Witness"}
    assert {type(entry).__name__ for entry in old.ledger.entries.values()} == kinds


def test_it_verifies_with_every_verdict_recomputed(old):
    found = old.study.verify()
    assert found.faults == []
    # Only the run whose records were kept out of the archive cannot be judged again.
    assert len(found.verdicts.unchecked) == 1
    assert "hashed" in found.verdicts.unchecked[0]


def test_it_reads_and_goes_on_in_a_new_repository(old):
    old.git("init", "-q")
    old.study.repair()
    verdicts = old.study.adjudicate("methods").predictions
    assert [each.verdict for each in verdicts.values()] == ["held", "failed", "inconclusive", "invalid"]
    assert old.study.replay("sequential").ok
    assert old.study.replay("probe").ok
    assert old.study.abandon("paused", "Still failing.").records == 2
    assert old.study.report().ok


def test_the_second_verifier_agrees_and_can_fail(old):
    assert list(faults(old.root)) == []
    records = old.ledger.run("methods").records
    old.edit(records, '"seed":', '"seed":1')
    assert len(list(faults(old.root))) == 2
    shutil.rmtree(next(old.root.glob("ledger/entries/*")))
    assert "HASHES.txt does not match the entries" in faults(old.root)


def test_a_newer_format_is_refused(old):
    entry = json.dumps({"kind": "novelty", "format": 3}).encode()
    old.write(layout.entry_path(layout.sha256(entry)), entry)
    for command in (old.study.verify, old.study.status):
        with pytest.raises(InputError, match="format 3"):
            command()
