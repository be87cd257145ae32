"""Warnings about rules that mislead."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

from audit.expressions.bounds import Range, range_of
from audit.expressions.doubt import helped_by_noise
from audit.expressions.results import INFERENTIAL
from audit.expressions.syntax import Node, names_in, parse, references
from audit.protocol.attainable import Attainable
from audit.protocol.base import Finding, Place
from audit.protocol.model import CONDITIONS, Prediction, Protocol
from audit.protocol.typecheck import Analysis

MOST_CASES = 500
FEWEST_TO_REDRAW = 10
_RANK = {"low": -1, "high": 1}


def lint_findings(protocol: Protocol) -> Iterator[Finding]:
    analysis, rules = Analysis(protocol), [rule for section in protocol.sections.values() for rule in section.series]
    rules += [*protocol.stopping.abort.values(), *([watch.endpoint] if (watch := protocol.stopping.watch) else [])]
    for name, prediction in protocol.predictions.items():
        for group in CONDITIONS:
            for label, rule in getattr(prediction, group).items():
                at = ("predictions", name, group, label)
                rules.append(rule)
                if foregone := _foregone(analysis, at, rule):
                    yield foregone
                elif group == "criteria":
                    yield from _accepted_nulls(analysis, at, rule, prediction)
    for section in protocol.sections.values():
        yield from filter(None, (_foregone(analysis, at, rule) for at, rule in section.conditions.items()))
    yield from _narrow_bootstraps(analysis, rules)
    yield from _tests_of_winners(analysis, rules)
    used = {word for rule in rules for word in names_in(rule)}
    for name, endpoint in reversed(protocol.endpoints.items()):
        if name in used:
            used |= {endpoint.source or "", *(word for source in endpoint.expressions for word in names_in(source))}
    for name in protocol.endpoints:
        if name not in used:
            remedy = "It is reported, but tests nothing. Add a criterion if it should."
            yield Finding(("endpoints", name), "unused-endpoint", f"No criterion uses `{name}`.", remedy, warning=True)


def _narrow_bootstraps(analysis: Analysis, rules: list[str]) -> Iterator[Finding]:
    bounded = {node.value[0] for rule in rules for node in references(rule) if node.value[-1] in _RANK}
    for name, endpoint in analysis.protocol.endpoints.items():
        if endpoint.bootstrap and name in bounded:
            units = Attainable(analysis).redrawn_units(name)
            if units < FEWEST_TO_REDRAW:
                problem = f"A percentile interval from {units:g} units in a cell is too narrow, so it passes too often."
                remedy = f"Plan at least {FEWEST_TO_REDRAW}, or use the method's own interval."
                yield Finding(("endpoints", name, "bootstrap"), "few-units", problem, remedy, warning=True)


def _tests_of_winners(analysis: Analysis, rules: list[str]) -> Iterator[Finding]:
    protocol = analysis.protocol
    tested = {node.value[0] for rule in rules for node in references(rule) if analysis.roles.of(node) in INFERENTIAL}
    winners = [name for name, each in protocol.endpoints.items() if each.traits.picks_winner]
    for name, endpoint in protocol.endpoints.items():
        if name in tested and (picked := [word for word in names_in(endpoint.where or "0") if word in winners]):
            problem = f"This tests what `{picked[0]}` picked as the best. On the same records, noise alone would pass."
            remedy = f"Pick on some records and test on others, or use `{picked[0]}.p`, which allows for the choice."
            yield Finding(("endpoints", name, "where"), "tests-winner", problem, remedy, warning=True)


def _foregone(analysis: Analysis, at: Place, rule: str) -> Finding | None:
    """Tries the rule on every stretch between the numbers that it mentions."""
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
        return Finding(at, code, f"This can never {never}.{facts}", "Change the rule, or the design.", warning=True)
    if not observed and at[2] in ("criteria", "diagnostics"):
        problem = "This uses no endpoint, so no data can change its outcome."
        return Finding(at, "cannot-fail", problem, "Compare an endpoint with something.", warning=True)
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
        if a.text == b.text or (a.op == b.op == "name" and _owner(a) == _owner(b) and op[0] in "<>"):
            a, b = (Node("literal", "", 0, value=_RANK.get(x.value[-1], 0) if x.op == "name" else 0) for x in (a, b))
        links.append(node._replace(args=(a, b), value=(op,)))
    return node._replace(op="and", args=tuple(links), value=None)


def _owner(name: Node, tested: bool = False) -> tuple[object, ...]:
    """What a result belongs to: an endpoint or a term, with its selection. `tested` marks an error or a test."""
    path = name.value[:-1] if name.value[1:] and (tested or name.value[-1] in ("value", *_RANK)) else name.value
    return *path, name.keys, tuple(level.text for level in name.args)


def _accepted_nulls(analysis: Analysis, at: Place, rule: str, prediction: Prediction) -> Iterator[Finding]:
    role_of = analysis.roles.of
    guards = [*prediction.requires.values(), *prediction.inconclusive_if.values(), *prediction.criteria.values()]
    precise = set()
    for node in (part for guard in guards for part in parse(guard).walk()):
        width = node.op == "-" and [part.value[-1] for part in node.args if part.op == "name"] == ["high", "low"]
        if width or (node.op == "name" and role_of(node) == "error"):
            precise.add(_owner(node.args[0] if width else node, tested=True))
    for name, helped in helped_by_noise(parse(rule), role_of):
        if helped and name.value[0] in analysis.shapes and _owner(name, tested=True) not in precise:
            what = "a wide interval" if name.value[-1] in _RANK else "a test that finds nothing"
            problem = f"This accepts a null from {what}: the fewer the data, the likelier it is to pass."
            remedy = "Put the whole interval inside a band, such as `-0.1 < x.low and x.high < 0.1`, or use a `margin`."
            yield Finding(at, "accepts-null", problem, remedy, name.offset, warning=True)
            return
