"""Checks the calls that prepare columns, and gives their types."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any

from audit.expressions.functions import FUNCTIONS, Function
from audit.expressions.kinds import NUMERIC, ROWS, Type, either, expect, fixed_value, is_fixed, type_of_levels
from audit.expressions.syntax import ExpressionError, Node


def _bad(node: Node, problem: str) -> ExpressionError:
    return node.error("bad-call", problem, f"Write `{FUNCTIONS[node.value].usage}`.")


def check_options(node: Node, function: Function) -> None:
    for name, value in node.options.items():
        if name not in function.options:
            takes = " and ".join(f"`{each}`" for each in function.options) or "nothing"
            raise value.error("bad-call", f"`{node.value}` has no `{name}`.", f"It takes {takes} by name.")


def fixed_options(node: Node, constants: Mapping[str, Any]) -> dict[str, Any]:
    """What a call is given besides its columns, with the defaults."""
    extra = node.positional[2:] if node.value == "cut" else node.positional[1:]
    named, defaults = _SETTINGS.get(node.value, ((), {}))
    options = {name: value for name, value in node.options.items() if name not in ("by", "control")}
    given = dict(zip(named, extra, strict=False)) | options
    for name, value in given.items():
        if not is_fixed(value, constants):
            raise value.error("bad-call", f"`{name}` must be the same for every row.", "Write its value out.")
    found = defaults | {name: fixed_value(value, constants) for name, value in given.items()}
    if node.value in _TAILS and _is_share(found["low"]):
        found.setdefault("high", 1 - found["low"])
    return found


_TAILS = ("trim", "winsorize")
# The settings that can be given by position, and the defaults.
_SETTINGS: dict[str, tuple[tuple[str, ...], dict[str, Any]]] = {
    "quantile": (("share",), {}),
    **dict.fromkeys(_TAILS, (("low", "high"), {})),
    "lag": (("rows",), {"rows": 1}),
    "mean_of": ((), {"least": 1}),
    "index": ((), {"least": 1, "weights": "equal"}),
    "cut": (("labels",), {"labels": None, "right": True}),
}


def _is_share(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1


def prepared_type(node: Node, types: Sequence[Type], constants: Mapping[str, Any]) -> Type:
    name, function, settings = node.value, FUNCTIONS[node.value], fixed_options(node, constants)
    given = list(zip(node.positional, types, strict=False))
    wanted = {"number": NUMERIC, "truth": ("truth",)}.get(function.takes)
    if name == "mean_of" and len(given) == 1 and given[0][1].items:
        given = [(node.args[0], item) for item in given[0][1].items]
    for argument, kind in given if name in ("mean_of", "index", "coalesce") else given[:1]:
        timed = kind.kind == "time" and name in ("min", "max", "rank", "spread")
        expect(argument, kind, None if timed else wanted)
    if "by" in function.options:
        _check_columns(node, types, function)
    if name in ("quantile", *_TAILS) and not all(map(_is_share, settings.values())):
        raise _bad(node, "A quantile is a share from 0 to 1, such as 0.98.")
    if name in _TAILS and settings["low"] >= settings["high"]:
        raise _bad(node, "`low` must be the lower quantile, as in `0.01, 0.99`.")
    if name == "lag" and not (type(settings["rows"]) is int and settings["rows"] > 0):
        raise _bad(node, "`rows` is a whole number from 1.")
    if name in ("mean_of", "index") and not (type(settings["least"]) is int and 1 <= settings["least"] <= len(given)):
        raise _bad(node, f"`least` is a whole number from 1 to {len(given)}.")
    if name == "index":
        if settings["weights"] not in ("equal", "inverse-covariance"):
            raise _bad(node, '`weights` is `"equal"` or `"inverse-covariance"`.')
        if "control" in node.options:
            expect(
                node.options["control"],
                dict(zip(node.options, types[len(given) :], strict=True))["control"],
                ("truth",),
            )
    if name == "cut":
        return _cut_type(node, types[1], settings)
    if name in ("coalesce", "lag"):
        return reduce(partial(either, node), types if name == "coalesce" else types[:1])
    if name in ("min", "max") and types[0].kind == "time":
        return types[0]
    return Type("integer" if name in ("count", "distinct") else function.gives)


def _check_columns(node: Node, types: Sequence[Type], function: Function) -> None:
    if function.reduces and len(node.positional) > 1:
        raise _bad(node, f"With `by`, `{node.value}` takes one column.")
    parts = list(zip(node.args, types, strict=True))
    for argument, kind in [*parts[: min(1, len(node.positional))], *parts[len(node.positional) :]]:
        if kind.items == () or any(each.keys != ROWS for each in kind.items or [kind]):
            remedy = "Name columns without quotes, as in `by=subject` or `by=[subject, arm]`."
            raise argument.error("bad-call", f"`{argument.text}` is not a column.", remedy)


def _cut_type(node: Node, breaks: Type, settings: Mapping[str, Any]) -> Type:
    labels, edges = settings["labels"], breaks.items or ()
    if not edges or any(edge.kind not in NUMERIC for edge in edges):
        raise _bad(node, "`breaks` is a list of numbers.")
    known = [edge.levels[0] for edge in edges if edge.levels and not edge.keys]
    if any(float(a) >= float(b) for a, b in pairwise(known)):
        raise _bad(node, "The breaks must rise.")
    if not isinstance(settings["right"], bool):
        raise _bad(node, "`right` is true or false.")
    if labels is None and len(edges) > 1:
        return type_of_levels(range(1, len(edges)))
    if not (isinstance(labels, list) and labels and abs(len(labels) - len(edges)) == 1):
        raise _bad(node, "Give one label more than there are breaks, or one fewer.")
    return type_of_levels(list(dict.fromkeys(labels)))
