"""The types of expressions, and which of them go together."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from audit.errors import suggest
from audit.expressions.syntax import Node, TermName
from audit.protocol.base import LARGEST_INTEGER, Level

TOLERANCE = 1e-12
WIDEST_ROUNDING = 0.25  # as far as a float holds every whole number
ROWS = ("#",)  # the keys of a value that has one element per row of the table at hand
NUMERIC = ("number", "integer", "truth", "unknown")
_WORDS = {"number": "a number", "integer": "a number", "truth": "a truth value", "text": "text", "time": "a time"}


class Type(NamedTuple):
    """`kind` is number, integer, truth, text or time; `mixed` for levels of several kinds; `unknown` for a custom
    result; `faulty` for what depends on a mistake that is reported elsewhere."""

    kind: str
    levels: tuple[Level, ...] | None = None
    keys: tuple[str, ...] = ()
    items: tuple["Type", ...] | None = None  # if it is a list

    def __str__(self) -> str:
        return "a list" if self.items is not None else _WORDS.get(self.kind, "a number or text")


class Shape(NamedTuple):
    """An endpoint's table, as far as it is known at filing."""

    keys: dict[str, Type]
    results: dict[str, Type]
    withheld: Mapping[str, str] = {}  # results that it might be expected to have, and what to do instead

    @property
    def columns(self) -> dict[str, Type]:
        return self.results | self.keys


class FaultyError(Exception):
    """The expression depends on a mistake that is reported elsewhere."""


def same_value(a: Level, b: Level) -> bool:
    """Equal but for rounding, which never runs whole numbers together."""
    if isinstance(a, str) or isinstance(b, str):
        return a == b
    gap, size = abs(a - b), max(abs(a), abs(b))
    return gap <= TOLERANCE * size and (gap < WIDEST_ROUNDING or size > LARGEST_INTEGER)


def type_of_levels(levels: Sequence[Level]) -> Type:
    kinds = {"text" if isinstance(x, str) else "truth" if isinstance(x, bool) else "number" for x in levels}
    return Type(kinds.pop() if len(kinds) == 1 else "mixed" if "text" in kinds else "number", tuple(levels))


def seconds(text: str) -> float:
    """An ISO 8601 date or time, in UTC unless it says otherwise, as seconds since 1970."""
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def result_name(path: Sequence[str], results: Mapping[str, Any]) -> str | None:
    """`give` means its `value`, and `fit.dose` means `dose.value`."""
    paths = (path, [part for part in path if not isinstance(part, TermName)])
    return next((name for own in paths for name in (".".join(own), ".".join([*own, "value"])) if name in results), None)


def check_level(node: Node, name: str, column: Type, level: Level) -> None:
    if column.levels is not None and not any(same_value(level, known) for known in column.levels):
        raise node.error("unknown-level", f"`{level}` is not a level of `{name}`.", suggest(level, column.levels))
    check_comparable(node, "==", column, type_of_levels([level]))


def is_fixed(node: Node, constants: Mapping[str, Any]) -> bool:
    """Whether it is a literal, a constant or a list of those."""
    if node.op in ("list", "negative"):
        return all(is_fixed(item, constants) for item in node.args)
    return node.op == "literal" or (node.op == "name" and node.value[0] in constants)


def fixed_value(node: Node, constants: Mapping[str, Any]) -> Any:
    if node.op == "list":
        return [fixed_value(item, constants) for item in node.args]
    if node.op == "negative":
        return -fixed_value(node.args[0], constants)
    return node.value if node.op == "literal" else constants[node.value[0]]


def expect(node: Node, found: Type, kinds: Sequence[str] | None) -> None:
    if found.items is None and (kinds is None or found.kind in kinds):
        return
    wanted = "a single value" if kinds is None else _WORDS[kinds[0]]
    remedy = "Use it after `in`, or in `sum`, `max` and the like." if found.items is not None else "Compare it."
    if found.items is None and found.kind == "text":
        remedy = f'Compare it, as in `{node.text} == "a"`. If a function is to group by it, write `by={node.text}`.'
    raise node.error("wrong-type", f"`{node.text}` is {found}, where {wanted} is needed.", remedy)


def either(node: Node, a: Type, b: Type) -> Type:
    if a.kind != b.kind and not (a.kind in NUMERIC and b.kind in NUMERIC):
        raise node.error("wrong-type", f"One branch is {a} and the other {b}.", "Give both the same type.")
    kind = a.kind if a.kind == b.kind else "number"
    return Type(kind, tuple(dict.fromkeys(a.levels + b.levels)) if a.levels and b.levels else None)


def check_comparable(node: Node, op: str, a: Type, b: Type) -> None:
    kinds = {"number" if item.kind in NUMERIC[:3] else item.kind for item in (a, b)}
    if kinds == {"time", "text"} and (texts := a.levels or b.levels):
        try:
            for text in texts:
                seconds(str(text))
        except ValueError:
            raise node.error("wrong-type", f"`{node.text}` is not a time.", 'Write it like "2026-03-01".') from None
    elif op not in ("==", "!=") and kinds & {"text", "mixed"}:
        raise node.error("wrong-type", f"Text has no order, so `{op}` does not apply.", "Use `==` or `in [...]`.")
    elif len(kinds) > 1 and not kinds & {"mixed", "unknown"}:
        raise node.error("wrong-type", f"This compares {a} with {b}.", "Text goes in quotes, and numbers do not.")
