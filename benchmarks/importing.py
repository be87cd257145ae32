"""Importing and judging, as whole processes, against preregister 0.1.0 and against pandas merely reading.

The baselines take most of this module's time, which is over a minute.
"""

import json
import os
import shutil
import sys
import tempfile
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
records: {records}
columns: {{seed: int, score: float}}
endpoints:
  gain: {{method: difference, of: score, between: {{condition: [warmup, baseline]}}, test: welch{bootstrap}}}
predictions:
  raises: {{claim: Warm-up raises the score., criteria: {{above: gain.low > 0}}}}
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
    with scratch_study() as study:
        filed(study, 10_000, test=test)
        yield Row(f"Import and judge 10,000 results, {test}", judging(study, data).cpu, "preregister", theirs, 20)
        for options, target in ((["--hashes-only"], 3), ([], 1)):
            ours = cost(lambda options=options: audit(study, "verify", *options), 3).cpu
            job = f"`{' '.join(['verify', *options])}` of them, {test}"
            yield Row(job, ours, "preregister verify", their_check, target)


def a_million(folder):
    size, table = 1_000_000, results(1_000_000)
    table.write_ndjson(lines := folder / "runs.jsonl")
    table.write_csv(delimited := folder / "runs.csv")
    for name, data, call in (("JSON Lines", lines, "read_json(f, lines=True)"), ("CSV", delimited, "read_csv(f)")):
        script = f"import sys, pandas; f = sys.argv[1]; pandas.{call}"
        theirs = cost(lambda script=script, data=data: run(sys.executable, "-c", script, data)).wall
        for records in ("stored", "hashed"):
            with scratch_study() as study:
                filed(study, size, records)
                ours = judging(study, data).wall
            yield Row(f"Import and judge 1,000,000, {name}, {records}", ours, "pandas, reading", theirs, 1, "s")
        with scratch_study() as study:
            filed(study, size)
            peak = max(peak_megabytes(*AUDIT, *step, cwd=study) for step in ((*STEPS[0], data), STEPS[1]))
        yield Row(f"Peak memory for that, {name}", peak, "the limit", 1024, 1, "MB")


def measure():
    with tempfile.TemporaryDirectory() as folder:
        for test in ("welch", "bootstrap"):
            yield from ten_thousand(Path(folder), test)
        yield from a_million(Path(folder))
