"""Permutation tests against SciPy's vectorized calls."""

import numpy as np
from scipy import stats

from audit.methods.permutation import permutation
from audit.methods.signs import sign_flip
from audit.methods.streams import Stream
from benchmarks.timing import Row, cost


def between(*groups, axis):
    means = np.stack([group.mean(axis=axis) for group in groups])
    return np.square(means - means.mean(axis=0)).sum(axis=0)


def variation(*groups, axis):
    a, b = (np.stack([(group == kind).mean(axis=axis) for kind in range(3)]) for group in groups)
    return np.abs(a - b).sum(axis=0) / 2


def compare(job, ours, groups, statistic, kind, resamples):
    def theirs():
        stats.permutation_test(
            groups, statistic, permutation_type=kind, vectorized=True, n_resamples=resamples, alternative="greater"
        )

    return Row(job, cost(ours, 5).cpu, "scipy.stats.permutation_test", cost(theirs, 2).cpu, 10)


def labelled(job, groups, paired, resamples, statistic="between-means"):
    labels, strata = np.indices(groups.shape).reshape(2, -1)

    def ours():
        permutation(
            groups.ravel(), labels, strata if paired else None, statistic, stream=Stream(1), resamples=resamples
        )

    oracle = between if statistic == "between-means" else variation
    return compare(job, ours, tuple(groups), oracle, "samples" if paired else "independent", resamples)


def measure():
    normal, integers = np.random.default_rng(1).normal, np.random.default_rng(2).integers
    yield labelled("Exact permutation, 3 labels in 6 strata", normal(size=(3, 6)), True, 10**6)
    yield labelled("Exact permutation, 10 against 10", normal(size=(2, 10)), False, 10**6)
    yield labelled("9,999 permutations, 3 labels in 50 strata", normal(size=(3, 50)), True, 9999)
    for n in (50, 500):
        yield labelled(f"9,999 permutations, {n} against {n}", normal(size=(2, n)), False, 9999)
        replies = integers(3, size=(2, n))
        yield labelled(
            f"9,999 permutations of total variation, {n} against {n}", replies, False, 9999, "total-variation"
        )
    for n in (100, 1000):
        pairs = normal(size=n)

        def flip(pairs=pairs):
            sign_flip(pairs, stream=Stream(1), resamples=9999)

        yield compare(f"9,999 sign flips of {n:,} pairs", flip, (pairs,), np.mean, "samples", 9999)
