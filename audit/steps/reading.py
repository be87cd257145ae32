"""A run's records, for the user's own tools."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from audit.privacy.rows import unsalted
from audit.steps.admission import require_intact
from audit.store import layout
from audit.store.ledger import Ledger

if TYPE_CHECKING:
    import pandas


class Records:
    """Iterates as one mapping per record. An open run gives what it has so far."""

    def __init__(self, root: Path, name: str) -> None:
        run = Ledger.read(root).sound().run(name)
        if run.latest:
            require_intact(root, run, run.latest)
        self._run = run

    def lines(self) -> Iterator[bytes]:
        if file := self._run.file(layout.RECORDS):
            with file.open("rb") as stream:
                lines = (line for line in stream if line.endswith(b"\n"))
                yield from map(unsalted, lines) if self._run.latest and self._run.latest.hashed else lines

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(msgspec.json.Decoder(dict[str, Any]).decode, self.lines())

    def __len__(self) -> int:
        return sum(1 for _ in self.lines())

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(iter(self))
