"""The package beside this file is built and installed with pip, and then used through the command alone."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from scipy import stats

HERE = Path(__file__).parent
THROWS = {
    "format": 2,
    "id": "throws",
    "title": "Sixes come up",
    "foreknowledge": "none",
    "design": {"replicates": 40, "seed": 1},
    "acquire": {"dice": 12},
    "columns": {"sixes": "int"},
    "endpoints": {"events": {"method": "poisson", "of": "sixes"}},
    "controls": {"enough": "events < 6"},
    "predictions": {"many": {"claim": "More than one a throw.", "criteria": {"above": "events.low > 1"}}},
    "rehearsal": {"runs": 50, "scenarios": {"fair": {"columns": {"sixes": {"poisson": 2}}}}},
}
VOTES = {
    **{key: THROWS[key] for key in ("format", "title", "foreknowledge", "predictions")},
    "id": "votes",
    "design": {"replicates": 3},
    "acquire": {"external": {"format": "tally"}},
    "columns": {"name": "str", "count": "int"},
    "unit": "name",
    "endpoints": {"events": {"method": "poisson", "of": "count"}},
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a process that has the plug-in."""
    folder = tmp_path_factory.mktemp("plugin")
    shutil.copytree(HERE, folder / "source", ignore=shutil.ignore_patterns("__pycache__", "test_*"))
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]
    command = [sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", folder / "source"]
    subprocess.run(command, check=True, capture_output=True)
    return {"PYTHONPATH": str(folder / "site")}


def audit(lab, env, *arguments, status=0):
    process = lab.spawn(*arguments, *["--json"] * (arguments[0] != "schema"), env=env)
    output, said = process.communicate()
    assert process.returncode == status, said
    return json.loads(output)


def test_a_method_a_source_and_a_section(lab, installed):
    lab.write("throws.yaml", json.dumps(THROWS))
    lab.write("misspelt.yaml", json.dumps(THROWS | {"controls": {"enough": "evnts < 6"}}))
    assert audit(lab, installed, "check", "misspelt.yaml", status=2)["error"]["code"] == "unknown-name"
    jsonschema.validate(THROWS, audit(lab, installed, "schema"))
    rehearsed = audit(lab, installed, "rehearse", "throws.yaml")
    assert rehearsed["scenarios"]["fair"]["predictions"]["many"]["verdicts"]["held"]["value"] > 0.9
    audit(lab, installed, "file", "throws.yaml")
    audit(lab, installed, "run", "throws")
    verdicts = audit(lab, installed, "adjudicate", "--run", "throws", "--check")
    events = sum(record["sixes"] for record in lab.study.records("throws"))
    assert verdicts["endpoints"]["events"]["rows"][0]["low"] == pytest.approx(stats.chi2.ppf(0.025, 2 * events) / 80)
    assert verdicts["sections"] == {"controls": {"control enough": "pass"}}
    used = lab.ledger.filings["throws"].entry.components
    assert {(used[name].distribution, used[name].version) for name in ("method/poisson", "source/dice")} == {
        ("audit-example", "1.0")
    }
    assert audit(lab, installed, "verify")["verdicts"]["status"] == "passed"
    assert audit(lab, installed, "report")["plots"]
    assert "throws 12 dice" in lab.read("report.html")

    # This process does not have the plug-in.
    found = lab.json("verify")["verdicts"]
    assert found["status"] == "not checked"
    assert "audit-example 1.0" in found["unchecked"][0]
    lab.audit("verify", "--strict", status=1)
    assert lab.study.adjudicate("throws").held
    assert lab.study.report().ok
    assert lab.json("run", "throws", "--again", "Once more.", status=2)["error"]["code"] == "missing-plugin"
    lab.audit("check", "throws.yaml", status=2)


def test_a_format_and_the_units_that_a_method_forgot(lab, installed):
    for name, marks in (("votes", "ann: |||||\nbo: ||||\ncy: |||||"), ("twice", "ann: ||||||\nann: ||||\ncy: |||||")):
        lab.write(f"{name}.yaml", json.dumps(VOTES | {"id": name}))
        lab.write(f"{name}.tally", f"TALLY\n{marks}\n")
        audit(lab, installed, "file", f"{name}.yaml")
        audit(lab, installed, "import", name, f"{name}.tally")
    audit(lab, installed, "adjudicate", "--run", "votes", "--check")
    repeated = audit(lab, installed, "adjudicate", "--run", "twice", "--check", status=4)
    assert repeated["predictions"]["many"]["verdict"] == "inconclusive"
    assert lab.ledger.run("votes").close.components["format/tally"].distribution == "audit-example"
    assert audit(lab, installed, "verify")["verdicts"]["status"] == "passed"


def test_each_component_passes_its_check(lab, installed):
    lab.write("votes.tally", "TALLY\nann: |||\nbo: |\n")
    checks = """
from audit.testing import check_format, check_method, check_source
check_method("poisson", {"of": "count"})
check_format("tally", "votes.tally", {"name": ["ann", "bo"], "count": [3, 1]})
check_source({"dice": 12}, columns={"sixes": "int"})
"""
    subprocess.run([sys.executable, "-c", checks], cwd=lab.root, env=os.environ | installed, check=True)


def test_the_manual_shows_the_plugin_as_it_is():
    page = (HERE.parents[1] / "docs/how-to/write-a-plug-in.md").read_text(encoding="utf-8")
    for module in ("poisson", "tally", "dice", "controls"):
        assert (HERE / f"audit_example/{module}.py").read_text(encoding="utf-8").split('"""\n\n', 1)[1] in page
