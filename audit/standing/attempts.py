"""Which attempt of its line a run is. Protocols are of one line if one amends another, or has its records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from weakref import WeakKeyDictionary

from audit.caveats import Caveat
from audit.store.judgement import WORST_FIRST, Verdict
from audit.store.ledger import Ledger, Run

_lines: WeakKeyDictionary[Ledger, tuple[int, dict[str, tuple[list[str], int]]]] = WeakKeyDictionary()


def _places(ledger: Ledger) -> dict[str, tuple[list[str], int]]:
    """For each run's start, those of its line in order, and its place among them."""
    joined: dict[str, str] = {}

    def first(name: str) -> str:
        while name in joined:
            joined[name] = joined.get(joined[name], joined[name])
            name = joined[name]
        return name

    links = [
        (name, earlier)
        for name, revisions in ledger.revisions.items()
        for _, filing in revisions
        for earlier in (filing.amends and filing.amends.filing, filing.reuses)
    ]
    links += [(run.protocol, run.close.repeats) for run in ledger.started.values() if run.close]
    for name, earlier in links:
        if earlier and (other := ledger.subject(earlier)[0]) and first(name) != first(other):
            joined[first(name)] = first(other)
    lines: dict[str, list[str]] = defaultdict(list)
    places = {}
    for run in ledger.runs.values():
        if not run.false_start:
            line = lines[first(run.protocol)]
            places[run.digest] = line, len(line)
            line.append(run.digest)
    return places


def earlier_attempts(run: Run) -> list[Run]:
    ledger = run.ledger
    if ledger not in _lines or _lines[ledger][0] != len(ledger.entries):
        _lines[ledger] = len(ledger.entries), _places(ledger)
    line, place = _lines[ledger][1].get(run.digest, ([], 0))
    return [ledger.started[start] for start in line[:place]]


def attempt_caveats(run: Run, verdicts_of: Callable[[Run], Mapping[str, Verdict]]) -> dict[str, Caveat]:
    """For each prediction, unless this is the first attempt."""
    earlier = [(other, verdicts_of(other)) for other in earlier_attempts(run)]
    found = {}
    for name in run.filed.entry.predictions if earlier else ():
        outcomes = Counter(_outcome(other, verdicts, name) for other, verdicts in earlier)
        found[name] = Caveat.of("attempt", number=len(earlier) + 1, earlier=dict(outcomes), first=earlier[0][0].name)
    return found


def _outcome(run: Run, verdicts: Mapping[str, Verdict], prediction: str) -> str:
    """The verdict on the same prediction, or else the run's worst."""
    if verdicts:
        verdict = verdicts.get(prediction) or min(verdicts.values(), key=WORST_FIRST.index)
        return "void" if verdict == "held" and run.void else verdict
    if run.close and run.close.ending == "abandoned":
        return "abandoned"
    return "not judged" if run.filed.entry.predictions else "exploratory"


def attempt_mark(caveat: Caveat) -> str:
    earlier = " and ".join(f"{count:,} {outcome}" for outcome, count in caveat.facts["earlier"].items())
    return f"attempt {caveat.facts['number']:,} after {earlier}"
