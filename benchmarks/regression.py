"""Mixed models against R's lmerTest and lme4, and absorbed effects against pyfixest called directly.

R fits only the first few data sets of a rehearsal, and its time is scaled up. The binomial rehearsal has 40
runs, since 400 take minutes; AUDIT_BENCHMARK_RUNS sets another number.
"""

import os
import shutil
import sys
from importlib.util import find_spec

import numpy as np
import polars as pl

from benchmarks.timing import AUDIT, Row, audit, cost, peak_megabytes, run, scratch_study

SUBJECTS, ITEMS, RUNS = 50, 40, 400
FORMULA = "y ~ x + (1 + x | subject) + (1 + x | item)"
SPREADS = {"of_subject": 0.8, "of_item": 0.5, "slope_of_subject": 0.4, "slope_of_item": 0.3}
CROSSED = """\
format: 1
id: crossed
title: Priming across subjects and items
foreknowledge: none
design: {{replicates: {rows}}}
acquire: external
columns: {{subject: int, item: int, x: float, y: {kind}}}
endpoints:
  fit: {{method: regression, family: {family}, formula: {formula}}}
predictions:
  primed: {{claim: Priming helps., criteria: {{above: fit.x.low > 0}}}}
rehearsal:
  scenarios:
    some:
      columns:
        subject: replicate // {items}
        item: replicate % {items}
        x: (subject + item) % 2 - 0.5
{effects}
        level: of_subject + of_item + x * (0.25 + slope_of_subject + slope_of_item)
        y: {draw}
"""
LOOP = """\
suppressMessages(library({library})); set.seed(1)
data <- expand.grid(item = 1:{items}, subject = 1:{subjects}); data$x <- (data$subject + data$item) %% 2 - 0.5
once <- function() {{
  {effects}
  level <- of_subject + of_item + data$x * (0.25 + slope_of_subject + slope_of_item)
  data$y <- {draw}
  coef(summary(suppressWarnings(suppressMessages({fit}))))
}}
invisible(once())
cat(sum(system.time(for (i in 1:{runs}) once())[1:2]) / {runs})
"""
FAMILIES = {
    "gaussian": (
        "float",
        "{normal: {mean: level}}",
        "lmerTest",
        "rnorm(length(level), level)",
        "lmer({}, data)",
        20,
        20,
    ),
    "binomial": (
        "bool",
        "{bernoulli: 1 / (1 + exp(-level))}",
        "lme4",
        "rbinom(length(level), 1, plogis(level))",
        "glmer({}, data, binomial)",
        10,
        5,
    ),
}
PANEL = """\
format: 1
id: panel
title: A panel
foreknowledge: none
design: {{replicates: 1000000}}
acquire: external
unit: firm
columns: {{firm: int, year: int, x: float, z: float, y: float}}
endpoints:
  fit: {{method: regression, formula: {formula}}}
predictions:
  rises: {{claim: It rises., criteria: {{above: fit.x.low > 0}}}}
"""
DIRECT = "import pandas, pyfixest; print(pyfixest.feols({!r}, pandas.read_csv('data.csv'), {{'CRV1': 'firm'}}).tidy())"


def crossed(family):
    kind, draw = FAMILIES[family][:2]
    effects = (
        f"        {name}: {{normal: {{sd: {sd}}}, per: [{name.split('_')[-1]}]}}" for name, sd in SPREADS.items()
    )
    keys = {"kind": kind, "draw": draw, "family": family, "formula": FORMULA, "effects": "\n".join(effects)}
    return CROSSED.format(rows=SUBJECTS * ITEMS, items=ITEMS, **keys)


def rehearsal(family):
    _, _, library, draw, fit, fitted_in_r, target = FAMILIES[family]
    runs = int(os.environ.get("AUDIT_BENCHMARK_RUNS", "40")) if family == "binomial" else RUNS
    groups = {name: name.split("_")[-1] for name in SPREADS}
    effects = "; ".join(
        f"{name} <- rnorm(max(data${by}), 0, {SPREADS[name]})[data${by}]" for name, by in groups.items()
    )
    keys = {"library": library, "draw": draw, "fit": fit.format(FORMULA), "effects": effects, "runs": fitted_in_r}
    with scratch_study() as folder:
        (folder / "crossed.yaml").write_text(crossed(family), encoding="utf-8")
        (folder / "loop.R").write_text(LOOP.format(items=ITEMS, subjects=SUBJECTS, **keys), encoding="utf-8")
        ours = cost(lambda: audit(folder, "rehearse", "crossed.yaml", "--runs", runs)).cpu
        theirs = float(run("Rscript", "loop.R", cwd=folder)) * runs
    job = f"{runs} rehearsals of crossed random slopes, {SUBJECTS} by {ITEMS}, {family}"
    return Row(job, ours, f"a loop over `{fit.partition('(')[0]}`", theirs, target)


def adjudication(folder, name):
    """The best of three, each on a copy of the study as it was before."""
    audit(folder, "file", f"{name}.yaml")
    audit(folder, "import", name, "data.csv")

    def once(measure):
        with scratch_study() as copy:
            shutil.copytree(folder, copy, dirs_exist_ok=True)
            return measure(copy)

    seconds = min(once(lambda copy: cost(lambda: audit(copy, "adjudicate", "--run", name)).cpu) for _ in range(3))
    return seconds, lambda: once(lambda copy: peak_megabytes(*AUDIT, "adjudicate", "--run", name, cwd=copy))


def one_model():
    rng, (subject, item) = np.random.default_rng(1), np.divmod(np.arange(SUBJECTS * ITEMS), ITEMS)
    x = (subject + item) % 2 - 0.5
    own = [rng.normal(0, sd, SUBJECTS)[subject if "subject" in name else item] for name, sd in SPREADS.items()]
    y = own[0] + own[1] + x * (0.25 + own[2] + own[3]) + rng.normal(size=len(x))
    with scratch_study() as folder:
        (folder / "crossed.yaml").write_text(crossed("gaussian"), encoding="utf-8")
        pl.DataFrame({"subject": subject, "item": item, "x": x, "y": y}).write_csv(folder / "data.csv")
        script = f"library(lmerTest); coef(summary(lmer({FORMULA}, read.csv('data.csv'))))"
        theirs = cost(lambda: run("Rscript", "-e", script, cwd=folder), 3).cpu
        return Row(
            f"`adjudicate` of crossed random slopes, {SUBJECTS} subjects by {ITEMS} items",
            adjudication(folder, "crossed")[0],
            "`Rscript` with lmerTest",
            theirs,
            2,
        )


def panel(formula):
    rng, rows = np.random.default_rng(1), 1_000_000
    firm, year, z = rng.integers(10_000, size=rows), rng.integers(20, size=rows), rng.normal(size=rows)
    x = rng.normal(size=10_000)[firm] + rng.normal(size=rows)
    y = x / 10 + rng.normal(size=10_000)[firm] + year / 10 + rng.normal(size=rows)
    with scratch_study() as folder:
        (folder / "panel.yaml").write_text(PANEL.format(formula=formula), encoding="utf-8")
        pl.DataFrame({"firm": firm, "year": year, "x": x, "z": z, "y": y}).write_csv(folder / "data.csv")
        theirs = cost(lambda: run(sys.executable, "-c", DIRECT.format(formula), cwd=folder), 3).cpu
        ours, peak = adjudication(folder, "panel")
        shown = formula.replace("|", "\\|")
        job = f"`adjudicate`, {rows:,} rows, 10,000 firms, `{shown}`"
        yield Row(job, ours, "pyfixest, from the CSV file", theirs, 1 / 1.5)
        if sys.platform == "linux":
            yield Row("The same, peak memory", peak(), "2 GB", 2048, 1, "MB")


def measure():
    if shutil.which("Rscript"):
        yield one_model()
        yield from map(rehearsal, FAMILIES)
    if find_spec("pyfixest"):
        yield from panel("y ~ x + z | firm")
        yield from panel("y ~ x + z | firm + year")
