"""`chi-square`: whether two categories are independent, or one has the filed shares."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from audit.errors import suggest
from audit.expressions.kinds import Type, same_value
from audit.expressions.results import COUNT, DEGREES, DESCRIPTIVE, NOT_NEGATIVE, P_VALUE, STATISTIC
from audit.lazy import np, special
from audit.methods.contingency import exact
from audit.methods.contract import Input, Measured, Resamples, Want
from audit.methods.planning import Setup
from audit.methods.samples import Data
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Level, Scalar
from audit.tables.arrays import Array, codes_of, floats

SPARSE = 5
MOST_CELLS = 2500


class ChiSquare(Measured):
    """Pearson's chi-square test of a table of counts. With `against` it tests independence, and without it whether
    the `levels` have their `shares`. `value` is the statistic, and `v` is Cramér's V, or Cohen's w for shares. Where a
    unit has several rows, the test has Rao and Scott's second-order correction."""

    against: Expression | None = Field(None, description="The second category.")
    levels: list[Scalar] = Field([], description="Without `against`: the values of `of`. Default: those declared.")
    shares: list[Annotated[float, Field(gt=0)]] = Field([], description="Their expected ratio. Default: equal.")
    test: Literal["pearson-or-exact", "pearson", "yates", "exact"] = Field(
        "pearson-or-exact",
        description="The default is exact where an expected count is under 5. `yates` corrects a 2 x 2 table, as R's "
        "`chisq.test` does. `exact` is Fisher's test, or the multinomial one.",
    )
    resamples: Resamples = Field(9999, description="Random tables, where there are too many to list.")

    treats_units = "cluster"
    gives = {
        "value": STATISTIC.within(NOT_NEGATIVE),
        "df": DEGREES,
        "p": P_VALUE,
        "v": DESCRIPTIVE.within(NOT_NEGATIVE),
        "n": COUNT,
    }

    @property
    def want(self) -> Want:
        return "anything"

    @property
    def inputs(self) -> dict[str, Input]:
        second = {"against": Input(("against",), self.against, "anything", outcome=False)} if self.against else {}
        return super().inputs | second

    @property
    def traits(self) -> Traits:
        return Traits(is_distance=True)

    def with_defaults(self, setup: Setup) -> Self:
        declared = _levels_of(setup.inputs["of"])
        return self if self.against or self.levels or not declared else self.model_copy(update={"levels": declared})

    def check(self, setup: Setup) -> Iterator[Finding]:
        if self.side != "both":
            remedy = "For a one-sided test, use `method: difference`."
            yield Finding(("side",), "bad-side", "A chi-square test has no direction.", remedy)
        for key, kind in setup.inputs.items():
            if kind.kind in ("number", "time") and not kind.levels:
                remedy = "List its values under `columns`, or make categories with `cut`."
                yield Finding((key,), "wrong-type", f"`{self.inputs[key].source}` is not a category.", remedy)
        if self.against and (self.levels or self.shares):
            problem = "A test of independence takes its levels and shares from the data."
            yield Finding(("against",), "bad-value", problem, "Remove `against`, or `levels` and `shares`.")
        if self.against or not setup.readable:
            return
        if len(set(self.levels)) < max(len(self.levels), 2):
            remedy = "Give `against`, or list two or more different `levels`."
            yield Finding(("of",), "missing-key", "There is nothing to compare these counts with.", remedy)
        elif self.shares and len(self.shares) != len(self.levels):
            problem = f"There are {len(self.shares)} shares for {len(self.levels)} levels."
            yield Finding(("shares",), "bad-value", problem, "Give one for each level, in their order.")
        declared = _levels_of(setup.inputs["of"])
        for index, level in enumerate(self.levels if declared else ()):
            if not any(same_value(level, known) for known in declared):
                problem = f"`{level}` is not a level of `{self.of}`."
                yield Finding(("levels", index), "unknown-level", problem, suggest(level, declared))

    def fit(self, data: Data) -> dict[str, Any]:
        n = len(data.units)
        rows, height = codes_of(data["of"]) if self.against else (self._positions(data), len(self.levels))
        columns, width = codes_of(data["against"]) if self.against else (np.zeros(n, np.intp), 1)
        problems = {
            f"`{self.of}` has a value that `levels` does not list": (rows < 0).any(),
            f"the table has over {MOST_CELLS:,} cells": height * width > MOST_CELLS,
            "a category has only one value": self.against and min(height, width) < 2,
        }
        if problem := next((cause for cause, applies in problems.items() if applies), None):
            data.undetermined(problem)
            return {"n": n}
        cells = rows * width + columns
        table = np.bincount(cells, minlength=height * width).reshape(height, width)
        shares = floats(table.sum(axis=1) if self.against else self.shares or [1] * height)
        shares, across = shares / shares.sum(), table.sum(axis=0) / n
        expected, df = n * np.outer(shares, across), (height - 1) * max(width - 1, 1)
        gaps = np.abs(table - expected)
        v = np.sqrt((gaps**2 / expected).sum() / n / max(min(height, width) - 1, 1))
        if self.test == "yates" and table.shape == (2, 2):
            gaps = np.maximum(gaps - 0.5, 0)
        value = (gaps**2 / expected).sum()
        p = special.chdtrc(df, value)
        if self.test == "exact" or (self.test == "pearson-or-exact" and expected.min() < SPARSE):
            p = self._exact_p(data, table, shares)
        units, count = codes_of(data.units)
        if count < n:
            data.caveat("table-of-units")
            effect, corrected = _rao_scott(value, units, cells, shares, across)
            value, p = value / np.maximum(effect / df, 1), np.maximum(p, corrected)
        return {"value": value, "df": df, "p": p, "v": v, "n": n}

    def _positions(self, data: Data) -> Array:
        """Among `levels`, or -1."""
        distinct, back = np.unique(data["of"], return_inverse=True)
        labels, places = data.levels("of"), {level: index for index, level in enumerate(self.levels)}
        return np.array([places.get(labels[int(own)] if labels else own, -1) for own in distinct])[back]

    def _exact_p(self, data: Data, table: Array, shares: Array) -> float:
        if self.test != "exact":
            data.caveat("sparse-table")
        if (p := exact.fisher_p(table) if self.against else exact.multinomial_p(table[:, 0], shares)) is not None:
            return p
        data.caveat("sampled-p", arrangements=self.resamples)
        if self.against:
            return exact.sampled_fisher_p(table, data.stream(), self.resamples)
        return exact.sampled_multinomial_p(table[:, 0], shares, data.stream(), self.resamples)


def _levels_of(kind: Type) -> list[Level]:
    return [False, True] if kind.kind == "truth" else list(kind.levels or ())


def _rao_scott(value: float, units: Array, cells: Array, shares: Array, across: Array) -> tuple[float, float]:
    """The statistic's expectation under dependence within units, and its p by Satterthwaite's F."""
    count, n, size = units.max() + 1, len(units), len(shares) * len(across)
    tables = np.bincount(units * size + cells, minlength=count * size).reshape(count, len(shares), len(across))
    parts = tables - tables.sum(axis=(1, 2), keepdims=True) * tables.sum(axis=0) / n
    # What a unit adds to the margins is no part of the statistic.
    parts = parts - parts.sum(axis=1, keepdims=True) * shares[:, None]
    if len(across) > 1:
        parts = parts - parts.sum(axis=2, keepdims=True) * across
    parts = (parts / np.sqrt(n * np.outer(shares, across))).reshape(count, size)
    covariance = parts.T @ parts * count / (count - 1)
    effect = np.trace(covariance) if np.trace(covariance) > 1e-12 else np.nan
    df = effect**2 / np.square(covariance).sum()
    return effect, special.fdtrc(df, df * (count - 1), value / effect)
