"""`audit erase`: removing people from a `hashed` run, and from every run that reused it.

The entry holds verdicts and no figures. Beside those that git has from before, new ones would give the values away.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from audit.corrections import components
from audit.display.table import Tabular
from audit.errors import InputError, RefusalError
from audit.options import require_reason
from audit.privacy import custom_results
from audit.privacy.choosing import Choice
from audit.privacy.rows import numbered, rows_digest
from audit.protocol.model import Protocol
from audit.runner.custom_endpoints import CustomEndpoints
from audit.sources.contract import source_of
from audit.steps.admission import require_intact
from audit.steps.judging import judge_run
from audit.steps.loading import load_protocol, trials_of
from audit.steps.status import RunStatus, run_status
from audit.store import gate, layout
from audit.store.entries import Erasure, RunFile
from audit.store.judgement import Verdict
from audit.store.ledger import Run
from audit.store.writer import Writer, writing


class ErasedRun(Struct, kw_only=True):
    erased: int
    others_unchanged: bool  # shown against the digest that was committed at the close
    status: RunStatus


class Erased(Tabular, kw_only=True):
    run: str
    erased: int
    reason: str
    runs: list[ErasedRun]  # the run that acquired the records, and those that reused them
    limits: list[str]  # what this erasure cannot take back


def erase(root: Path, name: str, where: str, reason: str) -> Erased:
    require_reason("An erasure", reason)
    with writing(root) as writer, tempfile.TemporaryDirectory() as scratch:
        ledger = writer.ledger
        origin = ledger.run(name).acquired
        _require_erasable(origin)
        assert origin.close is not None
        family = [run for run in ledger.runs.values() if run.acquired is origin and run.close and run.close.records]
        choice = Choice(where, load_protocol(ledger, origin.filed), writer.repository, origin.close.key)
        choice.require_unnamed_in(reason)
        counts = {run: _erase_from(writer, run, choice, reason, Path(scratch, run.digest)) for run in family}
        if any(counts.values()):
            writer.commit(f"erase records of {origin.name}")
        else:
            counts = {run: _recovered_count(writer, run) for run in family}
        if not any(counts.values()):
            raise InputError("no-records", f"No record of {name} meets `--where`.", "Nothing was erased.")
        runs = [
            ErasedRun(erased=count, others_unchanged=_others_unchanged(run), status=run_status(run))
            for run, count in counts.items()
            if count
        ]
        return Erased(run=name, erased=runs[0].erased, reason=reason, runs=runs, limits=list(_limits(origin, family)))


def _require_erasable(run: Run) -> None:
    if run.states and not all(state.hashed for state in run.states):
        raise RefusalError(
            "records-stored",
            f"The records of {run.name} are stored, so git's history holds the rows, in every clone.",
            "Only a new repository can be rid of them. For data about people, file with `records: hashed`.",
        )
    # The verdict on all of the data must be known, or erasing could be a way to reach `held`.
    gate.require_closed(run)


def _erase_from(writer: Writer, run: Run, choice: Choice, reason: str, scratch: Path) -> int:
    assert run.close is not None
    assert run.close_digest is not None
    require_intact(writer.root, run, run.close)
    if not (chosen := choice.rows(run.records)):
        return 0
    scratch.mkdir()
    earlier, removed, remaining, lines = run.erased, {}, scratch / layout.RECORDS, []
    with run.records.open("rb") as source, remaining.open("wb") as target:
        for row, (place, line) in enumerate(numbered(source, earlier)):
            if row in chosen:
                # Without a salt, a row's digest would confirm a guess at it.
                removed[place] = layout.sha256(line) if run.close.rows else ""
                lines.append(line)
            else:
                target.write(line)
    protocol = load_protocol(writer.ledger, run.filed)
    _erase_trials(run, protocol, lines, scratch)
    files = {name: scratch / name for name in run.close.files}
    before, _ = _judged(run, protocol, run.records)
    after, returned = _judged(run, protocol, remaining)
    entry = Erasure(
        close=run.close_digest,
        reason=reason,
        removed=dict(sorted((earlier | removed).items())),
        files={
            name: RunFile(sha256=layout.file_sha256(file), size=file.stat().st_size) for name, file in files.items()
        },
        before=before,
        after=after,
        private=custom_results.keep_private(writer, run, returned if run.adjudication else []),
        components=components.for_judging(protocol),
    )
    for name, file in files.items():
        writer.put(f"{run.path}/{name}", file, private=True)
    writer.append(entry)
    return len(removed)


def _erase_trials(run: Run, protocol: Protocol, lines: list[bytes], scratch: Path) -> None:
    """Has the source write its own files, such as a journal of model calls, without these records' trials."""
    assert run.close is not None
    if others := sorted(run.close.files.keys() - {layout.RECORDS}):
        trials = trials_of(run, protocol)
        indexes = {index for line in lines if (index := trials.index_of(msgspec.json.decode(line))) is not None}
        source_of(protocol).without_trials(run.readable, indexes, scratch)
    for name in (name for name in others if not (scratch / name).is_file()):
        problem = f"{run.name} also keeps {name}, from which its source cannot take single trials."
        raise RefusalError("not-erasable", problem, f"Delete {run.path}: without it the ledger still verifies.")


def _judged(run: Run, protocol: Protocol, records: Path) -> tuple[dict[str, Verdict], list[object]]:
    try:
        with CustomEndpoints.frozen(run.ledger, run.filed) as custom:
            judgement = judge_run(run, protocol, custom, other=records)
    except InputError as error:
        # Analysis code that has never worked must not keep anyone from withdrawing.
        if run.adjudication or error.code not in ("endpoint-failed", "bad-result"):
            raise
        return dict.fromkeys(protocol.predictions, "inconclusive"), []
    return {name: each.verdict for name, each in judgement.predictions.items()}, list(custom.returned)


def _recovered_count(writer: Writer, run: Run) -> int:
    """The same command may have died, and this one completed its step."""
    if not (run.erasures and run.erasures[-1] in map(writer.ledger.entries.get, writer.recovered)):
        return 0
    return len(run.erased) - (len(run.erasures[-2].removed) if run.erasures[1:] else 0)


def _others_unchanged(run: Run) -> bool:
    return bool(run.close and run.close.rows and run.close.rows == rows_digest(run.records, run.erased))


def _limits(origin: Run, family: list[Run]) -> Iterator[str]:
    assert origin.close is not None
    if any(run.adjudication and run.erased_since_judged for run in family):
        yield (
            "Git holds figures that were computed with these rows, and gets no new ones. Whoever also has the figures "
            "without them, from a new report or from the remaining records, can work out what the rows added."
        )
    if not origin.close.rows:
        yield "These rows had no salt, so a digest in git can confirm a guess at all of the records together."
    if origin.close.sources and not origin.close.keyed:
        yield "Git holds the plain digest of an imported file, which can confirm a guess at that whole file."
    if origin.filed.entry.inputs:
        yield "Git holds the plain digests of the protocol's inputs, and the trials can be run again from those files."
    if origin.close.known_to_git:
        yield "An imported file is itself in git's history."
    if any(run.adjudication and run.adjudication.format == 1 for run in family):
        yield "An earlier release judged these records, and committed any table with a row for each person."
    others = [run.name for run in origin.ledger.runs.values() if run.acquired is run and run is not origin]
    keyed_alike = [
        name for name in others if origin.close.key and _key_of(origin.ledger.runs[name]) == origin.close.key
    ]
    if keyed_alike:
        yield f"These runs have identifiers too, and were not touched: {', '.join(keyed_alike)}."
    yield "The files that were imported, and copies of the records elsewhere, are yours to delete."


def _key_of(run: Run) -> str | None:
    return run.latest.key if run.latest else None
