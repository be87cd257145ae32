import json

import pytest

from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.steps.drafting import read_draft
from audit.tables.records import read_records
from tests.scale.society import BOARD, DROP, SIZES, draft

CURVE = {"fades.observed": "lift", "fades.tolerance": 0.02}
FADING = [0.4, 0.2, 0.1, 0.05]


@pytest.fixture
def judged(lab):
    def judged(changes, lifts=FADING, rows=lambda cell, lift: [{"y": lift}]):
        read = read_draft(lab.root, draft(lab, changes))
        records = [
            {**cell, "replicate": replicate, "seed": 0, "seen": 8 / cell["N"], **row}
            for replicate in (0, 1)
            for cell in read.protocol.design.cells
            for row in rows(cell, lifts[SIZES.index(cell["N"])])
        ]
        table = read_records("".join(json.dumps(record) + "\n" for record in records).encode(), read.protocol)
        return judge(read.protocol, table, Context())

    return judged


@pytest.mark.parametrize(
    "changes",
    [
        {"gossip.gain": "unknown"},
        {"gossip.gain": DROP},
        {"gossip.gain_source": "unknown"},
        {"gossip.gain": "1 / (N - 20)"},
        {"gossip.stable": False},
        {"gossip.stable": DROP},
        {"interactions": DROP},
        {"interactions": "unknown"},
        {"board": {"q": 1, "active": "N > 40"}},
        {"gossip.gain": "unknown", "fades": DROP},
        {"gossip.gain": "unknown", "fades.criteria.small": "max(lift) < 0"},
    ],
)
def test_an_unidentified_aggregate_is_said_at_filing_and_is_no_success(lab, judged, changes):
    judgement = judged(changes)
    assert judgement.levels == {"1": "held", "2": "unidentified"}
    assert "fades" in changes or judgement.predictions["fades"].verdict == "unidentified"
    assert not judgement.scale.composition
    assert "unidentified" in lab.audit("check", "town.yaml").output


def test_an_inactive_path_needs_no_gain_and_an_unpredicted_level_is_null(judged):
    assert judged({"board": {"q": 1, "active": "N > 80"}}).levels == {"1": "held", "2": "held"}
    assert judged({"fades": DROP}).levels == {"1": "held", "2": None}


def test_a_level_is_its_worst_verdict(judged):
    again = {"claim": "No.", "level": 2, "curve": "flat", "range": {"N": [10, 80]}, "codes": []}
    again |= {"weakest_assumption": "All.", "criteria": {"flat": "spread(lift) < 0.01"}}
    assert judged({"predictions.again": again}).levels == {"1": "held", "2": "failed"}


def test_without_a_checklist_there_is_no_scale_audit(lab):
    verdicts = lab.judge(lab.coin())
    assert (verdicts.levels, verdicts.scale) == ({"1": None, "2": None}, None)


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [("min(informed) > 0.05", "held"), ("min(informed) > 0.5", "invalid"), ("min(informed) / 0 > 1", "invalid")],
)
def test_a_compensation_stands_or_falls_with_its_diagnostic(judged, rule, verdict):
    found = judged({"gossip.codes": ["A2", "B1"], "gossip.diagnostics": {"B1": rule}, "fades.codes": ["A2", "B1"]})
    assert (found.predictions["fades"].verdict, found.predictions["reach"].verdict) == (verdict, "held")


def test_the_residual_is_the_effect_less_the_path_sum(judged):
    changes = {"effect": "lift", "board": {**BOARD, "active": "N >= 40"}, "interactions": "paths.gossip.q / 10"}
    rows = judged(changes, [0.5, 0.2, 0.2, 0.1]).scale.composition
    assert [row.cell for row in rows] == [{"N": size} for size in SIZES]
    assert [row.path_sum for row in rows] == pytest.approx([0.4, 0.2, 0.2, 0.15])
    assert [row.residual for row in rows] == pytest.approx([0.1, 0, 0, -0.05])
    assert [row.predicted for row in rows] == pytest.approx([0.48, 0.24, 0.22, 0.16])


def test_a_measured_exposure_replaces_the_filed_one(judged):
    rows = judged({"effect": "lift", "gossip.measured": "informed / 2"}).scale.composition
    assert [row.residual for row in rows] == pytest.approx([0.2, 0.1, 0.05, 0.025])


def test_the_effect_is_read_from_a_criterion_that_bounds_the_residual(judged):
    rule = "all(abs(lift - (0.65 + paths.gossip.gain * informed)) < 0.01)"
    rows = judged({"fades.criteria.small": rule}, [0.65 + lift for lift in FADING]).scale.composition
    assert [row.effect for row in rows] == pytest.approx(FADING)
    assert [row.residual for row in rows] == pytest.approx([0] * 4)


def test_no_residual_is_made_up(judged):
    assert {row.residual for row in judged({}).scale.composition} == {None}
    pooled = judged({"effect": "lift", "design.factors.f": [1, 2], "gossip.q": "8 * f / N"}).scale
    assert {row.residual for row in pooled.composition} == {None}
    assert "differs by `f`" in pooled.notes[-1]


def test_what_no_criterion_uses_is_untested(lab, judged):
    assert judged({}).scale.paths["gossip"].untested == ["gain"]
    assert not lab.study.check("town.yaml").warnings
    assert judged({"reach.criteria.q": "min(informed) > 0"}).scale.paths["gossip"].untested == ["q", "gain"]
    through_endpoint = {"endpoints.lift.of": "y - paths.gossip.gain * seen"}
    assert judged(through_endpoint).scale.paths["gossip"].untested == []


TRANSITION = {"fades.curve": "transition", "fades.turning": {"N": [20, 40]}}
HUMP = {"fades.curve": "non-monotone", "fades.turning": {"N": [15, 30]}}
SWITCH = {"fades.curve": "conditional", "fades.switch": "N < 30"}


@pytest.mark.parametrize(
    ("changes", "lifts", "verdict", "audit_failure"),
    [
        ({}, FADING, "held", False),
        ({}, [-0.4, -0.2, 0.005, -0.005], "held", False),
        ({}, [0.4, 0.41, 0.39, 0.4], "failed", False),
        ({}, [0.4, 0.1, -0.1, -0.2], "failed", False),
        ({}, [0.4, 0.1, 0.2, 0.05], "failed", True),
        ({"fades.range": {"N": [10, 20]}}, [0.4, 0.1, 0.2, 0.05], "held", False),
        ({"fades.range": {"N": [10, 15]}}, FADING, "inconclusive", False),
        ({}, [0.4, None, 0.1, 0.05], "inconclusive", False),
        ({"fades.curve": "flat"}, [0.4, 0.42, 0.41, 0.4], "held", False),
        ({"fades.curve": "flat"}, [0.4, 0.415, 0.43, 0.445], "failed", False),
        ({"fades.curve": "growth"}, [0, -0.1, -0.2, -0.2], "held", False),
        ({"fades.curve": "growth"}, FADING, "failed", False),
        (TRANSITION, [1, 0.9, 0.1, 0], "held", False),
        (TRANSITION, [1, 1, 0.9, 0], "failed", False),
        (TRANSITION, [1, 1, 1, 1], "failed", False),
        ({**TRANSITION, "fades.threshold": 0}, [0.5, 0.1, -0.1, -0.9], "held", False),
        ({**TRANSITION, "fades.threshold": 0}, FADING, "failed", False),
        (HUMP, [0.1, 0.4, 0.2, 0.1], "held", False),
        (HUMP, [0.1, 0.2, 0.4, 0.1], "failed", False),
        (HUMP, FADING, "failed", False),
        (SWITCH, [0.3, 0.1, -0.1, -0.2], "held", False),
        (SWITCH, [0.3, 0.1, 0.1, -0.2], "failed", False),
        (SWITCH, [0.3, 0.1, 0, 0], "failed", False),
        ({**TRANSITION, "fades.curve": "conditional"}, [0.3, 0.1, -0.1, -0.2], "held", False),
        ({**TRANSITION, "fades.curve": "conditional"}, [0.3, -0.1, -0.1, -0.2], "failed", False),
    ],
)
def test_the_filed_curve_is_judged_against_the_observed_one(judged, changes, lifts, verdict, audit_failure):
    prediction = judged({**CURVE, **changes}, lifts).predictions["fades"]
    assert (prediction.verdict, bool(prediction.audit_failures)) == (verdict, audit_failure)


def test_every_curve_within_where_must_pass(judged):
    arms = {**CURVE, "design.factors.arm": ["organic", "board"], "endpoints.lift.by": ["arm", "N"]}

    def rows(cell, lift):
        return [{"y": lift if cell["arm"] == "organic" else 0.4}]

    assert judged(arms, rows=rows).predictions["fades"].verdict == "failed"
    assert judged({**arms, "fades.where": 'arm == "organic"'}, rows=rows).predictions["fades"].verdict == "held"


SATURATION = {"checks.C5": {"of": "lift", "floor": 0, "ceiling": 1}}
GROWTH = {**CURVE, "fades.curve": "growth"}


@pytest.mark.parametrize(
    ("code", "changes", "lifts", "status", "verdict"),
    [
        ("C1", {"checks.C1.of": "lift"}, [4, 8, 17, 31], "fail", "invalid"),
        ("C1", {"checks.C1.of": "lift"}, [0.1, 0.2, 0.4, 0.8], "pass", "held"),
        ("C1", GROWTH, [4, 8, 17, 31], "fail", "invalid"),
        ("C1", {**GROWTH, "checks.C1.null_model": "N times the rate."}, [4, 8, 17, 31], "declared", "held"),
        ("C2", {"checks.C2.of": "lift"}, [0, 0, 0, 0], "fail", "invalid"),
        ("C2", {"checks.C2.of": "lift > 0.05"}, [0.4, 0.1, 0, 0], "pass", "held"),
        ("C2", {"checks.C2.of": "lift", "fades.range": {"N": [40, 80]}}, [0.4, 0.1, 0, 0], "pass", "held"),
        ("C2", {"checks.C2.of": "lift"}, [None, 0, 0, 0], "undetermined", "invalid"),
        ("C3", {"checks.C3": {"radius": 1, "horizon": 5}}, FADING, "pass", "held"),
        ("C3", {"checks.C3": "Coupling is global."}, FADING, "declared", "held"),
        ("C3", {"checks.C3.holds": "max(lift) > 1"}, FADING, "fail", "invalid"),
        ("C4", {}, FADING, "not declared", "held"),
        ("C5", SATURATION, FADING, "pass", "held"),
        ("C5", SATURATION, [1, 0.5, 0.2, 0.1], "fail", "invalid"),
        ("C5", {**SATURATION, "fades.range": {"N": [20, 80]}}, [1, 0.5, 0.2, 0.1], "fail", "held"),
        ("C5", {**SATURATION, "checks.C5.predictions": ["reach"]}, [0.5, 0.5, 0.2, 0], "fail", "held"),
    ],
)
def test_protocol_checks(judged, code, changes, lifts, status, verdict):
    judgement = judged(changes, lifts)
    assert (judgement.scale.checks[code].status, judgement.predictions["fades"].verdict) == (status, verdict)


def test_no_ignition_at_large_sizes_is_called_a_result(judged):
    assert "not from N=40 up" in judged({"checks.C2.of": "lift"}, [0.4, 0.1, 0, 0]).scale.checks["C2"].explanation


BY_ROUND = {"method": "mean", "of": "y", "by": ["N", "turn"]}
POOLED_LATER = {"rounds": BY_ROUND, "lift": {"method": "mean", "from": "rounds", "of": "value", "by": ["N"]}}


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({}, "invalid"),
        ({"endpoints.lift.where": "turn < 3"}, "held"),
        ({"endpoints.lift.where": "turn > 1"}, "invalid"),
        ({"exclude.endgame": "turn == 3"}, "held"),
        ({"endpoints.lift": BY_ROUND}, "held"),
        ({"endpoints": POOLED_LATER, "reach": DROP}, "invalid"),
    ],
)
def test_final_rounds_must_be_set_apart(judged, changes, verdict):
    changes = {"columns.turn": "int", "checks.C4.final": "turn == 3", **changes}
    judgement = judged(changes, rows=lambda cell, lift: [{"y": lift, "turn": turn} for turn in (1, 2, 3)])
    assert judgement.predictions["fades"].verdict == verdict


def test_a_range_past_the_tested_sizes_is_said_with_the_verdict(judged):
    said = "`fades` claims N = 10 to 100000, and is tested only at N = 10 to 80."
    far = judged({"fades.range": {"N": [10, 100_000]}, "fades.despite": {"untested-range": "As published."}})
    assert (said in far.scale.notes, far.predictions["fades"].verdict) == (True, "held")
    assert not any("tested only" in note for note in judged({}).scale.notes)
    assert any("only at N = 10 to 40" in note for note in judged({"exclude": {"large": "N == 80"}}).scale.notes)


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"fades.range": {"seen": [2, 3]}}, "inconclusive"),
        ({"fades.range": {"seen": [0.1, 0.8]}}, "held"),
        ({"fades.range": {"N": [40, 80]}, "exclude": {"large": "N > 20"}}, "inconclusive"),
        ({"fades.range": {"N": [40, 80]}, "exclude": {"large": "N > 40"}}, "inconclusive"),
        ({"fades.range": {"N": [20, 40]}, "exclude": {"large": "N > 40"}}, "held"),
    ],
)
def test_a_prediction_cannot_hold_unless_the_records_span_its_range(judged, changes, verdict):
    assert judged({**changes, "fades.criteria.small": "lift(N=10) > 0"}).predictions["fades"].verdict == verdict
