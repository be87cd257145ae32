"""Records without an outcome that `where` or `exclude` hides from the count of an endpoint's loss."""

from collections.abc import Iterator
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
from audit.tables.arrays import Array
from audit.tables.columns import Column, Table, any_fault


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

    def stored(names: list[str] | set[str]) -> set[str]:
        if endpoint.source:
            return set(names) & source.columns.keys()
        return stored_behind(protocol, names) & protocol.record_columns.keys()

    predictors = (name for item in endpoint.inputs.values() if not item.outcome for name in names_in(item.source))
    labels = stored({*protocol.design.names, *endpoint.by, *endpoint.splits.values(), *predictors})
    labels |= set(source.keys) if endpoint.source else set()
    measured = stored(endpoint.outcomes(source.columns)) - (labels if endpoint.source else {*protocol.design.names})
    # A row comes back only if no condition that stays in force leaves it out.
    any_out = not_asked = by_design = np.zeros((1, source.size), bool)
    for text, out, is_where in _conditions(engine, endpoint, source):
        any_out, read = any_out | out, stored(names_in(text))
        if read & measured:
            continue
        # A `where` that leaves out mostly records with an outcome picks a subgroup, to which the rest are nothing.
        subgroup = is_where & (2 * (out & blank).sum(axis=1) <= out.sum(axis=1))[:, None]
        not_asked, by_design = not_asked | out, by_design | (out & (subgroup | (read <= labels)))
    asked, suspected = any_out & ~not_asked, any_out & ~by_design
    return LeftOut(
        Lifted(asked, blank) if (asked & blank).any() else None,
        Lifted(suspected, blank) if (suspected & ~asked & blank).any() else None,
    )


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
