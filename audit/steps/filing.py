"""Freezing a protocol."""

from pathlib import Path

import msgspec

from audit.beacon.drawing import fix_round
from audit.corrections import components
from audit.display.table import Tabular
from audit.errors import InputError, Problem, RefusalError
from audit.options import require_reason
from audit.protocol.base import written_out
from audit.protocol.model import Protocol
from audit.protocol.parsing import parse
from audit.runner.worklog import any_has_recorded
from audit.sources.contract import source_of
from audit.steps.admission import remember_draft, require_whole_history, run_lock
from audit.steps.closing import abandon_run
from audit.steps.drafting import Draft, draft_job, read_draft
from audit.steps.links import WAITS
from audit.steps.status import next_command
from audit.store import gate, layout
from audit.store.entries import Claim, Draw, Filing, Reference, to_json
from audit.store.git import Repository, require_identity
from audit.store.ledger import Filed, Ledger
from audit.store.writer import Writer, writing
from audit.tryouts.listing import TryoutStatus, tryouts_of


class Checked(Tabular, kw_only=True):
    id: str
    title: str
    sha256: str
    source: str
    trials: int | None  # None where the design does not say
    pins: list[str]
    inputs: list[str]
    warnings: list[Problem]
    prompts: list[str] = []


class Receipt(Checked, kw_only=True):
    entry: str
    revision: int
    new: bool  # False if exactly this was filed already
    next: str | None
    tryouts: list[TryoutStatus] = []
    beacon: Draw | None = None


def described(draft: Draft) -> Checked:
    protocol = draft.protocol
    counted = protocol.design.replicates or protocol.design.items or not protocol.imported
    return Checked(
        id=protocol.id,
        title=protocol.title.strip(),
        sha256=layout.sha256(draft.content),
        source=protocol.acquire.name,
        trials=protocol.design.trial_count if counted else None,
        pins=sorted(draft.pins),
        inputs=sorted(draft.inputs),
        warnings=draft.warnings,
    )


def check_draft(root: Path, path: Path, prompts: int) -> Checked:
    try:
        draft = read_draft(root, path)
    except InputError as error:
        if prompts or {problem.code for problem in error.problems} != {WAITS}:
            raise
        # It is no mistake to wait for another protocol, though the checks that need its values must wait too.
        protocol = parse(Protocol, content := path.read_bytes(), path.name)
        return described(Draft(content, protocol, {}, [], None, [], None, list(error.problems)))
    checked = described(draft)
    if prompts:
        with draft_job(root, draft) as job:
            checked.prompts = source_of(draft.protocol).prompts(job, prompts)
    return checked


def file_protocol(root: Path, path: Path, amend: str | None = None, rationale: Path | None = None) -> Receipt:
    require_reason("An amendment", amend)
    repository = Repository.find(root)
    if not repository:
        # A mistake must leave nothing behind, not even a repository.
        read_draft(root, path, filing=True)
        require_identity(root)
        repository = Repository.create(root)
    with writing(root, repository=repository) as writer:
        ledger = writer.ledger
        draft = read_draft(root, path, ledger, filing=True, amending=amend is not None)
        name = draft.protocol.id
        filing = _filing(writer, draft, rationale)
        earlier = ledger.filings.get(name)
        new = not (earlier and _same(ledger, earlier.entry, filing, draft))
        if new:
            _require_room(writer, path, draft, amend)
            with run_lock(repository, name):
                if earlier:
                    _revise(writer, earlier, filing, amend)
                filing.beacon = fix_round(ledger, draft.protocol.design, filing)
                writer.put(layout.protocol_path(name), draft.content)
                remember_draft(repository, writer.append(filing), path)
                writer.commit(f"{'amend' if earlier else 'file'} {name}")
        about = msgspec.structs.asdict(described(draft))
        about["tryouts"] = tryouts_of(ledger, filing)
        entry, revision = ledger.filings[name].digest, len(ledger.revisions[name])
        step, beacon = next_command(ledger, name), ledger.filings[name].entry.beacon
        return Receipt(**about, entry=entry, revision=revision, new=new, next=step, beacon=beacon)


def _filing(writer: Writer, draft: Draft, rationale: Path | None) -> Filing:
    protocol, amends = draft.protocol, draft.protocol.amends
    if rationale:
        from audit.rehearsal.summary import check_rationale

        check_rationale(rationale.read_bytes(), draft)
    return Filing(
        protocol=protocol.id,
        title=protocol.title.strip(),
        document=writer.add_object(draft.content),
        source=protocol.acquire.name,
        resolved=writer.add_object(to_json(written_out(protocol))),
        components=components.for_filing(protocol),
        predictions=claims_of(protocol),
        pins={path: writer.add_object(content) for path, content in sorted(draft.pins.items())},
        inputs={path: layout.file_sha256(writer.root / path) for path in sorted(draft.inputs)},
        checklist=writer.add_object(draft.checklist) if draft.checklist else None,
        amends=Reference(filing=writer.ledger.filings[amends.id].digest, reason=amends.reason) if amends else None,
        reuses=draft.reused.digest if draft.reused else None,
        links=draft.links,
        rationale=writer.add_object(rationale.read_bytes()) if rationale else None,
    )


def claims_of(protocol: Protocol) -> dict[str, Claim]:
    return {
        name: Claim(claim=each.claim, level=protocol.level_of(name), despite=written_out(each.despite))
        for name, each in protocol.predictions.items()
    }


def _same(ledger: Ledger, earlier: Filing, filing: Filing, draft: Draft) -> bool:
    return (
        (earlier.document, earlier.inputs, earlier.pins.keys()) == (filing.document, filing.inputs, filing.pins.keys())
        and filing.rationale in (None, earlier.rationale)
        and all(gate.same_text(ledger.read_object(earlier.pins[path]), now) for path, now in draft.pins.items())
    )


def _require_room(writer: Writer, path: Path, draft: Draft, amend: str | None) -> None:
    name, filings = draft.protocol.id, writer.ledger.filings
    folded = name.casefold()
    if twin := next((other for other in filings if other.casefold() == folded and other != name), None):
        remedy = "Choose another: Windows and macOS would store both in one file."
        raise RefusalError("id-taken", f"`{name}` differs from the filed `{twin}` only in letter case.", remedy)
    if amend and name not in filings:
        raise RefusalError("unfiled", f"`{name}` has no filing to amend.", "File it without `--amend`.")
    present = layout.read_file(writer.root, layout.protocol_path(name))
    frozen = filings[name].entry.document if name in filings else None
    if present not in (None, draft.content) and layout.sha256(present or b"") != frozen:
        raise RefusalError(
            "draft-in-the-way",
            f"Filing {path.name} would overwrite a different draft at {layout.protocol_path(name)}.",
            "File that one, or move it away.",
        )


def _revise(writer: Writer, earlier: Filed, filing: Filing, reason: str | None) -> None:
    require_whole_history(writer)
    runs = writer.ledger.runs_of(filing.protocol)
    gate.require_revisable(filing.protocol, reason, any_has_recorded(runs, writer.repository))
    for run in runs:
        if not run.close:
            abandon_run(writer, run, f"Amended before anything was recorded: {reason}")
    filing.revises = Reference(filing=earlier.digest, reason=reason or "")
