"""The process in which a probe runs. It gets an order, says `ready`, gets its trials, reports, and ends."""

import base64
import hashlib
import pickle
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from audit.errors import AuditError, BrokenOffError, InputError, RefusalError, install
from audit.protocol.base import PinnedFunction, walk
from audit.runner.child import Parent, connect
from audit.runner.executor import CapReachedError, Finished, Job
from audit.runner.frozen_code import UnpinnedCodeError, enter, user_traceback
from audit.runner.pool import unpinned_code
from audit.runner.program import ProgramError
from audit.runner.record import RecordMismatchError
from audit.sources.probe import previews
from audit.sources.probe.caller import Caller, Halted
from audit.sources.probe.evaluation import Rivals
from audit.sources.probe.journal_file import Journal, JournalWriteError
from audit.sources.probe.keys import probe_of
from audit.sources.probe.providers.base import Guarded, Provider
from audit.sources.probe.providers.local import Program, Scripted
from audit.sources.probe.providers.redaction import Redactor, machine_folders
from audit.sources.probe.reading.reader import Reader
from audit.sources.probe.script import Script, TrialError
from audit.sources.probe.sitting import Sitting

# Smaller journals of real calls stay plain text, for reading and for diffs.
_MOST_PLAIN_TRIALS = 10_000


class Worker:
    def __init__(self, parent: Parent, job: Job) -> None:
        self._parent, self._job = parent, job
        self._probe = probe_of(job.protocol)
        keys = filter(None, (model.key_variable for model in self._probe.callees.values()))
        self.redactor = Redactor(keys, machine_folders(job.copy, job.study))

    def _enter(self) -> Callable[[], None]:
        functions = (value.path for _, value in walk(self._probe) if isinstance(value, PinnedFunction))
        return enter(self._job.copy, self._job.study, functions)

    def _await_trials(self) -> Sequence[int]:
        self._parent.send(["ready", None])
        indexes: Sequence[int] = _unpickled(self._parent)
        return indexes

    def sample(self) -> None:
        script = Script(self._job, self._enter())
        for index in self._await_trials():
            if sent := previews.first_request(self._job, script, index):
                self._parent.send(["sample", sent])

    def price(self) -> None:
        script = Script(self._job, self._enter())
        self._parent.send(["price", previews.worst_total(self._job, script, self._await_trials())])

    def replay(self) -> None:
        script = Script(self._job, self._enter())
        journal, indexes = Journal(self._job.folder), self._await_trials()
        self._sit(script, self._caller(journal, indexes), journal, indexes)

    def acquire(self) -> None:
        job, probe = self._job, self._probe
        scripted = all(model.provider == "scripted" for model in probe.callees.values())
        with _sole_writer(job.folder):
            # An edited journal, a missing key or a mistake in one cell's wording shows before anything is paid for.
            begun = deque(Journal(job.folder).attempts(), 1)
            providers, script = self._load()
            previews.try_each_cell(job, script)
            if not begun:
                previews.try_each_kind_of_item(job, script)
            indexes = self._await_trials()
            journal = Journal(job.folder, bool(scripted or probe.trial or job.trials.count > _MOST_PLAIN_TRIALS))
            caller = self._caller(journal, indexes)
            if not (probe.trial or job.trying or job.protocol.stopping.sequential or caller.knows_every_other_trial):
                problem = "The run has records of trials whose calls are gone from its journal."
                raise RefusalError("records-changed", problem, "Restore the run's folder, or abandon the run.")
            caller.providers = providers
            with closing(journal):
                self._sit(script, caller, journal, indexes)

    def _caller(self, journal: Journal, indexes: Sequence[int]) -> Caller:
        rivals = Rivals(self._job)
        involved = (each for index in indexes for each in rivals.of(index))
        return Caller(self._job.protocol, self._job.folder, journal, involved)

    def _load(self) -> tuple[dict[str, Provider], Script]:
        models = self._probe.callees
        # These load first, so that no file of the study can stand in for a module that they import.
        providers = {level: self._served(level) for level, model in models.items() if model.served}
        if any(score.extract for score in self._probe.score.values()):
            import_module("polars")
        script = Script(self._job, check_guard := self._enter())
        for level, model in models.items():
            if model.provider == "scripted":
                providers[level] = Guarded(Scripted(model, self._job.copy, self.redactor, script.turn), check_guard)
            elif model.provider == "command":
                program = Program(model, self._probe, self.redactor, self._parent.programs)
                providers[level] = Guarded(program, check_guard)
        return providers, script

    def _served(self, level: str) -> Provider:
        model, schema = self._probe.callees[level], Reader(self._probe, self._job.protocol.columns).schema(level)
        try:
            from audit.sources.probe.providers.served import Served

            return Served(model, schema, self._probe.timeout, self.redactor)
        except ImportError as error:
            problem = f"Provider `{model.provider}` needs {error.name}."
            raise InputError("no-sdk", problem, install("models")) from None

    def _sit(self, script: Script, caller: Caller, journal: Journal, indexes: Sequence[int]) -> None:
        finished: deque[Finished] = deque()
        over = threading.Event()

        def report() -> None:
            last = False
            while not last:
                last = over.wait(0.2)
                batch = [finished.popleft() for _ in range(len(finished))]
                try:
                    # No record may outlast, in a power cut, the reply that it came from.
                    journal.sync()
                except OSError as error:
                    caller.halt(error)
                    return
                if batch:
                    self._parent.send(["finished", [(trial, lines.decode(), failed) for trial, lines, failed in batch]])
                self._parent.send(["cost", caller.budget.cost])

        def await_stop() -> None:
            next(iter(self._parent))
            caller.halt(Halted())
            if not over.wait(1) and (count := caller.budget.in_flight):
                print(f"Waiting for {count} call(s) in flight. Press Ctrl-C to give them up.", file=sys.stderr)

        threading.Thread(target=await_stop, daemon=True).start()
        reporter = threading.Thread(target=report, daemon=True)
        reporter.start()
        try:
            Sitting(self._job, script, caller, finished.append).run(indexes)
        except BaseException as error:
            caller.halt(error)
        over.set()
        reporter.join()
        if caller.halted_by:
            raise caller.halted_by


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    """The study's lock ends with a killed parent, which this process may outlive by a moment."""
    name = hashlib.sha256(bytes(folder)).hexdigest()[:24]
    lock = FileLock(Path(tempfile.gettempdir(), f"audit-journal-{name}.lock"))
    try:
        lock.acquire(10)
    except Timeout:
        raise RefusalError("journal-busy", "Another process is writing this run's journal.", "Let it end.") from None
    try:
        yield
    finally:
        lock.release()


def _explained(error: BaseException, job: Job) -> AuditError:
    if isinstance(error, AuditError):
        return error
    if isinstance(error, UnpinnedCodeError):
        return unpinned_code(str(error))
    if isinstance(error, ProgramError):
        return InputError("no-program", str(error), "Install it, or correct `run`.")
    where = "The probe"
    if isinstance(error, TrialError) and error.__cause__:
        label = job.name(error.args[0])
        where, error = f"The trial with {label}", error.__cause__
    elif isinstance(error, JournalWriteError):
        return BrokenOffError("write-failed", f"The journal could not be written: {error.strerror}.", "Make room.")
    detail = str(error) if isinstance(error, RecordMismatchError) else user_traceback(error)
    return BrokenOffError("trial-failed", f"{where} failed.\n{detail}", "")


def _unpickled(parent: Parent) -> Any:
    return pickle.loads(base64.b64decode(next(iter(parent))))


def main() -> None:
    parent = connect()
    order, job = _unpickled(parent)
    worker = Worker(parent, job)
    try:
        getattr(worker, order)()
    except Halted:
        pass
    except CapReachedError as cap:
        parent.send(["CapReachedError", [str(cap)]])
    except BaseException as error:
        told = _explained(error, job)
        parent.send([type(told).__name__, [told.code, worker.redactor.text(told.problem), told.remedy]])
    parent.send(["done", None])


if __name__ == "__main__":
    main()
