"""The comparisons in a condition, with the values on both sides, as the judge's own evaluator finds them."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from audit.expressions.evaluation import Scope, Series
from audit.expressions.syntax import ExpressionError, Node, parse
from audit.judge.context import Context
from audit.judge.expected import Expectations
from audit.protocol.model import Protocol
from audit.store.judgement import EndpointTable, Outcome
from audit.tables.columns import Table, column_of

Keys = Mapping[str, Any]
# `excused`: it misses, but the condition does not need it, as under `or`.
State = Literal["pass", "fail", "excused"]
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class Judged(NamedTuple):
    keys: Keys
    value: float
    low: float
    high: float
    state: State


class Comparison(NamedTuple):
    subject: Node
    rows: list[Judged]
    outside: bool  # it passes outside `low` to `high`
    against: str  # the other side as written, unless that is a plain number
    missing: int


def recorded_scope(protocol: Protocol, endpoints: Mapping[str, EndpointTable]) -> Scope:
    """A withheld table has no rows here, so nothing can be drawn from it."""
    tables = {}
    for name, endpoint in endpoints.items():
        if rows := endpoint.rows:
            columns = {key: column_of([row.get(key) for row in rows]) for key in rows[0]}
            keys = {key: columns.pop(key) for key in endpoint.by}
            shadowed = {key: columns[f"{name}.{key}"] for key in keys if f"{name}.{key}" in columns}
            tables[name] = Table(len(rows), keys, columns | shadowed)
    return replace(Expectations(protocol, Context().read).scope, endpoints=tables)


def comparisons(protocol: Protocol, scope: Scope, outcome: Outcome, *, wanted: bool = True) -> list[Comparison]:
    """`wanted` is the answer that the prediction needs. There are none unless the tables give the recorded result."""
    try:
        node = parse(outcome.rule)
    except ExpressionError:
        return []  # a section's conditions may be in words
    named = {part.value[0] for part in node.walk() if part.op == "name"} & protocol.endpoints.keys()
    if not named or not named <= scope.endpoints.keys():
        return []
    reader = _Reader(scope)
    try:
        if {True: "pass", False: "fail", None: "undetermined"}.get(reader.at(node)({})) != outcome.result:
            return []
        return [found for found in reader.within(node, wanted, ()) if found.rows]
    except (LookupError, TypeError):
        return []  # the tables of a ledger that does not verify can hold anything


_Around = tuple[tuple[Node, bool], ...]  # the conditions that enclose a part, each with the answer wanted of it


class _Reader:
    def __init__(self, scope: Scope) -> None:
        self.series: Callable[[str], Series] = cache(scope.series)
        self._scope = scope
        self._lookups: dict[str, Callable[[Keys], Any]] = {}

    def at(self, node: Node) -> Callable[[Keys], Any]:
        """Its value at some keys, of which it heeds its own."""
        if node.text not in self._lookups:
            names = list((series := self.series(node.text)).keys or ())
            values = {tuple(keys.values()): value for keys, value in series.items()}
            self._lookups[node.text] = lambda keys: values.get(tuple(map(keys.get, names)))
        return self._lookups[node.text]

    def _observed(self, node: Node) -> bool:
        return any(part.op == "name" and part.value[0] in self._scope.endpoints for part in node.walk())

    def within(self, node: Node, wanted: bool, around: _Around) -> Iterator[Comparison]:
        if not self._observed(node):
            return
        op, parts = node.value if node.op == "call" else node.op, node.args
        if op == "compare":
            yield from self._chain(node, wanted, around)
        elif op == "within":
            x, target = parts[:2] if self._observed(parts[0]) else parts[1::-1]
            middle, reach = self.at(target), self.at(parts[2])

            def ends(keys: Keys) -> tuple[Any, Any]:
                known = middle(keys) is not None and reach(keys) is not None
                return (middle(keys) - reach(keys), middle(keys) + reach(keys)) if known else (None, None)

            yield self._judged(x, self.series(node.text).items(), ends, wanted, around, [target], not wanted)
        elif op in ("increasing", "decreasing"):
            yield self._trend(node, wanted, around)
        elif op in ("and", "or", "all", "any", "not", "list", "if"):
            if op == "if":
                chosen = self.at(parts[0])({})
                parts = parts[1:] if chosen is None else (parts[1 if chosen else 2],)
            enclosing = around if op == "list" else (*around, (node, wanted))
            for part in parts:
                yield from self.within(part, wanted != (op == "not"), enclosing)

    def _chain(self, node: Node, wanted: bool, around: _Around) -> Iterator[Comparison]:
        ops, sides = node.value, node.args
        if len(ops) == 2 and ops[0][0] == ops[1][0] in "<>" and self._observed(sides[1]):
            low, high = map(self.at, sides[::2] if ops[0][0] == "<" else sides[::-2])
            truths = self.series(node.text).items()
            yield self._judged(
                sides[1], truths, lambda keys: (low(keys), high(keys)), wanted, around, [*sides[::2]], not wanted
            )
            return
        for op, left, right in zip(ops, sides, sides[1:], strict=False):
            if op in _MIRRORED and (self._observed(left) or self._observed(right)):
                op, left, right = (op, left, right) if self._observed(left) else (_MIRRORED[op], right, left)
                yield self._link(op, left, right, wanted, (*around, (node, wanted)))

    def _link(self, op: str, subject: Node, other: Node, wanted: bool, around: _Around) -> Comparison:
        bound = self.at(other)

        def ends(keys: Keys) -> tuple[Any, Any]:
            return -math.inf if op[0] == "<" else bound(keys), math.inf if op[0] == ">" else bound(keys)

        truths = self.series(f"({subject.text}) {op} ({other.text})").items()
        return self._judged(subject, truths, ends, wanted, around, [other], wanted == (op == "!="))

    def _judged(
        self,
        subject: Node,
        truths: list[tuple[dict[str, Any], Any]],
        ends: Callable[[Keys], tuple[Any, Any]],
        wanted: bool,
        around: _Around,
        others: list[Node],
        outside: bool,
    ) -> Comparison:
        value, rows = self.at(subject), []
        for keys, truth in truths:
            if truth is not None and _numbers(value(keys), *(bounds := ends(keys))):
                rows.append(Judged(keys, value(keys), *bounds, self._state(truth == wanted, keys, around)))
        against = " and ".join(other.text for other in others if any(part.op == "name" for part in other.walk()))
        return Comparison(subject, rows, outside, against, len(truths) - len(rows))

    def _state(self, passes: bool, keys: Keys, around: _Around) -> State:
        if passes:
            return "pass"
        return "excused" if any(self.at(node)(keys) == wanted for node, wanted in around) else "fail"

    def _trend(self, node: Node, wanted: bool, around: _Around) -> Comparison:
        """Each step is set against the one before it."""
        parts = node.args[0].args if node.args[0].op == "list" else node.args
        steps: list[tuple[Keys, Any]] = [({"step": part.text}, self.at(part)({})) for part in parts]
        steps = steps if parts[1:] else [*self.series(parts[0].text).items()]
        rising, rows = node.value == "increasing", []
        for (_, before), (keys, value) in pairwise(steps):
            if _numbers(before, value):
                moves = (value > before) == rising and not math.isclose(value, before, rel_tol=1e-12)
                state = self._state(moves == wanted, {}, (*around, (node, wanted)))
                rows.append(Judged(keys, value, before if rising else -math.inf, math.inf if rising else before, state))
        subject = node if parts[1:] else parts[0]
        return Comparison(subject, rows, not wanted, "the step before", max(len(steps) - 1 - len(rows), 0))


def _numbers(*values: Any) -> bool:
    return all(type(value) in (int, float) for value in values)
