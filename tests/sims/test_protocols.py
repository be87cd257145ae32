import json
import re
import shutil

import pytest

from audit.steps.examples import example_text
from tests.lab import ROOT
from tests.sims.literal_gossip import coverage_curves, slope

SOCIETIES = [
    path
    for path in sorted((ROOT / "protocols").glob("*.yaml"))
    if re.search(r"python: sims/(?!oscillators)", path.read_text(encoding="utf-8"))
]


def copy_in(lab):
    shutil.copytree(ROOT / "sims", lab.root / "sims", ignore=shutil.ignore_patterns("__pycache__"))
    return {path.stem: lab.write(f"protocols/{path.name}", example_text(path)) for path in SOCIETIES}


def test_every_protocol_passes_check_and_has_a_seed_of_its_own(lab):
    drafts = copy_in(lab)
    for amended in "R3", "R3prime", "R5":
        lab.study.file(drafts[amended])
    for draft in drafts.values():
        lab.audit("check", draft)

    seeds = [re.search(r"^  seed: (\d+)$", path.read_text(encoding="utf-8"), re.MULTILINE)[1] for path in SOCIETIES]
    assert len(set(seeds)) == len(seeds) >= 22


def test_a_protocol_with_arms_and_a_diagnostic_is_judged(lab):
    verdicts = lab.judge(copy_in(lab)["counter-branching"])

    assert verdicts.levels == {"1": "held", "2": "held"}


def test_the_product_law_holds_at_three_thresholds_as_the_literal_analysis_finds(lab):
    drafts = copy_in(lab)
    lab.study.file(drafts["R3"])
    verdicts = lab.judge(drafts["R3prime"])
    curves = coverage_curves(map(json.loads, lab.audit("records", "R3prime", "--format", "jsonl").stdout.splitlines()))
    shown = lab.audit("adjudicate", "--run", "R3prime").stdout

    assert verdicts.levels == {"1": "held", "2": "held"}
    for endpoint, threshold in {"law_20": 0.2, "law": 0.3, "law_40": 0.4}.items():
        assert slope(curves, threshold) == pytest.approx(1, abs=0.05)
        assert f"{endpoint}.slope = {slope(curves, threshold):.4g} " in shown
