"""A study is judged by a faulty `rate`, and then opened with the fault fixed and an erratum for it."""

import json
from dataclasses import replace

import pytest

from audit import registry
from audit.corrections import errata
from audit.corrections.errata import Erratum
from audit.judge.engine import Engine
from audit.store import layout
from tests.lab import COIN_CODE
from tests.trust.scenes import TAILS, forge, found, named

PILOT = ("replicates: 200", "replicates: 200, constants: {pilot: {run: coin, endpoint: share, result: high}}")
PILOT_CODE = "import random\n\ndef toss(seed, pilot):\n    return {'heads': random.Random(seed).random() < 0.9}\n"


def judged_with_a_fault(lab, *replacements, code=COIN_CODE):
    """The fault halves every result, so about 0.7 is taken for 0.35."""
    compute = Engine.compute

    def halved(engine, only=None):
        tables = compute(engine, only)
        results = {name: replace(c, data=c.data / 2) for name, c in tables["share"].results.items() if name != "n"}
        tables["share"] = replace(tables["share"], results={**tables["share"].results, **results})
        return tables

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "compute", halved)
        verdicts = lab.judge(lab.coin(*replacements, code=code))
    return verdicts.predictions["biased"].verdict


@pytest.fixture
def release(monkeypatch):
    """Installs the next revision of a method, with its erratum."""

    def publish(method="rate", **narrower):
        model, known = registry.load("method", method), errata.built_in()
        words = {"affects": "Every rate.", "cause": "It was halved.", "last_release": "0.2.0"}
        erratum = Erratum(id="halved", component=f"method/{method}", revision=model.revision + 1, **words, **narrower)
        monkeypatch.setattr(model, "revision", erratum.revision)
        monkeypatch.setattr(errata, "built_in", lambda: [*known, erratum])

    return publish


def test_a_wrong_held_is_withdrawn_in_every_output(lab, release):
    assert judged_with_a_fault(lab, TAILS) == "held"
    assert found(lab) == {"verdicts": {"verdict-differs"}}
    release()
    for _ in ("before the correction is appended", "and after"):
        assert lab.json("verify", "--strict", "--hashes-only")["ok"]
        assert lab.json("verify")["verdicts"]["status"] == "corrected"
        [run] = lab.json("status")["protocols"][0]["runs"]
        assert (run["verdicts"], run["recorded"]) == ({"biased": "failed"}, {"biased": "held"})
        [failure] = lab.json("failures")["failures"]
        assert (failure["outcome"], failure["recorded"], failure["errata"]) == ("failed", "held", ["halved"])
        lab.audit("report")
        commands = ["verify", "status", "failures", "log", "errata", "table criteria", "table scoreboard"]
        outputs = [lab.audit(*command.split()).stdout for command in commands]
        for output in [*outputs, lab.study.macros(), lab.study.methods(), lab.read("report.html")]:
            assert "recorded as held" in " ".join(output.split())
        prediction = lab.json("adjudicate", "--run", "coin", "--check", status=4)["predictions"]["biased"]
        assert (prediction["verdict"], prediction["recorded"], prediction["errata"]) == ("failed", "held", ["halved"])
        assert [caveat["code"] for caveat in prediction["caveats"]] == ["corrected"]
    kinds = [type(entry).__name__ for entry in lab.ledger.entries.values()]
    assert kinds == ["Filing", "Start", "Close", "Adjudication", "Correction"]


def test_the_kept_status_of_a_large_ledger_hides_no_correction(lab, release, monkeypatch, tmp_path):
    monkeypatch.setattr("audit.steps.status._CACHED_ABOVE", 0)
    assert judged_with_a_fault(lab, TAILS, ("columns:", "records: hashed\ncolumns:")) == "held"
    release()
    folder = lab.ledger.run("coin").folder
    folder.rename(tmp_path / "away")
    assert "unreviewed" in lab.study.status().protocols[0].runs[0].marks["biased"]
    (tmp_path / "away").rename(folder)
    assert lab.study.status().protocols[0].runs[0].verdicts == {"biased": "failed"}


def test_a_correction_after_an_erasure_records_verdicts_and_no_figures(lab, release):
    lab.judge(lab.coin(("columns:", "records: hashed\ncolumns:")))
    lab.study.erase("coin", where="replicate == 0", reason="Withdrew")
    forge(lab, erasure=lambda entry: entry["after"].update(biased="failed"))
    assert found(lab) == {"verdicts": {"verdict-differs"}}
    release()
    for _ in ("which appends the correction", "and then finds nothing new"):
        assert lab.study.adjudicate("coin").predictions["biased"].verdict == "failed"
    kinds = [type(entry).__name__ for entry in lab.ledger.entries.values()]
    assert kinds[3:] == ["Adjudication", "Erasure", "Erasure"]
    assert found(lab) == {}


def test_a_correction_never_awards_held(lab, release):
    assert judged_with_a_fault(lab) == "failed"
    release()
    verdicts = lab.study.adjudicate("coin")
    prediction = verdicts.predictions["biased"]
    assert (prediction.verdict, prediction.recomputed, verdicts.held) == ("failed", "held", False)
    assert "recomputed as held" in lab.audit("status").stdout
    assert lab.ledger.run("coin").verdicts == {"biased": "failed"}


def test_a_study_that_the_fault_did_not_reach_is_left_alone(lab, release):
    lab.judge(lab.coin())
    before = lab.snapshot()
    release()
    assert lab.study.adjudicate("coin").held
    assert lab.study.verify().verdicts.status == "passed"
    assert "No erratum touches" in lab.audit("errata").stdout
    assert lab.snapshot() == before


@pytest.mark.parametrize(
    ("erratum", "status"),
    [
        ({"method": "mean"}, "failed"),
        ({"only": {"endpoint.where": "."}}, "failed"),
        ({"caveat": "no-spread"}, "failed"),
        ({"only": {"endpoint.of": "heads", "design.replicates": "200"}}, "corrected"),
    ],
)
def test_an_erratum_covers_only_its_cases(lab, release, erratum, status):
    judged_with_a_fault(lab, TAILS)
    release(**erratum)
    assert lab.study.verify().verdicts.status == status
    lab.study.adjudicate("coin")
    assert len(lab.ledger.entries) == (5 if status == "corrected" else 4)


def hold(entry):
    entry["predictions"]["biased"]["verdict"] = "held"
    entry["predictions"]["biased"]["criteria"]["above-half"]["result"] = "pass"


def backdate(entry):
    entry["components"]["method/rate"]["revision"] -= 1


def test_a_forged_old_revision_cannot_get_a_held(lab, release):
    release()
    assert not lab.judge(lab.coin(TAILS)).held
    forge(lab, adjudication=lambda entry: (hold(entry), backdate(entry)))
    assert found(lab) == {"verdicts": {"verdict-differs"}}
    forge(lab, filing=backdate)
    assert lab.json("verify")["verdicts"]["status"] == "corrected"
    assert lab.json("status")["protocols"][0]["runs"][0]["verdicts"] == {"biased": "failed"}
    assert not lab.study.adjudicate("coin").held


def test_a_forged_correction_cannot_bring_back_a_held(lab, release):
    judged_with_a_fault(lab, TAILS)
    release()
    lab.study.adjudicate("coin")
    forge(lab, correction=hold)
    assert found(lab) == {"verdicts": {"verdict-differs"}}
    assert not lab.study.adjudicate("coin").held


def test_an_entry_cannot_go_back_to_an_older_format(lab):
    lab.judge(lab.coin())
    forge(lab, adjudication=lambda entry: entry.update(format=1))
    assert found(lab) == {"graph": {"older-format"}}


def test_a_linked_constant_shows_what_became_of_its_run(lab, release):
    judged_with_a_fault(lab, TAILS)
    lab.judge(lab.coin(named("main"), PILOT, ("> 0.5", "> pilot"), code=PILOT_CODE))
    filed = lab.ledger.filings["main"].entry.links[0].value
    release()
    caveats = {each.code: each.facts for each in lab.study.adjudicate("main").predictions["biased"].caveats}
    assert caveats["link-corrected"]["today"] == pytest.approx(2 * filed)
    assert (caveats["link-verdict-corrected"]["recorded"], caveats["link-verdict-corrected"]["verdict"]) == (
        "held",
        "failed",
    )
    # A new filing waits for the correction, and then takes its value.
    draft = lab.coin(named("next"), PILOT, ("> 0.5", "> pilot"), code=PILOT_CODE)
    assert lab.json("file", draft, status=2)["error"]["code"] == "link-waits"
    lab.study.adjudicate("coin")
    lab.study.file(draft)
    assert lab.ledger.filings["next"].entry.links[0].value == pytest.approx(2 * filed)
    assert found(lab) == {}


def test_a_later_stage_goes_by_the_corrected_verdict(lab, release):
    judged_with_a_fault(lab, TAILS)
    lab.study.file(lab.coin(named("stage"), ("columns:", "stopping: {after: {coin: biased}}\ncolumns:")))
    release()
    assert lab.json("run", "stage", status=3)["error"]["code"] == "stage-not-reached"


def test_a_run_that_cannot_be_judged_again_says_so(lab, release):
    judged_with_a_fault(lab, TAILS, ("columns:", "records: hashed\ncolumns:"))
    for file in (lab.root / layout.RUNS).glob("*/records*"):
        file.unlink()
    release()
    assert "held biased (unreviewed)" in " ".join(lab.audit("status").stdout.split())
    assert json.loads(lab.audit("verify", "--json").stdout)["verdicts"]["status"] == "not checked"


def test_every_built_in_revision_has_its_errata():
    known = errata.built_in()
    assert len({erratum.id for erratum in known}) == len(known)
    built_in = [(kind, name) for kind in ("method", "format", "source", "section") for name in registry.names(kind)]
    revisions = {f"{kind}/{name}": registry.load(kind, name).revision for kind, name in built_in}
    core = {f"core/{name}" for name in ("expressions", "judge", "stopping", "filing", "standing")}
    assert {erratum.component for erratum in known} <= {*revisions, *core}
    for component, revision in revisions.items():
        assert {each.revision for each in known if each.component == component} == set(range(2, revision + 1)), (
            component
        )


def test_a_run_that_a_fault_stopped_stands_with_a_caveat_only_under_its_erratum(lab, release):
    # Halved, the share looks far below a half at the first look. Truly it is a half, and the run would go on.
    rule = "stopping: {looks: [100, 200], test: {endpoint: share, against: 0.5}}\nendpoints:"
    judged_with_a_fault(lab, ("endpoints:", rule), TAILS, code=COIN_CODE.replace("0.7", "0.5"))
    assert lab.ledger.runs_of("coin")[0].close.records == 100
    assert "outside-rule" in found(lab)["verdicts"]
    release()

    assert lab.json("verify")["verdicts"]["status"] == "corrected"
    prediction = lab.json("adjudicate", "--run", "coin")["predictions"]["biased"]
    assert prediction["verdict"] != "held"
    assert "looks-stand" in [caveat["code"] for caveat in prediction["caveats"]]
