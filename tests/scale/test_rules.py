import pytest

from audit.errors import InputError
from audit.protocol.bundled import BUNDLED
from tests.scale.society import BOARD, DROP, draft, refusal

SEEN = "min(informed) > 0.05"
PARALLEL = {**BOARD, "codes": ["B4"], "diagnostics": {"B4": SEEN}}
OPPOSED = {"board": {**BOARD, "gain": "-0.1"}}
TURNING = {"N": [20, 40]}
ARMS = {"design.factors.arm": ["full", "cut"]}


@pytest.mark.parametrize(
    ("changes", "cited"),
    [
        *(({"fades.codes": [code]}, code) for code in ("I1", "I2", "I3")),
        ({"fades.codes": ["I1", "C5", "E1"]}, "I1"),
        ({"fades.codes": ["I2"], "fades.curve": "transition", "fades.turning": TURNING}, "I2"),
        ({"fades.codes": []}, "[unexplained-curve]"),
        *(({"gossip.codes": ["A2", "E4", code]}, code) for code in ("B1", "B2", "B3", "B4")),
        ({"fades.codes": ["A2", "B1"]}, "B1"),
        ({"gossip.codes": ["A2", "B1"], "gossip.diagnostics": {"B1": True}}, "B1"),
        ({"gossip.codes": ["A2", "B1"], "gossip.diagnostics": {"B1": "it spreads fast"}}, "B1"),
        ({"gossip.codes": ["A2", "B3"], "gossip.diagnostics": {"B3": SEEN}}, "needs E4"),
        ({"fades.codes": ["A2", "B3"], "gossip.diagnostics": {"B3": SEEN}}, "needs E4"),
        ({"fades.codes": ["A2", "B4"], "gossip.diagnostics": {"B4": SEEN}}, "B4"),
        ({"board": PARALLEL}, "no ablation"),
        ({"board": {**PARALLEL, "diagnostics": {"B4": "informed(N=80) > 0"}}}, "no ablation"),
        ({"gossip.codes": ["A1"]}, "needs A2"),
        ({"gossip.input": "E2"}, "E2"),
        ({"gossip.input": "E2", "gossip.codes": [], "fades.codes": ["E2", "A2"]}, "waives A2, yet"),
        ({"gossip.input": "E2", "gossip.codes": ["A4"], "fades.curve": "flat", "fades.codes": ["E2"]}, "A2 only"),
        ({"gossip.input": "E3"}, "E3"),
        ({"fades.codes": ["E3"]}, "E3"),
        ({"fades.curve": "transition"}, "[no-turning-region]"),
        ({"reach.curve": "non-monotone"}, "[no-turning-region]"),
        ({"fades.curve": "transition", "fades.turning": {"N": [100, 200]}}, "outside `range`"),
        (OPPOSED, "[opposite-signs]"),
        ({**OPPOSED, "fades.curve": "conditional"}, "[opposite-signs]"),
        ({"board": {**BOARD, "gain": "0.3 - N / 100"}}, "[opposite-signs]"),
        ({"checks.C1.observable": "conjunction"}, "C1"),
        ({"checks.C3": {"radius": 2, "horizon": 5}}, "below 2rT = 20"),
        ({"checks.C3": {"radius": 2}}, "C3 needs both"),
        ({"checks.C5": {"of": "lift"}}, "C5 needs"),
        ({"checks.C2": {"radius": 2}}, "C2 does not take"),
        ({"checks.A2": "Fine."}, "A2 is not one of the check codes"),
        ({"fades.codes": ["A2", "A9"]}, "A9 is not in the closed list"),
        ({"gossip.input": "A2"}, "A2 is not one of the input codes"),
        *(({f"fades.{key}": DROP}, key) for key in ("level", "curve", "range", "codes", "weakest_assumption")),
        ({"reach.path": DROP}, "Level 1"),
        ({"reach.path": "gosip"}, "[unknown-path]"),
        ({"fades.range": {"M": [1, 2]}}, "`M` is not"),
        ({"fades.range": {"N": [80, 10]}}, "lowest"),
        ({"gossip.q": "seen / N"}, "`seen` cannot be used"),
        ({"gossip.q": "8 /"}, "[bad-expression]"),
        ({"interactions": "paths.nope.q"}, "[unknown-name]"),
        ({"fades.observed": "lift"}, "`tolerance`"),
        ({"fades.observed": "max(lift)", "fades.tolerance": 0.1}, "not a series along `N`"),
        ({"checklist": DROP}, "[no-checklist]"),
    ],
)
def test_a_broken_rule_is_refused_and_cited(lab, changes, cited):
    assert cited in refusal(lab, changes)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"fades.codes": ["A2", "I1", "I2"]},
        {"fades.curve": "flat", "fades.codes": []},
        {"reach.curve": "flat"},
        {"gossip.input": "E2", "gossip.codes": ["A4"], "reach.codes": ["A4"], "fades.codes": ["E2", "A4"]},
        {"gossip.input": "E3", "gossip.gain_source": "probe", "fades.codes": ["E3"]},
        {"gossip.input": "E4", "gossip.codes": ["B3"], "gossip.diagnostics": {"B3": SEEN}, "fades.codes": ["A2", "B3"]},
        {"board": {**PARALLEL, "ablation": "Close the board."}, "reach.codes": ["A2", "B4"]},
        {**ARMS, "board": {**PARALLEL, "active": 'arm == "full"'}},
        {
            **ARMS,
            "endpoints.lift.by": ["arm", "N"],
            "board": {**PARALLEL, "diagnostics": {"B4": 'lift(arm="cut", N=80) < 0.1'}},
        },
        {**OPPOSED, "fades.curve": "conditional", "fades.switch": "paths.gossip.q * paths.gossip.gain > 0.1"},
        {**OPPOSED, "fades.curve": "conditional", "fades.turning": TURNING},
        {**OPPOSED, "fades.curve": "non-monotone", "fades.turning": TURNING},
        {"board": {**BOARD, "gain": -1, "active": False}},
        {**ARMS, "gossip.active": 'arm == "full"', "board": {**BOARD, "gain": -1, "active": 'arm == "cut"'}},
        {"checks.C1": {"observable": "extensive", "null_model": "Independent agents."}},
        {"checks.C3": {"radius": 2, "horizon": 5, "predictions": ["fades"]}, "fades.range": {"N": [20, 80]}},
    ],
)
def test_a_protocol_within_the_rules_is_accepted(lab, changes):
    warnings = lab.study.check(draft(lab, changes)).warnings
    assert not [warning for warning in warnings if warning.code in ("checklist-rule", "unidentified")]


def test_a_refusal_gives_its_line_and_records_nothing(lab):
    file = draft(lab, {"fades.codes": ["I3"]})
    before = lab.snapshot()
    (problem,) = lab.json("file", file.name, status=2)["error"]["problems"]
    assert '"I3"' in lab.read(file.name).splitlines()[problem["line"] - 1]
    assert lab.snapshot() == before


def test_a_lab_list_is_enforced_under_its_own_names_and_frozen(lab):
    text = (BUNDLED / "checklist/scale-v1.yaml").read_text(encoding="utf-8")
    lab.write("checklist/lab-v1.yaml", text.replace("scale-v1", "lab-v1").replace("A2", "COVER").replace("I1", "MEM"))
    own = {"checklist": "lab-v1", **{f"{part}.codes": ["COVER"] for part in ("gossip", "reach", "fades")}}
    assert "A2 is not in the closed list lab-v1" in refusal(lab, {"checklist": "lab-v1"})
    assert "needs COVER" in refusal(lab, {**own, "gossip.codes": []})
    assert "MEM (" in refusal(lab, {**own, "fades.codes": ["MEM"]})

    lab.study.file(draft(lab, own))
    lab.edit("checklist/lab-v1.yaml", "name: Ignition", "name: Spark")
    assert "[checklist-changed]" in refusal(lab, {**own, "id": "second"})
    lab.study.run("town")
    assert lab.study.adjudicate("town").scale.checks["C2"].name == "Ignition"


def test_a_list_that_is_not_closed_is_refused(lab):
    lab.write("checklist/lab.yaml", "name: lab\ncodes:\n  X1: {kind: input, name: X, rule: R, needs: [X2]}\n")
    with pytest.raises(InputError, match="X1 refers to X2"):
        lab.study.checklist(name="lab")


def test_the_checklist_has_the_21_codes_and_explains_each(lab):
    counts = {"C": 5, "E": 4, "A": 5, "I": 3, "B": 4}
    codes = lab.json("checklist")["codes"]
    assert list(codes) == [f"{letter}{n}" for letter, count in counts.items() for n in range(1, count + 1)]
    assert all(code["rule"] and code["diagnostic"] and code["use"] for code in codes.values())
    assert all(code in lab.audit("checklist").stdout for code in codes)
    assert "without E4" in " ".join(lab.audit("checklist", "b3").stdout.split())
    assert "closed list" in lab.audit("checklist", "Z9", status=2).stderr


CUT = {**ARMS, "gossip.active": 'arm == "full"'}


@pytest.mark.parametrize(
    ("code", "refused", "twin"),
    [
        ("no-cells", {"fades.range": {"N": [5000, 10**6]}}, {"fades.range": {"N": [40, 80]}}),
        ("no-cells", {"fades.range": {"N": [11, 19]}}, {"fades.range": {"N": [11, 20]}}),
        ("no-cells", {"fades.where": "N > 80"}, {"fades.where": "N > 20", "fades.range": {"N": [40, 80]}}),
        ("no-cells", {"fades.where": "N > 20", "fades.range": {"N": [10, 20]}}, {"fades.range": {"N": [10, 20]}}),
        ("no-cells", *({"design.constants.M": size, "fades.range.M": [1, 5]} for size in (6, 5))),
        ("inactive-path", {"gossip.active": False}, {"gossip.active": "N < 40"}),
        ("inactive-path", *({**CUT, "reach.where": f'arm == "{arm}"'} for arm in ("cut", "full"))),
        ("inactive-path", *({"board": {**BOARD, "active": on}, "fades.path": "board"} for on in (False, True))),
    ],
)
def test_a_prediction_must_be_about_something_in_the_design(lab, code, refused, twin):
    assert f"[{code}]" in refusal(lab, refused)
    lab.study.check(draft(lab, twin))


def test_the_checks_alone_screen_a_protocol_that_claims_nothing_about_scale(lab):
    checks = "checklist: scale-v1\nchecks: {C5: {of: share, floor: 0, ceiling: %s}}\nendpoints:"
    free = lab.judge(lab.coin(("endpoints:", checks % 1)))
    saturated = lab.judge(lab.coin(("endpoints:", checks % 0.6), ("id: coin", "id: full")))

    assert (free.predictions["biased"].verdict, free.levels) == ("held", {"1": None, "2": None})
    assert saturated.predictions["biased"].verdict == "invalid"
