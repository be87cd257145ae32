"""Rules that pass for want of data."""

from collections.abc import Iterator

from audit.expressions.bounds import ANYTHING, Range, range_of, range_of_value
from audit.expressions.doubt import helped_by_noise, pulls, signs
from audit.expressions.syntax import Node, parse
from audit.protocol.base import Finding, Place
from audit.protocol.model import Prediction
from audit.protocol.typecheck import Analysis
from audit.weak_rules.evidence import owner, unsigned_statistic


def accepted_null(analysis: Analysis, at: Place, rule: Node, prediction: Prediction) -> Finding | None:
    precise = _held_to_a_precision(analysis, prediction)
    for name, helped in [*helped_by_noise(rule, analysis.roles.of), *_met_without_evidence(analysis, rule, 1)]:
        if helped and owner(name, tested=True) not in precise:
            what = "a wide interval" if analysis.roles.of(name) in ("low", "high") else "a test that finds nothing"
            problem = f"This accepts a null from {what}: the fewer the data, the likelier it is to pass."
            remedy = "Put the whole interval inside a band, such as `-0.1 < x.low and x.high < 0.1`, or use a `margin`."
            return Finding(at, "accepts-null", problem, remedy, name.offset)
    return None


def _met_without_evidence(analysis: Analysis, node: Node, wanted: int) -> Iterator[tuple[Node, bool]]:
    """For each F, chi-square or Bayes factor, whether its comparison comes out as wanted when the data say nothing."""

    def lookup(name: Node) -> Range | list[Range]:
        if declared := unsigned_statistic(analysis, name):
            return Range(1, 1) if declared.odds else Range(0, 0)
        constants = analysis.protocol.constants
        return range_of_value(constants[name.text]) if name.text in constants else ANYTHING

    if node.op != "compare" or any(part.op == "compare" for side in node.args for part in side.walk()):
        for argument, sign in signs(node):
            yield from _met_without_evidence(analysis, argument, wanted * sign) if sign else ()
    elif names := [part for part in node.walk() if unsigned_statistic(analysis, part)]:
        yield names[0], set(range_of(node, lookup)) == {wanted > 0}


def _held_to_a_precision(analysis: Analysis, prediction: Prediction) -> set[tuple[object, ...]]:
    """The estimates that cannot be vague if it holds: it bounds their error, or their interval at both ends."""
    needed = [(rule, 1) for rule in (*prediction.requires.values(), *prediction.criteria.values())]
    needed += [(rule, -1) for rule in prediction.inconclusive_if.values()]
    bounded: dict[str, set[tuple[object, ...]]] = {"error": set(), "low": set(), "high": set()}
    for rule, wanted in needed:
        for name, pull in pulls(parse(rule), analysis.roles.of, wanted):
            role = analysis.roles.of(name)
            role = "error" if name.value[-1] == "margin_p" else role
            if role in bounded and pull == (1 if role == "low" else -1):
                bounded[role].add(owner(name, tested=True))
    return bounded["error"] | (bounded["low"] & bounded["high"])
