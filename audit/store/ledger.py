"""The ledger as read from disk: its entries, gathered into filings and runs."""

import shutil
import tempfile
import weakref
from collections import defaultdict
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from audit.beacon.chain import beacon_labels
from audit.display.text import counted
from audit.errors import InputError, Problem, RefusalError, suggest
from audit.seals.looks import Looks
from audit.store import layout, parts
from audit.store.entries import (
    Adjudication,
    Close,
    Correction,
    Entry,
    Erasure,
    Filing,
    Look,
    Note,
    Progress,
    Seal,
    Standing,
    Start,
    Tried,
    Tryout,
)
from audit.store.graph import RESTORE, in_order, read_entries
from audit.store.judgement import Judgement, Verdict, verdict_in_force

TOO_LARGE = "too large for git, which holds only its hashes"


class Filed(NamedTuple):
    digest: str
    entry: Filing


class Run:
    """One acquisition, and the entries that tell of it."""

    def __init__(self, ledger: "Ledger", digest: str, start: Start, filed: Filed) -> None:
        self.ledger = ledger
        self.digest = digest
        self.start = start
        self.filed = filed
        self.protocol = filed.entry.protocol
        self.name = self.protocol
        self.progress: list[Progress] = []
        self.close: Close | None = None  # after an erasure, with the count and digest of the records that remain
        self.close_digest: str | None = None
        self.adjudication: Adjudication | None = None
        self.adjudication_digest: str | None = None
        # The newest correction, or else the adjudication.
        self.last_judged: Adjudication | None = None
        self.last_judged_digest: str | None = None
        self.erasures: list[Erasure] = []
        self.erased_since_judged = False  # so the ledger's figures are not those of the records
        self.findings: list[dict[str, Verdict]] = []  # the adjudication's, and those around each erasure, in order
        self.review: Any = None  # what today's code makes of it, once someone has asked
        self.standing_today: Standing | None = None  # likewise
        # It ended with nothing recorded, and its protocol was then revised. It stays listed, but uses up no name.
        self.false_start = False
        self._gathered: tuple[Progress, Path] | None = None

    @property
    def counts(self) -> bool:
        """Whether this is the protocol's first run. A repeat never takes its place."""
        return self.name == self.protocol

    @property
    def acquired(self) -> "Run":
        """The run that acquired these records: this one, unless it reuses another."""
        origin = self.ledger.started.get(self.filed.entry.reuses or "")
        return origin.acquired if origin and self.ledger.precedes(origin.digest, self.digest) else self

    @property
    def sources(self) -> list["Run"]:
        """The earlier runs whose records or values it takes."""
        ledger, filing = self.ledger, self.filed.entry
        taken = [filing.reuses or "", *(link.adjudication for link in filing.links)]
        names = dict.fromkeys(ledger.name_of(digest) for digest in taken if ledger.precedes(digest, self.digest))
        return [ledger.runs[name] for name in names if name in ledger.runs and ledger.runs[name] is not self]

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """Those in force by the ledger's own entries."""
        if not (self.adjudication and self.last_judged):
            return {}
        return {name: reduce(verdict_in_force, self.history(name)) for name in self.adjudication.predictions}

    def history(self, prediction: str) -> list[Verdict]:
        """What the ledger holds of an adjudicated prediction: the recorded verdict first, and the newest last."""
        found = [verdicts.get(prediction, "inconclusive") for verdicts in self.findings]
        last = self.last_judged.predictions.get(prediction) if self.last_judged else None
        return [*found, last.verdict] if last and not self.erased_since_judged else found

    @property
    def erased(self) -> dict[int, str]:
        """Each erased row's place at the close, and its digest."""
        return self.erasures[-1].removed if self.erasures else {}

    @property
    def void(self) -> Note | None:
        """The note that disowns this run, its filing, or the run whose records it reuses."""
        ledger = self.ledger
        origin = ledger.started.get(self.filed.entry.reuses or "")
        inherited = origin.void if origin and ledger.precedes(origin.digest, self.digest) else None
        return ledger.disowned(self.digest) or ledger.disowned(self.filed.digest) or inherited

    @property
    def labels(self) -> list[str]:
        """What must be shown beside every result, such as `scripted`."""
        sources = (self.ledger.runs.get(self.ledger.name_of(link.adjudication)) for link in self.filed.entry.links)
        scripted = [run.name for run in sources if run and run.latest and "scripted" in run.latest.labels]
        acquired = self.acquired
        read = [*self.filed.entry.reads, *(self.latest.sources if self.latest else ())]
        own = [
            *(self.latest.labels if self.latest else ()),
            *[TOO_LARGE] * self.too_large,
            *beacon_labels(acquired.filed.entry.beacon, acquired.start.attempt),
            *self.ledger.looks.labels(self.filed.digest, read),
        ]
        own += [f"{counted(len(self.erased), 'record')} erased"] * bool(self.erased)
        if acquired is not self:
            own += [label for label in acquired.labels if label not in own]
        return (
            own if "scripted" in own else [*own, *(f"uses a value from the scripted run {name}" for name in scripted)]
        )

    @property
    def latest(self) -> Progress | None:
        return self.close or (self.progress[-1] if self.progress else None)

    @property
    def path(self) -> str:
        return layout.run_path(self.protocol, self.digest)

    @property
    def folder(self) -> Path:
        """Where its files are written. To read them, use `readable`."""
        return self.ledger.root / self.path

    @property
    def states(self) -> list[Progress]:
        return [*self.progress, self.close] if self.close else self.progress

    @property
    def too_large(self) -> bool:
        """Whether its size keeps it out of git."""
        return any(state.hashed and state.too_large for state in self.states)

    @property
    def in_parts(self) -> dict[str, tuple[str, list[str]]]:
        """Its files that git holds as parts, each with its digest and theirs."""
        files, held = (self.latest.files, self.latest.parts) if self.latest else ({}, {})
        return {name: (file.sha256, held[file.sha256]) for name, file in files.items() if file.sha256 in held}

    @property
    def outdated(self) -> list[str]:
        """Its files that are here only as parts."""
        return parts.outdated(self.ledger.root, self.path, self.states)

    @property
    def readable(self) -> Path:
        """A folder with its files whole: its own, or a temporary one that lasts as long as this object."""
        if not (self.latest and (names := self.outdated)):
            return self.folder
        if not self._gathered or self._gathered[0] is not self.latest:
            folder = Path(tempfile.mkdtemp(prefix="audit-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            parts.gather_into(folder, self.ledger.root, self.path, self.latest, names)
            self._gathered = self.latest, folder
        return self._gathered[1]

    def file(self, name: str) -> Path | None:
        """One of its files, whole, unless it is absent or a link out of the study."""
        if (folder := self.readable) == self.folder:
            return layout.plain_file(self.ledger.root, f"{self.path}/{name}")
        return layout.plain_file(folder, name)

    @property
    def records(self) -> Path:
        return self.readable / layout.RECORDS


class Ledger:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.faults: list[Problem] = []
        self.entries: dict[str, Entry] = {}
        self.revisions: dict[str, list[Filed]] = defaultdict(list)
        self.filings: dict[str, Filed] = {}  # each id's newest revision
        self.started: dict[str, Run] = {}  # by the digest of the start
        self.notes: dict[str, Note] = {}
        self.tryouts: dict[str, Tryout] = {}
        self.tried: dict[str, Tried] = {}  # by the digest of the tryout
        self._runs_of: dict[str, list[Run]] = defaultdict(list)
        self._notes_about: dict[str, list[Note]] = defaultdict(list)
        self._revised: set[str] = set()
        self._parts: dict[str, list[str]] = {}
        self._heads: set[str] = set()
        self._position: dict[str, int] = {}
        self._joins: set[str] = set()  # entries that follow everything before them in the order

    @classmethod
    def read(cls, root: Path) -> Self:
        """Whatever is valid. What is not is in `faults`."""
        ledger = cls(root)
        entries = read_entries(root, ledger.faults)
        for digest in in_order(entries, ledger.faults):
            ledger.add(digest, entries[digest])
        return ledger

    def sound(self) -> Self:
        if self.faults:
            raise RefusalError("ledger-damaged", "The ledger is damaged.", "See `audit verify`.", self.faults[:10])
        return self

    def add(self, digest: str, entry: Entry) -> None:
        self._position[digest] = len(self.entries)
        self.entries[digest] = entry
        self._parts |= entry.parts
        self._heads.difference_update(entry.parents)
        if not self._heads:
            self._joins.add(digest)
        self._heads.add(digest)
        self.__dict__.pop("runs", None)
        self.__dict__.pop("looks", None)
        if not self._gather(digest, entry):
            problem = "This entry refers to one that is missing, of another kind, or not before it."
            self.faults.append(Problem("bad-reference", problem, RESTORE, layout.entry_path(digest)))

    def _gather(self, digest: str, entry: Entry) -> bool:
        if isinstance(entry, Look):
            return self._refers(digest, entry.about, Filing) and self._refers(digest, entry.seal, Seal)
        if isinstance(entry, Note):
            if not self._refers(digest, entry.about, Filing, Start):
                return False
            self.notes[digest] = entry
            self._notes_about[entry.about].append(entry)
        elif isinstance(entry, Tryout):
            self.tryouts[digest] = entry
        elif isinstance(entry, Tried):
            self.tried.setdefault(entry.tryout, entry)
            return self._refers(digest, entry.tryout, Tryout)
        elif isinstance(entry, Filing):
            if not all(self._refers(digest, other.filing, Filing) for other in (entry.revises, entry.amends) if other):
                return False
            self.filings[entry.protocol] = Filed(digest, entry)
            self.revisions[entry.protocol].append(self.filings[entry.protocol])
            if entry.revises:
                self._revised.add(entry.revises.filing)
        elif isinstance(entry, Start):
            filing = self.entries.get(entry.filing)
            if not (isinstance(filing, Filing) and self.precedes(entry.filing, digest)):
                return False
            self.started[digest] = Run(self, digest, entry, Filed(entry.filing, filing))
            self._runs_of[filing.protocol].append(self.started[digest])
        elif isinstance(entry, Progress):
            run = self.started.get(entry.start)
            if not (run and self.precedes(entry.start, digest)):
                return False
            # Two branches may each close or adjudicate one run. The first counts.
            if not isinstance(entry, Close):
                run.progress.append(entry)
            elif not run.close:
                run.close, run.close_digest = entry, digest
        elif isinstance(entry, Adjudication):
            close = self.entries.get(entry.close)
            if not (isinstance(close, Close) and close.start in self.started and self.precedes(entry.close, digest)):
                return False
            run = self.started[close.start]
            correction = isinstance(entry, Correction)
            if run.close_digest == entry.close and correction == bool(run.adjudication):
                run.last_judged, run.last_judged_digest, run.review = entry, digest, None
                if not correction:
                    run.adjudication, run.adjudication_digest = entry, digest
                    run.findings.append({name: each.verdict for name, each in entry.predictions.items()})
        elif isinstance(entry, Erasure):
            return self._erase(digest, entry)
        return True

    def _erase(self, digest: str, entry: Erasure) -> bool:
        close = self.entries.get(entry.close)
        if not (isinstance(close, Close) and close.start in self.started and self.precedes(entry.close, digest)):
            return False
        if not close.hashed or max(entry.removed, default=close.records) >= close.records:
            return False
        if (run := self.started[close.start]).close_digest == entry.close:
            files, count = close.files | entry.files, close.records - len(entry.removed)
            run.close = msgspec.structs.replace(close, files=files, records=count)
            run.erasures.append(entry)
            run.findings += [entry.before, entry.after]
            run.erased_since_judged, run.review = run.adjudication is not None, None
        return True

    def _refers(self, digest: str, target: str, *kinds: type[Entry]) -> bool:
        return isinstance(self.entries.get(target), kinds) and self.precedes(target, digest)

    @property
    def heads(self) -> list[str]:
        return sorted(self._heads)

    def precedes(self, earlier: str, later: str) -> bool:
        """Whether `later` descends from `earlier`. Unlike times, this cannot be misstated."""
        floor = self._position.get(earlier, len(self.entries))
        if self._position.get(later, -1) <= floor:
            return False
        if later in self._joins:
            return True
        seen, frontier = set(), list(self.entries[later].parents)
        while frontier:
            digest = frontier.pop()
            if digest not in seen and self._position.get(digest, -1) >= floor:
                if digest == earlier or digest in self._joins:
                    return True
                seen.add(digest)
                frontier += self.entries[digest].parents
        return False

    def subject(self, digest: str) -> tuple[str | None, str | None]:
        """The protocol and the run that an entry is about."""
        entry = self.entries.get(digest)
        if isinstance(entry, Tried):
            entry = self.tryouts.get(entry.tryout)
        if isinstance(entry, Filing | Tryout):
            return entry.protocol, None
        if run := self.started.get(digest):
            self.runs_of(run.protocol)
            return run.protocol, run.name
        further = getattr(entry, "start", None) or getattr(entry, "close", None) or getattr(entry, "about", None)
        return self.subject(further) if further and self.precedes(further, digest) else (None, None)

    def name_of(self, digest: str) -> str:
        protocol, run = self.subject(digest)
        return run or protocol or ""

    def notes_about(self, digest: str) -> list[Note]:
        return self._notes_about.get(digest, [])

    def disowned(self, digest: str) -> Note | None:
        """The note that voids or withdraws this filing or start."""
        note = next((note for note in self.notes_about(digest) if note.type in ("void", "withdrawal")), None)
        entry = self.entries.get(digest)
        # A new revision does not shed it.
        return note or (self.disowned(entry.revises.filing) if isinstance(entry, Filing) and entry.revises else None)

    def in_force(self, protocol: str) -> Filed:
        """The filing of the run that counts, even if a merge has brought in a newer one."""
        return next((run.filed for run in self.runs_of(protocol) if run.counts), self.filings[protocol])

    def rivals(self, protocol: str) -> list[Filed]:
        """Other filings of this id, from other branches, that were neither revised nor run."""
        in_force = self.in_force(protocol).entry
        used = self._revised | {run.filed.digest for run in self.runs_of(protocol)}
        others = (filed for filed in self.revisions[protocol] if filed.digest not in used)
        return [
            filed for filed in others if (filed.entry.document, filed.entry.pins) != (in_force.document, in_force.pins)
        ]

    def runs_of(self, protocol: str) -> list[Run]:
        """A protocol's runs in order, false starts included."""
        real = false = 0
        runs = self._runs_of.get(protocol, [])
        for run in runs:
            empty = run.close is not None and not (run.close.records or run.erasures)
            run.false_start = empty and run.filed.digest in self._revised
            if run.false_start:
                false += 1
                run.name = f"{protocol}.0.{false}"
            else:
                real += 1
                run.name = protocol if real == 1 else f"{protocol}.{real}"
        return runs

    @cached_property
    def runs(self) -> dict[str, Run]:
        for protocol in self._runs_of:
            self.runs_of(protocol)
        return {run.name: run for run in self.started.values()}

    @cached_property
    def looks(self) -> Looks:
        """At sealed files."""
        return Looks(self.entries)

    def run(self, name: str) -> Run:
        if name in self.runs:
            return self.runs[name]
        if name in self.filings:
            step = self.filings[name].entry.command
            raise RefusalError("no-run", f"{name} is filed and has no run yet.", f"Start it with `{step}`.")
        protocol = name.partition(".")[0]
        if protocol in self.filings:
            remedy = f"The first run is `{protocol}`, and repeats are `{protocol}.2` and so on."
            raise InputError("unknown-run", f"There is no run `{name}`.", remedy)
        raise self.unfiled(name)

    def unfiled(self, name: str) -> RefusalError:
        if name.endswith((".yaml", ".yml")) and self.filings:
            remedy = f"Give the `id` that it was filed under. {suggest(name.rpartition('.')[0], self.filings)}"
            return RefusalError("unfiled", f"`{name}` names a file, where an id is needed.", remedy)
        draft = layout.protocol_path(name) if layout.plain_file(self.root, layout.protocol_path(name)) else "FILE"
        near = suggest(name, self.filings) if self.filings and draft == "FILE" else ""
        return RefusalError(
            "unfiled", f"`{name}` has no filing.", f"File it first: `audit file {draft}`. {near}".strip()
        )

    def read_object(self, digest: str) -> bytes:
        if digest in self._parts and not layout.plain_file(self.root, layout.object_path(digest)):
            return b"".join(parts.joined(self.root, digest, self._parts[digest]))
        return parts.read_part(self.root, digest)

    def judgement(self, entry: Adjudication) -> Judgement:
        stored = msgspec.json.decode(self.read_object(entry.tables))
        tables = msgspec.convert({**stored, "predictions": {}, "levels": {}}, Judgement)
        return msgspec.structs.replace(tables, predictions=entry.predictions, levels=entry.levels)
