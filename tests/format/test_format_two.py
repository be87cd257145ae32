"""every-component.zip was written by release 0.2.0, with invented data. Its filings must keep their meaning.

It has every method, format, source and section of that release, each stopping rule, a tryout, a seal, a beacon and an
erasure. Never regenerate it, and never edit the literals below.
"""

import hashlib
import subprocess
import zipfile
from pathlib import Path

import pytest

from audit import Study
from audit.store.ledger import Ledger
from tests.format.verifier import faults

pytest.importorskip("py_arkworks_bls12381")

ARCHIVE = Path(__file__).with_name("every-component.zip")
SHA256 = "3464c6a9324d0027db5079d680c114c9be201ad04731b4cff173b249c4f6a650"
COMPONENTS = {"method": 33, "format": 23, "source": 7, "section": 1}
VERDICTS = {
    "methods": "held held failed held",
    "simulation": "held",
    "probe": "held",
    "evaluation": "held",
    "script": "held",
    "scale": "held held",
    "harness": "held",
    "test": "held",
    "test.2": "held",
    "anytime": "held",
    "precision": "held",
    "valid": "held",
    "abort": "inconclusive",
    "amended": "held",
    "beacon": "held",
    "private": "held",
}


@pytest.fixture
def study(tmp_path):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path / "study")
    return Study(tmp_path / "study", search=False)


def test_the_archive_is_unchanged():
    assert hashlib.sha256(ARCHIVE.read_bytes()).hexdigest() == SHA256


def test_it_opens_whole_and_verifies(study):
    found, entries = study.verify(), Ledger.read(study.root).entries.values()
    used = {name for entry in entries for name in getattr(entry, "components", ())}
    runs = [run for protocol in study.status().protocols for run in protocol.runs]

    assert found.faults == []
    assert found.verdicts.summary.startswith("19 verdicts recomputed")
    assert list(faults(study.root)) == []
    assert {kind: sum(name.startswith(kind) for name in used) for kind in COMPONENTS} == COMPONENTS
    assert {run.run: " ".join(run.verdicts.values()) for run in runs if run.verdicts} == VERDICTS


def test_a_filing_that_never_ran_gives_what_its_twin_recorded(study):
    subprocess.run(["git", "init", "-q"], cwd=study.root, check=True)
    study.repair()
    study.import_("never-run", study.records("methods").to_pandas())
    recorded, today = study.adjudicate("methods"), study.adjudicate("never-run")

    assert today.standing == "post-hoc"
    assert {name: each.verdict for name, each in today.predictions.items()} == {
        name: each.verdict for name, each in recorded.predictions.items()
    }
    for name in "gap", "fit", "nested", "anova", "auroc":
        then = {key: value for key, value in recorded.endpoints[name].rows[0].items() if isinstance(value, float)}
        assert {key: today.endpoints[name].rows[0][key] for key in then} == pytest.approx(then, rel=1e-5)
