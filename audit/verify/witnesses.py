"""Witnesses: the ledger extends what someone else holds, and its timestamps are its own."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from audit.display.text import counted
from audit.errors import InputError, Problem, RefusalError
from audit.store import layout
from audit.store.entries import Witness
from audit.store.ledger import Ledger
from audit.verify.checkpoint import checkpoint_text, find_checkpoints
from audit.verify.checksums.manifest import read_limited
from audit.verify.section import Section

_LARGEST_CHECKPOINT_FILE = 16 << 20
_ASK = "Fetch any newer commits. If it still fails, ask the authors for the ledger that it was made from."


class WitnessedFiling(Struct, kw_only=True):
    protocol: str
    filing: str
    time: str  # the filing existed by then, on an authority's word
    before: list[str]  # runs that the ledger started after it held this timestamp
    after: list[str]  # its other runs


class Witnesses:
    def __init__(self, ledger: Ledger, roots: Sequence[Path]) -> None:
        self._ledger = ledger
        self._faults: list[Problem] = []
        self._unchecked: list[str] = []
        self._shown: list[str] = []
        self._trusted: list[tuple[str, str]] = []  # a time, and the witness entry
        self._unknown_signers: list[str] = []
        self._dated: list[tuple[str, list[str]]] = []  # a trusted time, and the heads that existed by then
        self._roots = []
        if roots:
            from audit.verify.timestamp import read_roots

            self._roots = read_roots(roots)

    def check(self, held: Path | None) -> Section:
        if held:
            self._check_held(held)
        for digest, entry in self._ledger.entries.items():
            if isinstance(entry, Witness):
                self._check_stored(digest, entry)
        if self._trusted:
            self._shown.append(f"{counted(len(self._trusted), 'timestamp')} signed under your roots")
        self._report_unknown_signers()
        if not (self._shown or self._faults or self._unchecked):
            return Section.skipped("No checkpoint was given, and the ledger holds no timestamp.")
        return Section.of("; ".join(self._shown), self._faults, self._unchecked)

    def filings(self) -> list[WitnessedFiling]:
        """Each filing under a trusted timestamp, with the earliest one."""
        ledger, found = self._ledger, []
        for protocol, revisions in ledger.revisions.items():
            for filed in revisions:
                stamps = sorted(stamp for stamp in self._trusted if ledger.precedes(filed.digest, stamp[1]))
                if stamps:
                    runs = [run for run in ledger.runs_of(protocol) if run.filed.digest == filed.digest]
                    before = [run.name for run in runs if any(ledger.precedes(at, run.digest) for _, at in stamps)]
                    after = [run.name for run in runs if run.name not in before]
                    time = stamps[0][0]
                    found.append(
                        WitnessedFiling(protocol=protocol, filing=filed.digest, time=time, before=before, after=after)
                    )
        return found

    def existed_by(self, digest: str) -> str | None:
        """The earliest trusted timestamp over an entry, whether the ledger or the reader holds it."""
        covering = (
            time
            for time, heads in self._dated
            if any(head == digest or self._ledger.precedes(digest, head) for head in heads)
        )
        return min(covering, default=None)

    def _check_held(self, path: Path) -> None:
        data = read_limited(path, _LARGEST_CHECKPOINT_FILE)
        # A DER sequence of some hundred bytes. No text starts so.
        if data.startswith(b"\x30\x82"):
            self._check_held_timestamp(str(path), data)
            return
        # Dropping what is not UTF-8 also reads the UTF-16 that PowerShell writes.
        for pasted in find_checkpoints(data.decode("utf-8", "ignore")):
            if pasted.intact:
                self._check_extends(str(path), pasted.heads, "checkpoint")
            else:
                problem = "A checkpoint does not match its own `check` line, so it was altered or miscopied."
                self._faults.append(Problem("checkpoint-damaged", problem, "Copy it again from its source.", str(path)))

    def _check_extends(self, file: str, heads: Iterable[str], kind: str) -> None:
        covered, waiting = set(), list(heads)
        while waiting:
            digest = waiting.pop()
            if digest not in self._ledger.entries:
                problem = f"The {kind} covers entry {digest[:12]}, and this ledger does not have it."
                self._faults.append(Problem("checkpoint-not-extended", problem, _ASK, file))
                return
            if digest not in covered:
                covered.add(digest)
                waiting += self._ledger.entries[digest].parents
        self._shown.append(f"the {kind} covers {len(covered):,} of {len(self._ledger.entries):,} entries")

    def _check_held_timestamp(self, file: str, reply: bytes) -> None:
        from audit.verify.timestamp import Timestamp

        try:
            stamp = Timestamp(reply)
        except ValueError as error:
            problem = f"{file} is neither a checkpoint nor a timestamp: {error}."
            raise InputError("bad-checkpoint", problem, "Give what `audit checkpoint` printed.") from None
        # Every state that the ledger has been in is its present one, or was followed by an entry.
        for heads in [self._ledger.heads, *(entry.parents for entry in self._ledger.entries.values())]:
            if stamp.covers(checkpoint_text(heads).encode("ascii")):
                self._check_extends(file, heads, "timestamp that you hold")
                self._check_token(file, reply, heads)
                return
        problem = "This timestamp is of no state that this ledger has been in."
        self._faults.append(Problem("checkpoint-not-extended", problem, _ASK, file))

    def _check_stored(self, digest: str, entry: Witness) -> None:
        try:
            reply = self._ledger.read_object(entry.token)
        except RefusalError as error:
            self._unchecked.append(error.problem)
            return
        if time := self._check_token(layout.object_path(entry.token), reply, entry.parents):
            self._trusted.append((time, digest))

    def _check_token(self, file: str, reply: bytes, heads: list[str]) -> str | None:
        """The token's time, if it is of these heads and is signed under the reader's roots."""
        from audit.verify.timestamp import Timestamp

        remedy = "Do not rely on it. Ask the authors how it came there."
        try:
            stamp = Timestamp(reply)
            if not stamp.covers(checkpoint_text(heads).encode("ascii")):
                problem = "This timestamp is of something else than the entries before it."
                self._faults.append(Problem("timestamp-foreign", problem, remedy, file))
            elif self._roots and (algorithm := stamp.unsupported()):
                self._unchecked.append(f"Who signed {file}: it uses {algorithm}, which audit cannot trace to a root.")
            elif self._roots and stamp.signed_under(self._roots):
                self._dated.append((stamp.time, heads))
                return stamp.time
            else:
                self._unknown_signers.append(file)
        except ValueError as error:
            self._faults.append(Problem("timestamp-invalid", f"This is not a valid timestamp: {error}.", remedy, file))
        return None

    def _report_unknown_signers(self) -> None:
        remedy = "Give the authority's root certificate, and any intermediate that it leaves out, with --roots."
        # A study may use several authorities, and a reader may know only one of them.
        if self._roots and not self._dated:
            problem = "The signer of this timestamp leads to none of your roots."
            self._faults += [Problem("timestamp-untrusted", problem, remedy, file) for file in self._unknown_signers]
        elif self._unknown_signers:
            self._unchecked.append(f"Who signed {counted(len(self._unknown_signers), 'timestamp')}. {remedy}")
