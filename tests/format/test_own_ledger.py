"""This repository is a study, and a fresh clone of it must work as one."""

import shutil
import subprocess

import pytest

from tests.format.verifier import faults
from tests.lab import ROOT, Lab

TABLE_S22 = [
    ("R3", "product-law", "failed"),
    ("published-routing-first", "R5-P1", "inconclusive"),
    ("published-routing-first", "R5-P2", "failed"),
    ("published-composed", "P3-a", "failed"),
    ("published-composed", "P3-d", "failed"),
    ("published-engines", "opus", "failed"),
    ("T1", "mixed-pool", "failed"),
    ("published-confirmatory", "replicates", "failed"),
    ("published-cross-family", "flat", "failed"),
    ("published-count-lattices", "reasoner", "failed"),
    ("published-areas", "both-halves", "failed"),
]

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("clone"), None)
    lab.git("clone", "-q", ROOT, ".")
    return lab


def test_it_verifies(clone):
    found = clone.json("verify")
    assert [found[section]["status"] for section in ("hashes", "graph", "verdicts")] == [
        "passed",
        "passed",
        "corrected",
    ]
    assert list(faults(clone.root)) == []
    assert sum(file.stat().st_size for file in clone.root.glob("ledger/**/*")) < 5_000_000


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_sha256sum_agrees(clone):
    subprocess.run(["sha256sum", "-c", "--strict", "--quiet", "HASHES.txt"], cwd=clone.root, check=True)


def test_the_product_law_held_and_replays(clone):
    verdicts = clone.json("adjudicate", "--run", "R3prime", "--check")
    assert (verdicts["standing"], verdicts["levels"]) == ("prospective", {"1": "held", "2": "held"})
    assert clone.json("replay", "R3prime", "--sample", 20)["ok"]
    assert clone.git("status", "--short") == ""


def test_the_failure_ledger_has_the_papers_entries_and_what_followed(clone):
    failures = clone.json("failures")["failures"]
    assert set(TABLE_S22) <= {(each["run"], each["prediction"], each["outcome"]) for each in failures}
    assert all(each["figures"] for each in failures)
    # Only rules that were filed before weak ones were refused have no note.
    bare = {(each["run"], each["outcome"]) for each in failures if not (each["explained"] or each["followed"])}
    assert bare <= {("R7", "weak"), ("published-count-lattices", "weak")}


def test_a_filing_is_not_refused_by_a_newer_rule_but_a_copy_of_it_is(clone, tmp_path):
    assert {warning["code"] for warning in clone.json("check", "protocols/R7.yaml")["warnings"]} == {"few-units"}
    clone.audit("forecast", "protocols/R7.yaml")
    assert not clone.json("file", "protocols/R7.yaml")["new"]
    assert clone.json("file", "protocols/R7.yaml", "--amend", "Anew", status=2)["error"]["code"] == "few-units"
    assert clone.git("status", "--short") == ""
    (copy := tmp_path / "copy.yaml").write_text(clone.read("protocols/R7.yaml") + "# Edited.\n", encoding="utf-8")
    assert clone.json("check", copy, status=2)["error"]["code"] == "few-units"
