"""A curve must stand out from its noise, and its range must be reached."""

import pytest

PROTOCOL = """
format: 2
id: curve
title: A curve
foreknowledge: none
design: {{factors: {{N: [10, 20, 40]}}, replicates: {replicates}}}
acquire: {{python: sim.py:trial}}
columns: {{y: float}}
endpoints:
  m: {{method: mean, of: y, by: [N]}}
predictions:
  shape:
    claim: It has the filed shape.
    curve: {curve}
    range: {{N: [10, {top}]}}
    observed: {observed}
    tolerance: 0.03
    criteria: {{bounded: all(m < 5)}}
rehearsal: {{scenarios: {{world: {{columns: {{y: {{normal: {{mean: {truth}, sd: {sd}}}}}}}}}}}}}
{more}
"""


def draft(lab, **keys):
    lab.write("sim.py", "def trial(N, seed):\n    return {'y': 1.0 if N < 40 else None}\n")
    plain = {"replicates": 10, "curve": "decay", "top": 40, "observed": "m", "truth": 0.5, "sd": 0.2, "more": ""}
    return lab.write("curve.yaml", PROTOCOL.format(**plain | keys))


def held(lab, **keys):
    found = lab.study.rehearse(draft(lab, **keys), runs=200)
    return found.scenarios["world"].predictions["shape"].verdicts["held"].value


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"curve": "growth"},
        {"observed": "2 * m + 1"},
        {"observed": "m / m(N=10)"},
        {"curve": "flat", "truth": "0.5 - 0.002 * N"},
    ],
)
def test_noise_does_not_pass_for_a_curve(lab, keys):
    assert held(lab, **keys) <= 0.06  # 2.5%, and three standard errors


@pytest.mark.parametrize(
    "keys", [{"truth": "10 / N", "sd": 0.1}, {"truth": "10 / N", "sd": 0}, {"curve": "flat", "sd": 0.01}]
)
def test_a_real_curve_holds(lab, keys):
    assert held(lab, **keys) >= 0.95


@pytest.mark.parametrize(("keys", "code"), [({"top": 1000}, "untested-range"), ({"replicates": 1}, "few-units")])
def test_a_curve_that_cannot_be_tested_is_refused(lab, keys, code):
    assert lab.json("check", draft(lab, **keys), status=2)["error"]["code"] == code


def test_a_range_that_the_records_do_not_reach_does_not_hold(lab):
    verdicts = lab.judge(draft(lab, curve="flat", more="exclude: {lost: missing(y)}"))
    assert verdicts.predictions["shape"].criteria["filed range"].result == "undetermined"


def test_a_baseline_hides_no_noise(lab):
    file = draft(lab)
    text = file.read_text().replace(
        "  m: {method: mean, of: y,", "  base: {method: mean, of: y}\n  m: {method: mean, of: y - base / 10,"
    )
    found = lab.study.rehearse(lab.write("curve.yaml", text), runs=200)
    assert found.scenarios["world"].predictions["shape"].verdicts["held"].value <= 0.06
