"""Taking in data gathered elsewhere: through the gate, and in one commit, so that a refusal leaves no trace."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from audit.corrections.components import installed
from audit.corrections.recording import correct_stages
from audit.errors import InputError
from audit.formats.cells import Notation
from audit.items.completeness import item_problem
from audit.options import require_reason
from audit.privacy.intake import protect, salted
from audit.privacy.key import key_file
from audit.privacy.rows import unsalted
from audit.protocol.model import Protocol
from audit.protocol.patterns import with_patterns_written_out
from audit.protocol.typecheck import analysis_findings
from audit.runner.sitting import Observer
from audit.seals.gate import take_looks
from audit.sources.external.folders import data_files
from audit.sources.external.items import with_filed_items
from audit.sources.external.keys import options_of, size_problem
from audit.sources.external.records import Intake, cell_counts, read_tables, require_new, write_records
from audit.sources.external.where import where_for
from audit.steps.admission import admit, edited_draft, how_to_change, require_intact, start_run
from audit.steps.closing import close_run, pause_run
from audit.steps.loading import load_protocol
from audit.steps.status import RunStatus, run_status
from audit.stopping.unit_checks import unit_size_problem
from audit.store import gate, layout
from audit.store.entries import Progress
from audit.store.ledger import Ledger, Run
from audit.store.writer import Writer, writing


class Imported(RunStatus, kw_only=True):
    left_out: dict[str, int] = {}  # rows, by reason
    missing: dict[str, int] = {}  # values, by column
    formats: dict[str, int] = {}  # files, by the name of their format
    skipped: dict[str, int] = {}  # the files of a folder that are no data, by suffix
    key: str | None = None  # the file with the key behind its pseudonyms
    fitted: list[str] = []  # the columns that patterns declare


class _Size(NamedTuple):
    """What the stopping rule makes of the records so far."""

    problem: str | None = None
    aborted: bool = False  # the problem is one that the rule foresaw
    waiting: str | None = None


def import_files(
    root: Path,
    name: str,
    files: Sequence[Any],
    notation: Notation,
    *,
    deviation: str | None,
    again: str | None,
    observer: Observer | None = None,
) -> Imported:
    """`files` are paths of files or folders, or data frames."""
    if not files:
        raise InputError("no-files", "No file was given.", f"Use `audit import {name} FILE`.")
    require_reason("A deviation", deviation)
    require_reason("A repeat", again)
    with writing(root) as writer, tempfile.TemporaryDirectory() as folder:
        admission = admit(writer, name)
        if admission.filed.entry.reuses and (run := _add_columns(writer, admission, files, notation)):
            return _imported(run)
        if not admission.filed.entry.waits_for_import:
            raise InputError("not-external", f"{name} acquires its own data.", f"Use `audit run {name}`.")
        runs = writer.ledger.runs_of(name)
        if runs and runs[-1].close_digest in writer.recovered:
            return _imported(runs[-1])
        resumed = gate.open_run(name, runs, again)
        protocol = load_protocol(writer.ledger, resumed.filed if resumed else admission.filed)
        correct_stages(writer, protocol.stopping.after)
        paths = _paths(files, protocol) if writer.ledger.looks.seals else []
        run = resumed or start_run(writer, admission, protocol, again, files=paths)
        if resumed:
            take_looks(writer, run.filed, paths)
        observer = observer or Observer()
        if draft := edited_draft(writer.repository, run.filed):
            observer.message(f"{draft} has changed since it was filed. What counts is {layout.protocol_path(name)}.")
        try:
            intake = read_tables(protocol, files, notation, where_for(protocol), observer.progress)
        except InputError as error:
            remedy = f"{error.remedy} If it is the plan that must change, {how_to_change(writer, name)}."
            raise InputError(error.code, error.problem, remedy, error.problems) from None
        intake = with_filed_items(intake, protocol, run)
        protocol, fitted = _settled(protocol, intake)
        intake, key, keyed = protect(writer.repository, run, protocol, intake)
        records = Path(folder, layout.RECORDS)
        state = _gathered(root, run, protocol, intake, records)
        state.fitted, state.key, state.keyed = fitted, key, keyed
        state.known_to_git |= writer.repository.held_before(intake.paths, run.filed.digest)
        size = _size(writer.ledger, run, protocol, intake, records, state)
        if size.problem and not (deviation or size.aborted):
            raise _wrong_size(size.problem, intake, how_to_change(writer, name))
        if size.waiting and not deviation:
            state.reason = size.waiting
            pause_run(writer, run, protocol, state, records)
        else:
            state.reason = f"{deviation} ({size.problem})" if deviation and size.problem else deviation or size.problem
            close_run(writer, run, protocol, state, "outside-rule" if state.reason else "complete", records)
        writer.commit(f"import {run.name}")
        missing = {column.name: gaps for column in intake.records if (gaps := column.null_count())}
        notes: dict[str, Any] = {"missing": missing, "formats": intake.formats, "skipped": intake.skipped}
        return msgspec.structs.replace(_imported(run), **notes, key=key and str(key_file(writer.repository)))


def _add_columns(writer: Writer, admission: gate.Admission, files: Sequence[Any], notation: Notation) -> Run | None:
    """Runs a reuse, if it declares columns that only the imported files have."""
    from audit.sources.reuse import added_from_files
    from audit.steps.reusing import reuse_records

    protocol = load_protocol(writer.ledger, admission.filed)
    if not added_from_files(protocol):
        return None
    resumed = gate.open_run(protocol.id, writer.ledger.runs_of(protocol.id), None)
    run = resumed or start_run(writer, admission, protocol, None)
    reuse_records(writer, run, protocol, _paths(files, protocol.acquirer), notation)
    return run


def _settled(protocol: Protocol, intake: Intake) -> tuple[Protocol, list[str]]:
    """The protocol once the data have shown which columns fit its patterns, and those columns."""
    if not protocol.with_patterns:
        return protocol, []
    named = {*protocol.with_patterns["columns"], *protocol.design.names, *protocol.design.item_columns}
    fitted = [name for name in intake.records.columns if name not in named]
    settled = with_patterns_written_out(protocol, fitted)
    problems = [f"`{name}` is the name of something else." for name in fitted if name not in settled.columns]
    problems += [finding.problem for finding in analysis_findings(settled) if not finding.warning]
    if problems:
        remedy = "Nothing was recorded. Narrow the pattern with `audit file --amend REASON`."
        raise InputError("bad-pattern", f"The columns that fit the patterns cannot be used: {problems[0]}", remedy)
    return settled, fitted


def _paths(files: Sequence[Any], protocol: Protocol) -> list[Path]:
    named, options = [file for file in files if isinstance(file, Path)], options_of(protocol)
    return [path for one in named for path in (data_files(one, options, Counter()) if one.is_dir() else [one])]


def _gathered(root: Path, run: Run, protocol: Protocol, intake: Intake, records: Path) -> Progress:
    """Write the earlier waves' records and then these."""
    before, earlier = run.latest or Progress(start=run.digest), b""
    if before.records:
        require_intact(root, run, before)
        earlier = run.records.read_bytes()[: before.files[layout.RECORDS].size]
        require_new(intake, unsalted(earlier), before.sources, protocol)
    with records.open("wb") as stream:
        stream.write(earlier)
        stream.flush()
        write_records(salted(intake.records) if protocol.hashed else intake.records, stream)
    return Progress(
        start=run.digest,
        records=before.records + intake.records.height,
        sources=[*before.sources, *intake.digests],
        known_to_git=before.known_to_git,
        left_out=dict(Counter(before.left_out) + Counter(intake.left_out)),
        components={key: used for key in map("format/{}".format, intake.formats) if (used := installed(key))},
    )


def _size(ledger: Ledger, run: Run, protocol: Protocol, intake: Intake, records: Path, state: Progress) -> _Size:
    """Under a sequential rule, this also puts the looks into `state`."""
    if not protocol.stopping.sequential:
        problem = size_problem(protocol, state.records, cell_counts(intake.records, protocol.design.names))
        with records.open("rb") as lines:
            return _Size(problem or item_problem(protocol, lines) or unit_size_problem(protocol, records))
    from audit.runner.custom_endpoints import CustomEndpoints
    from audit.steps.judging import context_for
    from audit.stopping.looks import replay
    from audit.tables.records import read_records

    with CustomEndpoints.frozen(ledger, run.filed) as custom:
        found = replay(protocol, read_records(records, protocol), context_for(run, custom))
    state.looks = list(found.looks)
    return _Size(found.outside, found.aborted, None if found.stopped or found.outside else found.waiting)


def _wrong_size(problem: str, intake: Intake, change: str) -> InputError:
    return InputError(
        "wrong-size",
        problem + "".join(f" Left out: {count} ({reason})." for reason, count in intake.left_out.items()),
        "Nothing was recorded. Import the planned data, or give `--deviation REASON` to record these as outside "
        "the stopping rule, where no prediction can hold. If there are repeated or unfinished rows, leave them out "
        f"with `unique` or `where` under `external`, and {change}.",
    )


def _imported(run: Run) -> Imported:
    left_out = run.latest.left_out if run.latest else {}
    return Imported(
        **msgspec.structs.asdict(run_status(run)), left_out=left_out, fitted=run.latest.fitted if run.latest else []
    )
