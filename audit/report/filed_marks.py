"""What a prediction's criteria say about each endpoint, in the form that a plot can draw: bands and curves."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from audit.expressions.evaluation import Scope
from audit.expressions.kinds import fixed_value
from audit.expressions.syntax import Node, names_in, parse
from audit.protocol.model import Prediction, Protocol
from audit.tables.columns import Table, column_of

Row = dict[str, Any]
_ON_THE_AXIS = ("value", "low", "high")


class Band(NamedTuple):
    """Where a criterion wants an endpoint's value, or an end of its interval, to be."""

    endpoint: str
    term: str | None
    selection: Row
    low: float
    high: float

    def covers(self, row: Row) -> bool:
        return all(
            row.get(key) in (level if isinstance(level, list) else [level]) for key, level in self.selection.items()
        )


def endpoints_used(protocol: Protocol, prediction: Prediction, observed: str | None) -> list[str]:
    """Those that its criteria name, each followed by the one that it is computed from."""
    rules = [*prediction.criteria.values(), *filter(None, [observed])]
    mentions = [node.value for rule in rules for node in parse(rule).walk() if node.op == "name"]
    used: list[str] = []
    for name, *result in (mention for mention in mentions if mention[0] in protocol.endpoints):
        endpoint = protocol.endpoints[name]
        # A plot shows `value`, which says little about a summary's `max`.
        beside_the_point = result and result[0] not in _ON_THE_AXIS and endpoint.traits.many_measures
        used += filter(None, [None if beside_the_point else name, endpoint.source])
    return list(dict.fromkeys(used))


def rows_concerned(protocol: Protocol, prediction: Prediction, endpoint: str, rows: list[Row]) -> list[Row]:
    """Without the labels, such as another arm, that every mention of the endpoint leaves out."""
    nodes = (node for rule in prediction.criteria.values() for node in parse(rule).walk())
    mentions = [node for node in nodes if node.op == "name" and node.value[0] == endpoint]
    wanted = [
        Band(
            endpoint,
            None,
            {key: level for key, level in _selection(protocol, node).items() if isinstance(level, str)},
            0,
            0,
        )
        for node in mentions
    ]
    return [row for row in rows if any(each.covers(row) for each in wanted)] or rows


def _selection(protocol: Protocol, node: Node) -> Row:
    endpoint = protocol.endpoints[node.value[0]]
    keys = node.keys if not endpoint.coefficients else endpoint.by
    return {key: fixed_value(level, protocol.constants) for key, level in node.selected(keys)}


def bands(protocol: Protocol, prediction: Prediction) -> list[Band]:
    """Bounds on one quantity are joined, so that `a <= x <= b` is one band."""
    joined: dict[str, Band] = {}
    for rule in prediction.criteria.values():
        for node, low, high in _bounds(protocol, parse(rule)):
            name, *rest = node.value
            term = rest.pop(0) if rest and rest[0] in protocol.endpoints[name].coefficients else None
            if not rest or rest[0] in _ON_THE_AXIS:
                band = Band(name, term, _selection(protocol, node), low, high)
                earlier = joined.get(key := repr(band[:3]), band)
                joined[key] = band._replace(low=max(low, earlier.low), high=min(high, earlier.high))
    return [band for band in joined.values() if band.low <= band.high]


def _bounds(protocol: Protocol, node: Node) -> Iterator[tuple[Node, float, float]]:
    def is_endpoint(side: Node) -> bool:
        return side.op == "name" and side.value[0] in protocol.endpoints

    if node.op == "and" or (node.op == "call" and node.value == "all"):
        for part in node.args:
            yield from _bounds(protocol, part)
    elif node.op == "call" and node.value == "within" and is_endpoint(node.args[0]):
        target, tolerance = (_number(protocol, side) for side in node.args[1:])
        if target is not None and tolerance is not None:
            yield node.args[0], target - tolerance, target + tolerance
    elif node.op == "compare":
        for op, left, right in zip(node.value, node.args, node.args[1:], strict=False):
            for side, other, below in ((left, right, "<"), (right, left, ">")):
                if op[0] in "<>=" and is_endpoint(side) and (bound := _number(protocol, other)) is not None:
                    yield side, -math.inf if op[0] == below else bound, bound if op[0] in (below, "=") else math.inf


def _number(protocol: Protocol, node: Node) -> float | None:
    """The value of an expression that needs no data."""
    if any(part.op == "name" and part.value[0] not in protocol.constants for part in node.walk()):
        return None
    value = Scope(protocol.constants).evaluate(node).column.values()[0]
    return float(value) if isinstance(value, int | float) else None


def filed_curve(protocol: Protocol, prediction: Prediction, endpoint: str) -> str | None:
    """The exposure of a path that a criterion sets directly against this endpoint."""
    for rule in prediction.criteria.values():
        for node in parse(rule).walk():
            names = [side.value for side in node.args if side.op == "name"]
            if node.op != "*" and any(name in ((endpoint,), (endpoint, "value")) for name in names):
                for name in names:
                    if name in protocol.formulas and name[-1] == "q":
                        return protocol.formulas[name]
    return None


def on_rows(protocol: Protocol, source: str, rows: list[Row]) -> list[Any] | None:
    """An expression's value on each of an endpoint's rows, or None if it needs more than they hold."""
    if not rows or not set(names_in(source)) <= {*rows[0], *protocol.constants}:
        return None
    table = Table(len(rows), {name: column_of([row[name] for row in rows]) for name in rows[0]})
    return Scope(protocol.constants).rows(source, table).values()
