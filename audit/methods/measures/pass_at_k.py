"""The chance that one of k samples solves a problem."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field

from audit.lazy import np, special
from audit.methods.contract import Names, Want
from audit.methods.measures.base import Measure, Measurement, NoMeasureError
from audit.methods.planning import Setup
from audit.methods.samples import Data
from audit.protocol.base import Count, Finding, Place
from audit.tables.arrays import Array
from audit.tables.columns import group_ids, members


class PassAtK(Measure):
    """The mean over problems of Chen and others' unbiased estimate. Each row is a sample, and each problem needs at
    least k. See [evaluation measures](measures.md)."""

    k: Count = Field(description="How many samples get a try.")
    problem: Names = Field([], description="The columns that name a problem. Filing takes the `unit`.")

    @property
    def want(self) -> Want:
        return "binary"

    @property
    def splits(self) -> dict[Place, str]:
        return super().splits | {("problem", index): name for index, name in enumerate(self.problem)}

    def with_defaults(self, setup: Setup) -> Self:
        if self.problem:
            return self if set(self.unit) & set(setup.columns) else self.model_copy(update={"unit": self.problem})
        return self.model_copy(update={"problem": [n for n in self.unit if n in setup.columns and n not in self.by]})

    def check(self, setup: Setup) -> Iterator[Finding]:
        yield from super().check(setup)
        if not self.problem:
            remedy = "Name that column as the `unit`, such as `unit: item`."
            yield Finding(("k",), "no-unit", "Nothing says which samples are of one problem.", remedy)

    def measure(self, data: Data, rows: Array) -> Measurement:
        keys = [data.units, *map(data.split, self.problem)]
        problem, count = group_ids((key[rows] for key in keys), len(rows))
        samples, failed = np.bincount(problem), np.bincount(problem, 1 - data["of"][rows])
        if samples.min() < self.k:
            raise NoMeasureError(f"a problem has fewer than {self.k} samples")
        log = special.gammaln
        all_fail = (
            log(failed + 1) - log(samples + 1) + log(samples - self.k + 1) - log(np.maximum(failed - self.k, 0) + 1)
        )
        solved = np.where(failed < self.k, 1, -np.expm1(all_fail)).clip(0, 1)
        # `variance` allows for the number of units, and takes back a correction for the number of rows.
        pulls = np.zeros(len(rows))
        pulls[members(problem, count)] = (solved - solved.mean()) / count / np.sqrt(max(1 - 1 / len(rows), 0.5))
        return Measurement(float(solved.mean()), pulls, np.ones(len(rows), bool))
