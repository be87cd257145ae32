"""Choosing a file's format, and reading it with or without a protocol."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from audit import registry
from audit.errors import AuditError
from audit.formats.cells import ABSENT, UNREADABLE, Cells, Column, Notation, TableError
from audit.formats.contract import Format, Table
from audit.formats.files import UNSTATED, DataFile
from audit.formats.names import Wanted
from audit.formats.picking import pick

Columns = dict[str, list[Any]]
# As Python's values, rows take some twenty times the room of their text.
_SMALL_CHUNK = 256 << 10


def read_columns(
    path: Path, expected: Iterable[str] = (), *, format: str | None = None, notation: Notation = UNSTATED
) -> Columns:
    """Every column of any supported file: text as text, typed values as they are, and None where one is missing.

    The `expected` names help to find the header, and come in the spelling that is given if the file has them.
    """
    wanted = Wanted(expected, rest=True)
    with blaming(path):
        return _plain(read_cells(DataFile(path, None, wanted, notation), format)[1], wanted)


def read_batches(
    path: Path, expected: Iterable[str] = (), *, format: str | None = None, notation: Notation = UNSTATED
) -> Iterator[Columns]:
    """The same, some rows at a time: in bounded memory for delimited text, JSON Lines, Parquet and Arrow.

    A batch of JSON Lines has only the keys that its own lines have.
    """
    wanted = Wanted(expected, rest=True)
    with blaming(path):
        file = DataFile(path, None, wanted, notation)
        file.chunk = min(file.chunk, _SMALL_CHUNK)
        name = choose(file, format)
        with _reading_as(name):
            yield from (_plain(as_cells(batch), wanted) for batch in load(name).batches(file))


def read_cells(file: DataFile, named: str | None = None) -> tuple[str, Cells]:
    """The format's name, and what it reads."""
    name = choose(file, named)
    with _reading_as(name):
        return name, as_cells(load(name).read(file))


@cache
def load(name: str) -> Format:
    reader: Format = registry.load("format", name)()
    return reader


@cache
def installed() -> dict[str, Format]:
    return {name: load(name) for name in registry.names("format")}


@cache
def known_suffixes() -> frozenset[str]:
    return frozenset(suffix for reader in installed().values() for suffix in reader.suffixes)


def choose(file: DataFile, named: str | None = None) -> str:
    """By content first, then by suffix. Text that no format claims is delimited text."""
    if not file.opening.strip() and not any(chunk.strip() for chunk in file.chunks()):
        raise TableError("empty-file", "This file is empty.", "Export the data again.")
    if named:
        return named
    # Text may start with anything, so another format's signature does not overrule its suffix.
    bound = file.is_text and file.suffix in known_suffixes()
    ranks = {}
    for name, reader in installed().items():
        by_suffix = file.suffix in reader.suffixes
        try:
            recognised = (by_suffix or not bound) and reader.recognises(file)
        except Exception as error:
            raise _failure(name, error) from None
        if recognised or by_suffix:
            ranks[name] = (recognised, by_suffix, recognised != reader.general)
    if not ranks and not file.is_text:
        remedy = f"Save it as one of {', '.join(sorted(known_suffixes()))}. For UTF-16 text, give `--encoding`."
        remedy = "Unpack it, and import the folder." if file.start.startswith(b"PK") else remedy
        raise TableError("unknown-format", "No installed format reads this file.", remedy)
    best = max(ranks.values(), default=None)
    chosen, *rivals = [name for name, rank in ranks.items() if rank == best] or ["csv"]
    if rivals:
        problem = f"This file could be {' or '.join(f'`{name}`' for name in [chosen, *rivals])}."
        raise TableError("ambiguous-format", problem, "Name its format with `format` under `external`.")
    return chosen


def as_cells(table: Table) -> Cells:
    if isinstance(table, pl.DataFrame):
        return Cells(table.to_dict(), typed=True)
    cells = table if isinstance(table, Cells) else Cells(dict(table))
    if any(len(column) != len(cells.rows) for column in cells.columns.values()):
        raise ValueError("its columns differ in length")
    return cells


@contextmanager
def blaming(path: object) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise error.in_file(str(path)) from None


@contextmanager
def _reading_as(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, pl.exceptions.PanicException) as error:
        raise _failure(name, error) from None


def _failure(name: str, error: BaseException) -> BaseException:
    """Libraries raise all kinds of error on a damaged file."""
    if isinstance(error, TableError | AuditError):
        return error
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")
    remedy = "Export it again. If it is of another format, name that with `format` under `external`."
    return TableError("bad-file", f"This file cannot be read as `{name}`: {cause}.", remedy)


def _plain(cells: Cells, wanted: Wanted) -> Columns:
    found = pick(cells, wanted)
    renamed = {each.source for each in found.values()}
    columns = {name: column for name, column in cells.columns.items() if name not in renamed}
    columns |= {name: each.values for name, each in found.items()}
    place = {name: at for at, name in enumerate(cells.columns)}
    order = sorted(columns, key=lambda name: place.get(found[name].source if name in found else name, len(place)))
    for row, doubt in cells.doubts.items():
        raise TableError(doubt.code, f"Row {row} {doubt.cause}.", doubt.remedy, row)
    return {name: _values(name, columns[name], cells) for name in order}


def _values(name: str, column: Column, cells: Cells) -> list[Any]:
    absent = {ABSENT, *cells.missing, *(() if cells.typed else ("",))}
    values = column.to_list() if isinstance(column, pl.Series) else column
    values = [None if (value in absent if isinstance(value, str) else value != value) else value for value in values]
    for row, value in zip(cells.rows, values, strict=True):
        if isinstance(value, str) and value.startswith(UNREADABLE):
            raise TableError("wrong-type", f"Row {row}, column `{name}` is {value[1:]}.", "Correct the cell.", row)
    return values
