"""The graph: it is whole, and each entry is one that the gate allows after the entries before it.

Only entries that an entry descends from are held against it, so two branches that each kept the rules still do when
they are merged.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from audit.display.text import counted
from audit.errors import Breach, Problem
from audit.seals.checks import seal_faults
from audit.store import layout
from audit.store.entries import Adjudication, Close, Correction, Filing, Progress, Start
from audit.store.ledger import Ledger, Run
from audit.verify.section import Section

NOT_OURS = "No audit command writes this. Do not rely on it, and ask the authors how it came there."


def check_graph(ledger: Ledger) -> Section:
    faults = [fault for fault in ledger.faults if fault.code != "entry-changed"]
    entries = counted(len(ledger.entries), "entry", "entries")
    summary = f"{entries}, {counted(len(ledger.filings), 'protocol')}, {counted(len(ledger.started), 'run')}"
    if ledger.faults:
        return Section.of(summary, faults, ["The gate's rules, since entries are damaged."])
    rules = _Rules(ledger)
    for digest in ledger.entries:
        faults += [Problem(*breach, NOT_OURS, layout.entry_path(digest)) for breach in rules.breaches(digest)]
    faults += seal_faults(ledger)
    return Section.of(summary, faults, list(_rival_closes(ledger)))


def _rival_closes(ledger: Ledger) -> Iterator[str]:
    """No rule is broken, but only their clocks decide between the two."""
    for digest, entry in ledger.entries.items():
        if isinstance(entry, Close):
            first = ledger.entries[ledger.started[entry.start].close_digest or digest]
            assert isinstance(first, Close)
            if (entry.ending, entry.files) != (first.ending, first.files):
                yield (
                    f"A run of {ledger.started[entry.start].protocol} was closed twice, differently. "
                    f"The later close, {layout.entry_path(digest)}, and any verdict on it do not count."
                )


class _Rules:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # The entries that say something of another, by that one's digest.
        self._states: dict[str, dict[str, Progress]] = defaultdict(dict)
        self._adjudications: dict[str, list[str]] = defaultdict(list)
        self._revisions: dict[str, list[str]] = defaultdict(list)
        self._withdrawals: dict[str, list[str]] = defaultdict(list)
        for digest, entry in ledger.entries.items():
            if isinstance(entry, Progress):
                self._states[entry.start][digest] = entry
            elif type(entry) is Adjudication:
                self._adjudications[entry.close].append(digest)
            elif isinstance(entry, Filing) and entry.revises:
                self._revisions[entry.revises.filing].append(digest)
        for digest, note in ledger.notes.items():
            if note.disowns:
                self._withdrawals[note.about].append(digest)

    def breaches(self, digest: str) -> Iterator[Breach]:
        entry = self._ledger.entries[digest]
        if any(self._ledger.entries[parent].format > entry.format for parent in entry.parents):
            yield "older-format", "This entry is in an older format than one that it follows."
        if isinstance(entry, Filing):
            yield from self._filing(digest, entry)
        elif isinstance(entry, Start):
            yield from self._start(self._ledger.started[digest])
        elif isinstance(entry, Progress):
            yield from self._state(digest, entry)
        elif isinstance(entry, Correction):
            if not self._before(self._adjudications[entry.close], digest):
                yield "corrects-nothing", "This corrects a run that had not been adjudicated."
        elif isinstance(entry, Adjudication) and self._before(self._adjudications[entry.close], digest):
            yield "adjudicated-twice", "This run had been adjudicated already."

    def _before(self, candidates: Iterable[str], digest: str) -> list[str]:
        return [candidate for candidate in candidates if self._ledger.precedes(candidate, digest)]

    def _states_before(self, start: str, digest: str) -> list[Progress]:
        return [self._states[start][state] for state in self._before(self._states[start], digest)]

    def _filing(self, digest: str, filing: Filing) -> Iterator[Breach]:
        name = filing.protocol
        earlier = self._before((filed.digest for filed in self._ledger.revisions[name]), digest)
        if filing.revises and filing.revises.filing not in earlier:
            yield "bad-revision", f"This revision of {name} revises another protocol."
        elif earlier and not (filing.revises and filing.revises.reason):
            yield "id-taken", f"{name} was filed already, and this is not an amendment with a reason."
        for run in self._ledger.runs_of(name) if earlier else ():
            states = self._states_before(run.digest, digest)
            if any(state.records for state in states):
                yield "already-recorded", f"{name} was revised after run {run.name} had recorded data."
            elif self._ledger.precedes(run.digest, digest) and not any(isinstance(each, Close) for each in states):
                yield "run-open", f"{name} was revised while run {run.name} was open."

    def _start(self, run: Run) -> Iterator[Breach]:
        if self._before(self._withdrawals[run.filed.digest], run.digest):
            yield "withdrawn", f"{run.protocol} had been withdrawn."
        earlier = []  # without false starts
        for other in self._ledger.runs_of(run.protocol):
            if self._ledger.precedes(other.digest, run.digest):
                closes = [state for state in self._states_before(other.digest, run.digest) if isinstance(state, Close)]
                if not closes:
                    yield "run-open", f"This run started while run {other.name} was open."
                empty = closes and not closes[0].records
                if not (empty and self._before(self._revisions[other.filed.digest], run.digest)):
                    earlier.append(other)
        # A repeat keeps to the first run's filing, even if a merge has brought in a newer one.
        if earlier and earlier[0].filed.digest != run.filed.digest:
            yield "other-filing", f"This repeat of {run.protocol} uses another filing than its first run."
        elif not earlier and self._before(self._revisions[run.filed.digest], run.digest):
            yield "superseded", f"This run of {run.protocol} uses a revision that had been replaced."
        attempt = len(earlier) + 1
        if attempt > 1 and not run.start.again:
            yield "already-run", f"{run.protocol} had been run, and this repeat gives no reason."
        if run.start.attempt != attempt:
            yield "wrong-attempt", f"This is attempt {attempt}, and it takes the seeds of attempt {run.start.attempt}."

    def _state(self, digest: str, state: Progress) -> Iterator[Breach]:
        name = self._ledger.started[state.start].protocol
        earlier = self._states_before(state.start, digest)
        if any(isinstance(each, Close) for each in earlier):
            yield "run-closed", f"This continues a run of {name} that had been closed."
        elif isinstance(state, Close) and state.ending == "abandoned":
            return  # the way out of an edited run, which takes its files as they are
        elif any(each.records > state.records or not {*each.sources} <= {*state.sources} for each in earlier):
            yield "records-dropped", f"This run of {name} had recorded more than it now has."
