"""The earlier runs' records, and which of them are worth a full comparison.

Setting every run beside every other would make `verify` quadratic. So a run meets the latest ones, the latest of its
own line, and those that an index of sampled fingerprints points to.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from audit.errors import AuditError
from audit.protocol.model import Protocol
from audit.standing.plans import line_of, roles_of
from audit.standing.roles import Roles
from audit.standing.sheets import Sheet, mixed, numbers
from audit.steps.loading import load_protocol
from audit.store import layout
from audit.store.ledger import Ledger, Run
from audit.tables.arrays import Array
from audit.tables.decoding import read_blocks

_LATEST, _OF_THE_LINE, _BY_INDEX = 6, 6, 4
_MOST_KEPT, _MOST_KEPT_RECORDS = 32, 3_000_000
_SAMPLED, _STRETCH, _COMMON = 64, 24, 8


def read_sheet(source: Path | bytes, names: Sequence[str], roles: Roles) -> Sheet:
    """Empty if the lines are no records."""
    parts: dict[str, list[Array]] = defaultdict(list)
    types = dict.fromkeys(names, Any)
    try:
        for block in read_blocks(source, types, may_be_cut=True):
            for name, column in zip(types, block, strict=True):
                parts[name].append(numbers(column))
    except (ValueError, RecursionError):
        parts.clear()
    return Sheet({name: np.concatenate(parts.pop(name)) for name in list(parts)}, roles)


def sheet_of(protocol: Protocol, records: Path | None) -> Sheet:
    return read_sheet(records or b"", list(protocol.record_columns), roles_of(protocol))


class Shelf:
    def __init__(self) -> None:
        self._sheets: dict[str, Sheet] = {}
        self._indexed: set[str] = set()
        self._holders: dict[int, list[str]] = defaultdict(list)

    def sheet(self, run: Run) -> Sheet:
        """Empty if its records or its plug-in are not here."""
        sheets = self._sheets
        if (sheet := sheets.pop(run.digest, None)) is None:
            try:
                sheet = sheet_of(load_protocol(run.ledger, run.filed), run.file(layout.RECORDS))
            except AuditError:
                sheet = Sheet({}, Roles())
        while sheets and (len(sheets) > _MOST_KEPT or sum(own.size for own in sheets.values()) > _MOST_KEPT_RECORDS):
            del sheets[next(iter(sheets))]
        sheets[run.digest] = sheet
        return sheet

    def shortlist(self, run: Run, ours: Sheet, earlier: Sequence[Run]) -> list[Run]:
        if len(earlier) <= _LATEST + _OF_THE_LINE + _BY_INDEX:
            return list(earlier)
        for other in (other for other in earlier if other.digest not in self._indexed):
            self._indexed.add(other.digest)
            for fingerprint in _fingerprints(self.sheet(other)):
                if len(holders := self._holders[fingerprint]) < _COMMON:
                    holders.append(other.digest)
        starts, line = {other.digest for other in earlier}, line_of(run.ledger, run.filed.entry)
        votes: Counter[str] = Counter()
        for fingerprint in _fingerprints(ours):
            if len(holders := [start for start in self._holders.get(fingerprint, ()) if start in starts]) < _COMMON:
                votes.update(dict.fromkeys(holders, _COMMON // len(holders)) if holders else {})
        chosen = {*sorted(votes, key=lambda start: (-votes[start], start))[:_BY_INDEX]}
        chosen.update(other.digest for other in earlier[-_LATEST:])
        chosen.update([other.digest for other in earlier if other.protocol in line][-_OF_THE_LINE:])
        return [other for other in earlier if other.digest in chosen]


_shelves: WeakKeyDictionary[Ledger, Shelf] = WeakKeyDictionary()


def shelf_of(ledger: Ledger) -> Shelf:
    return _shelves.setdefault(ledger, Shelf())


def _fingerprints(sheet: Sheet) -> Iterator[int]:
    """The smallest hashes, which tables that share rows are likely to share."""
    for hashes in _features(sheet):
        yield from np.unique(hashes)[: max(_SAMPLED, sheet.size // _SAMPLED)].tolist()


def _features(sheet: Sheet) -> Iterator[Array]:
    """Whole rows; each column's values; and its stretches, as they stand and in the order of an identifier."""
    yield sheet.rows(sheet.values)
    keys = [name for name in (*sheet.factors, *sheet.values) if len(sheet.distinct(name)) == sheet.size]
    orders = [np.arange(sheet.size), *(np.argsort(sheet.columns[key]) for key in keys[:1])]
    for name in sheet.values:
        yield mixed(len(sheet.distinct(name)), [sheet.distinct(name)])
        count = sheet.size - _STRETCH + 1
        for values in (sheet.columns[name][order] for order in orders if count > 0 and name not in keys):
            yield mixed(count, (values[start : start + count] for start in range(_STRETCH)))
