"""Records without an outcome that `where` or `exclude` hides from the count of an endpoint's loss."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from audit.expressions.syntax import names_in, parse
from audit.judge.estimator import Estimator
from audit.judge.exclusion import present_in
from audit.judge.sampling import Rows, kept_rows, read_rows
from audit.methods.contract import Method
from audit.protocol.derived import stored_behind
from audit.tables.arrays import Array, group_sums
from audit.tables.columns import Column, Table, any_fault, group_ids


class Lifted(NamedTuple):
    """What an endpoint would read without some of its conditions. Masks are (batch or 1, rows of its source)."""

    restored: Array
    blank: Array  # whether a row has no outcome

    def rows(self, engine: Estimator, endpoint: Method, source: Table) -> Rows:
        everyone = replace(
            source, included=Column(np.where(self.restored, 1.0, kept_rows(endpoint, source, engine.scope).data))
        )
        return read_rows(endpoint.model_copy(update={"where": None}), everyone, engine.scope)


class LeftOut(NamedTuple):
    """None where such conditions leave out no record that lacks its outcome."""

    asked: Lifted | None = None  # the conditions that read the outcome, such as `missing(y)`
    suspected: Lifted | None = None  # those, and any that may stand in for them, such as `not finished`


def left_out(engine: Estimator, endpoint: Method) -> LeftOut:
    protocol, source = engine.protocol, engine.source(endpoint, engine.scope)
    if endpoint.traits.relays or not (endpoint.where or source.included):
        return LeftOut()
    outcomes = (engine.scope.rows(item.source, source) for item in endpoint.inputs.values() if item.outcome)
    gaps = (np.isnan(column.data) & ~any_fault(column.faults) for column in outcomes)
    blank = reduce(np.logical_or, gaps, np.zeros((1, source.size), bool)) & present_in(source)
    if not blank.any():
        return LeftOut()

    def behind(names: Iterable[str]) -> set[str]:
        return (set(names) if endpoint.source else stored_behind(protocol, names)) & source.columns.keys()

    predictors = (name for item in endpoint.inputs.values() if not item.outcome for name in names_in(item.source))
    labels = behind({*protocol.design.names, *endpoint.by, *endpoint.splits.values(), *predictors})
    labels |= set(source.keys if endpoint.source else protocol.derive)  # a derived column is what stands behind it
    # Only a column with gaps of its own tells where the outcome has them: not `person`, in `zscore(y, by=person)`.
    measured = behind(endpoint.outcomes(source.columns))
    measured = {name for name in measured if (np.isnan(source.columns[name].data) & blank).any()}
    # A row comes back only if no condition that stays in force leaves it out.
    any_out = not_asked = by_design = np.zeros((1, source.size), bool)
    for text, out, is_where in _conditions(engine, endpoint, source):
        any_out, read = any_out | out, behind(names_in(text))
        if read & measured:
            continue
        # A `where` that leaves out mostly records with an outcome picks a subgroup, to which the rest are nothing.
        subgroup = is_where & (2 * (out & blank).sum(axis=1) <= out.sum(axis=1))[:, None]
        planned = subgroup | (read <= labels) | _as_many_of_each_unit(endpoint, source, out)
        not_asked, by_design = not_asked | out, by_design | (out & planned)
    asked, suspected = any_out & ~not_asked, any_out & ~by_design
    return LeftOut(
        Lifted(asked, blank) if (asked & blank).any() else None,
        Lifted(suspected, blank) if (suspected & ~asked & blank).any() else None,
    )


def _as_many_of_each_unit(endpoint: Method, source: Table, out: Array) -> Array:
    """(batch or 1, 1). Every unit has as many practice or catch trials, and never drops out of as many."""
    if not endpoint.unit or not set(endpoint.unit) <= source.columns.keys():
        return np.zeros((1, 1), bool)
    units = group_ids((source.columns[name].fixed for name in endpoint.unit), source.size)
    counts, absent = group_sums(out, *units), group_sums(present_in(source), *units) == 0
    return np.asarray(((counts == counts.max(axis=1, keepdims=True)) | absent).all(axis=1, keepdims=True))


def _conditions(engine: Estimator, endpoint: Method, source: Table) -> Iterator[tuple[str, Array, bool]]:
    """Each rule of `exclude` and each part of `where`, the rows that it leaves out, and whether it is the latter."""
    present = present_in(source)
    for name, rule in () if endpoint.source else engine.exclusion.rules.items():
        yield engine.protocol.exclude[name], present & (rule.data == 1), False
    parts = [parse(endpoint.where)] if endpoint.where else []
    while parts:
        if (part := parts.pop()).op == "and":
            parts += part.args
        else:
            yield part.text, present & (engine.scope.rows(f"({part.text})", source).data == 0), True
