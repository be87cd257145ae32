import json
import random
import re
from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from audit.errors import InputError
from tests.sources.probe.server import Server
from tests.standing.studies import assert_verifies, csv, protocol, warnings

NOISE = "import random\n\n\ndef trial(item, seed):\n    return {'y': random.Random(seed).random()}\n"
FIXED = "def trial(item, seed):\n    return {'y': item * 37 % 11}\n"
ITEMS = {"design": {"factors": {"item": list(range(100))}, "seed": 1}}


@pytest.mark.parametrize(
    ("code", "limits", "standing"),
    [(FIXED, [5, 10, 5], "prospective"), (FIXED, [11], "post-hoc"), (NOISE, [100], "prospective")],
)
def test_30_a_tenth_of_a_run_is_free_and_fresh_seeds_always_are(lab, code, limits, standing):
    lab.write("sim.py", code)
    draft = protocol(lab, "p", **ITEMS)
    tried = [record for limit in limits for record in lab.study.try_(draft, limit=limit).records]
    assert len(tried) == sum(limits)
    assert bool(warnings(lab, draft)) == (standing == "post-hoc")
    assert [each.trials for each in lab.study.file(draft).tryouts] == limits
    assert lab.judge(draft).standing == standing
    assert not {record["seed"] for record in tried} & {record["seed"] for record in lab.study.records("p")}
    for command in ("status", "log", "adjudicate --run p"):
        assert "tryout" in lab.audit(*command.split()).stdout
    assert_verifies(lab)


def test_30_another_id_does_not_shed_a_tryout(lab):
    lab.write("sim.py", FIXED)
    lab.study.try_(protocol(lab, "scratch", **ITEMS), limit=100)
    verdicts = lab.judge(protocol(lab, "p", **ITEMS))
    assert (verdicts.standing, verdicts.repeats, len(verdicts.tryouts)) == ("post-hoc", "a tryout of scratch", 1)


def test_30_the_hash_is_committed_before_anything_runs(lab):
    log = f"subprocess.check_output(['git', 'log', '-p'], cwd={str(lab.root)!r}, text=True)"
    lab.write("sim.py", f"import subprocess\nSEEN = {log}\ndef trial(seed):\n    return {{'y': 1, 'log': SEEN}}\n")
    shown = lab.json("try", protocol(lab, "p", columns={"y": "float", "log": "str"}))
    assert shown["sha256"] in shown["records"][0]["log"]
    assert shown["endpoints"]["m"]["rows"][0]["value"] == 1
    assert "predictions" not in shown


def test_a_crash_is_shown_and_is_no_failure_and_blocks_nothing(lab):
    lab.write("sim.py", "def trial(item, seed):\n    return {'y': 1 / 0}\n")
    draft = protocol(lab, "p", **ITEMS)
    assert "ZeroDivisionError" in lab.audit("try", draft, status=5).output
    assert lab.study.failures().failures == []
    lab.write("sim.py", NOISE)
    verdicts = lab.judge(draft)
    assert (verdicts.standing, verdicts.attempt, verdicts.tryouts[0].error) == ("prospective", 1, "trial-failed")
    assert_verifies(lab)


def test_a_probe_shows_its_replies_and_the_cost_of_the_full_run(lab):
    lab.write("agent.py", "def answer(prompt, seed):\n    return '{\"y\": 7}'\n")
    lab.write("ask.jinja", "Item {{ item }}?")
    model = {"provider": "scripted", "function": "agent.py:answer", "prices": {"call": 0.25}}
    draft = protocol(lab, "p", **ITEMS, acquire={"probe": {"model": model, "prompt": "ask.jinja", "answer": "y"}})
    shown = lab.json("try", draft)
    assert (shown["full_cost"], [each["reply"] for each in shown["replies"]]) == (25, ['{"y": 7}'] * 5)
    assert "Item 0?" in lab.audit("try", draft).stdout


def test_hashed_records_of_a_tryout_stay_out_of_git(lab):
    lab.write("sim.py", FIXED.replace("item * 37 % 11", "4242.125"))
    draft = protocol(lab, "p", **ITEMS, records="hashed")
    lab.study.try_(draft, limit=50)
    assert "4242.125" not in lab.git("log", "-p")
    assert lab.judge(draft).standing == "post-hoc"


def test_31_with_data_files_it_is_blind(lab):
    draw = random.Random(1)
    rows = [{"arm": arm, "y": round(draw.gauss(7000 if arm == "t" else 3000, 9), 2)} for arm in "tc" * 20]
    rows[0]["y"] = ""
    keys = {
        "design": {"factors": {"arm": ["t", "c"]}, "replicates": 20},
        "acquire": "external",
        "unit": "record",
        "missing": "drop",
        "exclude": {"peek": "arm == 't' and y > 5000"},
        "endpoints": {
            "m": {"method": "mean", "of": "y"},
            "gap": {"method": "difference", "of": "y", "between": {"arm": ["t", "c"]}, "test": "welch"},
        },
    }
    draft, data = protocol(lab, "p", **keys), lab.write("data.csv", csv(rows))
    shown = lab.json("try", draft, data)
    assert (shown["size"], shown["missing"], shown["records"]) == (40, {"y": 1}, [])
    assert (shown["excluded"], shown["uncounted"]) == ({}, ["peek"])
    assert shown["endpoints"]["gap"]["rows"][0]["value"] == "computed"
    assert not re.search(r"\d{3}", lab.audit("try", draft, data).stdout)
    assert str(rows[1]["y"]) not in lab.git("log", "-p")
    lab.study.file(draft)
    assert lab.study.import_("p", data).standing == "declared"
    assert_verifies(lab)
    assert "`y`" in lab.audit("try", draft, lab.write("other.csv", "arm,z\nt,1\n"), status=2).output


def shown_blind(lab, highs, **keys):
    """All that a tryout shows of twenty people, of whom so many have a high outcome."""
    rows = [{"who": i, "y": 10 * (i < highs) + i / 50, "age": 20 + i, "note": i if i % 3 else ""} for i in range(20)]
    keys = {
        "acquire": "external",
        "columns": {"who": "int", "y": "float", "age": "int", "note": "float"},
        "derive": {"high": "y > 5"},
        "stopping": {"records": 20},
        "unit": "who",
        "missing": "drop",
        "endpoints": {"m": {"method": "mean", "of": "y"}, "each": {"method": "mean", "of": "y + note", "by": "who"}},
    } | keys
    shown = lab.study.try_(protocol(lab, "p", **keys), lab.write("data.csv", csv(rows)))
    assert not shown.errors
    return replace(shown, entry="")


@pytest.mark.parametrize(
    "keys",
    [
        {"exclude": {"peek": "y > 5"}},
        {"exclude": {"peek": "high", "rest": "count() < 14 and age > 38"}},
        {"exclude": {"peek": "high"}, "stopping": {"units": {"who": {"size": 20, "after_exclusions": True}}}},
        {"stopping": {"units": {"who": {"size": 10, "per": "high"}}}},
        {"acquire": {"external": {"where": "y > 5"}}},
        {
            "endpoints": {
                "m": {"method": "mean", "of": "y"},
                "each": {"method": "mean", "of": "y + note", "where": "high", "by": "who"},
            }
        },
    ],
)
def test_no_blind_count_moves_with_the_outcome(lab, keys):
    assert shown_blind(lab, 4, **keys) == shown_blind(lab, 9, **keys)


def test_counts_that_no_outcome_shapes_are_shown(lab):
    stopping = {"units": {"who": {"size": 20, "after_exclusions": True}}}
    shown = shown_blind(lab, 4, exclude={"old": "age > 36", "blank": "missing(y) or missing(note)"}, stopping=stopping)
    assert (shown.excluded, shown.uncounted, shown.missing) == ({"old": 3, "blank": 7}, [], {"note": 7})
    assert "there are 11" in shown.size_problem


def test_what_cannot_be_tried_leaves_no_trace(lab):
    lab.write("sim.py", NOISE)
    waiting = protocol(lab, "q", acquire="external", stopping={"records": 5}, unit="record")
    for arguments in ([protocol(lab, "p", **ITEMS), "sim.py"], [waiting], [waiting, "absent.csv"]):
        with pytest.raises(InputError):
            lab.study.try_(*arguments)
    assert not lab.ledger.entries


def write_items(lab, file, numbers):
    lab.write(file, "".join(json.dumps({"id": f"q{n}", "question": f"Is {n} big?"}) + "\n" for n in numbers))
    return {"items": {"file": file, "id": "id"}}


def test_30_five_of_a_hundred_items_and_a_whole_development_set_cost_no_standing(lab):
    with ExitStack() as stack:
        stack.callback((server := Server()).stop)
        server.behave = lambda asked: asked.say(json.dumps({"y": len(asked.asked.prompt) % 2}))
        lab.write("ask.jinja", "{{ item.question }}")
        model = server.block(temperature=0)
        source = {"acquire": {"probe": {"model": model, "prompt": "ask.jinja", "answer": "y"}}}
        lab.study.try_(protocol(lab, "p", design=write_items(lab, "dev.jsonl", range(200, 230)), **source), limit=30)
        draft = protocol(lab, "p", design=write_items(lab, "test.jsonl", range(100)), **source)
        assert (lab.study.try_(draft).trials, len(server.requests), warnings(lab, draft)) == (5, 35, set())
        assert lab.judge(draft).standing == "prospective"
        more = protocol(lab, "q", design=write_items(lab, "more.jsonl", range(130, 60, -1)), **source)
        assert lab.judge(more).standing == "post-hoc"
    assert_verifies(lab)


def test_a_tryout_gets_no_look_at_a_seal(lab):
    data = lab.write("data.csv", "y\n1\n2\n3\n")
    lab.audit("seal", "test", data)
    draft = protocol(lab, "p", acquire="external", stopping={"records": 3}, unit="record")
    assert lab.json("try", draft, data, status=3)["error"]["code"] == "sealed"
