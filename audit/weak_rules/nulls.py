"""Rules that pass for want of data."""

from audit.expressions.doubt import helped_by_noise, pulls
from audit.expressions.syntax import Node, parse
from audit.protocol.base import Finding, Place
from audit.protocol.model import Prediction
from audit.protocol.typecheck import Analysis
from audit.weak_rules.evidence import owner


def accepted_null(analysis: Analysis, at: Place, rule: Node, prediction: Prediction) -> Finding | None:
    precise = _held_to_a_precision(analysis, prediction)
    for name, helped in helped_by_noise(rule, analysis.roles.of):
        if helped and owner(name, tested=True) not in precise:
            what = "a wide interval" if analysis.roles.of(name) in ("low", "high") else "a test that finds nothing"
            problem = f"This accepts a null from {what}: the fewer the data, the likelier it is to pass."
            remedy = "Put the whole interval inside a band, such as `-0.1 < x.low and x.high < 0.1`, or use a `margin`."
            return Finding(at, "accepts-null", problem, remedy, name.offset)
    return None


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
