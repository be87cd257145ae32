"""Notebooks, in a real kernel."""

import json

import pytest

from audit.errors import BrokenOffError, InputError, RefusalError
from tests.scripts.training import kept, write

pytest.importorskip("nbclient")
CELLS = ["%time pass\nfrom helper import double", "lr = 9\nseed = 0", "print('fitting')\nval_loss = double(lr) + seed"]
ONCE = {"design": {"factors": {"lr": [0.5, 2]}}}


def notebook(lab, cells=CELLS, tagged=1, output="PRIVATE"):
    stream = {"output_type": "stream", "name": "stdout", "text": output}
    code = [
        {"cell_type": "code", "source": source, "outputs": [stream], "execution_count": len(output)}
        | {"metadata": {"tags": ["parameters"] * (number == tagged)}}
        for number, source in enumerate(cells)
    ]
    prose = {"cell_type": "markdown", "source": output, "metadata": {}}
    kernel = {"kernelspec": {"name": output, "language": "python"}}
    lab.write("fit.ipynb", json.dumps({"cells": [prose, *code], "metadata": kernel, "nbformat": 4}))
    lab.write("helper.py", "def double(x):\n    return 2 * x\n")
    return write(lab, top=ONCE, command=None, read=None, artefacts=None, notebook="fit.ipynb")


def test_parameters_go_in_results_come_out_and_only_the_code_is_pinned(lab):
    assert lab.study.file(notebook(lab)).pins == ["fit.ipynb", "helper.py"]
    assert "PRIVATE" not in lab.git("log", "-p")
    notebook(lab, [*CELLS, "val_loss = 0"])
    with pytest.raises(RefusalError, match="differs from its filing"):
        lab.study.run("train")
    assert not lab.study.file(notebook(lab, output="run again")).new
    lab.study.run("train")
    records = list(lab.study.records("train"))
    assert [record["val_loss"] - record["seed"] for record in records] == [1, 4]
    assert (kept(lab)[0] / "0/stdout.txt").read_text().endswith("fitting\n")
    assert "fitting" in (kept(lab)[0] / "1/out/executed.ipynb").read_text()
    lab.audit("verify")


def test_the_last_cell_can_give_the_record_and_an_error_names_itself(lab):
    lab.study.file(notebook(lab, ["val_loss = 0", "{'val_loss': 1 / (lr - 2)}"], tagged=None))
    with pytest.raises(BrokenOffError, match="ZeroDivisionError"):
        lab.study.run("train")
    assert json.loads(lab.ledger.run("train").records.read_text())["val_loss"] == 1 / -1.5


@pytest.mark.parametrize(
    ("cells", "tagged"), [(CELLS, None), (["lr = 1\nrate = lr * 2", "val_loss = rate"], 0), ([*CELLS, "seed = 4"], 1)]
)
def test_a_notebook_that_would_ignore_a_trials_value_is_refused(lab, cells, tagged):
    with pytest.raises(InputError) as caught:
        lab.study.check(notebook(lab, cells, tagged))
    assert caught.value.code == "bad-parameters"
