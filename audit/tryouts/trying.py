"""A tryout from start to end. Nothing runs, and no row is read, before the draft's hash is committed."""

import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from audit.errors import AuditError, InputError, Problem
from audit.formats.cells import Notation
from audit.protocol.model import Protocol
from audit.runner.environment import require_packages
from audit.runner.executor import Job
from audit.runner.private_copy import copy_of
from audit.runner.sitting import Observer
from audit.seals.gate import require_unsealed
from audit.sources.contract import source_of
from audit.standing.plans import recipe_of
from audit.standing.tried import FREE_SHARE
from audit.steps.drafting import Draft, read_draft
from audit.store import layout
from audit.store.entries import Tried, Tryout
from audit.store.git import Repository, require_identity
from audit.store.ledger import Ledger
from audit.store.writer import writing
from audit.tryouts.outcome import TryoutResult
from audit.tryouts.trials import carry_out, chosen, unused_trials

DEFAULT_LIMIT = 5


def try_draft(
    root: Path, path: Path, data: Sequence[Path], limit: int | None, notation: Notation, observer: Observer | None
) -> TryoutResult:
    draft, observer = read_draft(root, path), observer or Observer()
    protocol = draft.protocol
    _require_fitting(protocol, data, limit)
    require_packages(protocol)
    trials = unused_trials(protocol)
    indexes = [] if data else chosen(trials, limit or DEFAULT_LIMIT)
    with copy_of(root, draft.pins, draft.inputs) as copy, tempfile.TemporaryDirectory() as folder:
        begun = _entry(draft, copy, _files(data), len(indexes))
        if not (repository := Repository.find(root)):
            require_identity(root)
            repository = Repository.create(root)
        with writing(root, repository=repository) as writer:
            require_unsealed(writer.ledger, [*_files(data), *(copy / name for name in draft.inputs)])
            entry = writer.append(begun)
            writer.commit(f"try {protocol.id}")
        result = TryoutResult(id=protocol.id, sha256=begun.document, entry=entry, blind=bool(data))
        result.warnings = list(draft.warnings)
        lines = b""
        try:
            if data:
                from audit.tryouts.blind import read_blind

                lines = read_blind(protocol, data, notation, copy, result)
            else:
                result.planned = trials.count
                if begun.recipe and begun.recipe.ignores_seed and len(indexes) > FREE_SHARE * trials.count:
                    result.warnings.append(_too_many(len(indexes), trials.count))
                    observer.message(result.warnings[-1].problem)
                job = Job(protocol, trials, copy, root, Path(folder), how_to_change="try it again", trying=True)
                lines = carry_out(job, indexes, result, observer)
            if lines:
                _compute(writer.ledger, draft, copy, lines, result)
        except AuditError as error:
            result.errors += [Problem(error.code, error.problem, error.remedy), *error.problems]
    with writing(root, repository=repository) as writer:
        kept = writer.add_object(lines) if lines and not (data or protocol.hashed) else None
        # Only the error's code is recorded: its text may hold paths or secrets.
        error_code = result.errors[0].code if result.errors else None
        writer.append(Tried(tryout=entry, finished=result.trials, records=kept, error=error_code))
        writer.commit(f"end the tryout of {protocol.id}")
    return result


def _require_fitting(protocol: Protocol, data: Sequence[Path], limit: int | None) -> None:
    name = protocol.id
    if protocol.acquire.reused_run:
        problem = f"{name} analyses records that have been seen, so there is nothing to try."
        raise InputError("nothing-to-try", problem, "Check it with `audit check`. Its standing will be post-hoc.")
    if protocol.imported and not data:
        raise InputError("no-files", f"{name} takes data gathered elsewhere.", "Use `audit try DRAFT FILE`.")
    if data and not protocol.imported:
        raise InputError("not-external", f"{name} acquires its own data.", "Leave out the data files.")
    if limit is not None and (data or limit < 1):
        raise InputError("bad-option", "`--limit` is a number of trials, from 1 up.", "Data files take no limit.")
    if absent := [file for file in data if not file.exists()]:
        raise InputError("missing-file", f"There is no file {absent[0]}.", "Give the path of a data file or folder.")


def _files(data: Sequence[Path]) -> list[Path]:
    return [file for path in data for file in (sorted(path.rglob("*")) if path.is_dir() else [path]) if file.is_file()]


def _entry(draft: Draft, copy: Path, data: Sequence[Path], trials: int) -> Tryout:
    protocol = draft.protocol
    inputs = {name: layout.file_sha256(copy / name) for name in sorted(draft.inputs)}
    return Tryout(
        protocol=protocol.id,
        document=layout.sha256(draft.content),
        pins={name: layout.sha256(content) for name, content in sorted(draft.pins.items())},
        inputs=inputs,
        # A plain digest would let anyone test a guess at a confidential file.
        sources=[] if protocol.hashed or protocol.identifiers else [layout.file_sha256(file) for file in data],
        trials=trials,
        recipe=recipe_of(protocol, draft.pins, inputs) if source_of(protocol).runs_trials else None,
    )


def _too_many(tried: int, planned: int) -> Problem:
    problem = f"This is {tried:,} of {planned:,} trials, and no seed changes them. A run of them will be post-hoc."
    return Problem("will-be-post-hoc", problem, "Up to a tenth is free. Try other cells or items than the run's.")


def _compute(ledger: Ledger, draft: Draft, copy: Path, lines: bytes, result: TryoutResult) -> None:
    from audit.judge.context import Context
    from audit.judge.verdicts import judge
    from audit.runner.custom_endpoints import CustomEndpoints
    from audit.stopping.unit_sizes import units_problem
    from audit.tables.records import read_records
    from audit.tryouts.telling import Telling

    protocol = draft.protocol
    records = read_records(lines, protocol)
    if protocol.stopping.units and result.size and not (protocol.stopping.sequential or Telling(protocol).units):
        result.size_problem = result.size_problem or units_problem(protocol, records)
    exploring = protocol.model_copy(update={"predictions": {}, "sections": {}})
    with CustomEndpoints(ledger.root, lambda: nullcontext(copy)) as custom:
        judgement = judge(exploring, records, Context(call=custom, read=draft.pins.__getitem__))
    result.endpoints, result.excluded = judgement.endpoints, judgement.excluded
    if result.blind:
        from audit.tryouts.blind import blind

        blind(protocol, result)
