"""Picks a row of an earlier endpoint, and allows for the choice."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from audit.caveats import Caveat
from audit.expressions.kinds import Shape, Type
from audit.expressions.results import Result
from audit.lazy import np
from audit.methods.contract import Input, Measured
from audit.methods.planning import Setup, reads_results
from audit.methods.samples import Batch, Results, Sample, Setting, each_batch
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Name
from audit.tables.arrays import Array
from audit.tables.columns import Column, close, matches, numeric

# Chosen for looking best, a row's interval and test statistic look better than they are.
_FLATTERING = ("low", "high", "statistic")


class Select(Measured):
    """Picks one row of an earlier endpoint per group. Its results are that row's keys and results. Ties go to the
    first row: numbers ascending, text as declared. With no row left by `where`, the results are missing. A row that is
    picked for its results has no `low`, `high` or `z`, and its p-values are multiplied by the number of candidates."""

    source: Name = Field(alias="from", description="The endpoint to pick from.")
    of: Expression = Field("value", description="What `max` and `min` compare.")
    pick: Literal["max", "min", "first", "last"] = Field(description="The rule.")

    treats_units = "cluster"

    @property
    def inputs(self) -> dict[str, Input]:
        return super().inputs if self.pick in ("max", "min") else {}

    @property
    def traits(self) -> Traits:
        return Traits(relays=True, picks_winner=bool(self.inputs), rises_with_input=True, tests_a_sum=True)

    def results_over(self, source: Mapping[str, Result]) -> Mapping[str, Result]:
        return source

    def _picks_by_results(self, keys: Mapping[str, Any], constants: Mapping[str, Any]) -> bool:
        return any(reads_results(source, keys, constants) for source in self.expressions)

    def shape(self, keys: dict[str, Type], setup: Setup) -> Shape:
        source = setup.source
        results = source.results | {name: kind for name, kind in source.keys.items() if name not in keys}
        if not (setup.readable and self._picks_by_results(source.keys, setup.design.constants)):
            return Shape(keys, results)
        remedy = "The best of several looks too good. Use its `p`, which allows for that, or a `family`."
        flattering = [name for name, result in setup.source_results.items() if result.role in _FLATTERING]
        withheld = {name: remedy for name in flattering if name not in source.keys}
        return Shape(keys, {name: kind for name, kind in results.items() if name not in withheld}, withheld)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        source = sample.source
        rows = each_batch(self._picked_row, sample, setting).get("row", np.full((1, sample.groups.size), np.nan))
        rows = np.where(np.isfinite(rows), rows, source.size).astype(np.intp)
        columns = {**source.results, **{name: key for name, key in source.keys.items() if name not in self.by}}
        results = {name: _taken(column, rows) for name, column in columns.items()}
        if not self._picks_by_results(source.keys, setting.scope.constants):
            return results
        for name, result in source.declared.items():
            if name in source.keys or name not in results:
                continue
            if result.role in _FLATTERING:
                del results[name]
            elif result.role == "p" and not result.adjusted:
                p = numeric(results[name])
                results[name] = replace(p, data=np.minimum(p.data * self._candidates(sample, setting), 1))
                sample.caveats.append(Caveat("p-of-winner"))
        return results

    def _picked_row(self, batch: Batch) -> dict[str, Array]:
        place = batch.items.rows * (-1 if self.pick == "last" else 1)
        able = np.ones((1, len(place)), bool) if batch.weights is None else batch.weights > 0
        if self.inputs:
            values = np.where(able, batch["of"] * (1 if self.pick == "max" else -1), -np.inf)
            able = able & close(values, values.max(axis=-1, keepdims=True))
        return {"row": np.abs(np.where(able, place, np.inf).min(axis=-1))}

    def _candidates(self, sample: Sample, setting: Setting) -> Array:
        """In each group. Rows that `where` rejects for their results had their chance too."""
        groups, source = sample.groups, sample.source
        if not reads_results(self.where, source.keys, setting.scope.constants):
            return np.diff(sample.bounds)
        return np.bincount(matches(groups.keys, source.keys, (groups.size, source.size))[0], minlength=groups.size)


def _taken(column: Column, rows: Array) -> Column:
    """`rows` is (batch, groups). One past the last row stands for none."""

    def take(values: Array, absent: Any) -> Array:
        return np.take_along_axis(np.pad(values, ((0, 0), (0, 1)), constant_values=absent), rows, axis=1)

    faults = {cause: take(mask, False) for cause, mask in column.faults.items()}
    return Column(take(column.data, np.nan), column.kind, column.labels, faults)
