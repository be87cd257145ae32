"""What a run's own entries say of it, and where its files are."""

import shutil
import tempfile
import weakref
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec

from audit.store import layout, parts
from audit.store.entries import Adjudication, Close, Correction, Erasure, Progress, Standing
from audit.store.judgement import Verdict, verdict_in_force


class RunState:
    """`digest` is that of the run's start. The ledger hands it each later entry, in order."""

    def __init__(self, root: Path, protocol: str, digest: str) -> None:
        self.root = root
        self.protocol = protocol
        self.digest = digest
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
        self._gathered: tuple[Progress, Path] | None = None

    def add_state(self, digest: str, state: Progress) -> None:
        """Two branches may each close or adjudicate one run. The first counts."""
        if not isinstance(state, Close):
            self.progress.append(state)
        elif not self.close:
            self.close, self.close_digest = state, digest

    def add_judgement(self, digest: str, entry: Adjudication) -> None:
        correction = isinstance(entry, Correction)
        if self.close_digest != entry.close or correction != bool(self.adjudication):
            return
        self.last_judged, self.last_judged_digest, self.review = entry, digest, None
        if not correction:
            self.adjudication, self.adjudication_digest = entry, digest
            self.findings.append({name: each.verdict for name, each in entry.predictions.items()})

    def add_erasure(self, entry: Erasure, close: Close) -> None:
        """`close` is the entry that it names, as it was written."""
        if self.close_digest != entry.close:
            return
        files, count = close.files | entry.files, close.records - len(entry.removed)
        self.close = msgspec.structs.replace(close, files=files, records=count)
        self.erasures.append(entry)
        self.findings += [entry.before, entry.after]
        self.erased_since_judged, self.review = self.adjudication is not None, None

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
    def latest(self) -> Progress | None:
        return self.close or (self.progress[-1] if self.progress else None)

    @property
    def path(self) -> str:
        return layout.run_path(self.protocol, self.digest)

    @property
    def folder(self) -> Path:
        """Where its files are written. To read them, use `readable`."""
        return self.root / self.path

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
        return parts.outdated(self.root, self.path, self.states)

    @property
    def readable(self) -> Path:
        """A folder with its files whole: its own, or a temporary one that lasts as long as this object."""
        if not (self.latest and (names := self.outdated)):
            return self.folder
        if not self._gathered or self._gathered[0] is not self.latest:
            folder = Path(tempfile.mkdtemp(prefix="audit-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            parts.gather_into(folder, self.root, self.path, self.latest, names)
            self._gathered = self.latest, folder
        return self._gathered[1]

    def file(self, name: str) -> Path | None:
        """One of its files, whole, unless it is absent or a link out of the study."""
        if (folder := self.readable) == self.folder:
            return layout.plain_file(self.root, f"{self.path}/{name}")
        return layout.plain_file(folder, name)

    @property
    def records(self) -> Path:
        return self.readable / layout.RECORDS

    @property
    def closed_records(self) -> Path | None:
        """None unless it closed with a file of records, which one that was abandoned may lack."""
        return self.records if self.close and layout.RECORDS in self.close.files else None
