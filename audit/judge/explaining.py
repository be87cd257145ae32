"""A condition's outcome in one line: the values observed, and which bound broke or why there is no answer."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from audit.expressions.evaluation import Scope, Series
from audit.expressions.kinds import is_fixed, result_name
from audit.expressions.syntax import Node, parse, references
from audit.judge.no_spread import is_no_spread
from audit.store.judgement import Outcome, Result

SHOWN = 3  # keys named in an explanation
DETAILED = 2  # keys whose figures are given
OBSERVED = 200  # a longer series is left to its endpoint's table

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_WORDS = {  # when it fails, and when it passes
    "<": ("not below", "below"),
    "<=": ("above", "at most"),
    ">": ("not above", "above"),
    ">=": ("below", "at least"),
    "==": ("not equal to", "equal to"),
    "!=": ("equal to", "not equal to"),
    "in": ("not in", "in"),
    "not in": ("in", "not in"),
}
Keys = Mapping[str, Any]


def outcome_of(rule: str, scope: Scope) -> Outcome:
    node = parse(rule)
    explainer = _Explainer(scope.for_parts_of(node))
    truth = explainer.value(node, {})
    result: Result = "undetermined" if truth is None else "pass" if truth else "fail"
    used = [name for name in references(rule) if name.value[0] not in scope.constants]
    observed = {}
    for name in used:
        items = explainer.series(name).items() if explainer.series(name).size <= OBSERVED else []
        if items:
            observed[name.text] = {label(keys): value for keys, value in items} if items[0][0] else items[0][1]
    explanation = explainer.unknown(node, used) if truth is None else explainer.explain(node, {})
    explanation = "; ".join([explanation, *dict.fromkeys(aside for name in used for aside in _asides(name, scope))])
    return Outcome(result=result, rule=rule, observed=observed, explanation=explanation)


def _is_inferential(name: Node, scope: Scope) -> bool:
    table = scope.endpoints.get(name.value[0])
    result = table and result_name(name.value[1:], table.declared)
    return bool(table and result and table.declared[result].inferential)


def _asides(name: Node, scope: Scope) -> Iterator[str]:
    """Caveats of an endpoint that bear on how a condition's outcome is read."""
    endpoint = name.value[0]
    codes = {caveat.code for caveat in scope.endpoints[endpoint].caveats} if endpoint in scope.endpoints else ()
    if "firth-fit" in codes:
        yield f"`{endpoint}` uses Firth's fit, as the data are separated"
    if "unequal-spread" in codes and _is_inferential(name, scope):
        yield f"the rows of `{endpoint}` differ in spread, so its errors may be too small"


def label(keys: Keys) -> str:
    return ", ".join(f"{name}={level}" for name, level in keys.items())


def shown(value: Any, *others: Any) -> str:
    """With enough digits to tell it from the others."""
    if not isinstance(value, float):
        return "missing" if value is None else f'"{value}"' if isinstance(value, str) else str(value).lower()
    rivals = [
        other for other in others if isinstance(other, int | float) and not math.isclose(other, value, rel_tol=1e-12)
    ]
    digits = next((n for n in range(4, 17) if all(f"{value:.{n}g}" != f"{other:.{n}g}" for other in rivals)), 17)
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def _some(parts: Sequence[str], count: int, joint: str = "; ") -> str:
    return joint.join([*parts, *([f"and {count - len(parts)} more"] if count > len(parts) else [])])


class _Explainer:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._series: dict[str, Series] = {}

    def series(self, node: Node) -> Series:
        if node.text not in self._series:
            self._series[node.text] = self.scope.evaluate(node)
        return self._series[node.text]

    def value(self, node: Node, at: Keys) -> Any:
        return _element(self.series(node), at)

    def named(self, node: Node, at: Keys, *others: Any) -> str:
        if node.op == "list" or (is_fixed(node, self.scope.constants) and node.op != "name"):
            return node.text
        if isinstance(self.scope.constants.get(node.text), list):
            return node.text
        return f"{node.text} = {shown(self.value(node, at), *others)}"

    def explain(self, node: Node, at: Keys) -> str:
        truth = self.value(node, at)
        match node.op, node.value:
            case "compare", _:
                return self._comparison(node, at, truth)
            case (("and" | "or"), _):
                return self._deciding(node.args, at, truth)
            case "not", _:
                return self.explain(node.args[0], at)
            case "if", _:
                return self.explain(node.args[1 if self.value(node.args[0], at) else 2], at)
            case "call", "within":
                x, target, tolerance = (self.value(argument, at) for argument in node.args)
                gap = f"{shown(float(abs(x - target)), tolerance)} from {self.named(node.args[1], at)}"
                verdict = f"{'within' if truth else 'more than'} {self.named(node.args[2], at)}"
                return f"{self.named(node.args[0], at)} is {gap}, {verdict}"
            case "call", ("all" | "any") if len(node.args) > 1 or node.args[0].op == "list":
                return self._deciding(node.args if len(node.args) > 1 else node.args[0].args, at, truth)
            case "call", ("all" | "any") if not is_fixed(node.args[0], self.scope.constants):
                return self._quantified(node, truth)
            case "call", ("increasing" | "decreasing") if not is_fixed(node.args[0], self.scope.constants):
                return self._trend(node, at)
        return f"{node.text} is {shown(truth)}"

    def _deciding(self, parts: Sequence[Node], at: Keys, truth: bool) -> str:
        return "; ".join(self.explain(part, at) for part in parts if self.value(part, at) == truth)

    def _comparison(self, node: Node, at: Keys, truth: bool) -> str:
        values = [
            None if op in ("in", "not in") else self.value(part, at)
            for op, part in zip(("", *node.value), node.args, strict=True)
        ]
        clauses: dict[str, list[str]] = {}
        for op, left, right, link in zip(node.value, node.args, node.args[1:], self.scope.links(node), strict=False):
            if _element(link, at) == truth:
                if is_fixed(left, self.scope.constants) and op not in ("in", "not in"):
                    op, left, right = _MIRRORED.get(op, op), right, left
                words = f"{_WORDS[op][truth]} {self.named(right, at, *values)}"
                clauses.setdefault(self.named(left, at, *values), []).append(words)
        return "; ".join(f"{subject} is {' and '.join(words)}" for subject, words in clauses.items())

    def _quantified(self, node: Node, truth: bool) -> str:
        inner = node.args[0]
        items = self.series(inner).items()
        if not items[0][0]:
            return self.explain(inner, {})
        deciding = [keys for keys, value in items if value == truth]
        count = f"all {len(items)}" if len(deciding) == len(items) else f"{len(deciding)} of {len(items)}"
        start = f"{'true' if truth else 'false'} at {count} keys"
        if truth and len(deciding) == len(items) > 1:
            return "; ".join([start, *dict.fromkeys(self._summary(inner))])
        parts = [f"at {label(keys)}, {self.explain(inner, keys)}" for keys in deciding[:DETAILED]]
        return f"{start}: {_some(parts, len(deciding))}"

    def _summary(self, node: Node) -> list[str]:
        """The figures of a condition that is true at every key."""
        if node.op == "and":
            return [figures for part in node.args for figures in self._summary(part)]
        if node.op == "or":
            counts = [sum(value is True for _, value in self.series(part).items()) for part in node.args]
            return [
                f"{part.text} at {count}"
                for part, count in zip(node.args, counts, strict=True)
                if self.series(part).keys
            ]
        if node.op == "compare":
            varying = [part for part in node.args if part.op != "list" and not is_fixed(part, self.scope.constants)]
            return list(map(self._extent, varying))
        if (node.op, node.value) == ("call", "within"):
            gaps = self.scope.series(f"abs(({node.args[0].text}) - ({node.args[1].text}))").items()
            keys, gap = max(gaps, key=lambda item: item[1] or 0)
            return [f"the largest gap is {shown(gap)}" + (f", at {label(keys)}" if keys else "")]
        return []

    def _extent(self, node: Node) -> str:
        values = [value for _, value in self.series(node).items() if isinstance(value, int | float)]
        if len(set(values)) < 2:
            return f"{node.text} = {shown(self.series(node).items()[0][1])}"
        return f"{node.text} runs from {shown(min(values))} to {shown(max(values))}"

    def _trend(self, node: Node, at: Keys) -> str:
        parts = node.args[0].args if node.args[0].op == "list" else node.args
        items = [(part.text, self.value(part, at)) for part in parts] if len(parts) > 1 else []
        items = items or [(label(keys), value) for keys, value in self.series(node.args[0]).items()]
        sign, verb = (1, "rise") if node.value == "increasing" else (-1, "fall")
        for (here, a), (there, b) in pairwise(items):
            if not {type(a), type(b)} & {str, type(None)} and (
                sign * (b - a) <= 0 or math.isclose(a, b, rel_tol=1e-12)
            ):
                return f"no {verb} from {shown(a, b)} at {here} to {shown(b, a)} at {there}"
        start = "a" if self.value(node, at) else "not a"
        return f"{start} {verb} at every step: {_some([shown(value) for _, value in items[:8]], len(items), ', ')}"

    def unknown(self, node: Node, used: Sequence[Node]) -> str:
        if faults := self.series(node).column.faults:
            return "; ".join(faults)
        parts = []
        for name in used:
            gaps = [label(keys) for keys, value in self.series(name).items() if value is None]
            if gaps:
                where = f" at {_some(gaps[:SHOWN], len(gaps))}" if gaps[0] else ""
                table = self.scope.endpoints.get(name.value[0])
                why = ""
                if table and _is_inferential(name, self.scope):
                    constant = (f": {n[0].lower()}{n[1:-1]}" for n in map(str, filter(is_no_spread, table.caveats)))
                    why = next(constant, ", as its data are too few or do not vary")
                parts.append(f"{name.text} is missing{where}{why}")
        return "; ".join(dict.fromkeys(parts)) or "a value is missing"


def _element(series: Series, at: Keys) -> Any:
    for row, (keys, value) in enumerate(series.items()):
        if all(at.get(name) == level for name, level in keys.items()):
            raw = float(series.column.data[0, row])
            return raw if math.isinf(raw) else value
    return None
