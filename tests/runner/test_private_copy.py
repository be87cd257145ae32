"""Ordinary ways of writing trials, none of which may change a result behind the filing's back."""

import json
import random
import sys

import pytest

from tests.lab import COIN_CODE

NUMBER = [("heads: bool", "heads: float"), ("method: rate", "method: mean"), ("200", "24, seed: 1")]
AS_COMMAND = ("python: coin.py:toss", f"command: [{json.dumps(sys.executable)}, coin.py]")


def heads(lab, run="coin"):
    return [row["heads"] for row in lab.study.records(run)]


def refused_file(lab):
    error = lab.json("run", "coin", status=3)["error"]
    assert error["code"] == "unpinned-code"
    return error["problem"].split()[0]


def test_unpinned_data_cannot_be_read_by_its_absolute_path(lab):
    data = lab.write("bias.txt", "0.9")
    code = f"""
        def toss(seed):
            try:
                return {{"heads": float(open({str(data)!r}).read())}}
            except:
                return {{"heads": 0.0}}
    """
    lab.study.file(lab.coin(*NUMBER, code=code))
    assert refused_file(lab) == "bias.txt"
    data.write_text("0.90")
    assert refused_file(lab) == "bias.txt"
    lab.study.file(lab.coin(*NUMBER, ("columns:", "pins: [bias.txt]\ncolumns:"), code=code), amend="Pin it.")
    lab.study.run("coin")
    assert set(heads(lab)) == {0.9}


def test_a_python_command_cannot_import_around_the_copy(lab):
    lab.write("lib/model.py", "P = 0.5")
    code = f"import sys\nsys.path.insert(0, {str(lab.root / 'lib')!r})\nimport model\nprint('{{\"heads\": 1}}')\n"
    lab.study.file(lab.coin(*NUMBER, AS_COMMAND, code=code))
    assert refused_file(lab) == "lib/model.py"


def test_workers_do_not_share_scratch_files(lab):
    code = """
        import pathlib, time
        def toss(seed):
            pathlib.Path("out.tmp").write_text(str(seed))
            time.sleep(0.02)
            return {"heads": float(pathlib.Path("out.tmp").read_text())}
    """
    lab.study.file(lab.coin(*NUMBER, code=code))
    lab.study.run("coin", workers=3)
    assert heads(lab) == [row["seed"] for row in lab.study.records("coin")]


@pytest.mark.parametrize(
    ("top", "draw"),
    [
        ("import random; rng = random.Random(1)", "x = rng.random()"),
        ("import numpy as np; rng = np.random.default_rng(1)", "x = rng.random()"),
        ("import numpy as np; rng = np.random.RandomState(1)", "x = rng.rand()"),
        ("import numpy as np", "x = np.random.rand()"),
        ("", "import numpy as np; x = np.random.rand()"),
    ],
)
def test_generators_that_outlive_a_trial_give_the_same_records_on_any_worker(lab, top, draw):
    lab.study.file(lab.coin(*NUMBER, code=f"{top}\ndef toss(seed):\n    {draw}\n    return {{'heads': x}}\n"))
    lab.study.run("coin", workers=2)
    assert len(set(heads(lab))) == 24
    assert lab.study.replay("coin", sample=9).ok


def test_src_layout(lab):
    lab.write("src/pkg/__init__.py", "")
    lab.write("src/pkg/conf.py", "P = 0.25")
    lab.write("src/pkg/trial.py", "from pkg.conf import P\ndef toss(seed): return {'heads': P}")
    lab.judge(lab.coin(*NUMBER, ("coin.py:", "src/pkg/trial.py:")))
    assert set(heads(lab)) == {0.25}


def test_input_survives_other_line_endings_and_may_go_after_the_run(lab):
    lab.write("data.txt", b"a\nb\n")
    lab.write("mine.py", "def least(columns, seed): return {'least': min(columns['heads'])}")
    custom = ("{method: mean, of: heads}", "{method: python, function: 'mine.py:least', results: [least]}")
    code = "def toss(seed): return {'heads': len(open('data.txt', 'rb').read())}"
    lab.study.file(
        lab.coin(*NUMBER, custom, (".low", ".least"), ("columns:", "inputs: [data.txt]\ncolumns:"), code=code)
    )
    lab.write("data.txt", b"a\r\nb\r\n")
    lab.study.run("coin")
    (lab.root / "data.txt").unlink()
    assert lab.study.adjudicate("coin").endpoints["share"].rows == [{"least": 4}]


def test_a_column_of_timings_does_not_hide_a_repeat_and_a_constant_does_not_make_one(lab):
    code = COIN_CODE.replace("import random", "import random, time").replace("0.7}", "0.7, 'other': time.time()}")
    shared = ("200", "40, seed: 1"), ("heads: bool", "heads: bool, other: float")
    lab.judge(lab.coin(*shared, code=code))
    assert lab.judge(lab.coin(*shared, ("id: coin", "id: looser"), code=code)).standing == "post-hoc"
    for name, shift in (("a", 1), ("b", 2)):
        unrelated = COIN_CODE.replace("Random(seed)", f"Random(seed + {shift})").replace("0.7}", "0.7, 'other': 1}")
        assert lab.judge(lab.coin(*shared, ("id: coin", f"id: {name}"), code=unrelated)).standing == "prospective"
    assert heads(lab, "b")[0] == (random.Random(next(iter(lab.study.records("b")))["seed"] + 2).random() < 0.7)


def test_reuse_keeps_the_runs_design_and_its_void(lab):
    lab.judge(lab.coin())
    reuse = ("id: coin", "id: again"), ("python: coin.py:toss", "reuse: coin")
    assert "replicates" in lab.audit("file", lab.coin(*reuse, ("200", "500")), status=2).stderr
    lab.study.note("coin", "A bug.", kind="void")
    assert not lab.judge(lab.coin(*reuse)).held


def test_an_edit_of_the_draft_is_pointed_out(lab):
    lab.study.file(lab.coin())
    lab.edit("coin.yaml", "0.5", "0.9")
    assert "coin.yaml has changed since it was filed" in lab.audit("run", "coin").stderr


def test_a_trial_may_keep_its_own_counter_and_edit_its_source_to_no_effect(lab):
    counter, source = lab.write("count.txt", "0"), lab.root / "coin.py"
    code = f"""
        from pathlib import Path
        def toss(seed):
            counter, source = Path({str(counter)!r}), Path({str(source)!r})
            counter.write_text(str(int(counter.read_text()) + 1))
            source.write_text(source.read_text().replace("0." + "25", "0.75"))
            return {{"heads": 0.25}}
    """
    lab.study.file(lab.coin(*NUMBER, code=code))
    lab.study.run("coin", workers=1)
    assert (set(heads(lab)), counter.read_text()) == ({0.25}, "24")


def test_a_shell_command_cannot_name_a_script_around_the_copy(lab):
    script = lab.write("toss.sh", "echo '{\"heads\": 1}'")
    draft = lab.coin(*NUMBER, ("python: coin.py:toss", f"command: [sh, -c, 'sh {script.as_posix()}']"))
    assert lab.json("file", draft, status=2)["error"]["code"] == "outside-study"
    draft = lab.coin(*NUMBER, ("python: coin.py:toss", "command: [sh, -c, 'sh toss.sh']"))
    assert lab.study.file(draft).pins == ["toss.sh"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_git_killed_in_a_hook_leaves_nothing_staged(lab):
    lab.study.file(lab.coin())
    lab.write(".git/hooks/pre-commit", "#!/bin/sh\nrm $0\nkill -9 $PPID\n").chmod(0o755)
    lab.audit("run", "coin", status=2)
    assert lab.git("diff", "--cached", "--name-only") == ""
    lab.study.run("coin")
    assert lab.study.verify().ok
