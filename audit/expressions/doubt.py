"""Which way a rule is moved by doubt: by larger p-values, wider intervals and a smaller z."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from audit.expressions.results import Role
from audit.expressions.syntax import Node

RoleOf = Callable[[Node], Role | None]

# How a result of each role moves as doubt grows.
DRIFT: dict[Role | None, int] = {"p": 1, "high": 1, "low": -1}
_RISING = ("all", "any", "min", "max", "sum", "mean", "log", "exp", "sqrt", "round")


def helped_by_noise(rule: Node, role_of: RoleOf, wanted: int = 1) -> Iterator[tuple[Node, bool | None]]:
    """Each p-value, z or end of an interval in a rule, and whether doubt helps it to pass. None if that depends."""
    for name, pull in pulls(rule, role_of, wanted):
        if (role := role_of(name)) in (*DRIFT, "statistic"):
            yield name, pull * DRIFT.get(role, -1) > 0 if pull else None


def pulls(rule: Node, role_of: RoleOf, wanted: int = 1) -> Iterator[tuple[Node, int]]:
    """Each name, with 1 if a larger value helps, -1 if it hinders, or 0 if that depends. A z goes by its size."""
    sized = {node.args[0].text for node in rule.walk() if node.op == "call" and node.value in ("abs", "within")}

    def follow(node: Node, pull: int) -> Iterator[tuple[Node, int]]:
        if node.op == "name":
            yield node, 0 if role_of(node) == "statistic" else pull
        elif node.op == "call" and node.value in ("abs", "within") and node.args[0].op == "name":
            name, outward = node.args[0], pull if node.value == "abs" else -pull
            if role_of(name) in ("statistic", "p"):
                yield name, outward if node.value == "abs" else 0
            else:  # the two ends together say how far the interval reaches
                yield name, outward * DRIFT[name.value[-1]] if _other_end(name) in sized else 0
            for argument, sign in zip(node.args[1:], (0, 1), strict=False):
                yield from follow(argument, pull * sign)
        elif (node.op, node.value) != ("call", "missing"):
            for argument, sign in signs(node):
                yield from follow(argument, pull * sign)

    return follow(rule, wanted)


def _other_end(node: Node) -> str | None:
    other = {"low": "high", "high": "low"}.get(node.value[-1]) if node.op == "name" else None
    return other and other.join(node.text.rsplit(node.value[-1], 1))


def signs(node: Node) -> Iterator[tuple[Node, int]]:
    """Each argument, and which way the result moves as it grows."""
    first, last = (node.args[0], node.args[-1]) if node.args else (node, node)
    if node.op == "compare":
        for op, (left, right) in zip(node.value, pairwise(node.args), strict=True):
            sign = {">": 1, "<": -1}.get(op[0], 0)
            if op in ("==", "!=") and right.op == "literal" and (right.value is True or right.value == 0):
                sign = 1 if bool(right.value) == (op == "==") else -1  # a truth value, or a count of them
            yield from ((left, sign), (right, -sign))
    elif node.op in ("not", "negative", "-"):
        yield from zip(reversed(node.args), (-1, 1), strict=False)
    elif node.op == "*" and _other_end(first) == last.text:  # negative just when the interval holds zero
        yield from ((end, -DRIFT[end.value[-1]]) for end in node.args)
    elif node.op in ("*", "/"):
        yield from ((first, _sign_of(last)), (last, _sign_of(first) if node.op == "*" else 0))
    else:
        rising = node.op in ("and", "or", "+", "positive", "list", "if") or (
            node.op == "call" and node.value in _RISING
        )
        yield from ((argument, int(rising and (node.op, at) != ("if", 0))) for at, argument in enumerate(node.args))


def _sign_of(node: Node) -> int:
    if node.op == "negative":
        return -_sign_of(node.args[0])
    if node.op == "literal" and isinstance(node.value, int | float):
        return (node.value > 0) - (node.value < 0)
    return 0
