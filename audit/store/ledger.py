"""The ledger as read from disk: its entries, gathered into filings and runs."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from audit.beacon.chain import beacon_labels
from audit.display.text import counted
from audit.errors import InputError, Problem, RefusalError, suggest
from audit.seals.looks import Looks
from audit.store import layout, parts
from audit.store.entries import (
    Adjudication,
    Close,
    Entry,
    Erasure,
    Filing,
    Look,
    Note,
    Progress,
    Seal,
    Start,
    Tried,
    Tryout,
)
from audit.store.graph import RESTORE, Graph, in_order, read_entries
from audit.store.judgement import Judgement
from audit.store.run_state import RunState


class Filed(NamedTuple):
    digest: str
    entry: Filing


class Run(RunState):
    """One acquisition, among the ledger's others."""

    def __init__(self, ledger: "Ledger", digest: str, start: Start, filed: Filed) -> None:
        super().__init__(ledger.root, filed.entry.protocol, digest)
        self.ledger = ledger
        self.start = start
        self.filed = filed
        self.name = self.protocol
        # It ended with nothing recorded, and its protocol was then revised. It stays listed, but uses up no name.
        self.false_start = False

    @property
    def counts(self) -> bool:
        """Whether this is the protocol's first run. A repeat never takes its place."""
        return self.name == self.protocol

    @property
    def origin(self) -> "Run | None":
        """The run whose records it reuses."""
        origin = self.ledger.started.get(self.filed.entry.reuses or "")
        return origin if origin and self.ledger.precedes(origin.digest, self.digest) else None

    @property
    def acquired(self) -> "Run":
        """The run that acquired these records: this one, unless it reuses another."""
        return origin.acquired if (origin := self.origin) else self

    @property
    def sources(self) -> list["Run"]:
        """The earlier runs whose records or values it takes."""
        ledger, filing = self.ledger, self.filed.entry
        taken = [filing.reuses or "", *(link.adjudication for link in filing.links)]
        names = dict.fromkeys(ledger.name_of(digest) for digest in taken if ledger.precedes(digest, self.digest))
        return [ledger.runs[name] for name in names if name in ledger.runs and ledger.runs[name] is not self]

    @property
    def void(self) -> Note | None:
        """The note that disowns this run, its filing, or the run whose records it reuses."""
        own = self.ledger.disowned(self.digest) or self.ledger.disowned(self.filed.digest)
        return own or (origin.void if (origin := self.origin) else None)

    @property
    def labels(self) -> list[str]:
        """What must be shown beside every result, such as `scripted`."""
        acquired, latest = self.acquired, self.latest
        labels = list(latest.labels) if latest else []
        if self.too_large:
            labels.append("too large for git, which holds only its hashes")
        labels += beacon_labels(acquired.filed.entry.beacon, acquired.start.attempt)
        read = [*self.filed.entry.reads, *(latest.sources if latest else ())]
        labels += self.ledger.looks.labels(self.filed.digest, read)
        if self.erased:
            labels.append(f"{counted(len(self.erased), 'record')} erased")
        if acquired is not self:
            labels += [label for label in acquired.labels if label not in labels]
        if "scripted" not in labels:
            linked = (self.ledger.runs.get(self.ledger.name_of(link.adjudication)) for link in self.filed.entry.links)
            scripted = [run.name for run in linked if run and run.latest and "scripted" in run.latest.labels]
            labels += [f"uses a value from the scripted run {name}" for name in dict.fromkeys(scripted)]
        return labels


class Ledger(Graph):
    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root
        self.faults: list[Problem] = []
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
        super().add(digest, entry)
        self._parts |= entry.parts
        self.__dict__.pop("runs", None)
        self.__dict__.pop("looks", None)
        if not self._gather(digest, entry):
            problem = "This entry refers to one that is missing, of another kind, or not before it."
            self.faults.append(Problem("bad-reference", problem, RESTORE, layout.entry_path(digest)))

    def _gather(self, digest: str, entry: Entry) -> bool:
        """Whether the entries that it refers to are there, and before it."""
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
                self._name_runs(entry.protocol)
        elif isinstance(entry, Start):
            filing = self.entries.get(entry.filing)
            if not (isinstance(filing, Filing) and self.precedes(entry.filing, digest)):
                return False
            self.started[digest] = Run(self, digest, entry, Filed(entry.filing, filing))
            self._runs_of[filing.protocol].append(self.started[digest])
            self._name_runs(filing.protocol)
        elif isinstance(entry, Progress):
            run = self.started.get(entry.start)
            if not (run and self.precedes(entry.start, digest)):
                return False
            run.add_state(digest, entry)
            if run.filed.digest in self._revised:
                self._name_runs(run.protocol)
        elif isinstance(entry, Adjudication | Erasure):
            close = self.entries.get(entry.close)
            if not (isinstance(close, Close) and close.start in self.started and self.precedes(entry.close, digest)):
                return False
            if isinstance(entry, Adjudication):
                self.started[close.start].add_judgement(digest, entry)
            elif close.hashed and max(entry.removed, default=close.records) < close.records:
                self.started[close.start].add_erasure(entry, close)
            else:
                return False
        return True

    def _refers(self, digest: str, target: str, *kinds: type[Entry]) -> bool:
        return isinstance(self.entries.get(target), kinds) and self.precedes(target, digest)

    def _name_runs(self, protocol: str) -> None:
        real = false = 0
        for run in self.runs_of(protocol):
            empty = run.close is not None and not (run.close.records or run.erasures)
            run.false_start = empty and run.filed.digest in self._revised
            if run.false_start:
                false += 1
                run.name = f"{protocol}.0.{false}"
            else:
                real += 1
                run.name = protocol if real == 1 else f"{protocol}.{real}"

    def subject(self, digest: str) -> tuple[str | None, str | None]:
        """The protocol and the run that an entry is about."""
        entry = self.entries.get(digest)
        if isinstance(entry, Tried):
            entry = self.tryouts.get(entry.tryout)
        if isinstance(entry, Filing | Tryout):
            return entry.protocol, None
        if run := self.started.get(digest):
            return run.protocol, run.name
        further = getattr(entry, "start", None) or getattr(entry, "close", None) or getattr(entry, "about", None)
        return self.subject(further) if further and self.precedes(further, digest) else (None, None)

    def name_of(self, digest: str) -> str:
        protocol, run = self.subject(digest)
        return run or protocol or ""

    def notes_about(self, digest: str) -> list[Note]:
        return self._notes_about.get(digest, [])

    def notes_on(self, protocol: str) -> list[Note]:
        """Those about any revision of the protocol, and not about one of its runs."""
        return [note for revision in self.revisions[protocol] for note in self.notes_about(revision.digest)]

    def disowned(self, digest: str) -> Note | None:
        """The note that voids or withdraws this filing or start."""
        note = next((note for note in self.notes_about(digest) if note.disowns), None)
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
        return self._runs_of.get(protocol, [])

    @cached_property
    def runs(self) -> dict[str, Run]:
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
        if re.search(r"[/\\]|\.[A-Za-z]", name) and self.filings:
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
