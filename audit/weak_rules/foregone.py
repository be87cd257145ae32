"""Rules whose outcome is known before there are any data."""

import math
from itertools import pairwise, product

from audit.expressions.bounds import Range, range_of
from audit.expressions.syntax import Node, parse, references
from audit.protocol.attainable import Attainable
from audit.protocol.base import Finding, Place
from audit.protocol.typecheck import Analysis
from audit.weak_rules.evidence import owner

MOST_CASES = 500
_RANK = {"low": -1, "high": 1}


def foregone(analysis: Analysis, at: Place, rule: str) -> Finding | None:
    """Tries the rule on every stretch between the numbers that it mentions."""
    weak = at[:3:2] == ("predictions", "criteria")  # a control that cannot fail awards nothing
    attainable, node = Attainable(analysis), _without_identities(parse(rule))
    observed = {name.text: name for name in references(rule) if name.value[0] in analysis.shapes}
    fixed = (range_of(part, attainable.lookup) for part in node.walk() if part.op != "list")
    cuts = sorted({float(end.low) for end in fixed if end.single and isinstance(end.low, int | float)})
    ranges = {text: range_of(name, attainable.lookup) for text, name in observed.items()}
    single = [text for text in observed if not analysis.check_criterion((), text, "number")]
    stretches = [_stretches(ranges[text], cuts) for text in single]
    if math.prod(map(len, stretches)) > MOST_CASES:
        single, stretches = [], []
    answers = set()
    for case in product(*stretches):
        given = ranges | dict(zip(single, case, strict=True))
        answers |= set(range_of(node, lambda name, given=given: given.get(name.text) or attainable.lookup(name)))  # type: ignore[misc]
    if answers in ({True}, {False}):
        code, never = ("cannot-fail", "fail") if True in answers else ("cannot-pass", "pass")
        limited = [(text, ends) for text, ends in ranges.items() if math.isfinite(ends.low) or math.isfinite(ends.high)]
        facts = "".join(f" `{text}` lies between {ends.low:.4g} and {ends.high:.4g}." for text, ends in limited[:3])
        return Finding(
            at,
            code,
            f"This can never {never}.{facts}",
            "Change the rule, or the design.",
            warning=not (weak and True in answers),
        )
    if not observed and (weak or "diagnostics" in at):
        problem = "This uses no endpoint, so no data can change its outcome."
        return Finding(at, "cannot-fail", problem, "Compare an endpoint with something.", warning=not weak)
    return None


def _stretches(whole: Range, cuts: list[float]) -> list[Range]:
    ends = list(dict.fromkeys([whole.low, *(cut for cut in cuts if whole.low < cut < whole.high), whole.high]))

    def past(end: float, sign: int) -> float:
        return end + sign * max(abs(end) * 1e-9, 1e-300) if math.isfinite(end) else end

    points = [Range(end, end) for end in ends if math.isfinite(end) or whole.single]
    return points + [Range(past(a, 1), past(b, -1)) for a, b in pairwise(ends)]


def _without_identities(node: Node) -> Node:
    """Replaces a comparison of something with itself, or of an estimate with its own interval, by its answer."""
    if node.op != "compare":
        return node._replace(args=tuple(map(_without_identities, node.args)))
    links = []
    for op, (a, b) in zip(node.value, pairwise(node.args), strict=True):
        if a.text == b.text or (a.op == b.op == "name" and owner(a) == owner(b) and op[0] in "<>"):
            a, b = (Node("literal", "", 0, value=_RANK.get(x.value[-1], 0) if x.op == "name" else 0) for x in (a, b))
        links.append(node._replace(args=(a, b), value=(op,)))
    return node._replace(op="and", args=tuple(links), value=None)
