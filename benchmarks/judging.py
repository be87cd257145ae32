"""Resampling through the endpoint path against SciPy, and a million records from bytes to verdict."""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import stats

from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.tables.records import read_records
from benchmarks.timing import ROOT, Row, cost, peak_megabytes
from tests.judge.helpers import protocol_of

RANDOM = np.random.default_rng(0)
COLUMNS = {"arm": ["a", "b", "c"], "block": "int", "x": "float"}
LARGE = {
    "means": {"method": "mean", "of": "x", "by": ["arm"]},
    "share": {"method": "rate", "of": "x > 0", "where": 'arm != "c"', "unit": "block", "by": ["arm"]},
    "gap": {"method": "difference", "of": "x", "between": {"arm": ["a", "b"]}, "test": "welch"},
}


def lines_of(values):
    """`values` is (arms, blocks)."""
    arms, blocks = np.indices(values.shape)
    frame = pl.DataFrame({"arm": np.array(COLUMNS["arm"])[arms.ravel()], "block": blocks.ravel(), "x": values.ravel()})
    return frame.write_ndjson().encode()


def compared(job, values, endpoint, theirs, target):
    protocol = protocol_of({"it": {"of": "x", **endpoint}}, ["it > 0"], columns=COLUMNS)
    records = read_records(lines_of(values), protocol)
    ours = cost(lambda: judge(protocol, records, Context()), repeats=5).cpu
    return Row(job, ours, "SciPy, vectorized", cost(theirs, repeats=2).cpu, target)


def between_means(*arms, axis):
    return np.var([arm.mean(axis=axis) for arm in arms], axis=0)


def gap(a, b, axis):
    return a.mean(axis=axis) - b.mean(axis=axis)


def permutations():
    for job, shape, within, resamples in (
        ("exact, (3!)^6", (3, 6), ["block"], np.inf),
        ("3 labels in 100 blocks, 9,999 draws", (3, 100), ["block"], 9999),
        ("2 groups of 100, 9,999 draws", (2, 100), [], 9999),
        ("2 groups of 1,000, 9,999 draws", (2, 1000), [], 9999),
    ):
        values, kind = RANDOM.normal(size=shape), "samples" if within else "independent"
        yield compared(
            f"Permutation test: {job}",
            values,
            {"method": "permutation", "labels": "arm", "within": within, "statistic": "between-means"},
            lambda values=values, kind=kind, resamples=resamples: stats.permutation_test(
                values, between_means, permutation_type=kind, n_resamples=resamples, alternative="greater"
            ),
            10,
        )


def bootstraps():
    welch = {"method": "difference", "between": {"arm": ["a", "b"]}, "test": "welch"}
    for job, shape, endpoint, statistic in (
        ("a mean of 200", (1, 200), {"method": "mean"}, np.mean),
        ("a mean of 2,000", (1, 2000), {"method": "mean"}, np.mean),
        ("a median of 1,000", (1, 1000), {"method": "summary"}, np.median),
        ("a difference of two means of 500", (2, 500), welch, gap),
    ):
        values = RANDOM.normal(size=shape)
        yield compared(
            f"Bootstrap of {job}, 9,999 draws",
            values,
            endpoint | {"bootstrap": 9999},
            lambda values=values, statistic=statistic: stats.bootstrap(values, statistic, method="percentile"),
            2,
        )


def judge_large(source):
    protocol = protocol_of(LARGE, ["spread(means) < 1", "all(share.low > 0.4)", "gap.low < 1"], columns=COLUMNS)
    return judge(protocol, read_records(source, protocol), Context())


def large_tables():
    for size in (100_000, 1_000_000):
        lines = lines_of(RANDOM.normal(size=(3, size // 3 + 1)))
        ours = cost(lambda lines=lines: judge_large(lines), repeats=2).cpu
        theirs = cost(lambda lines=lines: pd.read_json(io.BytesIO(lines), lines=True)).cpu
        yield Row(f"Read and judge {size:,} records", ours, "pandas, reading only", theirs, 1)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "records.jsonl")).write_bytes(lines)
        code = f"import pathlib, benchmarks.judging as b; b.judge_large(pathlib.Path({str(path)!r}))"
        peak = peak_megabytes(sys.executable, "-c", code, cwd=ROOT)
        yield Row("Read and judge 1,000,000 records, peak memory", peak, "the limit", 1000, 1, "MB")


def measure():
    yield from permutations()
    yield from bootstraps()
    yield from large_tables()
