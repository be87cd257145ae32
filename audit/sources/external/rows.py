"""The rows of several files as one typed table, which remembers where each row came from and what is wrong with it."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from audit.errors import Problem, suggest
from audit.formats.cells import ROW, UNREADABLE, Cells, Notation, TableError, refusal
from audit.formats.files import read_bytes, read_cells
from audit.protocol.model import Protocol
from audit.sources.external.keys import file_columns, file_names, kind_of, mentioned_labels, options_of
from audit.sources.external.numbers import decimal_mark
from audit.sources.external.values import Dialect, Fault, convert, present

# A row's position among the rows of all the files.
INDEX = "#index"
# The same for the row that was joined to it.
JOINED = "#joined"
_SHOWN = 10


class Source(NamedTuple):
    path: Path
    sha256: str
    header: Sequence[str]
    is_json: bool
    frame: pl.DataFrame  # INDEX, ROW and the columns that this file has
    gaps: Sequence[int]  # the INDEX of each empty row that could be a record


class _Faulty(NamedTuple):
    column: str | None
    fault: Fault
    cells: pl.DataFrame  # INDEX and `text`


class Rows:
    def __init__(self, protocol: Protocol, notation: Notation) -> None:
        self.columns = file_columns(protocol)
        self.names = file_names(protocol)
        self.sources: list[Source] = []
        self.left_out: Counter[str] = Counter()
        self._missing_values = options_of(protocol).missing_values
        self._labels = mentioned_labels(protocol)
        options = options_of(protocol)
        self._needs_key = bool(protocol.design.names or options.unique or options.join or options.counts)
        self._notation = notation
        self._starts = [0]
        self._faulty: list[_Faulty] = []

    def read(self, path: Path) -> Source:
        try:
            data = read_bytes(path)
            digest = hashlib.sha256(data).hexdigest()
            if twin := next((source for source in self.sources if source.sha256 == digest), None):
                raise TableError("repeated-file", f"This file has the same bytes as {twin.path}.", "Give it once.")
            cells = read_cells(path.name, data, list(self.names.values()), self._notation)
        except TableError as error:
            raise error.in_file(str(path)) from None
        del data
        self.left_out.update(cells.left_out)
        gap = cells.frame[ROW].is_in(cells.gaps)
        if cells.gaps and self._needs_key:
            self.left_out["empty row"] += len(cells.gaps)
            cells = cells._replace(frame=cells.frame.filter(~gap), gaps=())
        frame = self._typed(cells)
        gaps = frame[INDEX].filter(gap).to_list() if cells.gaps else []
        self.sources.append(Source(path, digest, cells.header, cells.keyed, frame, gaps))
        self._starts.append(self._starts[-1] + cells.frame.height)
        return self.sources[-1]

    def _typed(self, cells: Cells) -> pl.DataFrame:
        frame, missing_values = cells.frame, self._missing_values or ()
        raw = {name: frame[theirs].alias(name) for name, theirs in self.names.items() if theirs in frame}
        texts = {name: present(column, self.columns[name], missing_values) for name, column in raw.items()}
        numeric = [text for name, text in texts.items() if kind_of(self.columns[name]) == "number"]
        mark = (self._notation.decimal or decimal_mark(numeric, cells.separator)) if cells.separator else "."
        gaps = [raw[name] for name, text in texts.items() if self.columns[name] != "str" and text.null_count()]
        unsure_of_na = self._missing_values is None and not cells.quotes_text and any("NA" in gap for gap in gaps)
        dialect = Dialect(self._notation, mark, unsure_of_na)
        index = pl.int_range(self._starts[-1], self._starts[-1] + frame.height, eager=True)
        typed = {INDEX: index, ROW: frame[ROW]}
        for name, text in texts.items():
            typed[name], faults = convert(text, self.columns[name], self._labels.get(name, ()), dialect)
            for fault in faults:
                self._faulty.append(
                    _Faulty(name, fault, pl.DataFrame({INDEX: index, "text": text}).filter(fault.cells))
                )
        if cells.total_row:
            fault = Fault(frame[ROW] == cells.total_row, "total-row", "looks like a row of totals", "Remove it.")
            self.flag(None, fault, index)
        return pl.DataFrame(typed)

    def flag(self, column: str | None, fault: Fault, index: pl.Series) -> None:
        """Note a fault that is in no one cell's text."""
        cells = pl.DataFrame({INDEX: index.filter(fault.cells)}).with_columns(text=pl.lit(None, pl.String))
        self._faulty.append(_Faulty(column, fault, cells))

    def require_columns(self, source: Source, names: Collection[str]) -> None:
        taken = {self.names[name] for name in self.columns if name in source.frame}
        others = [cell for cell in source.header if cell.strip() and cell not in taken]
        remedy = "Map a different name with `rename` under `external`."
        if any("\0" in cell for cell in others):
            others, remedy = [], "If this is UTF-16 text, give `--encoding utf-16-le`."
        problems = [
            Problem(
                "missing-column",
                f"There is no column `{self.names[name]}`.",
                f"{suggest(self.names[name], [_shown(cell) for cell in others])} {remedy}" if others else remedy,
                str(source.path),
            )
            for name in names
            if name not in source.frame
        ]
        if problems:
            raise refusal(problems)

    def require_sound(self, frame: pl.DataFrame, readable: Collection[str] | None = None) -> None:
        """Refuse if one of these rows has a fault or, given `readable`, an unreadable cell in one of those columns."""
        found, total = [], 0
        indices = pl.concat([frame[name].alias(INDEX) for name in (INDEX, JOINED) if name in frame]).to_frame()
        for column, fault, cells in self._faulty:
            if readable is None or (column in readable and fault.code != "unknown-level"):
                cells = cells.join(indices, on=INDEX, how="semi").sort(INDEX)
                found += [(index, column, text, fault) for index, text in cells.head(_SHOWN).rows()]
                total += cells.height
        if found:
            found.sort(key=lambda item: (item[0], item[1] is not None))
            raise refusal([self._problem(*item) for item in found[:_SHOWN]], total)

    def place(self, index: int) -> tuple[str, int]:
        """The file and row that an index stands for."""
        file = bisect_right(self._starts, index) - 1
        return str(self.sources[file].path), self.sources[file].frame[ROW][index - self._starts[file]]

    def _problem(self, index: int, column: str | None, text: str | None, fault: Fault) -> Problem:
        file, row = self.place(index)
        subject = f"Row {row}, column `{self.names[column]}`:" if column else f"Row {row}"
        if text is not None:
            subject += f" {text[1:]}" if text.startswith(UNREADABLE) else f" `{_shown(text)}`"
        remedy = fault.remedy if isinstance(fault.remedy, str) else fault.remedy((text or "")[:100])
        return Problem(fault.code, f"{subject} {fault.cause}.", remedy, file, row)


def _shown(text: str) -> str:
    short = text if len(text) <= 60 else f"{text[:57]}..."
    return short if short.isprintable() else repr(short)[1:-1]
