"""A file is known again though its digest is keyed. Each second protocol reads another column, so no values match."""

import shutil

import pytest

from tests.standing.studies import assert_verifies, csv, imported, protocol, warnings
from tests.trust.scenes import clone_of, refused

ROWS = [{"z": row / 7, "y": row * row / 3} for row in range(12)]
OF_Z = {"columns": {"z": "float"}, "endpoints": {"m": {"method": "mean", "of": "z"}}}
EXTERNAL = {"acquire": "external", "stopping": {"records": len(ROWS)}, "unit": "record"}


@pytest.mark.parametrize(("first", "second"), [("hashed", "hashed"), ("hashed", "stored"), ("stored", "hashed")])
def test_a_second_import_of_a_file_is_post_hoc(lab, first, second):
    assert imported(lab, "p", ROWS, records=first, **OF_Z).standing == "declared"
    assert imported(lab, "q", ROWS, records=second).standing == "post-hoc"
    assert imported(lab, "r", [{"y": row / 11 + 100} for row in range(12)], records=second).standing == "declared"
    assert_verifies(lab)


def test_also_once_the_ledger_has_its_plain_digest(lab):
    imported(lab, "p", ROWS, records="hashed", **OF_Z)
    lab.audit("try", protocol(lab, "q", **EXTERNAL), "p.csv")
    assert imported(lab, "q", ROWS).standing == "post-hoc"


def test_and_when_a_trial_hands_it_back(lab):
    imported(lab, "p", ROWS, records="hashed", **OF_Z)
    lab.write(
        "sim.py",
        "def trial(row, seed):\n    return {'y': float(open('p.csv').read().split()[row + 1].split(',')[1])}\n",
    )
    draft = protocol(lab, "q", design={"factors": {"row": list(range(12))}}, inputs=["p.csv"])
    assert warnings(lab, draft) == {"will-be-post-hoc"}
    assert lab.judge(draft).standing == "post-hoc"
    shutil.rmtree(lab.root / ".git/audit")
    assert_verifies(lab)


def test_a_clone_needs_the_key_for_data_that_could_be_the_same(lab, tmp_path):
    imported(lab, "p", ROWS, records="hashed")
    clone = clone_of(lab, tmp_path / "clone")
    clone.study.file(protocol(clone, "q", records="hashed", **EXTERNAL))
    data = clone.write("again.csv", csv(ROWS))
    assert refused(clone, clone.study.import_, "q", data) == "key-lost"
    assert imported(clone, "r", [{"y": row + 0.5} for row in range(9)]).standing == "declared"
    clone.write(".git/audit/pseudonyms.key", lab.read(".git/audit/pseudonyms.key"))
    assert clone.study.import_("q", data).standing == "post-hoc"
