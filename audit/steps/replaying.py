"""Executing a run again from its frozen bytes and its seeds, to see whether the records come back."""

import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from audit.display.table import Tabular
from audit.errors import BrokenOffError
from audit.options import require_count
from audit.privacy.custom_results import recorded_results
from audit.protocol.design import Trials
from audit.runner.custom_endpoints import CustomEndpoints
from audit.runner.environment import environment
from audit.runner.executor import Job
from audit.runner.private_copy import private_copy
from audit.runner.sitting import Observer
from audit.sources.contract import source_of
from audit.steps.admission import require_intact
from audit.steps.judging import judge_run
from audit.steps.loading import load_protocol, trials_of
from audit.store import gate
from audit.store.ledger import Ledger, Run
from audit.verify.agreement import differences

_MOST_SHOWN = 20


class Replayed(Tabular, kw_only=True):
    run: str
    labels: list[str]
    ok: bool
    trials: int  # executed again
    of: int
    custom_calls: int
    different: int
    differences: list[str]  # the first few
    versions: dict[str, tuple[str | None, str | None]]  # recorded and now, where they differ


def replay(root: Path, name: str, *, sample: int | None, workers: int | None, observer: Observer | None) -> Replayed:
    require_count("sample", sample)
    require_count("workers", workers)
    ledger = Ledger.read(root).sound()
    run = ledger.run(name)
    gate.require_closed(run)
    assert run.close is not None
    require_intact(root, run, run.close)
    protocol = load_protocol(ledger, run.filed)
    trials = trials_of(run, protocol)
    found: list[str] = []
    recorded = _by_trial(run, trials, found) if run.close.records and source_of(protocol).runs_trials else {}
    # Unseeded, so that nobody can know which trials will be checked.
    chosen = sorted(random.sample(list(recorded), min(sample, len(recorded))) if sample else recorded)
    executed: list[int] = []
    if chosen:
        with private_copy(ledger, run.filed) as copy:
            job = Job(protocol, trials, copy, root, run.readable, workers, replaying=True)
            found += _trial_differences(job, chosen, recorded, executed, observer or Observer())
    calls, versions = 0, _changed_versions(ledger.read_object(run.start.environment), environment())
    if run.adjudication and (then := recorded_results(run)):
        with CustomEndpoints.frozen(ledger, run.filed) as custom:
            judge_run(run, protocol, custom)
        calls = sum(map(len, custom.returned))
        found += differences(then, custom.returned, "custom endpoints")
        in_r = _changed_versions(ledger.read_object(run.adjudication.environment), environment(custom.versions))
        versions |= {name: pair for name, pair in in_r.items() if name.partition(":")[0] == "R"}
    return Replayed(
        run=name,
        labels=run.labels,
        ok=not found,
        trials=len(executed),
        of=len(recorded),
        custom_calls=calls,
        different=len(found),
        differences=found[:_MOST_SHOWN],
        versions=versions,
    )


def _by_trial(run: Run, trials: Trials, found: list[str]) -> dict[int, list[Any]]:
    recorded = defaultdict(list)
    with run.records.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            try:
                index = trials.index_of(row := msgspec.json.decode(line))
            except msgspec.DecodeError:
                index = None
            if index is None:
                found.append(f"record {number}: it belongs to no trial of the design")
            else:
                recorded[index].append(row)
    return recorded


def _trial_differences(
    job: Job, chosen: list[int], recorded: dict[int, list[Any]], executed: list[int], observer: Observer
) -> Iterator[str]:
    """Adds to `executed` as it goes: a source may have to leave a trial out."""
    with closing(source_of(job.protocol).executor(job)) as executor:
        executor.prepare()
        try:
            for finished in executor.run(chosen):
                executed += (trial.trial for trial in finished)
                observer.progress(len(executed), len(chosen))
                for trial in finished:
                    rows = [msgspec.json.decode(line) for line in trial.lines.splitlines()]
                    if rows != (then := recorded[trial.trial]):
                        old, new = (then[0], rows[0]) if len(then) == len(rows) == 1 else (then, rows)
                        yield from differences(old, new, f"trial {job.name(trial.trial)}")[:1]
        except BrokenOffError as error:
            yield error.problem


def _changed_versions(recorded: bytes, today: bytes) -> dict[str, tuple[str | None, str | None]]:
    def flat(stored: bytes) -> dict[str, str]:
        found: dict[str, Any] = msgspec.json.decode(stored)
        return {**found.pop("packages"), **found}

    then, now = flat(recorded), flat(today)
    return {name: (version, now.get(name)) for name, version in then.items() if now.get(name) != version}
