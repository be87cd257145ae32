"""Finds an expression's type, or its mistake, from what its names can refer to."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from audit.errors import suggest
from audit.expressions.functions import FUNCTIONS
from audit.expressions.kinds import (
    NUMERIC,
    ROWS,
    FaultyError,
    Shape,
    Type,
    check_comparable,
    check_level,
    either,
    expect,
    is_fixed,
    result_name,
    type_of_levels,
)
from audit.expressions.row_types import check_options, prepared_type
from audit.expressions.syntax import Node, TermName

_FOREIGN_WORDS = {
    **dict.fromkeys(("None", "null", "NULL", "NA", "NaN"), "Test for a missing value with `missing(x)`."),
    **dict.fromkeys(("TRUE", "FALSE"), "Write `true` or `false`."),
}


@dataclass
class Names:
    """What an expression can refer to. Columns hide endpoints of the same name."""

    constants: Mapping[str, Any]
    columns: Mapping[str, Type] = field(default_factory=dict)
    shapes: Mapping[str, Shape | None] = field(default_factory=dict)  # None: the endpoint has a mistake
    factors: Mapping[str, Type] = field(default_factory=dict)  # usable as series over their own levels
    formula: Callable[[Node], Shape | None] | None = None
    over_rows: bool = True
    elsewhere: Mapping[str, str] = field(default_factory=dict)  # names that are out of reach here, and what to do
    in_a_cell: bool = False  # its rows are the design's cells, which have no columns to prepare
    across_rows: bool = False  # whether a function may see other rows than its own

    def type_of(self, node: Node) -> Type:
        """Raises ExpressionError or FaultyError."""
        if node.op == "literal":
            return type_of_levels([node.value])
        if node.op == "name":
            return self._name(node)
        types = [self.type_of(argument) for argument in node.args]
        keys = self._keys(node, types)
        match node.op:
            case "list":
                for argument, item in zip(node.args, types, strict=True):
                    expect(argument, item, None)
                return Type("list", keys=keys, items=tuple(types))
            case "call":
                return self._call(node, types, keys)
            case "compare":
                for index, op in enumerate(node.value):
                    _compare(op, node.args[index], node.args[index + 1], types[index], types[index + 1])
                return Type("truth", keys=keys)
            case "if":
                expect(node.args[0], types[0], ("truth",))
                for branch in 1, 2:
                    expect(node.args[branch], types[branch], None)
                return either(node, types[1], types[2])._replace(keys=keys)
        logical = node.op in ("and", "or", "not")
        if node.op == "-" and [item.kind for item in types] == ["time", "time"]:
            return Type("number", keys=keys)
        for argument, item in zip(node.args, types, strict=True):
            expect(argument, item, ("truth",) if logical else NUMERIC)
        if node.op == "negative" and node.args[0].op == "literal":
            return type_of_levels([-node.args[0].value])
        return Type("truth" if logical else "number", keys=keys)

    def _keys(self, node: Node, types: Sequence[Type]) -> tuple[str, ...]:
        keys = tuple(dict.fromkeys(key for item in types for key in item.keys))
        if ROWS[0] in keys:
            self.check_aligned(node, keys)
            return ROWS
        return keys

    def check_aligned(self, node: Node, keys: Sequence[str]) -> None:
        for key in keys:
            if key not in ROWS and key not in self.columns:
                problem = f"`{node.text}` has a value for each `{key}`, which these rows do not have."
                raise node.error("unaligned-series", problem, f"Select one, with `({key}=...)`.")

    def _name(self, node: Node) -> Type:
        first, *rest = node.value
        if not node.keys and (column := result_name(node.value, self.columns)):
            if column in self.constants:
                raise node.error("name-clash", f"`{column}` is a constant and a column here.", "Rename the constant.")
            if self.columns[column].kind == "faulty":
                raise FaultyError
            return self.columns[column]._replace(keys=ROWS)
        if first in self.shapes:
            return self._selection(node, self.shapes[first], rest)
        if self.formula and (shape := self.formula(node)):
            return self._selection(node, shape, [])
        if first in self.constants and not rest and not node.keys:
            value = self.constants[first]
            if isinstance(value, list):
                return Type("list", items=tuple(type_of_levels([item]) for item in value))
            return type_of_levels([value])
        if first in self.factors and not rest and not node.keys:
            return self.factors[first]._replace(keys=(first,))
        if any(node.text in (column.levels or ()) for column in [*self.columns.values(), *self.factors.values()]):
            raise node.error(
                "unknown-name", f"`{node.text}` is a level, and no name.", f'Text goes in quotes: `"{node.text}"`.'
            )
        if first in self.elsewhere:
            raise node.error("unknown-name", f"`{first}` cannot be used here.", self.elsewhere[first])
        known = [*self.columns, *self.shapes, *self.constants, *self.factors]
        if first in known:
            raise node.error("unknown-name", f"`{first}` is not an endpoint.", f"Write `{first}` by itself.")
        name = ".".join(node.value) if self.over_rows else first
        what = "column, constant or earlier endpoint" if self.over_rows else "endpoint or constant"
        remedy = _FOREIGN_WORDS.get(name) or suggest(name, known)
        raise node.error("unknown-name", f"There is no {what} named `{name}`.", remedy)

    def _selection(self, node: Node, shape: Shape | None, path: Sequence[str]) -> Type:
        if shape is None:
            raise FaultyError
        owner, term = ".".join(node.value[: len(node.value) - len(path)]), path and isinstance(path[0], TermName)
        path = path[1:] if term and "term" in shape.keys else [str(part) for part in path]
        if (result := result_name(path, shape.results)) is None:
            wanted = ".".join(path) or "value"
            remedy = shape.withheld.get(wanted) or _nearest_result(owner, wanted, list(shape.results))
            raise node.error("unknown-result", f"`{owner}` has no result `{wanted}`.", remedy)
        keys = list(shape.keys)
        for key, argument in node.selected(keys):
            if key not in shape.keys:
                raise argument.error("unknown-key", f"`{owner}` is not grouped by `{key}`.", suggest(key, shape.keys))
            chosen = self.type_of(argument)
            for item in (chosen,) if chosen.items is None else chosen.items:
                if item.keys or len(item.levels or ()) != 1 or not is_fixed(argument, self.constants):
                    raise argument.error("bad-selection", f"`{argument.text}` is not a level.", "Write the level out.")
                check_level(argument, key, shape.keys[key], (item.levels or ())[0])
            if chosen.items is None:
                keys.remove(key)
        return shape.results[result]._replace(keys=tuple(keys))

    def _is_unordered(self, key: str) -> bool:
        return any(shape and shape.keys.get(key) == Type("text") for shape in self.shapes.values())

    def _call(self, node: Node, types: Sequence[Type], keys: tuple[str, ...]) -> Type:
        name, arguments = node.value, node.positional
        if name not in FUNCTIONS:
            if name in self.shapes:
                raise node.error("bad-selection", "A selection names its keys.", f"Write `{name}(key=level)`.")
            raise node.error("unknown-function", f"There is no function `{name}`.", suggest(name, FUNCTIONS))
        function = FUNCTIONS[name]
        if not function.least <= len(arguments) <= function.most:
            raise node.error("bad-call", f"`{name}` has the wrong number of arguments.", f"Write `{function.usage}`.")
        check_options(node, function)
        of_a_column = function.reduces and len(types) == 1 and types[0].items is None and keys == ROWS
        if function.prepares or node.keys or of_a_column:
            sees_others = of_a_column or not {"by", "control"}.isdisjoint(function.options)
            if function.ordered or self.in_a_cell or not (self.across_rows if sees_others else self.over_rows):
                problem = f"`{node.text}` {'needs a whole column' if sees_others else 'works on columns'}."
                raise node.error("bad-call", problem, "Compute it under `derive`, or in an earlier endpoint.")
            return prepared_type(node, types, self.constants)._replace(keys=ROWS if sees_others else keys)
        if function.reduces and len(types) == 1:
            if (items := types[0].items) is not None:
                types, arguments = items, arguments * len(items)
            elif function.ordered and len(keys) > 1:
                problem = f"A trend runs along one key, and `{arguments[0].text}` has {', '.join(keys)} open."
                raise node.error("bad-call", problem, "Select all keys but one.")
            elif function.ordered and keys and self._is_unordered(keys[0]) and not _lists(arguments[0], keys[0]):
                problem = f"A trend needs an order, and `{keys[0]}` is free text."
                raise node.error("bad-call", problem, "List its values in order, here or under `columns`.")
            else:
                keys = ()
        for argument, item in zip(arguments, types, strict=True):
            expect(argument, item, {"number": NUMERIC, "truth": ("truth",)}.get(function.takes))
        return Type(function.gives, keys=keys)


def _nearest_result(owner: str, wanted: str, results: Sequence[str]) -> str:
    """A factor has a term for each level, so `arm.low` means one of those, however like `age.low` it is spelt."""
    factor, _, result = wanted.rpartition(".")
    terms = [name.removesuffix(f".{result}") for name in results if name.endswith(f".{result}")]
    if factor:
        terms = [term for term in terms if re.sub(r"\[.*?\]", "", term) == factor]
    if not terms:
        return suggest(wanted, results)
    return f'Name a term, as in `{owner}(term="{terms[-1]}").{result}`. There are: {", ".join(terms)}.'


def _lists(node: Node, key: str) -> bool:
    return any(key in part.keys for part in node.walk())


def _compare(op: str, left: Node, right: Node, a: Type, b: Type) -> None:
    expect(left, a, None)
    if op in ("in", "not in"):
        if b.items is None:
            raise right.error("wrong-type", f"`{op}` needs a list.", f"Write `{op} [a, b]`.")
        for index, item in enumerate(b.items):
            _compare("==", left, right.args[index] if right.op == "list" else right, a, item)
        return
    expect(right, b, None)
    for column, kind, other, level in ((left, a, right, b), (right, b, left, a)):
        named = column.op == "name" and (kind.keys or len(kind.levels or ()) > 1)
        if op in ("==", "!=") and named and not level.keys and level.levels and len(level.levels) == 1:
            check_level(other, column.text, kind, level.levels[0])
    check_comparable(right, op, a, b)
