"""Inspect's tasks and logs, from the real Inspect with its mock model; and lm-evaluation-harness's samples."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from audit.errors import InputError
from audit.formats.reading import read_columns
from audit.testing import check_format
from tests.scripts.training import kept, write

TASK = """\
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import f1, includes
from inspect_ai.solver import solver


@solver
def answer(shift):
    async def solve(state, generate):
        from inspect_ai.model._generate_config import active_generate_config

        right = (state.sample_id + shift) % 4 < (3 if get_model().name == "big" else 1)
        state.metadata["given_seed"] = active_generate_config().seed
        state.output = ModelOutput.from_content("mock", "yes indeed" if right else "never")
        return state

    return solve


@task
def quiz(shift=0):
    samples = [Sample(id=n, input="?", target="yes", metadata={"topic": "ab"[n % 2], "essay": "z " * 900}) for n in range(1, 13)]
    return Task(dataset=samples, solver=answer(shift), scorer=[includes(), f1()])
"""  # noqa: E501
WRITE = """\
import json
from inspect_ai import eval

logs = [
    eval("task.py", model=f"mockllm/{model}", epochs=2, log_dir="logs", log_format=form, display="none")[0]
    for model, form in (("big", "eval"), ("small", "json"))
]
rows = [[log.eval.model, s.id, s.epoch, s.scores["includes"].value, s.scores["f1"].value] for log in logs for s in log.samples]
json.dump({"rows": rows, "accuracy": [log.results.scores[0].metrics["accuracy"].value for log in logs]}, open("own.json", "w"))
"""  # noqa: E501


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    if not find_spec("inspect_ai"):
        pytest.skip("Inspect is not installed.")
    folder = tmp_path_factory.mktemp("inspect")
    (folder / "task.py").write_text(TASK)
    subprocess.run([sys.executable, "-c", WRITE], cwd=folder, check=True, capture_output=True)
    (folder / "logs/logs.json").write_text("{}")
    return folder / "logs", json.loads((folder / "own.json").read_text())


def imported(lab, path, columns, count, of, external=None):
    keys = {"format": 2, "id": "log", "title": "Logs", "foreknowledge": "unseen", "unit": "item"}
    keys |= {"acquire": {"external": external or {}}, "columns": columns, "stopping": {"records": count}}
    keys |= {"endpoints": {"share": {"method": "mean", "of": of, "by": "model"}}}
    lab.study.file(lab.write("log.yaml", json.dumps(keys)))
    lab.study.import_("log", path)
    return list(lab.study.records("log")), [row["value"] for row in lab.study.adjudicate("log").endpoints["share"].rows]


def test_both_kinds_of_log_give_what_inspect_itself_reads(lab, logs):
    folder, own = logs
    columns = {"model": "str", "task": ["quiz"], "item": "int", "epoch": "int", "includes": "bool", "f1": "float"}
    records, shares = imported(lab, folder, {**columns, "topic": ["a", "b"], "essay": "str"}, 48, "includes")
    rows = [[r["model"], r["item"], r["epoch"], "IC"[r["includes"]], r["f1"]] for r in records]
    assert sorted(rows) == sorted(own["rows"])
    assert shares == own["accuracy"] == [0.75, 0.25]
    assert {record["essay"].strip() for record in records} == {("z " * 900).strip()}


@pytest.mark.parametrize("pattern", ["2*.json", "*.eval"])
def test_inspects_logs_keep_the_contract(logs, pattern):
    check_format("inspect", next(logs[0].glob(pattern)))


def test_an_unfinished_or_damaged_log_is_refused(logs, tmp_path):
    [plain], [packed] = logs[0].glob("2*.json"), logs[0].glob("*.eval")
    (tmp_path / "a.json").write_bytes(plain.read_bytes().replace(b'"success"', b'"cancelled"', 1))
    (tmp_path / "b.eval").write_bytes(packed.read_bytes()[:-200])
    for name, code in (("a.json", "unfinished-log"), ("b.eval", "bad-file")):
        with pytest.raises(InputError) as caught:
            read_columns(tmp_path / name)
        assert caught.value.code == code


def test_a_pinned_task_runs_with_the_filed_models_and_seeds(lab, logs):
    design = {"factors": {"model": ["big", "small"]}, "constants": {"shift": 1}}
    gap = {"method": "difference", "of": "includes", "between": {"model": ["big", "small"]}}
    keys = {"command": None, "read": None, "artefacts": None, "inspect": "train.py@quiz", "options": {"epochs": 2}}
    keys |= {"models": {"big": "mockllm/big", "small": {"name": "mockllm/small"}}}
    columns = {"includes": "bool", "given_seed": "int"}
    judged = lab.judge(write(lab, TASK, columns, {"design": design, "endpoints": {"gap": gap}}, **keys))
    records = list(lab.study.records("train"))
    assert [(r["item"], r["epoch"], r["includes"]) for r in records[:24]] == [
        (str(n), epoch, (n + 1) % 4 < 3) for n in range(1, 13) for epoch in (1, 2)
    ]
    assert all(record["given_seed"] == record["seed"] for record in records)
    assert (judged.endpoints["gap"].rows[0]["value"], judged.endpoints["gap"].rows[0]["n"]) == (0.5, 12)
    assert "scripted" in judged.labels
    assert len(list(kept(lab)[0].glob("*/out/*.eval"))) == 2
    lab.audit("verify")


def samples(lab, filters=("strict-match", "flexible-extract"), named=True):
    """As `evaluator.evaluate` and `EvaluationTracker.save_results_samples` of version 0.4.13 write them."""
    for model, right in (("lab__big", 6), ("lab__small", 2)):
        lines = [
            {"doc_id": n, "doc": {"question": "?", "level": n % 2}, "target": "4", "arguments": {"gen_args_0": {}}}
            | {"resps": [["4"]], "filtered_resps": ["4"]}
            | ({"filter": name, "metrics": ["exact_match"]} if named else {})
            | {"doc_hash": "a", "prompt_hash": "b", "target_hash": "c", "exact_match": float(n < right + lenient)}
            for lenient, name in enumerate(filters)
            for n in range(8)
        ]
        date = "2026-03-01T10-00-00.123456"
        lab.write(f"out/{model}/samples_gsm8k_cot_{date}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        lab.write(f"out/{model}/results_{date}.json", json.dumps({"results": {}, "model_name": model}))
    return lab.root / "out"


LABELS = {"model": ["lab/big", "lab/small"], "task": ["gsm8k_cot"], "item": "int", "epoch": "int", "level": "int"}


@pytest.mark.parametrize(
    ("keys", "columns", "external", "shares"),
    [
        ({"filters": ["none"]}, {"exact_match": "bool", "model": ["lab__big", "lab__small"]}, {}, [0.75, 0.25]),
        ({}, {"exact_match_flexible_extract": "bool"}, {}, [0.875, 0.375]),
        ({"named": False}, {"exact_match_1": "float"}, {}, [0.75, 0.25]),
        ({}, {"exact_match": "bool", "filter": "str"}, {"where": "filter == 'strict-match'"}, [0.75, 0.25]),
    ],
)
def test_a_document_counts_once_whatever_its_filters(lab, keys, columns, external, shares):
    assert imported(lab, samples(lab, **keys), LABELS | columns, 16, next(iter(columns)), external)[1] == shares


def test_the_samples_keep_the_contract(lab):
    check_format("lm-eval", next(samples(lab).glob("*/samples_*")))


def test_a_metric_under_two_filters_must_be_chosen(lab):
    with pytest.raises(InputError, match="`exact_match_strict_match` or `exact_match_flexible_extract`"):
        imported(lab, samples(lab), LABELS | {"exact_match": "bool"}, 16, "exact_match")
