"""What can be known of a probe's calls before any is made."""

import sys
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress

from audit.errors import InputError
from audit.runner.executor import Job
from audit.sources.probe.budget import worst_cost
from audit.sources.probe.caller import Halted
from audit.sources.probe.evaluation import Judging, Rivals
from audit.sources.probe.journal_file import Reply, Sent
from audit.sources.probe.keys import probe_of
from audit.sources.probe.loops import play
from audit.sources.probe.reading.reader import Reader
from audit.sources.probe.script import Script

# The worst case takes a token for each byte of a prompt, and a token of a reply is about this many bytes.
_BYTES_PER_TOKEN = 4


def first_request(job: Job, script: Script, index: int) -> Sent | None:
    trial, asked = script.begin(index), list[Sent]()
    if not script.loop:
        return script.opening(trial)

    def note(requests: list[Sent]) -> list[Reply]:
        asked.extend(requests)
        if requests:
            raise Halted
        return []

    with suppress(Halted):
        play(job, script, trial, note)
    return asked[0] if asked else None


def _requests(job: Job, script: Script, indexes: Iterable[int], full_replies: bool) -> Iterable[Sent]:
    """Those of trials that make one call, and their judges' about stand-ins for the replies."""
    probe, rivals = probe_of(job.protocol), Rivals(job)
    judging = Judging(job, script) if probe.judges else None
    for index in indexes:
        trials = [script.begin(each) for each in rivals.of(index)]
        yield from (script.opening(trial) for trial in trials if trial.index == index)
        if judging:
            sizes = ((probe.roster[trial.level].longest_reply or 1) if full_replies else 1 for trial in trials)
            requests = judging.requests(trials, ["x" * _BYTES_PER_TOKEN * size for size in sizes])
            yield from (sent for sent in requests if sent.trial == index)


def worst_total(job: Job, script: Script, indexes: Iterable[int]) -> float | None:
    """Of asking each trial once. None if nothing bounds the replies that a judge is paid to read."""
    probe = probe_of(job.protocol)
    reads = any(judge.prices and judge.prices.input for judge in probe.judges.values())
    if reads and not all(model.longest_reply for model in probe.roster.values()):
        return None
    return sum(worst_cost(probe.callees[sent.level], sent) for sent in _requests(job, script, indexes, reads))


def try_each_kind_of_item(job: Job, script: Script) -> None:
    """An item that lacks a field would otherwise break the run off when it can no longer be amended."""
    if not job.items:
        return
    probe, seen, unmatchable = probe_of(job.protocol), set(), Counter[str]()
    scorers = Reader(probe, job.protocol.columns).scorers
    targets = {name: str(score.target) for name, score in probe.score.items() if score.match}
    for first in range(0, job.trials.count, len(job.trials.cells) * job.trials.repeats):
        fields = job.items[job.trials.item(first)][1]
        if (lacking := frozenset(name for name, value in fields.items() if value in (None, ""))) not in seen:
            seen.add(lacking)
            cells = range(first, first + len(job.trials.cells))
            deque(map(script.begin, cells) if probe.trial else _requests(job, script, cells, full_replies=False), 0)
        unmatchable.update(
            name for name, key in targets.items() if key in fields and not scorers[name].targets(fields[key])
        )
    for name, count in unmatchable.items():
        print(
            f"{count:,} item(s) have a target that no reply could match, so `{name}` will be missing there.",
            file=sys.stderr,
        )


def try_each_cell(job: Job, script: Script) -> None:
    """Raises what its first trial would: a mistake in a wording, a target that nothing matches, too low a cap."""
    probe, cap, cells = probe_of(job.protocol), job.protocol.stopping.max_cost, range(len(job.trials.cells))
    if probe.trial:
        for index in cells:
            script.begin(index)
        return
    scorers, remedy = Reader(probe, job.protocol.columns).scorers, f"Correct it, and {job.how_to_change}."
    requests = list(_requests(job, script, cells, full_replies=False))
    for name, score in probe.score.items():
        given = [sent.targets[score.target] for sent in requests if score.target in sent.targets]
        if score.match and not any(map(scorers[name].targets, given)):
            found = "is not there" if given[0] is None else f"is {given[0]!r:.60}"
            problem = f"No reply could match `{score.target}` by `{score.match}`: in the first trial it {found}."
            raise InputError("bad-target", problem, remedy)
    least = min(worst_cost(probe.roster[sent.level], sent) for sent in requests if sent.level in probe.roster)
    if cap and round(least, 12) > cap:
        raise InputError("cap-below-call", f"One call may cost {least:g}, which is above `max_cost` ({cap:g}).", remedy)
