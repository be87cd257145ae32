"""Applies a sequential stopping rule: for the runner, for imported waves, for `verify` and for rehearsals.

A look depends on the records up to its planned size and on nothing else, so it can always be made again.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from audit.expressions.syntax import names_in
from audit.judge.context import Context
from audit.judge.engine import Engine
from audit.methods.numerics.inference import tail
from audit.protocol.model import Protocol
from audit.stopping.adjustment import Adjustment, adjustment_at
from audit.stopping.look_records import Layout
from audit.stopping.schedule import counted_in, counts_records, look_sizes, stop_condition
from audit.stopping.spending import futility_boundary
from audit.tables.arrays import Array
from audit.tables.columns import Table

Look = dict[str, Any]

# What a look can decide, besides ABORT followed by the condition's name.
GO_ON, MET, FUTILE, LIMIT, SHORT, ABORT = (
    "continue",
    "rule met",
    "futility",
    "limit reached",
    "too few valid",
    "abort: ",
)


class Step(NamedTuple):
    look: Look | None = None  # the look made now
    until: int | None = None  # run the trials up to this count; None stops
    skip: frozenset[int] = frozenset()
    outside: str | None = None  # why a stop is outside the rule


class Replay(NamedTuple):
    looks: list[Look]
    stopped: bool
    outside: str | None = None
    aborted: bool = False
    waiting: str = ""  # what the next look needs


def _truth(engine: Engine, condition: str) -> Array:
    """1, 0 or NaN for each data set."""
    engine.compute([name for name in names_in(condition) if name in engine.protocol.endpoints])
    return np.asarray(engine.scope.series(condition).column.data[:, 0])


def _boundary(protocol: Protocol, look: int) -> float:
    """The critical z of a group-sequential test."""
    assert protocol.stopping.test
    name = protocol.stopping.test.name
    endpoint = protocol.endpoints[name]
    one_sided = endpoint.margin_test and protocol.stopping.test.against is None
    return Adjustment(protocol, look).boundary(name, tail(endpoint.confidence, "less" if one_sided else endpoint.side))


def decisions(protocol: Protocol, layout: Layout, look: int, context: Context) -> Array:
    """What a look, counted from 1, decides for each data set of a batch. An undetermined condition stops nothing."""
    rule, sizes, condition = protocol.stopping, look_sizes(protocol), stop_condition(protocol)
    records, last = layout.seen(sizes[look - 1]), look == len(sizes)
    engine = Engine(protocol, records, context, adjustment_at(protocol, look))
    found = np.full(layout.records.batch, (SHORT if rule.valid else LIMIT) if last else GO_ON, object)
    if condition and rule.test and rule.test.futility and not last:
        bound = futility_boundary(rule.test.futility, sizes[look - 1] / sizes[-1], _boundary(protocol, len(sizes)))
        if bound > 0:
            lenient = Engine(protocol, records, context, Adjustment(protocol, look, bound))
            found = np.where(_truth(lenient, condition) == 0, FUTILE, found)
    if condition:
        found = np.where(_truth(engine, condition) == 1, MET, found)
    if rule.valid:
        found = np.where((layout.lacking(sizes[look - 1]) == 0).all(axis=1), MET, found)
    for label, alarm in reversed(rule.abort.items()):
        found = np.where(_truth(engine, alarm) == 1, ABORT + label, found)
    return found


def why_outside(decision: str) -> str | None:
    if decision.startswith(ABORT):
        return f"The abort condition `{decision.removeprefix(ABORT)}` was met."
    return "The most trials allowed left a cell with too few valid records." if decision == SHORT else None


def _look(protocol: Protocol, layout: Layout, look: int, context: Context) -> Look:
    """It holds no estimate, so that showing it gives nothing away."""
    decision = str(decisions(protocol, layout, look, context)[0])
    made = {"look": look, "size": look_sizes(protocol)[look - 1], "decision": decision}
    return made | ({"boundary": _boundary(protocol, look)} if protocol.stopping.test else {})


def next_step(
    protocol: Protocol, records: Callable[[], Table], done: int, looks: Sequence[Look], context: Context
) -> Step:
    """What the runner does once it has finished or skipped the first `done` trials."""
    sizes, cells, valid = look_sizes(protocol), len(protocol.design.cells), protocol.stopping.valid
    if not done:
        return Step(until=cells * (1 if valid else sizes[0]))
    layout, size, look = Layout(protocol, records()), done // cells, None
    lacking = layout.lacking(size)[0] if valid else np.ones(cells, int)
    if size == sizes[len(looks)] or not lacking.any():
        look = _look(protocol, layout, len(looks) + 1, context)
        if look["decision"] != GO_ON:
            return Step(look, outside=why_outside(look["decision"]))
    until = sizes[len(looks) + bool(look)]
    if valid:  # no further than the nearest cell could need, so that none gets a trial too many
        until = min(until, size + max(1, int(lacking[lacking > 0].min()) // layout.largest_trial))
    full = np.flatnonzero(lacking == 0).tolist()
    return Step(look, until * cells, frozenset(row * cells + cell for row in range(size, until) for cell in full))


def replay(protocol: Protocol, records: Table, context: Context) -> Replay:
    """Makes every look that these records allow."""
    layout, sizes, looks = Layout(protocol, records), look_sizes(protocol), list[Look]()
    per = "" if counts_records(protocol) or not protocol.design.names else " per cell"
    unit = "records" if protocol.imported and not counts_records(protocol) else counted_in(protocol)
    excess = f"The rule allows at most {sizes[-1]:,} {unit}{per}." if layout.reach > sizes[-1] else None
    for look, size in enumerate(sizes, 1):
        if not layout.has_reached(size):
            valid = protocol.stopping.valid
            waiting = f"Each cell needs {valid.per_cell:,} valid records." if valid else ""
            return Replay(looks, False, excess, waiting=waiting or f"The next look is at {size:,} {unit}{per}.")
        looks.append(_look(protocol, layout, look, context))
        if looks[-1]["decision"] != GO_ON:
            break
    if reason := why_outside(looks[-1]["decision"]):
        return Replay(looks, True, reason, aborted=True)
    # A wave cannot be cut to the record, so it may run past the last look, though not as far as the next.
    allowed = sizes[look] - 1 if protocol.imported and look < len(sizes) else size
    if not layout.wanted(allowed).all():
        end = "a cell had its valid records" if protocol.stopping.valid else f"the look at {size:,} {unit}{per}"
        excess = excess or f"The records go on after {end}, where the rule stopped."
    least, most = protocol.stopping.record_range or (0, records.size)
    if not least <= records.size <= most:
        excess = excess or f"It has {records.size:,} records, and `stopping.records` is {protocol.stopping.records}."
    return Replay(looks, True, excess)
