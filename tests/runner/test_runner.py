import json
import random
import signal
import sys
import time

import pytest

from audit import BrokenOffError, InputError, RefusalError

TWO_CELLS = ("{replicates: 200}", "{replicates: 30, seed: 5, factors: {arm: [a, b]}}")
NUMBER = [("heads: bool", "heads: float"), ("method: rate", "method: mean")]


def records(lab, run="coin"):
    return list(lab.study.records(run))


def test_records_are_what_the_function_returns_for_each_seed(lab):
    verdicts = lab.judge(lab.coin())
    rows = records(lab)
    assert [row["replicate"] for row in rows] == list(range(200))
    assert all(row["heads"] == (random.Random(row["seed"]).random() < 0.7) for row in rows)
    assert (verdicts.standing, verdicts.held) == ("prospective", True)


def test_records_do_not_depend_on_workers_even_with_the_global_generator(lab):
    code = """
        import random
        random.seed(0)
        def toss(seed, arm):
            print("noise")
            return {"heads": random.random()}
    """
    for name, workers in (("one", 1), ("three", 3)):
        lab.study.file(lab.coin(TWO_CELLS, *NUMBER, ("id: coin", f"id: {name}"), code=code))
        lab.study.run(name, workers=workers)
    assert records(lab, "one") == records(lab, "three")
    assert len({row["heads"] for row in records(lab, "one")}) == 60


def test_failed_trial_shows_the_users_traceback_and_the_run_resumes(lab, tmp_path):
    calls, gate = tmp_path / "calls", tmp_path / "open"
    code = f"""
        import os
        def toss(seed, arm):
            with open({str(calls)!r}, "a") as log:
                if log.tell() >= 20 and not os.path.exists({str(gate)!r}):
                    raise KeyError("no luck")
                log.write("x")
            return {{"heads": True}}
    """
    lab.study.file(lab.coin(TWO_CELLS, code=code))
    said = lab.audit("run", "coin", "--workers", 1, status=5).stderr
    assert 'File "coin.py", line 6, in toss' in said
    assert "arm=a, replicate=10, seed=" in said
    assert "worker.py" not in said
    assert lab.json("adjudicate", "--run", "coin", status=3)["error"]["code"] == "run-open"
    assert lab.json("file", lab.coin(("200", "9")), "--amend", "why", status=3)["error"]["code"] == "already-recorded"
    gate.touch()
    assert lab.study.run("coin", as_filed=True).records == 60
    assert calls.read_text() == "x" * 60
    assert lab.git("status", "--short", "ledger", "HASHES.txt") == ""


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ("{'heads': 1}", "`heads` must be true or false"),
        ("{'head': True}", "Did you mean `heads`"),
        ("{}", "`heads` is absent"),
        ("{'heads': True, 'seed': -1}", "`seed` is -1"),
        ("True", "not a mapping"),
    ],
)
def test_record_that_does_not_match_stops_the_run_and_can_be_amended(lab, returned, words):
    lab.study.file(lab.coin(code=f"def toss(seed):\n    return {returned}\n"))
    with pytest.raises(BrokenOffError, match=words):
        lab.study.run("coin")
    assert lab.study.file(lab.coin(), amend="a slip").revision == 2
    assert lab.study.run("coin").run == "coin"
    assert [(each.run, each.outcome) for each in lab.study.failures().failures] == [
        ("coin.0.1", "abandoned"),
        ("coin", "open"),
    ]


def test_numpy_values_lists_and_nan(lab):
    code = "import numpy as np\ndef toss(seed):\n    return [{'heads': np.float32(0.5)}, {'heads': float('nan')}]\n"
    verdicts = lab.judge(lab.coin(("200", "3"), *NUMBER, code=code))
    assert [row["heads"] for row in records(lab)] == [0.5, None] * 3
    assert verdicts.predictions["biased"].verdict == "inconclusive"


def test_imports_are_pinned_transitively_and_nothing_else_is_visible(lab):
    code = """
        import os
        from lib import a
        def toss(seed):
            return {"heads": a.yes and not os.path.exists("other.py")}
    """
    for path, text in {"lib/__init__.py": "", "lib/a.py": "from .b import yes", "lib/b.py": "yes = True"}.items():
        lab.write(path, text)
    lab.write("other.py", "")
    assert lab.study.file(lab.coin(code=code)).pins == ["coin.py", "lib/__init__.py", "lib/a.py", "lib/b.py"]
    lab.write("lib/b.py", "yes = False")
    with pytest.raises(RefusalError, match=r"lib/b\.py"):
        lab.study.run("coin")
    lab.study.run("coin", as_filed=True)
    assert all(row["heads"] for row in records(lab))


def test_code_that_cannot_load_starts_no_run(lab):
    lab.study.file(lab.coin(code="import no_such_package\ndef toss(seed): pass\n"))
    before = lab.snapshot()
    with pytest.raises(InputError, match="no_such_package"):
        lab.study.run("coin")
    assert lab.snapshot() == before


SCRIPT = """
    import json, random, sys
    for line in sys.stdin:
        given = json.loads(line)
        if given["seed"] % 7 == 0 and "--flaky" in sys.argv:
            sys.exit("unlucky")
        print(json.dumps({"heads": random.Random(given["seed"]).random() < 0.7}))
"""


@pytest.mark.parametrize("options", ["", ", batch: 4"])
def test_command_trials_with_failures_recorded_as_missing(lab, options):
    lab.write("toss.py", SCRIPT)
    command = f"command: [{json.dumps(sys.executable)}, toss.py, --flaky], on_error: missing{options}"
    lab.study.file(lab.coin(("200", "14, seed: 3"), ("python: coin.py:toss", command)))
    run = lab.study.run("coin")
    rows = records(lab)
    assert [row["heads"] for row in rows] == [
        random.Random(row["seed"]).random() < 0.7 if row["seed"] % 7 else None for row in rows
    ]
    assert run.failed_trials == sum(row["heads"] is None for row in rows) > 0


@pytest.mark.parametrize("fate", ["time.sleep(60)", "os._exit(9)"])
def test_trial_that_hangs_or_dies_is_missing(lab, fate):
    code = f"import os, time\ndef toss(seed, arm):\n    if arm == 'a': {fate}\n    return {{'heads': True}}\n"
    design = ("{replicates: 200}", "{factors: {arm: [a, b]}}")
    lab.study.file(lab.coin(design, ("coin.py:toss", "coin.py:toss, timeout: 2, on_error: missing"), code=code))
    lab.study.run("coin")
    assert [row["heads"] for row in records(lab)] == [None, True]


SLOW = "import time\ndef toss(seed):\n    time.sleep(0.02)\n    return {'heads': True}\n"


def test_a_cap_ends_the_run_outside_its_rule(lab):
    verdicts = lab.judge(lab.coin(("columns:", "stopping: {max_seconds: 0.3}\ncolumns:"), code=SLOW))
    assert (verdicts.ending, verdicts.predictions["biased"].verdict) == ("outside-rule", "inconclusive")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_keeps_what_finished(lab):
    lab.study.file(lab.coin(("200", "100"), code=SLOW))
    with lab.spawn("run", "coin", "--workers", 1) as process:
        while process.poll() is None and not any(file.stat().st_size for file in lab.root.glob("ledger/runs/*/rec*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 5
    assert 0 < len(records(lab)) < 100
    assert lab.study.run("coin", workers=4).records == 100


def test_repeat_needs_a_reason_and_gets_new_seeds(lab):
    lab.judge(lab.coin())
    assert lab.json("run", "coin", status=3)["error"]["code"] == "already-run"
    assert lab.json("run", "coin", "--again", "curious")["run"] == "coin.2"
    assert not {row["seed"] for row in records(lab)} & {row["seed"] for row in records(lab, "coin.2")}
    assert "not the run that counts" in lab.audit("adjudicate", "--run", "coin.2").stdout


def test_filed_package_version_is_checked(lab):
    lab.study.file(lab.coin(("columns:", "environment: {packages: {NumPy: 0.10}}\ncolumns:")))
    assert "NumPy 0.10," in lab.json("run", "coin", status=3)["error"]["problem"]


def test_reuse_is_post_hoc_and_inherits_the_design(lab):
    lab.judge(lab.coin(TWO_CELLS, code="def toss(seed, arm):\n    return {'heads': arm == 'a' and seed % 10 > 0}\n"))
    again = lab.coin(
        ("id: coin", "id: again"),
        ("design: {replicates: 200}\n", ""),
        ("python: coin.py:toss", "reuse: coin"),
        ("of: heads", "of: heads, where: arm == 'a'"),
    )
    verdicts = lab.judge(again)
    assert (verdicts.standing, verdicts.repeats, verdicts.held) == ("post-hoc", "coin", True)


def test_constant_is_taken_from_an_adjudicated_run(lab):
    share = lab.judge(lab.coin()).endpoints["share"].rows[0]["value"]
    linked = lab.coin(
        ("id: coin", "id: next"),
        ("replicates: 200", "replicates: 2, constants: {p: {run: coin, endpoint: share}}"),
        *NUMBER,
        code="def toss(seed, p):\n    return {'heads': p}\n",
    )
    lab.judge(linked)
    assert [row["heads"] for row in records(lab, "next")] == [share, share]
    assert lab.ledger.filings["next"].entry.links[0].adjudication == lab.ledger.run("coin").adjudication_digest


def test_quick_trials_that_seldom_use_the_global_generator_are_seeded_too(lab):
    code = "import random\ndef toss(seed):\n    return {'heads': 0.5 if seed % 50 else random.random()}\n"
    lab.study.file(lab.coin(("200", "1000, seed: 1"), *NUMBER, code=code))
    lab.study.run("coin", workers=2)
    drawn = {row["seed"]: row["heads"] for row in records(lab) if row["seed"] % 50 == 0}
    assert drawn == {seed: random.Random(seed + 2**31).random() for seed in drawn} != {}
