"""every-method.zip was written by release 020f605, with invented data. Its filings must keep their meaning.

It uses every method, source and stopping rule, on data where another default would change the result. Never
regenerate it, and never edit the literals below: they are what that release gives.
"""

import hashlib
import subprocess
import zipfile
from pathlib import Path

import pytest

from audit import Study
from audit.corrections import errata

ARCHIVE = Path(__file__).with_name("every-method.zip")
SHA256 = "5bf79c55a460c891542e68f980dae435d5b18b3032ccfe7261312f1f1248bdf3"

# Each run's state, its number of records, and its predictions by verdict.
RECORDED = {
    "defaults": (
        "complete",
        80,
        {
            "held": "spreads shuffled separated rates skew lost accepts-null null-interval any-arm custom rest",
            "failed": "family levels",
        },
    ),
    "options": (
        "complete",
        80,
        {
            "held": "family margin drawn",
            "failed": "spreads huge",
            "inconclusive": "strict gated excused",
            "invalid": "uncontrolled",
        },
    ),
    "paired": ("complete", 180, {"held": "pairs levels truths size", "failed": "every-size"}),
    "command": ("complete", 16, {"held": "works"}),
    "probe": ("complete", 40, {"held": "works untidy"}),
    "cap-calls": ("outside-rule", 20, {"inconclusive": "works untidy"}),
    "cap-cost": ("outside-rule", 15, {"inconclusive": "works untidy"}),
    "obrien-fleming": ("complete", 40, {"held": "works beside"}),
    "pocock": ("complete", 20, {"held": "works beside"}),
    "futility": ("complete", 40, {"held": "beside", "failed": "works"}),
    "equivalence": ("complete", 60, {"held": "works beside"}),
    "anytime-rate": ("complete", 36, {"held": "works beside"}),
    "anytime-mean": ("complete", 40, {"held": "works beside"}),
    "precision": ("complete", 40, {"held": "works beside"}),
    "valid": ("complete", 51, {"failed": "works"}),
    "abort": ("outside-rule", 20, {"inconclusive": "works"}),
    "imported": ("complete", 80, {"held": "rows people"}),
    "waves": ("complete", 96, {"held": "rows"}),
    "scale": ("complete", 24, {"held": "exposure aggregate"}),
    "linked": ("complete", 40, {"held": "works beside"}),
    "unjudged": ("complete", 80, {}),
    "interrupted": ("open", 35, {}),
}

# What the unfinished protocols come to: records, predictions by verdict, and results in an endpoint's first row.
FINISHED = {
    "unjudged": (
        80,
        {
            "held": "spreads shuffled separated rates skew lost null-interval any-arm custom rest",
            "failed": "family levels accepts-null",
        },
        {
            "family.p": 0.0719994067,
            "spreads.minor.p": 0.0112745277,
            "separated.dose.value": 55.5054317,
            "levels.dose.se": 0.867504766,
            "shuffled.p": 0.0116,
            "skew.low": 1.37603462,
            "few.high": 0.0921148819,
            "sites.low": -0.0580832895,
            "shares.low": 0.0855516063,
            "lost.low": 0.206630952,
            "lost.n": 60,
            "exact.p": 0.020298407,
            "cross.value": 2.47713054,
            "own.value": 1.86572414,
            "program.draw": 304,
        },
    ),
    "interrupted": (
        80,
        {
            "held": "spreads shuffled separated rates skew lost accepts-null null-interval any-arm custom rest",
            "failed": "family levels",
        },
        {
            "family.p": 0.0720192599,
            "spreads.minor.p": 0.0113027945,
            "separated.dose.value": 125.326916,
            "levels.dose.se": 0.91315082,
            "shuffled.p": 0.012,
            "skew.low": 1.68082652,
            "few.high": 0.0932929252,
            "sites.low": -0.0197748566,
            "shares.low": 0.155693733,
            "lost.low": 0.521756676,
            "lost.n": 54,
            "exact.p": 0.415985198,
            "cross.value": 2.5316598,
            "own.value": 1.97355769,
            "program.draw": 758,
        },
    ),
    "never-run": (
        80,
        {
            "held": "spreads shuffled separated rates skew lost null-interval any-arm custom rest",
            "failed": "family levels accepts-null",
        },
        {
            "family.p": 0.0719637052,
            "spreads.minor.p": 0.0113324432,
            "separated.dose.value": 34.5967971,
            "levels.dose.se": 0.82219074,
            "shuffled.p": 0.0115,
            "skew.low": 1.48913181,
            "few.high": 0.0945014817,
            "sites.low": -0.0123308842,
            "shares.low": -0.0660950198,
            "lost.low": 0.23364354,
            "lost.n": 56,
            "exact.p": 0.00211817275,
            "cross.value": 2.49330958,
            "own.value": 1.80114815,
            "program.draw": 782,
        },
    ),
    "never-run-paired": (
        180,
        {"held": "pairs levels truths size", "failed": "every-size"},
        {
            "pooled.se": 0.51463106,
            "rate.low": 0.249888684,
            "pairs.low": 0.228366916,
            "signs.p": 0.000324914232,
            "flips.p": 0.0002,
            "truths.low": 0.0499504269,
            "family.p": 0.0517412639,
            "levels.visit.se": 0.0571221321,
            "line.size.se": 0.335464231,
            "odds.b.p": 0.0076212469,
            "shuffled.p": 0.0028,
            "cross.value": 31.4842944,
            "ranks.p": 0.000990007884,
        },
    ),
    "never-run-sequential": (
        40,
        {"held": "works beside"},
        {"gap.value": 1.19415, "gap.low": 0.0186820872, "gap.p": 0.0465215006, "level.low": 0.622882746},
    ),
}

# The only departures from the literals above: for each erratum, what today's code gives instead.
# A key is a run and either a prediction or a result.
DEPARTURES = {
    "loss-ignored": dict.fromkeys(
        [
            *((run, "lost") for run in ("defaults", "unjudged", "interrupted", "never-run")),
            *(("interrupted", "custom"), ("never-run", "custom")),
            *(("probe", "works"), ("probe", "untidy"), ("valid", "works")),
            *(("imported", "rows"), ("imported", "people"), ("waves", "rows")),
        ],
        "inconclusive",
    ),
    "rate-outside-range": {(run, "sites.low"): 0 for run in ("unjudged", "interrupted", "never-run")},
}


def today(run, release):
    departures = {key: value for changed in DEPARTURES.values() for key, value in changed.items()}
    return {name: departures.get((run, name), value) for name, value in release.items()}


@pytest.fixture
def study(tmp_path):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    return Study(tmp_path, search=False)


def by_prediction(verdicts):
    return {name: verdict for verdict, names in verdicts.items() for name in names.split()}


def assert_verifies(study):
    found = study.verify()
    assert found.faults == []
    assert found.verdicts.status == "corrected"
    assert found.verdicts.unchecked == []


def test_the_archive_is_unchanged():
    assert hashlib.sha256(ARCHIVE.read_bytes()).hexdigest() == SHA256


def test_each_departure_has_its_erratum():
    assert set(DEPARTURES) <= {erratum.id for erratum in errata.built_in()}


def test_it_verifies_with_every_verdict_recomputed(study):
    assert_verifies(study)


def test_the_recorded_verdicts_are_as_listed(study):
    runs = [run for protocol in study.status().protocols for run in protocol.runs]
    assert {run.run: (run.state, run.records, run.verdicts) for run in runs} == {
        name: (state, records, today(name, by_prediction(verdicts)))
        for name, (state, records, verdicts) in RECORDED.items()
    }


def test_unfinished_protocols_end_as_they_would_have_in_the_release(study):
    subprocess.run(["git", "init", "-q"], cwd=study.root, check=True)
    study.repair()
    for name, (records, verdicts, numbers) in FINISHED.items():
        if name != "unjudged":
            # A bundle holds the frozen code, and no working copy of it.
            study.run(name, workers=1, as_filed=True)
        found = study.adjudicate(name)
        assert (found.standing, found.ending, found.records) == ("prospective", "complete", records), name
        expected = today(name, by_prediction(verdicts))
        assert {label: each.verdict for label, each in found.predictions.items()} == expected, name
        results = {
            f"{endpoint}.{result}": value
            for endpoint, table in found.endpoints.items()
            for result, value in table.rows[0].items()
        }
        assert {key: results[key] for key in numbers} == pytest.approx(today(name, numbers), rel=1e-5, abs=0), name
    assert_verifies(study)
