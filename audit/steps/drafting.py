"""Reading a draft and finding everything wrong with it. Nothing is recorded, and no study code runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from audit.beacon.drawing import beacon_findings
from audit.errors import InputError, Problem, newer_format, suggest
from audit.items.drafts import item_findings, privacy_findings, settle_items
from audit.privacy.findings import identifier_findings
from audit.protocol.base import Finding, Link, walk
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.protocol.parsing import invalid, salvage
from audit.protocol.pins import Pins
from audit.protocol.typecheck import pinned_file_findings, with_defaults
from audit.protocol.unit_checks import seed_findings
from audit.protocol.validate import protocol_findings
from audit.protocol.yaml_reader import LARGEST_DOCUMENT, Document
from audit.runner.executor import Job
from audit.scale import checklists
from audit.seals.gate import require_unsealed, seal_findings
from audit.sources.contract import source_of
from audit.standing.foresight import foreseen
from audit.steps.links import look_up_today
from audit.steps.loading import inherit_analysis, load_protocol, placed, take_from_earlier_runs
from audit.store import layout
from audit.store.entries import FORMAT, LinkedValue
from audit.store.ledger import Ledger, Run


class Draft(NamedTuple):
    content: bytes
    protocol: Protocol
    pins: dict[str, bytes]
    inputs: list[str]
    checklist: bytes | None
    links: list[LinkedValue]
    reused: Run | None
    warnings: list[Problem]


def read_draft(
    root: Path, path: Path, ledger: Ledger | None = None, *, filing: bool = False, amending: bool = False
) -> Draft:
    """Raises InputError with every problem, each with its line and column."""
    if not path.is_file():
        raise InputError("missing-file", f"There is no file {path}.", _meant(root, path))
    with path.open("rb") as stream:
        content = stream.read(LARGEST_DOCUMENT + 1)
    shown = path.relative_to(root) if path.is_absolute() and path.is_relative_to(root) else path
    document = Document(content, shown.as_posix())
    if isinstance(version := document.data.get("format"), int) and version > FORMAT:
        raise newer_format(document.file, version, FORMAT)
    ledger = ledger or Ledger.read(root)

    def checked(findings: list[Finding]) -> list[Problem]:
        if problems := [*document.problems, *(document.locate(found) for found in findings if not found.warning)]:
            raise invalid(document.file, problems)
        return [document.locate(found) for found in findings]

    written = salvage(Protocol, document)
    if written is None:
        raise invalid(document.file, document.problems)
    lookups = [look_up_today(ledger, at, value) for at, value in walk(written) if isinstance(value, Link)]
    links = [found for found in lookups if isinstance(found, LinkedValue)]
    reused = ledger.runs.get(written.acquire.reused_run or "")
    findings = [found for found in lookups if isinstance(found, Finding)]
    if written.acquire.reused_run and not (reused and reused.close):
        problem = f"There is no closed run `{written.acquire.reused_run}`."
        findings.append(
            Finding(("acquire", "reuse"), "unknown-run", problem, suggest(written.acquire.reused_run, ledger.runs))
        )
    checklist = checklists.find(ledger, written, findings)
    findings += settle_items(root, written, document.data)
    if findings:
        checked(findings)
    origin = load_protocol(ledger, reused.filed) if reused else None
    take_from_earlier_runs(document.data, links, origin)
    inherit_analysis(document.data, origin)
    if not (protocol := salvage(Protocol, document)):
        raise invalid(document.file, document.problems)
    protocol = placed(protocol, ledger, layout.sha256(content), links, origin, checklist)
    pins = Pins(root, protocol)
    if all(finding.warning for finding in pins.findings):
        document.problems += source_of(protocol).check_files(protocol, pins.files)
    findings = [*pins.findings, *_relations(ledger, written, protocol, filing)]
    findings += [*seal_findings(ledger, protocol.id, pins.files, pins.inputs), *beacon_findings(protocol)]
    findings += [*item_findings(protocol), *privacy_findings(root, protocol)]
    own = protocol_findings(protocol)
    filed = None if amending else ledger.filings.get(protocol.id)
    if filed and filed.entry.document == layout.sha256(content) and not all(finding.warning for finding in own):
        protocol = load_protocol(ledger, filed)
        warnings = checked([*map(_excused, protocol_findings(protocol)), *findings])
        return Draft(content, protocol, pins.files, pins.inputs, checklist, links, reused, warnings)
    warnings = checked([*own, *findings])
    if (completed := with_defaults(protocol)) is not protocol:
        protocol, warnings = completed, checked([*protocol_findings(completed), *findings])
    checked(list(identifier_findings(protocol)))
    checked(list(pinned_file_findings(protocol, lambda path: pins.files.get(path, b""))))
    warnings += checked(list(seed_findings(protocol, pins.files)))
    warnings += map(document.locate, foreseen(ledger, protocol, pins.files, pins.inputs))
    return Draft(content, protocol, pins.files, pins.inputs, checklist, links, reused, warnings)


def _excused(finding: Finding) -> Finding:
    """A rule that is newer than a filing is no fault of it, and to edit the filed text would only block its run."""
    remedy = "It was filed before this rule, so leave it as it is. It still runs, and its verdicts carry a caveat."
    return finding if finding.warning else finding._replace(warning=True, remedy=remedy)


def _meant(root: Path, path: Path) -> str:
    """The draft whose name is nearest, whatever their suffix or folder."""
    from difflib import get_close_matches

    drafts = {file.stem: file for folder in (root / "protocols", path.parent) for file in folder.glob("*.y*ml")}
    if not (near := get_close_matches(path.stem, drafts, n=1)):
        return "Give the path of a protocol's YAML file. `audit new ID` writes one."
    file = drafts[near[0]]
    return f"Did you mean {(file.relative_to(root) if file.is_relative_to(root) else file).as_posix()}?"


def _relations(ledger: Ledger, written: Protocol, protocol: Protocol, filing: bool) -> list[Finding]:
    findings = []
    if protocol.amends and protocol.amends.id not in (*ledger.filings, protocol.id):
        remedy = "File it before this one."
        # A draft may amend another draft, until it is filed itself.
        waits = not filing and bool(layout.plain_file(ledger.root, layout.protocol_path(protocol.amends.id)))
        findings.append(Finding(("amends", "id"), "unfiled", f"`{protocol.amends.id}` is not filed.", remedy, 0, waits))
    for key in sorted({"factors", "replicates", "paired"} & written.design.model_fields_set):
        if protocol.acquire.reused_run and getattr(written.design, key) != getattr(protocol.design, key):
            problem = f"Run {protocol.acquire.reused_run} has other `{key}`, and all its records are analysed."
            remedy = "Leave this key out. Select records with `exclude` or `where`."
            findings.append(Finding(("design", key), "bad-value", problem, remedy))
    if written.design.items and protocol.acquire.reused_run:
        problem = f"The items are those of run {protocol.acquire.reused_run}."
        findings.append(Finding(("design", "items"), "bad-value", problem, "Leave this key out."))
    for name, kind in written.columns.items():
        theirs = "id" if name in protocol.identifiers else protocol.columns.get(name)
        if protocol.acquire.reused_run and theirs != kind:
            problem = f"Run {protocol.acquire.reused_run} has no such column `{name}`."
            findings.append(Finding(("columns", name), "unknown-column", problem, "Leave out `columns`: they are its."))
    return findings


@contextmanager
def draft_job(root: Path, draft: Draft) -> Iterator[Job]:
    """A draft's trials in a private copy, for a source to look at. Nothing may be acquired through it."""
    from audit.runner.private_copy import copy_of

    protocol = draft.protocol
    require_unsealed(Ledger.read(root), (root / path for path in draft.inputs))
    with copy_of(root, draft.pins, draft.inputs) as copy:
        yield Job(protocol, Trials(protocol.design, protocol.root_seed), copy, root, copy)
