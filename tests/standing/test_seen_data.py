"""Seen data never get a clean standing, and fresh data always do."""

import json
import random

import pytest

from tests.lab import COIN_CODE
from tests.standing.studies import amending, assert_verifies, csv, imported, protocol, warnings

SIZES = {"design": {"factors": {"N": [10, 100]}}}
ROWS = {"design": {"factors": {"row": list(range(30))}}}


def rows(seed, count=60):
    draw = random.Random(seed)
    return [{"y": round(draw.gauss(0, 1), 3)} for _ in range(count)]


def commit(lab):
    lab.git("add", "-A")
    lab.git("commit", "-m", "Data")


@pytest.mark.parametrize(
    ("body", "foreseen"),
    [
        ("return {'y': 0.83}", True),
        ("import random; return {'y': random.Random(0).randint(1, 5) / N}", True),
        ("assert seed >= 0; return {'y': 3.7 / (N + 1) ** 0.5}", False),
    ],
)
def test_28_a_deterministic_trial_refiled(lab, body, foreseen):
    lab.write("sim.py", f"def trial(N, seed):\n    {body}\n")
    assert lab.judge(protocol(lab, "p", **SIZES)).standing == "prospective"
    lab.write("sim.py", f"# Tidied.\ndef trial(N, seed):\n    {body}\n")
    wider = protocol(lab, "q", design={"factors": {"N": [100, 10, 1000]}, "replicates": 2})
    assert bool(warnings(lab, wider)) == foreseen
    assert (lab.judge(wider).standing, lab.study.adjudicate("q").attempt) == ("post-hoc", 2)
    assert_verifies(lab)


def test_28_new_cells_and_a_saturated_outcome_are_fresh(lab):
    lab.write("sim.py", "def trial(N, seed):\n    return {'y': 1 / N}\n")
    lab.judge(protocol(lab, "p", **SIZES))
    further = protocol(lab, "q", design={"factors": {"N": [1000, 2000]}}, **amending("p"))
    assert (warnings(lab, further), lab.judge(further).standing) == (set(), "prospective")
    lab.write("sim.py", "import random\ndef trial(N, seed):\n    return {'y': min(1.0, 5 + random.random())}\n")
    for name in "rs":
        saturated = protocol(lab, name, design={**SIZES["design"], "replicates": 30}, **amending("p"))
        assert (warnings(lab, saturated), lab.judge(saturated).standing) == (set(), "prospective")
    assert_verifies(lab)


def test_28_imports_that_hold_earlier_rows(lab):
    old = rows(1)
    assert imported(lab, "p", old).standing == "declared"
    assert imported(lab, "fresh", rows(2)).standing == "declared"
    mixed = [{"note": "x", "score": row["y"]} for row in random.Random(0).sample(old[10:] + rows(3, 30), 80)]
    renamed = {"columns": {"score": "float"}, "endpoints": {"m": {"method": "mean", "of": "score"}}}
    assert imported(lab, "q", mixed, **renamed).standing == "post-hoc"
    assert lab.study.adjudicate("q").repeats == "p"
    assert_verifies(lab)


def test_a_repeat_of_a_run_long_ago(lab):
    for number in range(20):
        imported(lab, f"p{number}", rows(number))
    assert imported(lab, "q", rows(1)[::-1][5:]).standing == "post-hoc"
    assert {run.close.standing for run in lab.ledger.runs.values() if run.name != "q"} == {"declared"}


@pytest.mark.parametrize(
    ("file", "key", "committed", "standing"),
    [
        ("data.csv", "inputs", True, "retrospective"),
        ("data.csv", "inputs", False, "declared"),
        ("data.json", "pins", False, "retrospective"),
        ("data.py", "pins", False, "retrospective"),
    ],
)
def test_28_a_trial_that_hands_back_a_file(lab, file, key, committed, standing):
    old = rows(1, 40)
    content = {"data.csv": csv(old), "data.json": json.dumps(old), "data.py": f"DATA = {old}"}
    lab.write(file, content[file])
    read = f"re.findall(r'-?[0-9.]+', open('{file}').read())"
    lab.write("sim.py", f"import re\ndef trial(row, seed):\n    return {{'y': float({read}[-1 - row])}}\n")
    if committed:
        commit(lab)
    first = protocol(lab, "p", **ROWS, **{key: [file]})
    assert warnings(lab, first) == (set() if file == "data.py" else {"old-data"})
    assert lab.judge(first).standing == standing
    second = protocol(lab, "q", **ROWS, **{key: [file]})
    assert (warnings(lab, second), lab.judge(second).standing) == ({"will-be-post-hoc"}, "post-hoc")
    assert_verifies(lab)
    (lab.root / file).unlink()
    assert_verifies(lab)


def test_28_a_trial_that_only_reads_its_stimuli_from_a_file(lab):
    lab.write("data.csv", csv(rows(1, 30)))
    given = "float(open('data.csv').read().split()[row + 1])"
    lab.write("sim.py", f"import random\ndef trial(row, seed):\n    return {{'x': {given}, 'y': random.random()}}\n")
    commit(lab)
    keys = {"columns": {"x": "float", "y": "float"}, "endpoints": {"m": {"method": "mean", "of": "y - x"}}}
    for name in "pq":
        assert lab.judge(protocol(lab, name, **ROWS, **keys, inputs=["data.csv"])).standing == "prospective"


@pytest.mark.parametrize(
    ("temperature", "prompt", "standing"),
    [
        (0, "Is {{ N }} odd?", "post-hoc"),
        (1, "Is {{ N }} odd?", "prospective"),
        (0, "{{ draw.uniform(0, N) }}", "prospective"),
    ],
)
def test_28_a_model_at_temperature_zero(lab, temperature, prompt, standing):
    lab.write("agent.py", "def answer(prompt, seed):\n    return '{\"y\": 1}'\n")
    lab.write("ask.jinja", prompt)
    model = {"provider": "scripted", "function": "agent.py:answer", "temperature": temperature}
    keys = {**SIZES, "acquire": {"probe": {"model": model, "prompt": "ask.jinja", "answer": "y"}}}
    lab.judge(protocol(lab, "p", **keys))
    second = protocol(lab, "q", **keys)
    assert (bool(warnings(lab, second)), lab.judge(second).standing) == (standing == "post-hoc", standing)
    model["name"] = "another"
    assert lab.judge(protocol(lab, "r", **keys, **amending("q"))).standing == "prospective"
    assert_verifies(lab)


def closed_as_declared(lab, monkeypatch, revision):
    """A second import of the same rows, by a tool that does not see the repeat."""
    with monkeypatch.context() as patch:
        patch.setattr("audit.steps.closing.derive_standing", lambda *_: ("declared", None))
        if revision:
            patch.setattr("audit.corrections.components.core_revision", lambda _: revision)
        imported(lab, "p", rows(1))
        imported(lab, "q", rows(1) + rows(2, 20))


def test_a_run_closed_under_the_older_rule_shows_todays_standing_and_verifies(lab, monkeypatch):
    closed_as_declared(lab, monkeypatch, 1)
    for command in ("status", "failures", "log", "adjudicate --run q", "table scoreboard", "table macros"):
        assert "post-hoc by today's rule" in " ".join(lab.audit(*command.split()).stdout.split()), command
    verdicts = lab.study.adjudicate("q")
    assert verdicts.standing == "declared"
    assert "standing-today" in [caveat.code for caveat in verdicts.predictions["big"].caveats]
    assert "by today's rule it is post-hoc" in " ".join(lab.audit("verify").stdout.split())
    assert "today" not in lab.audit("adjudicate", "--run", "p").stdout


def test_a_forged_standing_under_the_current_rule_is_a_fault(lab, monkeypatch):
    closed_as_declared(lab, monkeypatch, None)
    assert [fault.code for fault in lab.study.verify().faults] == ["standing-differs"]


def test_28_a_few_coin_flips_handed_back_by_their_row(lab):
    lab.write("data.csv", "won\n" + "\n".join("01101000110111010010"))
    lab.write("sim.py", "def trial(row, seed):\n    return {'y': int(open('data.csv').read().split()[row + 1])}\n")
    design = {"factors": {"row": random.Random(0).sample(range(20), 18)}}
    assert lab.judge(protocol(lab, "p", design=design, inputs=["data.csv"])).standing == "declared"


def test_two_good_solvers_of_one_test_set_are_fresh(lab):
    gold = random.Random(0).sample(range(10_000), 60)
    lab.write("set.jsonl", "".join(json.dumps({"id": n, "gold": each}) + "\n" for n, each in enumerate(gold)))
    solver = "item['gold'] + (random.random() < 0.02)"
    lab.write("sim.py", f"import random\ndef trial(item, seed):\n    return {{'y': {solver}}}\n")
    design = {"items": {"file": "set.jsonl", "id": "id", "keep": ["gold"]}}
    for name in "pq":
        right = {"m": {"method": "mean", "of": "y == gold"}}
        assert lab.judge(protocol(lab, name, design=design, endpoints=right, rule="m > 0.5")).standing == "prospective"
    old = {"m": {"method": "mean", "of": "gold"}}
    assert lab.judge(protocol(lab, "r", design=design, endpoints=old)).standing == "post-hoc"


def test_foreseeing_a_repeat_loads_no_numpy(lab):
    lab.write("sim.py", "def trial(N, seed):\n    return {'y': N}\n")
    lab.judge(protocol(lab, "p", **SIZES))
    said = lab.spawn("file", protocol(lab, "q", **SIZES), env={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()[1]
    assert ("will-be-post-hoc" in said, " numpy" in said) == (True, False)


def test_a_column_of_timings_does_not_hide_a_repeat_and_a_constant_does_not_make_one(lab):
    code = COIN_CODE.replace("import random", "import random, time").replace("0.7}", "0.7, 'other': time.time()}")
    shared = ("200", "40, seed: 1"), ("heads: bool", "heads: bool, other: float")
    lab.judge(lab.coin(*shared, code=code))
    assert lab.judge(lab.coin(*shared, ("id: coin", "id: looser"), code=code)).standing == "post-hoc"
    for name, shift in (("a", 1), ("b", 2)):
        unrelated = COIN_CODE.replace("Random(seed)", f"Random(seed + {shift})").replace("0.7}", "0.7, 'other': 1}")
        assert lab.judge(lab.coin(*shared, ("id: coin", f"id: {name}"), code=unrelated)).standing == "prospective"
