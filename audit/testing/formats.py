"""What every format must pass."""

import gzip
import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from audit import registry
from audit.formats.cells import ABSENT, Cells, TableError, text_of, whole
from audit.formats.contract import Format
from audit.formats.files import DataFile, suffix_of
from audit.formats.names import EVERYTHING, Wanted
from audit.formats.reading import as_cells

_OTHERS = {"other.csv": b"name,score\nann,1\nbo,2\n", "other.json": b'[{"name": "ann", "score": 1}]'}
_DAMAGES = 24

Text = dict[str, list[str | None]]


def check_format(
    format: str | type[Format], sample: Path | str, expected: Mapping[str, Sequence[Any]] | None = None
) -> None:
    """Raises AssertionError, naming the fault, unless a format reads a sample as `audit import` needs it to.

    Args:
        format: A registered name, or a class, which need not be registered.
        sample: A small file of the format, with at least one row.
        expected: Columns that the sample holds, with None for a missing value. They are compared as text.
    """
    reader: Format = (registry.load("format", format) if isinstance(format, str) else format)()
    check = _Check(reader, Path(sample))
    check.declarations()
    check.recognition()
    check.values(expected or {})
    check.other_ways_of_reading()
    check.damage()


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _text(cells: Cells) -> Text:
    absent = {"", ABSENT, *cells.missing}
    return {name: [None if x in absent else x for x in text_of(column)] for name, column in cells.columns.items()}


class _Check:
    def __init__(self, reader: Format, sample: Path) -> None:
        self._reader, self._path, self._bytes = reader, sample, DataFile(sample).data

    def _file(self, content: bytes | None = None, wanted: Wanted = EVERYTHING) -> DataFile:
        # The path leads nowhere, since an import must read the very bytes that it has hashed.
        path = self._path.with_name("absent") / self._path.name
        return DataFile(path, self._bytes if content is None else content, wanted)

    def _read(self, how: str, content: bytes | None = None, wanted: Wanted = EVERYTHING) -> Text:
        try:
            return _text(as_cells(self._reader.read(self._file(content, wanted))))
        except Exception as error:
            raise AssertionError(f"It cannot read the sample{how}: {error!r}") from error

    def declarations(self) -> None:
        suffixes, revision = self._reader.suffixes, self._reader.revision
        well_formed = isinstance(suffixes, tuple) and all(suffix_of(f"x{each}") == each != "" for each in suffixes)
        _require(suffixes and well_formed, '`suffixes` must be a tuple in lower case, such as (".abc",).')
        _require(type(revision) is int and revision >= 1, "`revision` must be a whole number from 1.")
        _require(isinstance(self._reader.signature, bytes | tuple), "`signature` must be bytes.")

    def recognition(self) -> None:
        reader, file = self._reader, self._file()
        _require(reader.recognises(file) or file.suffix in reader.suffixes, "It does not claim the sample.")
        _require(reader.recognises(file) or not reader.signature, "The sample does not start with its `signature`.")
        for name, content in _OTHERS.items() if not reader.general else ():
            _require(not reader.recognises(DataFile(Path(name), content)), f"It recognises a plain {name[6:]} file.")

    def values(self, expected: Mapping[str, Sequence[Any]]) -> None:
        found = self._read("")
        _require(any(found.values()), "It finds no rows in the sample.")
        _require(all(isinstance(name, str) for name in found), "A column's name is not text.")
        _require(self._read(" twice") == found, "It reads the sample differently the second time.")
        for name, values in _text(Cells(expected)).items():
            _require(found.get(name) == values, f"Column `{name}` is {found.get(name)}, and not {values}.")

    def other_ways_of_reading(self) -> None:
        found, file = self._read(""), self._file()
        _require(_text(whole(map(as_cells, self._reader.batches(file)))) == found, "`batches` and `read` differ.")
        last, ways = list(found)[-1], {" gzipped": gzip.compress(self._bytes)}
        alone = self._read(" for one column", wanted=Wanted([last]))
        _require(alone.get(last) == found[last], f"Column `{last}` differs when it alone is wanted.")
        if file.is_text:
            ways[" with Windows' line endings"] = file.text.replace("\n", "\r\n").encode()
            ways[" with a byte-order mark"] = file.text.encode("utf-8-sig")
        for how, content in ways.items():
            _require(self._read(how, content) == found, f"It reads the sample differently{how}.")

    def damage(self) -> None:
        """A file that is cut short or has lost some bytes is read as a table, or refused."""
        draw = random.Random(0)
        for number in range(_DAMAGES):
            cut = draw.randrange(1, len(self._bytes))
            file = self._file(self._bytes[:cut] + (self._bytes[cut + 3 :] if number % 2 else b""))
            try:
                self._reader.recognises(file)
                as_cells(self._reader.read(file))
            except (TableError, ValueError, pl.exceptions.PolarsError):
                continue
            except Exception as error:
                raise AssertionError(f"A damaged file raises {error!r}, and not ValueError or TableError.") from error
