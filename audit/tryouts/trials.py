"""Carrying out a few of a draft's trials, through the executor of whatever source it has."""

import math
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import count, islice

import msgspec

from audit.errors import AuditError, Problem
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.runner.executor import CapReachedError, Executor, Finished, Job
from audit.runner.sitting import Observer
from audit.sources.contract import source_of
from audit.tryouts.outcome import TryoutResult

_GOLDEN = (math.sqrt(5) - 1) / 2


def unused_trials(protocol: Protocol) -> Trials:
    """Runs are attempts from 1 up, and no two attempts share a seed."""
    return Trials(protocol.design, protocol.root_seed, attempt=0)


def chosen(trials: Trials, limit: int) -> list[int]:
    """Spread over the cells and items. A higher limit only adds to them, so trying again shows nothing new."""
    cells = len(trials.cells)
    stride = next(step for step in count(max(1, round(cells * _GOLDEN))) if math.gcd(step, cells) == 1)
    turns = (turn for first in range(trials.repeats) for turn in range(first, trials.count // cells, trials.repeats))
    order = (turn * cells + cell * stride % cells for turn in turns for cell in range(cells))
    return sorted(islice(order, limit))


def carry_out(job: Job, indexes: list[int], result: TryoutResult, observer: Observer) -> bytes:
    """The records of those that finish. Errors go into the result."""
    done: dict[int, Finished] = {}
    source, began = source_of(job.protocol), time.monotonic()
    warnings: list[Problem] = []
    try:
        with closing(source.executor(job)) as executor:
            executor.prepare()
            warnings = executor.warnings
            result.full_plan = executor.plan(range(job.trials.count))
            began = time.monotonic()
            for finished in _batches(executor, indexes, observer):
                done |= {each.trial: each for each in finished}
                observer.progress(len(done), len(indexes))
    except AuditError as error:
        result.errors += [Problem(error.code, error.problem, error.remedy), *error.problems]
    except CapReachedError as cap:
        result.errors.append(Problem("cap-reached", str(cap), "Raise the cap, or try fewer trials."))
    except KeyboardInterrupt:
        result.errors.append(Problem("interrupted", "The tryout was interrupted.", ""))
    result.warnings += warnings
    if failed := sum(each.failed for each in done.values()):
        problem = f"{failed} of the trials failed, and would be recorded as missing."
        result.warnings.append(Problem("trial-failed", problem, "To see why, try it with `on_error: stop`."))
    lines = b"".join(done[index].lines for index in sorted(done))
    result.trials, result.records = len(done), msgspec.json.Decoder().decode_lines(lines)
    result.calls = source.summary(job.protocol, job.folder).calls
    result.replies = source.replies(job.protocol, job.folder)
    if done:
        scale, cost = job.trials.count / len(done), (result.calls or {}).get("cost")
        result.full_seconds = (time.monotonic() - began) * scale
        result.full_cost = None if cost is None else cost * scale
    return lines


def _batches(executor: Executor, indexes: list[int], observer: Observer) -> Iterator[list[Finished]]:
    limit, began = executor.job.protocol.stopping.max_seconds, time.monotonic()
    with closing(executor.run(indexes)) as results:
        for finished in results:
            yield finished
            while executor.notices:
                observer.message(executor.notices.pop(0))
            if limit and time.monotonic() - began > limit:
                yield executor.drain()
                raise CapReachedError(f"It reached `max_seconds` ({limit:g}).")
