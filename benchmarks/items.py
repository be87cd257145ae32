"""Memory as a test set grows, and importing a harness's log."""

import json
import sys

from benchmarks.timing import AUDIT, Row, audit, cost, peak_megabytes, run, scratch_study

ITEMS = """\
format: 2
id: items
title: Items
foreknowledge: none
design: {items: {file: items.jsonl, id: id, keep: [topic]}}
acquire: {python: trial.py:trial}
columns: {long: bool}
records: hashed
endpoints: {share: {method: rate, of: long}}
"""
LOG = """\
format: 2
id: log
title: A log
foreknowledge: unseen
acquire: external
columns: {model: str, task: str, item: int, epoch: int, includes: bool}
stopping: {records: 10000}
unit: item
endpoints: {share: {method: rate, of: includes}}
"""
# One real sample, with its transcript, written 10,000 times by Inspect's own writer.
WRITE = """\
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.scorer import includes

task = Task(dataset=[Sample(id=1, input="What is it? " * 20, target="Default")], scorer=includes())
[log] = eval(task, model="mockllm/model", log_dir="first", display="none")
log.samples = [log.samples[0].model_copy(update={"id": number, "uuid": str(number)}) for number in range(1, 10001)]
write_eval_log(log, "log.eval")
"""


def peaks(count):
    with scratch_study() as study:
        with (study / "items.jsonl").open("w", encoding="utf-8") as items:
            for number in range(count):
                item = {"id": f"q{number}", "question": f"{number}. " + "What is it? " * 25, "topic": "ab"[number % 2]}
                print(json.dumps(item), file=items)
        (study / "trial.py").write_text("def trial(item, seed):\n    return {'long': len(item['question']) > 305}\n")
        (study / "items.yaml").write_text(ITEMS)
        return max(peak_megabytes(*AUDIT, *step, cwd=study) for step in (("file", "items.yaml"), ("run", "items")))


def memory():
    small, large = peaks(10_000), peaks(100_000)
    yield Row("File and run 100,000 items, peak memory", large, "10,000 items", small, 0.8, "MB")
    yield Row("File and run 1,000,000 items, peak memory", peaks(1_000_000), "the limit", 500, 1, "MB")


def inspect_log():
    with scratch_study() as study:
        run(sys.executable, "-c", WRITE, cwd=study)
        (study / "log.yaml").write_text(LOG)
        audit(study, "file", "log.yaml")
        ours = cost(lambda: audit(study, "import", "log", "log.eval")).cpu
        for reader, target in (("read_eval_log", 2), ("read_eval_log_sample_summaries", None)):
            code = f"from inspect_ai.log import {reader}; {reader}('log.eval')"
            theirs = cost(lambda code=code: run(sys.executable, "-c", code, cwd=study)).cpu
            yield Row("Import an Inspect log of 10,000 samples", ours, f"its `{reader}`", theirs, target)


def measure():
    yield from inspect_log()
    yield from memory()
