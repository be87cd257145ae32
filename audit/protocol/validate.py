"""Checks across the keys of a protocol."""

from collections import Counter
from collections.abc import Iterator

from audit.errors import suggest
from audit.judge.section import sections_of
from audit.protocol.base import Finding
from audit.protocol.labels import label_findings
from audit.protocol.model import Protocol
from audit.protocol.typecheck import analysis_findings
from audit.protocol.unit_checks import unit_findings
from audit.protocol.weak import WEAK_RULES
from audit.rehearsal.checks import scenario_findings
from audit.sources.contract import source_of
from audit.stopping.checks import stopping_findings
from audit.weak_rules.findings import after_despite, rule_findings

MOST_CELLS = 1_000_000
MOST_TRIALS = 20_000_000


def protocol_findings(protocol: Protocol) -> list[Finding]:
    # The other checks expand the design.
    if findings := list(design_findings(protocol)):
        return findings
    findings = [
        *_name_findings(protocol),
        *label_findings(protocol, protocol.labels),
        *_acquisition_findings(protocol),
        *source_of(protocol).check(protocol),
        *stopping_findings(protocol),
        *analysis_findings(protocol),
        *(finding for section in sections_of(protocol).values() for finding in section.check(protocol)),
    ]
    # These evaluate the rules, and so need them free of mistakes.
    if all(finding.warning or finding.code in WEAK_RULES for finding in findings):
        findings += scenario_findings(protocol, protocol.rehearsal, ("rehearsal",)) if protocol.rehearsal else ()
        findings += [*rule_findings(protocol), *unit_findings(protocol)]
    return list(after_despite(protocol, findings))


def design_findings(protocol: Protocol) -> Iterator[Finding]:
    design, at = protocol.design, ("design", "factors")
    if design.cell_count > MOST_CELLS or design.trial_count > MOST_TRIALS:
        limit = f"The limits are {MOST_CELLS:,} cells and {MOST_TRIALS:,} trials."
        yield Finding(("design",), "too-large", f"This design has {design.trial_count:,} trials.", limit)
        return
    for index, block in enumerate(design.factors):
        if odd := sorted(block.keys() ^ set(design.names)):
            problem = f"`{odd[0]}` is a factor in only some of these mappings."
            yield Finding((*at, index), "uneven-factors", problem, "Give every factor in each.")
            return
    for name in design.names:
        kinds = {_kind(level) for block in design.factors for level in block[name]}
        if len(kinds) > 1:
            problem = f"The levels of `{name}` mix {' and '.join(sorted(kinds))}."
            yield Finding((*at, 0, name), "mixed-levels", problem, "Use one kind; quotes make any level text.")
    counts = Counter(tuple(cell.values()) for cell in design.cells)
    if repeated := next((levels for levels, count in counts.items() if count > 1), None):
        cell = ", ".join(f"{name}={level}" for name, level in zip(design.names, repeated, strict=True))
        remedy = "Give it once. Quote a label such as '1.10', which YAML reads as 1.1."
        yield Finding(at, "duplicate-cell", f"The cell {cell} is in the design twice.", remedy)
    for index, name in enumerate(design.paired):
        if name not in design.names:
            problem = f"`{name}` is not a factor."
            yield Finding(("design", "paired", index), "unknown-factor", problem, suggest(name, design.names))


def _kind(level: object) -> str:
    return "truth values" if isinstance(level, bool) else "text" if isinstance(level, str) else "numbers"


def _name_findings(protocol: Protocol) -> Iterator[Finding]:
    taken = {} if protocol.imported else dict.fromkeys(("replicate", "seed"), "part of every record")
    for at, names, role in (
        (("design", "factors", 0), protocol.design.names, "a factor"),
        (("design", "constants"), protocol.constants, "a constant"),
        (("columns",), protocol.columns, "a column"),
    ):
        for name in names:
            if name in taken:
                yield Finding((*at, name), "name-taken", f"`{name}` is already {taken[name]}.", "Remove or rename it.")
            taken[name] = role
    for name, allowed in protocol.columns.items():
        if isinstance(allowed, list) and (len(set(map(_kind, allowed))) > 1 or len(set(allowed)) < len(allowed)):
            problem = f"The values of `{name}` repeat, or mix numbers, text and truth values."
            yield Finding(("columns", name), "mixed-levels", problem, "Give each once; quotes make any value text.")
    if "\n" in protocol.title.strip():
        yield Finding(("title",), "bad-value", "The title takes one line.", "Move the rest to `notes`.")


def _acquisition_findings(protocol: Protocol) -> Iterator[Finding]:
    source = source_of(protocol)
    if not protocol.columns:
        yield Finding(("columns",), "missing-key", "Nothing says what a record holds.", "Add `columns`.")
    for name in () if source.imported else protocol.with_patterns.get("columns", ()):
        if "*" in name:
            problem = f"`{name}` is a pattern, and only an import can tell what fits it."
            yield Finding(("columns", name), "bad-value", problem, "Name each column.")
    for cap in ("max_calls", "max_cost", "max_seconds"):
        if getattr(protocol.stopping, cap) and cap not in source.caps:
            problem = f"The source `{source.name}` cannot keep to `{cap}`, so it would stop nothing."
            yield Finding(("stopping", cap), "unkept-cap", problem, "Remove it.")
    if protocol.amends and protocol.amends.id == protocol.id:
        remedy = "Give it a new id, or use `audit file --amend REASON` if nothing has been recorded."
        yield Finding(("amends", "id"), "bad-value", "A protocol cannot amend itself.", remedy)
