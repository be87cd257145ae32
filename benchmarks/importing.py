"""Importing and judging, as whole processes, against preregister 0.1.0 and against libraries merely reading.

The baselines take most of this module's time, which is over a minute.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import AUDIT, Row, audit, cost, peak_megabytes, run, scratch_study

PROTOCOL = """\
format: 1
id: warmup
title: Warm-up raises the score
foreknowledge: none
design: {{factors: {{condition: [baseline, warmup]}}, replicates: {replicates}}}
acquire: external
unit: record
records: {records}
columns: {{seed: int, score: float}}
endpoints:
  gain: {{method: difference, of: score, between: {{condition: [warmup, baseline]}}, test: welch{bootstrap}}}
predictions:
  raises: {{claim: Warm-up raises the score., criteria: {{above: gain.low > 0}}}}
"""
ANY_PROTOCOL = """\
format: 1
id: any
title: Any table
foreknowledge: none
acquire: {{external: {external}}}
columns: {columns}
stopping: {{records: [1, 1000000]}}
endpoints: {{level: {{method: mean, of: {first}}}}}
predictions:
  high: {{claim: It is high., criteria: {{above: level > 1}}}}
"""
THEIR_PROTOCOL = """\
study: warmup
conditions:
  baseline: {{role: control, config: {{warmup: 0}}}}
  warmup: {{role: treatment, config: {{warmup: 1000}}}}
metrics:
  score: {{version: "1", higher_is_better: true}}
predictions:
  - id: raises
    hypothesis: Warm-up raises the score.
    metric: score
    comparison: "warmup - baseline > 0"
    min_effect: 0.5
    stopping_rule: exactly {replicates} seeds per condition
    analysis: {{test: {test}, aggregation: mean, alpha: 0.05, n_seeds: {replicates}}}
    gates: [{{type: ControlPresent}}]
"""
STEPS = (("import", "warmup"), ("adjudicate", "--run", "warmup", "--check"))


def results(size):
    """As an experiment tracker exports them. Three of the six columns are declared."""
    index = np.arange(size)
    return pl.DataFrame({"seed": index // 2, "score": np.random.default_rng(1).normal(index % 2, 4)}).with_columns(
        run_id=pl.format("run-{}", pl.int_range(size)),
        condition=pl.Series(["baseline", "warmup"]).gather(index % 2),
        status=pl.lit("finished"),
        started_at=pl.lit(datetime.now(UTC).isoformat()),
    )


def preregister():
    """Its command, in a scratch environment that is made once."""
    home = Path.home() / ".cache" / "audit-benchmarks" / "preregister-0.1.0"
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    if not shutil.which("preregister", path=programs):
        run(sys.executable, "-m", "venv", home)
        run(programs / "python", "-m", "pip", "install", "--quiet", "preregister==0.1.0")
    return shutil.which("preregister", path=programs)


def their_costs(size, test):
    program = preregister()
    with scratch_study() as study:
        run(program, "init", cwd=study)
        (study / "prereg.yaml").write_text(THEIR_PROTOCOL.format(replicates=size // 2, test=test), encoding="utf-8")
        run(program, "register", cwd=study)
        run(program, "gate", cwd=study)
        runs = results(size).with_columns(metrics=pl.struct("score")).drop("score").to_dicts()
        (study / "runs.json").write_text(json.dumps(runs), encoding="utf-8")

        def judge():
            run(program, "link", "--json", "runs.json", cwd=study)
            assert "CONFIRMED" in run(program, "analyze", cwd=study)

        return cost(judge).cpu, cost(lambda: run(program, "verify", cwd=study), 3).cpu


def filed(study, size, records="stored", test="welch"):
    bootstrap = ", bootstrap: 10000" if test == "bootstrap" else ""
    text = PROTOCOL.format(replicates=size // 2, records=records, bootstrap=bootstrap)
    (study / "warmup.yaml").write_text(text, encoding="utf-8")
    audit(study, "file", "warmup.yaml")


def judging(study, data):
    return cost(lambda: (audit(study, *STEPS[0], data), audit(study, *STEPS[1])))


def ten_thousand(folder, test):
    """preregister is too slow to run more than once. Its default test is a bootstrap of 10,000 resamples."""
    theirs, their_check = their_costs(10_000, test)
    results(10_000).write_json(data := folder / "runs.json")
    with ExitStack() as stack:
        costs = []
        for _ in range(3):
            filed(study := stack.enter_context(scratch_study()), 10_000, test=test)
            costs.append(judging(study, data).cpu)
        target = 10 if test == "bootstrap" else 20
        yield Row(f"Import and judge 10,000 results, {test}", min(costs), "preregister", theirs, target)
        for options, target in ((["--hashes-only"], 3), ([], 1)):
            ours = cost(lambda options=options: audit(study, "verify", *options), 3).cpu
            job = f"`{' '.join(['verify', *options])}` of them, {test}"
            yield Row(job, ours, "preregister verify", their_check, target)


def a_million(folder):
    size, table = 1_000_000, results(1_000_000)
    table.write_ndjson(lines := folder / "runs.jsonl")
    table.write_csv(delimited := folder / "runs.csv")
    for name, data, call in (("JSON Lines", lines, "read_json(p, lines=True)"), ("CSV", delimited, "read_csv(p)")):
        theirs = script(f"import pandas; pandas.{call}", data).cpu
        for records in ("stored", "hashed"):
            with scratch_study() as study:
                filed(study, size, records)
                ours = judging(study, data).cpu
            yield Row(f"Import and judge 1,000,000, {name}, {records}", ours, "pandas, reading", theirs, 1 / 2)
        with scratch_study() as study:
            filed(study, size)
            peak = max(peak_megabytes(*AUDIT, *step, cwd=study) for step in ((*STEPS[0], data), STEPS[1]))
        yield Row(f"Peak memory for that, {name}", peak, "the limit", 500, 1, "MB")


def importing(columns, data, external="{}"):
    with scratch_study() as study:
        text = ANY_PROTOCOL.format(columns=json.dumps(columns), external=external, first=next(iter(columns)))
        (study / "any.yaml").write_text(text, encoding="utf-8")
        audit(study, "file", "any.yaml")
        return cost(lambda: audit(study, "import", "any", data)).cpu


def script(code, path):
    return cost(
        lambda: run(sys.executable, "-c", f"import sys, pathlib; p = pathlib.Path(sys.argv[1]); {code}", path), 3
    )


def wide(folder):
    names = [f"c{at}" for at in range(2000)]
    pl.DataFrame(np.random.default_rng(1).normal(size=(2000, 2000)).round(3), names).write_csv(data := folder / "w.csv")
    theirs = script("import polars; polars.read_csv(p)", data).cpu
    ours = importing(dict.fromkeys(names, "float"), data)
    yield Row("Import 2,000 columns by 2,000 rows", ours, "polars, starting and reading", theirs, 1 / 5)


def many_files(folder):
    """A file of twenty trials for each participant."""
    draw = np.random.default_rng(1)
    for kind in ("csv", "json"):
        (data := folder / kind).mkdir()
        for person in range(2000):
            trials = pl.DataFrame({"trial": range(20), "rt": draw.normal(500, 50, 20), "ok": draw.random(20) > 0.2})
            getattr(trials, f"write_{kind}")(data / f"p{person}.{kind}")
        columns = {"rt": "float", "trial": "int", "ok": "bool", "person": "str"}
        ours = importing(columns, data, f'{{from_path: "{{person}}.{kind}"}}')
        own = "list(csv.DictReader(f.open()))" if kind == "csv" else "json.loads(f.read_text())"
        for module, call in (("polars", f"polars.read_{kind}(f)"), (kind, own)):
            theirs = script(f"import {module}; [{call} for f in p.iterdir()]", data).cpu
            yield Row(f"Import 2,000 small {kind.upper()} files", ours, f"a loop with `{module}`", theirs, 1 / 2)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from wide(Path(folder))
        yield from many_files(Path(folder))
        for test in ("welch", "bootstrap"):
            yield from ten_thousand(Path(folder), test)
        yield from a_million(Path(folder))
