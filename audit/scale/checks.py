"""What filing checks of a scale audit: its keys, the checklist's rules, and whether the design can test each claim."""

from collections.abc import Iterator

from audit.expressions.results import beside
from audit.expressions.syntax import references
from audit.protocol.attainable import Attainable
from audit.protocol.base import Finding
from audit.protocol.model import Protocol
from audit.protocol.typecheck import Analysis
from audit.scale.checklist import Checklist
from audit.scale.checklist_rules import Rules
from audit.scale.key_checks import KeyChecks
from audit.scale.keys import ScaleClaim
from audit.scale.path_table import PathTable


def scale_findings(protocol: Protocol, checklist: Checklist | None) -> Iterator[Finding]:
    table = PathTable(protocol)
    keys = KeyChecks(table, checklist)
    mistakes = list(keys.findings())
    yield from mistakes
    # The rules evaluate the table and look up its codes and paths.
    mistakes += [
        found for at, rule in table.audit.conditions.items() for found in keys.analysis.check_criterion(at, rule)
    ]
    if keys.analysis.findings or any(found.code not in ("missing-key", "no-turning-region") for found in mistakes):
        return
    if checklist:
        yield from Rules(table, checklist).findings()
    for name, claim in table.audit.predictions.items():
        yield from _reach(table, name, claim)
        yield from _unknown_noise(keys.analysis, name, claim)
    if table.applies and table.obstacles:
        problem = f"Level 2 is unidentified: {'; '.join(table.obstacles)}."
        remedy = "It cannot count as a success. Level 1 is judged as usual."
        yield Finding(("paths",) if table.audit.paths else (), "unidentified", problem, remedy, warning=True)


def _reach(table: PathTable, name: str, claim: ScaleClaim) -> Iterator[Finding]:
    """A prediction must be about something that the design has."""
    at, constants = ("predictions", name), table.protocol.constants
    cells = table.covered(claim.at_any_size, claim.range)
    if not cells:
        yield Finding((*at, "where"), "no-cells", "No cell of the design passes this.", "Correct it, or add cells.")
    elif not any(claim.in_range({**constants, **cell}) for cell in cells):
        problem = f"No cell {'that passes `where`' if claim.where else 'of the design'} lies in this range."
        yield Finding((*at, "range"), "no-cells", problem, "Add sizes in it, or give the range that is tested.")
    elif claim.path and claim.path not in table.paths_of(claim.model_copy(update={"path": None})):
        problem = f"`{claim.path}` is not active in any cell that `{name}` is about."
        yield Finding((*at, "path"), "inactive-path", problem, "Name an active path, or correct its `active`.")
    elif short := claim.shortfall(table.planned_sizes(claim)):
        yield Finding((*at, "range"), "untested-range", f"`{name}` {short}.", "Add sizes, or narrow the range.")


def _unknown_noise(analysis: Analysis, name: str, claim: ScaleClaim) -> Iterator[Finding]:
    """A curve must stand out from its noise, so something must say how much noise there is."""
    for node in references(claim.observed or "0"):
        if analysis.roles.of(node) == "estimate":
            bounded = beside(analysis.roles.result(node)[0], "low") in analysis.roles.results[node.value[0]]
            if not bounded or Attainable(analysis).most_units(node.value[0]) < 2:
                problem = f"`{node.text}` has no interval at each size, so noise could pass for this curve."
                remedy = "Give each size several replicates, and the endpoint a `bootstrap` if it has no interval."
                yield Finding(("predictions", name, "observed"), "few-units", problem, remedy, node.offset)
                return
