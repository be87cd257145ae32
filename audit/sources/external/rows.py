"""The rows of several files as one typed table, which remembers where each row came from and what is wrong with it."""

import hashlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from audit.errors import Problem, suggest
from audit.formats.cells import Cells, Column, Doubt, Notation, TableError, refusal, text_of
from audit.formats.files import DataFile, read_bytes
from audit.formats.frames import frame_cells
from audit.formats.reading import blaming, read_cells
from audit.protocol.model import Protocol
from audit.sources.external.faults import INDEX, Fault, Faults, listed, shown
from audit.sources.external.keys import mentioned_labels, options_of, outcome_columns
from audit.sources.external.shapes import fields
from audit.sources.external.stacks import Dialect, Typer
from audit.sources.external.texts import Shaper

# The INDEX of the row that was joined to a row.
JOINED = "#joined"


class Source(NamedTuple):
    """A file or a data frame that has been read."""

    name: str
    path: Path | None
    sha256: str
    format: str | None
    header: Sequence[str]
    keyed: bool
    columns: Collection[str]  # those of the protocol's that it has
    rows: Column  # each one's number in the file
    start: int  # the INDEX of the first
    wide: dict[str, list[str]]


class Rows:
    def __init__(self, protocol: Protocol, notation: Notation) -> None:
        self._options, self._notation = options_of(protocol), notation
        self._shaper = Shaper(protocol)
        self.columns, self.names, self.fitted = self._shaper.columns, self._shaper.names, self._shaper.fitted
        self.sources: list[Source] = []
        self.left_out: Counter[str] = Counter()
        self._faults = Faults(self._locate)
        labels, options = mentioned_labels(protocol), self._options
        self._typer = Typer(self.columns, labels, options.missing_values, notation, self._faults)
        self._protocol = protocol
        self._texts: list[tuple[Dialect, dict[str, Column]]] = []
        self._doubts: dict[Doubt, list[int]] = defaultdict(list)
        self._seen: dict[tuple[Any, ...], str] = {}

    def read(self, given: Any, shaped: bool = True) -> None:
        """Take in a path or a data frame. A table to join is not `shaped` by `from_path` and `long`."""
        path = given if isinstance(given, Path) else None
        name = str(path or f"frame {len(self.sources) + 1}")
        with blaming(name):
            if path:
                data = read_bytes(path)
                digest = hashlib.sha256(data).hexdigest()
                file = DataFile(path, data, self._shaper.wanted, self._notation)
                # The table to join need not come from the same tool.
                format, cells = read_cells(file, self._options.format if shaped else None)
                file.memo.clear()
            else:
                format, cells = None, frame_cells(given)
                digest = _digest(cells)
            columns, rows, wide = self._shaper.texts(cells, path, shaped)
            if cells.gaps and self._holds_only_answers(cells, columns, wide):
                raise _empty_row(cells.gaps)
            # Two participants may give the same answers, where only the path tells them apart.
            key = (digest, *(tuple(columns.get(field, ())[:1]) for field in fields(self._options.from_path)))
            if key in self._seen:
                raise TableError(
                    "repeated-file", f"This file has the same bytes as {self._seen[key]}.", "Give it once."
                )
        self._seen[key] = name
        start = self.sources[-1].start + len(self.sources[-1].rows) if self.sources else 0
        self.sources.append(
            Source(name, path, digest, format, cells.header, cells.keyed, set(columns), rows, start, wide)
        )
        self._texts.append((Dialect(cells.separator, cells.typed, cells.missing), columns))
        self.left_out.update(cells.left_out)
        if cells.doubts:
            numbers = pl.Series(rows, dtype=pl.Int64)
            for row, doubt in cells.doubts.items():
                self._doubts[doubt] += ((numbers == row).arg_true() + start).to_list()

    def _holds_only_answers(self, cells: Cells, columns: Collection[str], wide: dict[str, list[str]]) -> bool:
        """Any other column, such as an id or a factor, would be filled in even for a record with no answer."""
        protocol = self._protocol
        answers = outcome_columns(protocol).union(self.fitted).difference(protocol.design.names, protocol.unit)
        return sum(len(wide.get(name, [name])) for name in answers.intersection(columns)) >= len(cells.header)

    def typed(self) -> pl.DataFrame:
        """INDEX and every column, over all the sources. Where one lacks a column, its rows have nulls."""
        frames, read = [], zip(self._texts, self.sources, strict=True)
        for dialect, alike in groupby(read, lambda each: each[0][0]):
            files = [(columns, source) for (_, columns), source in alike]
            heights, start = [len(source.rows) for _, source in files], files[0][1].start
            texts = {
                name: [own[name] if name in own else [None] * len(source.rows) for own, source in files]
                for name in self.columns
            }
            index = pl.int_range(start, start + sum(heights), eager=True)
            typed = self._typer.typed(texts, heights, index, dialect)
            frames.append(pl.DataFrame({INDEX: index} | {name: typed[name] for name in self.columns}))
        self._texts.clear()
        for doubt, places in self._doubts.items():
            self.flag(None, Fault(pl.repeat(True, len(places), eager=True), *doubt), pl.Series(places))
        return pl.concat(frames) if len(frames) > 1 else frames[0]

    def flag(self, column: str | None, fault: Fault, index: pl.Series) -> None:
        """Note a fault that is in no one cell's text."""
        self._faults.add(fault, index, [column] if column else ())

    def require_columns(self, sources: Sequence[Source], names: Collection[str]) -> None:
        """Files that lack the same columns are reported once."""
        wanted, anywhere = set(names), {name for source in sources for name in source.columns}
        lacking, unmatched = defaultdict(list), self._shaper.unmatched
        for source in sources:
            if (absent := wanted.difference(source.columns)) and source.keyed:
                # In a log, a key such as `error` may be on no line at all.
                absent -= self._options.private.keys()
                # Files of one record each are like the lines of one file, any of which may lack some keys.
                if len(source.rows) == 1 and wanted.intersection(source.columns) - set(fields(self._options.from_path)):
                    absent -= anywhere
            if absent or unmatched:
                lacking[(*(name for name in names if name in absent), *unmatched)].append(source)
        if lacking:
            problems = [self._lack(absent, files) for absent, files in list(lacking.items())[:10]]
            raise refusal(problems, sum(len(absent) * len(files) for absent, files in lacking.items()))

    def _lack(self, names: Sequence[str], sources: Sequence[Source]) -> Problem:
        source, theirs = sources[0], [self.names[name] for name in names]
        taken = {self.names[name] for name in source.columns}
        others = [shown(cell) for cell in source.header if cell.strip() and cell not in taken]
        remedy = 'Map a different name with `rename: {"THEIRS": ours}` under `external`.'
        if len(sources) > 1 and not self._options.from_path:
            remedy += " If only the files' names hold it, use `from_path`."
        if others:
            remedy = f"{suggest(theirs[0], others)} {remedy}"
        problem = (
            f"There is no column {listed(theirs)}" if len(theirs) == 1 else f"There are no columns {listed(theirs)}"
        )
        problem += f", in this file and {len(sources) - 1:,} more." if len(sources) > 1 else "."
        return Problem("missing-column", problem, remedy, source.name)

    def require_sound(self, frame: pl.DataFrame, readable: Collection[str] | None = None) -> None:
        """Refuse if one of these rows has a fault or, given `readable`, an unreadable cell in one of those columns."""
        indices = [frame[name] for name in (INDEX, JOINED) if name in frame]
        self._faults.require_none(lambda: pl.concat(indices), readable)

    def place(self, index: int) -> tuple[str, int]:
        """The file and row that an index stands for."""
        return self._locate(index, None)[:2]

    def _locate(self, index: int, column: str | None) -> tuple[str, int, str | None]:
        source = self.sources[bisect_right(self.sources, index, key=lambda source: source.start) - 1]
        at, names = index - source.start, column and source.wide.get(column, [self.names[column]])
        return source.name, source.rows[at], names[at % len(names)] if names else None


def _empty_row(gaps: Sequence[int]) -> TableError:
    problem = (
        f"Row {gaps[0]} is empty. This file holds only answers, so it could be spacing or a record with no answer."
    )
    problem += f" There are {len(gaps):,} such rows." if len(gaps) > 1 else ""
    remedy = "If it is spacing, delete it. If it is a record, add a column that numbers the records."
    return TableError("ambiguous-row", problem, remedy, gaps[0])


def _digest(cells: Cells) -> str:
    """A frame has no bytes, so its digest is that of its text as CSV."""
    text = pl.DataFrame([pl.Series(name, text_of(column), dtype=pl.String) for name, column in cells.columns.items()])
    return hashlib.sha256(text.write_csv().encode()).hexdigest()
