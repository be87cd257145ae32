"""Takes simulated runs through the real stopping rule, endpoints and criteria."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from audit.judge.context import Context
from audit.judge.engine import Engine
from audit.judge.verdicts import TRUTH, decide, judge
from audit.protocol.model import Protocol
from audit.stopping.adjustment import adjustment_at
from audit.stopping.look_records import Layout
from audit.stopping.looks import GO_ON, LIMIT, decisions, why_outside
from audit.stopping.schedule import look_sizes
from audit.tables.arrays import Array
from audit.tables.columns import Table, VariesError

# One value for each run, under ("trials",), ("calls",), ("cost",), ("stop",), ("verdict", prediction) and
# (group of conditions, prediction, label).
Outcomes = dict[tuple[str, ...], Array]
CAPPED = "cap"


class Billing(NamedTuple):
    """`price` is that of one call in each cell, or None where it is unknown."""

    price: Array | None = None
    call_columns: list[str] | None = None  # those that add up to a trial's calls, if calls are counted


def some_runs(records: Table, runs: Array) -> Table:
    def chosen(batch: Array) -> Array:
        return batch if len(batch) == 1 else batch[runs]

    keys = {name: replace(column, data=chosen(column.data)) for name, column in records.keys.items()}
    return replace(records, keys=keys, weight=None if records.weight is None else chosen(records.weight))


def _bill(layout: Layout, size: int, billing: Billing) -> Outcomes:
    first = np.unique(layout.trials, return_index=True)[1]
    made = np.broadcast_to(layout.wanted(size)[:, first], (layout.records.batch, len(first)))
    found: Outcomes = {("trials",): made.sum(axis=1)}
    if billing.call_columns is not None:
        replies = sum(
            np.nan_to_num(layout.records.keys[name].data[:, first])
            for name in billing.call_columns
            if name in layout.records.keys
        )
        calls = made * np.maximum(replies, 1)
        found["calls",] = calls.sum(axis=1)
        if billing.price is not None:
            found["cost",] = calls @ billing.price[layout.cells[first]]
    return found


def _judged(
    protocol: Protocol, layout: Layout, look: int, stops: Array, context: Context, billing: Billing
) -> Outcomes:
    """Runs that end at this look."""
    rule, size = protocol.stopping, look_sizes(protocol)[look - 1]
    found, records = _bill(layout, size, billing), layout.seen(size)
    for spent, cap in (("calls", rule.max_calls), ("cost", rule.max_cost)):
        if cap and (spent,) in found:
            stops, found[spent,] = np.where(found[spent,] > cap, CAPPED, stops), np.minimum(found[spent,], cap)
    least, most = rule.record_range or (0, np.inf)
    count = layout.wanted(size).sum(axis=1)
    outside = np.array([stop == CAPPED or bool(why_outside(stop)) for stop in stops]) | (count < least) | (count > most)
    found["stop",] = stops
    if protocol.sections:
        looked = [replace(context, looks=[{"decision": stop}] * look) for stop in stops]
        return found | joined(
            [_audited(protocol, records.data_set(run), looked[run], own) for run, own in enumerate(outside)]
        )
    engine = Engine(protocol, records, context, adjustment_at(protocol, look))
    for name, own in decide(engine, outside, look, stops).items():
        found["verdict", name] = own.verdicts
        found |= {
            (group, name, label): truth for group, truths in own.truths.items() for label, truth in truths.items()
        }
    return found


def _audited(protocol: Protocol, records: Table, context: Context, outside: bool) -> Outcomes:
    """A section adds conditions of its own, and takes one run at a time."""
    found: Outcomes = {}
    judgement = judge(protocol, records, replace(context, outside_rule=CAPPED if outside else None))
    for name, own in judgement.predictions.items():
        found["verdict", name] = np.array([own.verdict])
        groups = {
            "requires": own.requires | own.diagnostics,
            "inconclusive_if": own.inconclusive_if,
            "criteria": own.criteria,
        }
        for group, outcomes in groups.items():
            found |= {(group, name, label): np.array([TRUTH[each.result]]) for label, each in outcomes.items()}
    return found


def joined(parts: list[Outcomes]) -> Outcomes:
    """A check that a run does not mention found nothing wrong."""
    keys = dict.fromkeys(key for part in parts for key in part)
    return {
        key: np.concatenate([part.get(key, np.ones(len(next(iter(part.values()))))) for part in parts]) for key in keys
    }


def _through_the_looks(protocol: Protocol, records: Table, context: Context, billing: Billing) -> Iterator[Outcomes]:
    layout = Layout(protocol, records)
    if not protocol.stopping.sequential:
        yield _judged(protocol, layout, 1, np.full(records.batch, LIMIT, object), context, billing)
        return
    for look in range(1, len(look_sizes(protocol)) + 1):
        stops = decisions(protocol, layout, look, context)
        if (ended := stops != GO_ON).any():
            finished = Layout(protocol, some_runs(layout.records, ended))
            yield _judged(protocol, finished, look, stops[ended], context, billing)
            if ended.all():
                return
            layout = Layout(protocol, some_runs(layout.records, ~ended))


def rehearsed(protocol: Protocol, batch: Table, context: Context, billing: Billing) -> Outcomes:
    """The batch holds the records that its runs would have if they all went on to the largest size."""
    try:
        return joined(list(_through_the_looks(protocol, batch, context, billing)))
    except VariesError:
        each = (batch.data_set(run) for run in range(batch.batch))
        return joined([part for run in each for part in _through_the_looks(protocol, run, context, billing)])
