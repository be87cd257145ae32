"""Checks of a sample size that is given in units."""

from collections.abc import Iterator
from pathlib import Path

from audit.errors import suggest
from audit.protocol.base import Finding
from audit.protocol.model import Protocol
from audit.protocol.typecheck import Analysis
from audit.stopping.schedule import grouping_of


def size_findings(protocol: Protocol) -> Iterator[Finding]:
    rule, at = protocol.stopping, ("stopping", "units")
    if not rule.units:
        return
    if not protocol.acquire.imported:
        yield Finding(at, "bad-stopping-rule", "Only imported data have their units counted.", "Use `design`.")
        return
    columns = Analysis(protocol).columns
    for name, units in rule.units.items():
        here, per = (*at, name), grouping_of(protocol, name)
        for column in (each for each in (name, *per) if each not in columns):
            yield Finding(here, "unknown-column", f"The records have no column `{column}`.", suggest(column, columns))
        if units.bounds[0] > units.bounds[1]:
            yield Finding(here, "bad-range", "The least is above the most.", "Write `[least, most]`.")
        if name in per or (units.per and not per):
            yield Finding(here, "bad-stopping-rule", "`per` has nothing to divide these by.", "Name other columns.")
        alone = len(rule.units) == 1 and name in protocol.record_columns and not protocol.design.replicates
        if rule.sequential and (per or units.after_exclusions or rule.valid or not alone):
            problem = "A sequential rule looks after so many units of one declared column, in all."
            yield Finding(here, "bad-stopping-rule", problem, "Give only that, as in `units: {subject: 80}`.")


def unit_size_problem(protocol: Protocol, records: Path | bytes) -> str | None:
    """How the records miss the filed numbers of units. It loads nothing unless there are some."""
    if not protocol.stopping.units:
        return None
    from audit.stopping.unit_sizes import units_problem
    from audit.tables.records import read_records

    return units_problem(protocol, read_records(records, protocol))
