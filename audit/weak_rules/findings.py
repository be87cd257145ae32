"""Looks at every condition of a protocol that has passed the type check."""

from collections.abc import Iterator

from audit.expressions.syntax import Node, names_in, parse
from audit.protocol.attainable import Attainable
from audit.protocol.base import Finding, Place
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.model import Protocol
from audit.protocol.typecheck import Analysis
from audit.protocol.weak import WEAK_RULES
from audit.weak_rules.chances import many_chances
from audit.weak_rules.evidence import tests_in, unfolded
from audit.weak_rules.foregone import foregone
from audit.weak_rules.nulls import accepted_null
from audit.weak_rules.winners import tested_winner

FEWEST_TO_REDRAW = 10


def rule_findings(protocol: Protocol) -> Iterator[Finding]:
    analysis = Analysis(protocol)
    for at, source in protocol.conditions.items():
        if known := foregone(analysis, at, source):
            yield known
        elif at[:3:2] == ("predictions", "criteria"):
            rule = unfolded(analysis, parse(source))
            found = [
                accepted_null(analysis, at, rule, protocol.predictions[str(at[1])]),
                many_chances(analysis, at, rule),
                tested_winner(analysis, at, rule),
                _narrow_bootstrap(analysis, at, rule),
            ]
            yield from filter(None, found)
    yield from _unused_endpoints(protocol)


def after_despite(protocol: Protocol, findings: list[Finding]) -> Iterator[Finding]:
    """Leaves out the weak rules that their predictions file anyway, and tells the others how."""
    for finding in findings:
        if finding.warning or finding.code not in WEAK_RULES:
            yield finding
        elif finding.code not in protocol.predictions[str(finding.at[1])].despite:
            way_out = f"To file it anyway, with a caveat, give the prediction `despite: {{{finding.code}: REASON}}`."
            yield finding._replace(remedy=f"{finding.remedy} {way_out}")


def _narrow_bootstrap(analysis: Analysis, at: Place, rule: Node) -> Finding | None:
    for test in tests_in(analysis, rule):
        name = test.value[0]
        if analysis.protocol.endpoints[name].bootstrap and analysis.roles.of(test) in ("low", "high"):
            units = Attainable(analysis).redrawn_units(name)
            if units < FEWEST_TO_REDRAW:
                problem = f"A percentile interval from {units:g} units in a cell is too narrow, so it passes too often."
                remedy = f"Plan at least {FEWEST_TO_REDRAW}, or use the method's own interval."
                return Finding(at, "few-units", problem, remedy, test.offset)
    return None


def _unused_endpoints(protocol: Protocol) -> Iterator[Finding]:
    rules = [*protocol.conditions.values(), *protocol.stopping.abort.values()]
    rules += [rule for section in protocol.sections.values() for rule in section.series]
    rules += [watch.endpoint] if (watch := protocol.stopping.watch) else []
    named = {name for rule in rules for name in names_in(rule) if name in protocol.endpoints}
    used = set().union(*(endpoints_behind(protocol, name) for name in named))
    for name in protocol.endpoints if protocol.predictions else ():
        if name not in used:
            remedy = "It is reported, but tests nothing. Add a criterion if it should."
            yield Finding(("endpoints", name), "unused-endpoint", f"No criterion uses `{name}`.", remedy, warning=True)
