"""Evaluates type-checked expressions: over the rows of a table, over endpoints, or both at once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from audit.corrections.marks import mark
from audit.expressions import literals, operators, within_rows
from audit.expressions.across_rows import across_rows
from audit.expressions.functions import FUNCTIONS
from audit.expressions.indices import index
from audit.expressions.kinds import fixed_value, result_name
from audit.expressions.row_types import fixed_options
from audit.expressions.syntax import Node, parse
from audit.protocol.base import as_list
from audit.tables.arrays import Array, quiet
from audit.tables.columns import Column, Table, column_of, matches, merged, numeric, unknown_column

UNKNOWN = "it depends on the data"


@dataclass(frozen=True)
class Series:
    """Values and their keys. No keys make a single value, and None makes one value per row of the scope's table."""

    column: Column
    keys: Mapping[str, Column] | None = field(default_factory=dict)
    weight: Array | None = None
    formula: bool = False  # defined by the design alone, so it does not mind keys that the other side lacks

    @property
    def size(self) -> int:
        return int(self.column.data.shape[1])

    def take(self, rows: Array) -> "Series":
        keys = {name: key.take(rows) for name, key in (self.keys or {}).items()}
        return Series(self.column.take(rows), keys, None if self.weight is None else self.weight[:, rows], self.formula)

    def items(self, index: int = 0) -> list[tuple[dict[str, Any], Any]]:
        """Each element's keys and value, in one data set."""
        keys = {name: key.values() for name, key in (self.keys or {}).items()}
        values = self.column.values(index)
        return [({name: levels[row] for name, levels in keys.items()}, value) for row, value in enumerate(values)]


@dataclass(frozen=True)
class Scope:
    """What names stand for. `table` supplies columns, and `designed` the factors and paths."""

    constants: Mapping[str, Any]
    endpoints: Mapping[str, Table] = field(default_factory=dict)
    table: Table | None = None
    designed: Callable[[Node], Table] | None = None
    bound: Mapping[str, Series] = field(default_factory=dict)
    mentioned: Collection[str] = ()  # all the text in the expression at hand
    may_be_absent: bool = False
    present: Array | None = None  # the rows that a function across rows sees. None: the table is not the records.

    def rows(self, source: str, table: Table) -> Column:
        """An expression's value on every row of a table."""
        scope = replace(self, table=table)
        return scope._on_every_row(scope.series(source))

    def _on_every_row(self, series: Series) -> Column:
        assert self.table is not None
        column, size = self._lifted(series), self.table.size
        return column if column.data.shape[1] == size else column.take(np.zeros(size, np.intp))

    def leaving_out(self, source: str, table: Table) -> Column:
        """The same for a rule that leaves rows out, and may well find none."""
        return replace(self, may_be_absent=True).rows(source, table)

    def series(self, source: str) -> Series:
        node = parse(source)
        return self.for_parts_of(node).evaluate(node)

    def for_parts_of(self, node: Node) -> "Scope":
        """The scope in which `evaluate` and `links` take this expression, or any part of it."""
        named = (self.constants.get(part.text) if part.op == "name" else part.value for part in node.walk())
        return replace(self, mentioned={item for value in named for item in as_list(value) if isinstance(item, str)})

    @quiet
    def evaluate(self, node: Node) -> Series:
        if node.op == "literal":
            return Series(column_of([node.value]))
        if node.op == "name":
            return self._name(node)
        if node.op == "compare":
            links = self.links(node)
            return self.combine(node, links, lambda *each: operators.logical("and", each)) if links[1:] else links[0]
        if node.op == "call":
            return self._call(node)
        return self.combine(node, [self.evaluate(argument) for argument in node.args], _operator(node))

    @quiet
    def links(self, node: Node) -> list[Series]:
        """Each comparison of a chain."""
        found = []
        for op, left, right in zip(node.value, node.args, node.args[1:], strict=False):
            among = op in ("in", "not in")
            operands = [self.evaluate(left), *(self._items(right) if among else [self.evaluate(right)])]
            of_rows = any(operand.keys is None for operand in operands)
            found.append(self.combine(node, operands, partial(self._among if among else self._compare, op, of_rows)))
        return found

    def _compare(self, op: str, of_rows: bool, a: Column, b: Column) -> Column:
        found = operators.compare(op, a, b)
        for column, other in ((a, b), (b, a)):
            if type(other.labels) is tuple and len(other.labels) == 1 and other.labels[0] in self.mentioned:
                text = str(other.labels[0])
                doubts = literals.doubts(
                    column, text, self.mentioned, may_be_absent=self.may_be_absent, of_rows=of_rows
                )
                found = found.spoiled(doubts)
        return found

    def _among(self, op: str, of_rows: bool, x: Column, *items: Column) -> Column:
        nowhere = operators.compare("!=", x, x)
        found = operators.logical("or", [nowhere, *(self._compare("==", of_rows, x, item) for item in items)])
        return found if op == "in" else operators.negate(found)

    def combine(self, node: Node, operands: Sequence[Series], operation: Callable[..., Column]) -> Series:
        """Aligns the operands on their keys, and applies an operation element by element."""
        if any(operand.keys is None for operand in operands):
            return Series(operation(*map(self._lifted, operands)), None)
        aligned, one_sided = list(operands[:1]), False
        for operand in operands[1:]:
            first = aligned[0]
            if first.keys or operand.keys:
                ours, theirs = matches(first.keys or {}, operand.keys or {}, (first.size, operand.size))
                one_sided |= any(
                    bool(side.keys and not side.formula and len(np.unique(rows)) < side.size)
                    for side, rows in ((first, ours), (operand, theirs))
                )
                formula = all(side.formula or not side.keys for side in (first, operand))
                aligned, operand = [item.take(ours) for item in aligned], operand.take(theirs)
                weight = operand.weight if first.weight is None else aligned[0].weight
                aligned[0] = Series(
                    aligned[0].column, {**(aligned[0].keys or {}), **(operand.keys or {})}, weight, formula
                )
            aligned.append(operand)
        column = operation(*(item.column for item in aligned))
        if one_sided:
            cause = f"`{node.text}` has a key on one side only"
            column = column.spoiled({cause: np.ones(column.data.shape, bool)})
        return replace(aligned[0], column=column)

    def _lifted(self, series: Series) -> Column:
        """A series' value for each row of the table, looked up by key."""
        if not series.keys or self.table is None:
            return series.column
        columns = self.table.columns
        ours, theirs = matches(columns, series.keys, (self.table.size, series.size))
        found = np.zeros(self.table.size, bool)
        found[ours] = True
        rows = np.zeros(self.table.size, np.intp)
        rows[ours] = theirs
        cause = f"an endpoint has no row for some {' and '.join(f'`{name}`' for name in series.keys)}"
        if not series.size:
            return unknown_column(self.table.size, cause)
        column = series.column.take(rows)
        keyed = np.all([~np.isnan(columns[name].fixed) for name in series.keys], axis=0)
        faults = {cause: mask & found for cause, mask in column.faults.items()}
        column = Column(np.where(found, column.data, np.nan), column.kind, column.labels, faults)
        return column.spoiled(
            merged([{cause: (keyed & ~found)[None]}, *(columns[name].faults for name in series.keys)])
        )

    def _name(self, node: Node) -> Series:
        first, *rest = node.value
        if first in self.bound:
            return self.bound[first]
        if self.table is not None and not node.keys and (name := result_name(node.value, self.table.columns)):
            return Series(self.table.columns[name], None)
        if first in self.endpoints:
            table = self.endpoints[first]
            column = table.results[result_name(rest, table.results) or ""]
            return self._selected(node, Series(column, table.keys, table.weight))
        if first in self.constants and not rest:
            return Series(column_of([self.constants[first]]))
        assert self.designed is not None
        table = self.designed(node)
        return self._selected(node, Series(table.results["value"], table.keys, formula=True))

    def _selected(self, node: Node, series: Series) -> Series:
        if not (selected := node.selected(series.keys or ())):
            return series
        keys, chosen, hits = dict(series.keys or {}), np.ones(series.size, bool), []
        places: dict[str, Array] = {}  # where each row's level stands in the selection
        for name, argument in selected:
            levels = fixed_value(argument, self.constants)
            key = keys[name] if isinstance(levels, list) else keys.pop(name)
            equal = [operators.has_level(key, level).data[0] == 1 for level in as_list(levels)]
            chosen &= np.any(equal, axis=0)
            hits += equal
            places[name] = np.argmax(equal, axis=0)
        found = replace(series, keys=keys).take(_in_listed_order(np.flatnonzero(chosen), keys, places))
        if all((hit & chosen).any() for hit in hits) and (keys or found.size == 1):
            return found if keys else Series(found.column)
        cause = f"`{node.text}` selects no row" if not found.size else f"`{node.text}` lacks a level"
        return replace(found, column=unknown_column(found.size, cause)) if keys else Series(unknown_column(1, cause))

    def _items(self, node: Node) -> list[Series]:
        if node.op == "list":
            return [self.evaluate(item) for item in node.args]
        return [Series(column_of([item])) for item in self.constants[node.value[0]]]

    def _is_list(self, node: Node) -> bool:
        return node.op == "list" or (node.op == "name" and isinstance(self.constants.get(node.text), list))

    def _each(self, *nodes: Node) -> list[Series]:
        return [one for node in nodes for one in (self._items(node) if self._is_list(node) else [self.evaluate(node)])]

    def _across_rows(self, node: Node) -> Series:
        assert self.table is not None
        if self.present is None:
            return Series(unknown_column(self.table.size, UNKNOWN), None)
        (x,) = self._each(*node.positional[:1]) or [Series(column_of([1]))]
        by = [self._on_every_row(key) for key in self._each(*node.options.values())]
        settings = fixed_options(node, self.constants)
        return Series(across_rows(node.value, self._on_every_row(x), by, self.present, settings), None)

    def _index(self, node: Node) -> Series:
        assert self.table is not None
        if self.present is None:
            return Series(unknown_column(self.table.size, UNKNOWN), None)
        items = [self._on_every_row(item) for item in self._each(*node.positional)]
        control = self._on_every_row(self.evaluate(node.options["control"])) if "control" in node.options else None
        return Series(index(items, control, self.present, **fixed_options(node, self.constants)), None)

    def _within_rows(self, node: Node) -> Series:
        operands = self._each(*node.positional[: 2 if node.value == "cut" else None])
        operation = partial(getattr(within_rows, node.value), **fixed_options(node, self.constants))
        return self.combine(node, operands, operation)

    def _call(self, node: Node) -> Series:
        function = FUNCTIONS[node.value]
        if function.prepares or node.keys:
            if node.value == "index":
                return self._index(node)
            return self._across_rows(node) if "by" in function.options else self._within_rows(node)
        listed = self._is_list(node.args[0])
        operands = self._items(node.args[0]) if listed else [self.evaluate(argument) for argument in node.args]
        if function.formula:
            defaults = [Series(column_of([value])) for value in function.defaults]
            operands += defaults[len(operands) - function.least :]
            bound = dict(zip(function.parameters, operands, strict=True))
            return replace(self, bound=bound).series(function.formula)
        if not function.reduces:
            return self.combine(node, operands, _operator(node))

        def across(*columns: Column) -> Column:
            columns = tuple(map(numeric, columns))
            data = np.stack(np.broadcast_arrays(*(column.data for column in columns)), axis=-1)
            faults = merged(column.faults for column in columns)
            return operators.reduction(node.value, function.gives, data, faults, None, node.text)

        if not operands:
            return Series(unknown_column(1, f"`{node.text}` has no values"))
        if listed or len(operands) > 1:
            return self.combine(node, operands, across)
        if operands[0].keys is None:
            return self._across_rows(node)
        column, weight = numeric(operands[0].column), operands[0].weight
        faults = {cause: np.asarray(mask.any(axis=1, keepdims=True)) for cause, mask in column.faults.items()}
        weight = None if weight is None else weight[:, None]
        return Series(operators.reduction(node.value, function.gives, column.data[:, None], faults, weight, node.text))


def _in_listed_order(rows: Array, keys: Mapping[str, Column], places: Mapping[str, Array]) -> Array:
    if not keys.keys() & places.keys():
        return rows
    order = np.lexsort([places.get(name, key.fixed)[rows] for name, key in reversed(list(keys.items()))])
    if (np.diff(order) < 0).any():
        mark("listed-order")
    return np.asarray(rows[order])


def _operator(node: Node) -> Callable[..., Column]:
    op = node.value if node.op == "call" else node.op
    if op in ("and", "or"):
        return lambda *operands: operators.logical(op, operands)
    if op == "within":
        return lambda x, target, tolerance: operators.within(x, target, tolerance, node.text)
    if op in operators.ARITHMETIC:
        return lambda *operands: operators.arithmetic(op, operands, node.text)
    others: dict[str, Callable[..., Column]] = {
        "not": operators.negate,
        "if": operators.choose,
        "missing": operators.is_missing,
    }
    return others[op]
