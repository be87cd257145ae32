"""Ordinary ways of writing trials, none of which may change a result behind the filing's back."""

import json
import sys

import pytest

NUMBER = [("heads: bool", "heads: float"), ("method: rate", "method: mean"), ("200", "24, seed: 1")]
AS_COMMAND = ("python: coin.py:toss", f"command: [{json.dumps(sys.executable)}, coin.py]")


def heads(lab):
    return [row["heads"] for row in lab.study.records("coin")]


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
