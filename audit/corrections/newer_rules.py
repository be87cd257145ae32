"""Filing and acquisition are history. Where today's rules would have gone otherwise, a verdict gets a caveat."""

from collections.abc import Iterator
from contextlib import suppress

from audit.caveats import Caveat
from audit.corrections import errata
from audit.corrections.comparing import matches
from audit.corrections.old_looks import NeedsStudyCodeError, departure
from audit.expressions.syntax import names_in
from audit.protocol.base import Finding, written_out
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.model import Protocol
from audit.protocol.validate import protocol_findings
from audit.protocol.weak import WEAK_RULES
from audit.store.entries import Progress, Start
from audit.store.ledger import Run


def caveats(run: Run, protocol: Protocol) -> dict[str, list[Caveat]]:
    """For each prediction."""
    shared = [*_of_acquisition(run.acquired, protocol.acquirer), *_of_looks(run, protocol)]
    found = {name: list(shared) for name in protocol.predictions}
    for finding in protocol_findings(protocol):
        for name in [] if finding.warning else _concerned(protocol, finding):
            if (caveat := _of_filing(finding)) not in found[name]:
                found[name].append(caveat)
    return found


def _of_filing(finding: Finding) -> Caveat:
    if finding.code in WEAK_RULES:
        return Caveat.of(finding.code, reason="It was filed before such rules were refused.")
    return Caveat.of("refused-today", rule=finding.code, key=".".join(map(str, finding.at)))


def _concerned(protocol: Protocol, finding: Finding) -> list[str]:
    group, name, *_ = (*finding.at, None, None)
    if group == "predictions" and name in protocol.predictions:
        return [str(name)]
    if group != "endpoints":
        return list(protocol.predictions)
    users = (
        str(at[1])
        for at, rule in protocol.conditions.items()
        if at[0] == "predictions"
        and any(name in endpoints_behind(protocol, used) for used in names_in(rule) if used in protocol.endpoints)
    )
    return list(dict.fromkeys(users))


def _of_acquisition(run: Run, protocol: Protocol) -> Iterator[Caveat]:
    """Errata on the source or on the formats that it read, if any sitting came before them."""
    sittings: list[Start | Progress] = [run.start, *run.progress, *filter(None, [run.close])]
    newer = {each.id: each for state in sittings for each in errata.since(run.filed.entry, state.components)}
    used = {f"source/{protocol.acquire.name}", *(name for state in sittings for name in state.components)}
    # Format 1 did not say which formats an import read.
    unlisted = protocol.acquire.imported and any(state.format == 1 for state in sittings)
    found = [
        name
        for name, erratum in newer.items()
        if erratum.component.startswith(("source/", "format/"))
        and (erratum.component in used or (unlisted and erratum.component.startswith("format/")))
        and matches(erratum, written_out(protocol))
    ]
    if found:
        yield Caveat.of("acquired-before-errata", errata=found)


def _of_looks(run: Run, protocol: Protocol) -> Iterator[Caveat]:
    if not (run.close and errata.since(run.filed.entry, run.start.components)) or run.filed.entry.reuses:
        return
    with suppress(NeedsStudyCodeError):
        found = departure(run, run.close, protocol)
        if found and found.errata and found.stopped_otherwise:
            yield Caveat.of("looks-stand", errata=found.errata)
