"""Who has looked at each sealed file. It goes by the bytes, so a merge counts even a branch that knew of no seal."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from msgspec import Struct

from audit.store.entries import Entry, Filing, Look, Progress, Seal, Start


class SealStatus(Struct, kw_only=True):
    name: str
    sha256: str
    looks: int  # allowed
    taken: list[str]  # by these protocols, in order

    def __str__(self) -> str:
        by = f", by {', '.join(self.taken)}" if self.taken else ""
        return f"Sealed {self.name}: {len(self.taken)} of {self.looks} looks taken{by}."


class Looks:
    """`entries` are in the ledger's order. A protocol's amendments and repeats share its one look."""

    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self._entries = entries
        self.seals = {digest: entry for digest, entry in entries.items() if isinstance(entry, Seal)}
        self._covering: dict[str, list[str]] = defaultdict(list)
        for digest, seal in self.seals.items():
            for form in seal.digests:
                self._covering[form].append(digest)
        # For each seal: each reader's first filing, and the entry at which it first read.
        self.taken: dict[str, dict[str, str]] = {digest: {} for digest in self.seals}
        for digest, entry in entries.items() if self.seals else ():
            filing, read = reading(entries, entry)
            for seal_digest in self.covering(read):
                self.taken[seal_digest].setdefault(self.reader(filing), digest)

    def covering(self, digests: Collection[str]) -> list[str]:
        """The seals on any of these bytes."""
        return list(dict.fromkeys(seal for digest in digests for seal in self._covering.get(digest, ())))

    def reader(self, filing: str) -> str:
        while isinstance(entry := self._entries.get(filing), Filing) and entry.revises:
            filing = entry.revises.filing
        return filing

    def status(self, seal: str) -> SealStatus:
        entry, filings = self.seals[seal], map(self._entries.get, self.taken[seal])
        taken = [filing.protocol for filing in filings if isinstance(filing, Filing)]
        return SealStatus(name=entry.name, sha256=entry.sha256, looks=entry.looks, taken=taken)

    def labels(self, filing: str, digests: Collection[str]) -> list[str]:
        """What must be shown beside the results of a run that read these bytes."""
        labels = []
        for digest in self.covering(digests):
            seal, readers = self.seals[digest], list(self.taken[digest])
            if (reader := self.reader(filing)) in readers:
                excess = f" ({len(readers)} were taken)" if len(readers) > seal.looks else ""
                labels.append(f"look {readers.index(reader) + 1} of {seal.looks} at sealed {seal.name}{excess}")
        return list(dict.fromkeys(labels))


def reading(entries: Mapping[str, Entry], entry: Entry) -> tuple[str, list[str]]:
    """The filing on whose behalf this entry reads files, and their digests."""
    if isinstance(entry, Look) and isinstance(seal := entries.get(entry.seal), Seal):
        return entry.about, seal.digests
    if isinstance(entry, Start) and isinstance(filing := entries.get(entry.filing), Filing):
        return entry.filing, filing.reads
    if isinstance(entry, Progress) and isinstance(start := entries.get(entry.start), Start):
        return start.filing, entry.sources
    return "", []
