"""The one way into the runner: through the gate, with the start committed first."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from audit.beacon.waiting import with_round
from audit.corrections.recording import correct_stages
from audit.errors import AuditError, BrokenOffError, InputError
from audit.options import require_count, require_reason
from audit.protocol.model import Protocol
from audit.runner.custom_endpoints import CustomEndpoints
from audit.runner.environment import require_packages
from audit.runner.executor import Job, interrupted
from audit.runner.private_copy import frozen_files, private_copy
from audit.runner.sitting import Observer, sit
from audit.runner.worklog import Worklog, any_has_recorded
from audit.sources.contract import source_of
from audit.steps.admission import admit, edited_draft, how_to_change, require_intact, run_lock, start_run
from audit.steps.closing import close_run, logged_state, pause_run
from audit.steps.judging import context_for
from audit.steps.loading import load_protocol, trials_of
from audit.steps.run_files import keep_out_of_git, unpack, untrack
from audit.steps.status import RunStatus, run_status
from audit.store import gate, layout
from audit.store.git import Repository
from audit.store.ledger import Run
from audit.store.writer import Writer, writing

# What in the filing can be the cause of an error, so that resuming would only meet it again.
_FILED_CAUSES = {"trial-failed": "the code", "record-mismatch": "the code", "provider-refused": "the model's block"}


def run_protocol(
    root: Path,
    name: str,
    *,
    workers: int | None = None,
    as_filed: bool = False,
    again: str | None = None,
    scheduler: str | None = None,
    devices: Sequence[str] = (),
    observer: Observer | None = None,
) -> RunStatus:
    require_count("workers", workers)
    require_reason("A repeat", again)
    if devices and scheduler:
        raise InputError("bad-option", "A cluster's workers come with their own devices.", "Leave out `--devices`.")
    observer = observer or Observer()
    return with_round(
        lambda signature: _run(root, name, signature, workers, as_filed, again, scheduler, devices, observer), observer
    )


def _run(
    root: Path,
    name: str,
    signature: str | None,
    workers: int | None,
    as_filed: bool,
    again: str | None,
    scheduler: str | None,
    devices: Sequence[str],
    observer: Observer,
) -> RunStatus:
    with ExitStack() as stack:
        with writing(root) as writer:
            ledger, repository = writer.ledger, writer.repository
            admission = admit(writer, name)
            if admission.filed.entry.waits_for_import:
                raise InputError(
                    "external", f"{name} takes data gathered elsewhere.", f"Use `audit import {name} FILE`."
                )
            runs = ledger.runs_of(name)
            if runs and runs[-1].close_digest in writer.recovered:
                return run_status(runs[-1])
            stack.enter_context(run_lock(repository, name))
            # Analysing the same records again could only say the same.
            resumed = gate.open_run(name, runs, None if admission.filed.entry.reuses else again)
            filed = resumed.filed if resumed else admission.filed
            protocol = load_protocol(ledger, filed)
            change = how_to_change(writer, name)
            if not as_filed:
                seen = {path: layout.read_file(root, path) for path in filed.entry.pins}
                gate.require_pins(filed, frozen_files(ledger, filed), seen, change)
            if draft := edited_draft(repository, filed):
                observer.message(f"{draft} has changed since it was filed. What runs is {layout.protocol_path(name)}.")
            require_packages(protocol)
            correct_stages(writer, protocol.stopping.after)
            run = resumed or start_run(writer, admission, protocol, again, signature=signature)
            if filed.entry.reuses:
                from audit.steps.reusing import reuse_records

                reuse_records(writer, run, protocol)
                return run_status(run)
            if resumed:
                repository.require_branch()
            if run.latest:
                unpack(run)
                require_intact(root, run, run.latest)
            log = stack.enter_context(closing(Worklog(run, repository)))
            trials = trials_of(run, protocol)
            copy = stack.enter_context(private_copy(ledger, filed))
            job = Job(
                protocol, trials, copy, root, run.folder, workers, scheduler, how_to_change=change, devices=devices
            )
            executor = stack.enter_context(closing(source_of(protocol).executor(job)))
            executor.prepare()
            if not resumed:
                writer.commit(f"start {run.name}")
            untrack(writer, run)
        if resumed:
            observer.message(f"Resuming {run.name} after {log.finished:,} of {trials.count:,} trials.")
        try:
            keep_out_of_git(run)
            log.open()
            custom = stack.enter_context(CustomEndpoints.frozen(ledger, filed))
            sit(executor, log, _stopping_rule(run, job, log, custom), observer)
            executor.close()
            log.close()
            return _close(repository, run, protocol, log)
        except (AuditError, OSError, KeyboardInterrupt) as error:
            executor.close()
            with suppress(AuditError, OSError):
                _pause(repository, run, protocol, log, getattr(error, "code", "interrupted"))
            raise _broken_off(error, run, repository) from None


def _stopping_rule(run: Run, job: Job, log: Worklog, custom: CustomEndpoints) -> Callable[[], None]:
    protocol = job.protocol

    def fixed() -> None:
        if log.until < job.trials.count:
            log.go_on(job.trials.count)
        else:
            log.stop()

    def sequential() -> None:
        from audit.stopping.looks import next_step
        from audit.tables.records import read_records

        context = context_for(run, custom)
        step = next_step(protocol, lambda: read_records(run.records, protocol), log.until, log.looks, context)
        if step.until is None:
            log.stop(step.outside, step.look)
        else:
            log.go_on(step.until, step.skip, step.look)

    return sequential if protocol.stopping.sequential else fixed


def _close(repository: Repository, run: Run, protocol: Protocol, log: Worklog) -> RunStatus:
    with writing(repository.root, repository=repository) as writer:
        run = _still_here(writer, run)
        log.require_unchanged()
        state = logged_state(run, protocol, log)
        least, most = protocol.stopping.record_range or (0, state.records)
        miscount = f"It has {state.records:,} records, and `stopping.records` is {protocol.stopping.records}."
        state.reason = log.outside or (None if least <= state.records <= most else miscount)
        close_run(writer, run, protocol, state, "outside-rule" if state.reason else "complete")
        writer.commit(f"close {run.name}")
        return run_status(run)


def _pause(repository: Repository, run: Run, protocol: Protocol, log: Worklog, code: str) -> None:
    """Only the error's code is recorded: its text may hold paths or secrets."""
    log.close()
    with writing(repository.root, repository=repository) as writer:
        run = _still_here(writer, run)
        log.require_unchanged()
        state = logged_state(run, protocol, log)
        state.reason = code
        pause_run(writer, run, protocol, state)
        writer.commit(f"pause {run.name}")


def _still_here(writer: Writer, run: Run) -> Run:
    found = writer.ledger.started.get(run.digest)
    if not found or found.close:
        raise BrokenOffError("run-moved", f"The checkout changed while {run.name} ran.", "Switch back to its branch.")
    return found


def _broken_off(error: BaseException, run: Run, repository: Repository) -> AuditError:
    if isinstance(error, AuditError) and error.code in ("unpinned-code", "records-changed"):
        return error
    if isinstance(error, OSError):
        error = BrokenOffError("write-failed", f"A file could not be written: {error.strerror}.", "Make room for it.")
    elif not isinstance(error, AuditError):
        error = interrupted()
    remedy = f"{error.remedy} What finished is kept. Resume with `audit run {run.protocol}`"
    mendable = _FILED_CAUSES.get(error.code)
    recorded = any_has_recorded(run.ledger.runs_of(run.protocol), repository)
    if recorded or not mendable:
        remedy += f", or give up with `audit abandon {run.name} REASON`"
    remedy += (
        f". If {mendable} is at fault, mend it and {gate.how_to_change(run.protocol, recorded)}." if mendable else "."
    )
    return BrokenOffError(error.code, error.problem, remedy.strip(), error.problems)
