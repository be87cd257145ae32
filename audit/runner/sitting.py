"""One sitting of a run: trials from an executor into the work log, until the stopping rule or an interruption."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from audit.runner.clock import awake
from audit.runner.executor import CapReachedError, Executor, Finished, interrupted
from audit.runner.worklog import Worklog


class Observer:
    """Told how far a run has got, and never what it has found."""

    def message(self, text: str) -> None:
        pass

    def spent(self, cost: float) -> None:
        """What the run's calls have cost so far. It comes before `progress`."""

    def progress(self, done: int, total: int) -> None:
        pass

    def waiting(self, what: str, seconds: float) -> None:
        """Told about once a second before the run can start, and last with 0."""


@contextmanager
def _interruptions() -> Iterator[threading.Event]:
    """Turns the first Ctrl-C or termination into a flag, so that it cannot fall in the middle of a write."""
    asked = threading.Event()

    def ask(number: int, frame: object) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, ask) for number in numbers}
    try:
        yield asked
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def sit(executor: Executor, log: Worklog, decide: Callable[[], None], observer: Observer) -> None:
    """Returns when the log is stopped. `decide` tells the log how far to go on whenever no trial is waiting."""
    limit, total = executor.job.protocol.stopping.max_seconds, executor.job.trials.count
    began = awake() - log.seconds

    def keep(finished: list[Finished]) -> None:
        seconds = awake() - began
        if finished or (limit and seconds > log.seconds + 1):
            done = [(trial.trial, trial.lines.decode()) for trial in finished]
            log.add(done, sum(trial.failed for trial in finished), seconds)
        while executor.notices:
            observer.message(executor.notices.pop(0))
        while executor.warnings:
            observer.message(str(executor.warnings.pop(0)))
        if executor.cost is not None:
            observer.spent(executor.cost)
        observer.progress(log.finished, total)

    if not log.stopped and (plan := executor.plan(sorted({*log.waiting, *range(log.until, total)}))):
        observer.message(plan)
    with _interruptions() as asked_to_stop:
        while not log.stopped:
            if not (waiting := log.waiting):
                decide()
                continue
            try:
                with closing(executor.run(waiting)) as results:
                    for finished in results:
                        keep(finished)
                        out_of_time = limit and awake() - began > limit
                        if (asked_to_stop.is_set() or out_of_time) and log.finished < total:
                            keep(executor.drain())
                            if out_of_time:
                                raise CapReachedError(f"It reached `max_seconds` ({limit:g}).")
                            raise interrupted()
            except CapReachedError as cap:
                log.stop(outside=str(cap))
