"""What an expression can come to before there are any data: interval arithmetic in plain Python.

If every name has one value, so has the expression. That is how filing evaluates a path for a cell without NumPy.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

from audit.expressions.functions import FUNCTIONS
from audit.expressions.kinds import same_value
from audit.expressions.syntax import Node, parse
from audit.protocol.base import Level


class Range(NamedTuple):
    """Truth is 0 to 1. Text is always a single value."""

    low: Any
    high: Any

    @property
    def single(self) -> bool:
        return bool(self.low == self.high)


ANYTHING, EITHER, TRUE, FALSE = Range(-math.inf, math.inf), Range(0, 1), Range(True, True), Range(False, False)
Lookup = Callable[[Node], Range | list[Range]]


def _round(x: float, digits: float = 0) -> float:
    return round(x * math.pow(10, digits)) / math.pow(10, digits)


# Each is monotone in every operand over its domain, so its extremes lie at the corners.
_MONOTONE: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "negative": operator.neg,
    "positive": operator.pos,
    "exp": math.exp,
    "sqrt": math.sqrt,
}
_OTHERS: dict[str, Callable[..., Any]] = {
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": math.pow,
    "log": math.log,
    "round": _round,
}


def value_at(source: str, names: Mapping[str, Any]) -> Level | None:
    """An expression's value, given each name's by its dotted spelling. None if it has none."""

    def lookup(node: Node) -> Range | list[Range]:
        return range_of_value(names.get(".".join(node.value)))

    found = range_of(parse(source), lookup)
    return found.low if found.single else None


def range_of_value(value: Any) -> Range | list[Range]:
    if isinstance(value, list):
        return [Range(item, item) for item in value]
    return ANYTHING if value is None else Range(value, value)


def range_of(node: Node, lookup: Lookup) -> Range:
    """`lookup` gives a name's range; for a series, the range of any one element."""
    if node.op == "literal":
        return Range(node.value, node.value)
    if node.op == "name":
        found = lookup(node)
        return found if isinstance(found, Range) else ANYTHING
    if node.op == "call" and (node.keys or FUNCTIONS[node.value].prepares):
        return ANYTHING
    lists = [_items(argument, lookup) for argument in node.args]
    parts = [item for items in lists for item in items]
    op = node.value if node.op == "call" else node.op
    if op == "compare":
        links = zip(node.value, lists, lists[1:], strict=False)
        return _extreme(min, [_compare(link, left[0], right) for link, left, right in links])
    if op == "if":
        test, yes, no = parts
        if test.single or yes == no:
            return yes if test.low else no
        return ANYTHING if str in (type(yes.low), type(no.low)) else Range(min(yes.low, no.low), max(yes.high, no.high))
    if node.op == "call" and (function := FUNCTIONS[op]).formula:
        parts += [Range(value, value) for value in function.defaults[len(parts) - function.least :]]
        bound = dict(zip(function.parameters, parts, strict=True))
        return range_of(parse(function.formula or ""), lambda name: bound[name.text])
    return _apply(op, parts) if parts else ANYTHING


def _items(node: Node, lookup: Lookup) -> list[Range]:
    if node.op == "list":
        return [range_of(item, lookup) for item in node.args]
    found = lookup(node) if node.op == "name" else range_of(node, lookup)
    return [found] if isinstance(found, Range) else found


def _extreme(pick: Callable[..., Any], parts: Sequence[Range]) -> Range:
    return Range(pick(part.low for part in parts), pick(part.high for part in parts))


def _apply(op: str, parts: Sequence[Range]) -> Range:
    first, series = parts[0], len(parts) == 1
    match op:
        case "and" | "all" | "min":
            return _extreme(min, parts) if op == "min" else _extreme(min, list(map(_truth, parts)))
        case "or" | "any" | "max":
            return _extreme(max, parts) if op == "max" else _extreme(max, list(map(_truth, parts)))
        case "not":
            return Range(not _truth(first).high, not _truth(first).low)
        case "abs":
            return Range(max(first.low, -first.high, 0), max(-first.low, first.high))
        case "sum":
            return ANYTHING if series else Range(sum(p.low for p in parts), sum(p.high for p in parts))
        case "mean":
            return first if series else _apply("*", [_apply("sum", parts), Range(1 / len(parts), 1 / len(parts))])
        case "spread":
            widest = _apply("-", [_extreme(max, parts), _extreme(min, parts)])
            return ANYTHING if series and first.single else Range(max(widest.low, 0), widest.high)
        case "within":
            ends = [_apply(sign, parts[1:]) for sign in "-+"]
            return _extreme(min, [_compare("<=", ends[0], [first]), _compare("<=", first, ends[1:])])
        case "increasing" | "decreasing" if not series:
            return _extreme(min, [_compare("<" if op == "increasing" else ">", a, [b]) for a, b in pairwise(parts)])
        case "increasing" | "decreasing" | "missing":
            return FALSE if op == "missing" and first.single else EITHER
    if op not in _MONOTONE and not all(part.single for part in parts):
        return ANYTHING
    try:
        corners = [(_MONOTONE | _OTHERS)[op](*map(float, corner)) for corner in product(*parts)]
    except (ArithmeticError, ValueError):
        return ANYTHING
    if any(map(math.isnan, corners)) or (math.isinf(corners[0]) and len(set(corners)) == 1):
        return ANYTHING
    return Range(min(corners), max(corners))


def _truth(part: Range) -> Range:
    return EITHER if part == ANYTHING else part


def _equal(a: Any, b: Any) -> bool:
    return same_value(a, b) if math.inf not in (a, b) and -math.inf not in (a, b) else False


def _compare(op: str, a: Range, others: Sequence[Range]) -> Range:
    if op in ("!=", "not in"):
        return _apply("not", [_compare("==", a, others)])
    if op == "in" or len(others) != 1:
        return _extreme(max, [FALSE if a.single or others else EITHER, *(_compare("==", a, [b]) for b in others)])
    b = others[0]
    if op == "==":
        if a.single and b.single:
            return TRUE if _equal(a.low, b.low) else FALSE
        if isinstance(a.low, str) or isinstance(b.low, str):
            return EITHER
        return FALSE if TRUE in (_compare("<", a, [b]), _compare(">", a, [b])) else EITHER
    if isinstance(a.low, str) or isinstance(b.low, str):
        return EITHER
    if op[0] == ">":
        a, b = b, a

    def holds(x: Any, y: Any) -> bool:
        return op.endswith("=") if _equal(x, y) else bool(x < y)

    return Range(holds(a.high, b.low), holds(a.low, b.high))
