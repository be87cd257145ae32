"""CSV and TSV. Python's reader decides what a row is, and polars takes the large blocks that it reads alike."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import polars as pl

from audit.formats.cells import ABSENT, Cells, TableError, whole
from audit.formats.contract import Format
from audit.formats.files import DataFile
from audit.formats.grid import HEADER_WITHIN, Grid, Layout, Plain, find_header, read_table
from audit.formats.notes import Row, is_blank

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 64 << 20
# The end of a file is always read row by row, since notes may stand there.
_TAIL = 64 << 10
# Of a very wide file, fewer rows than HEADER_WITHIN are searched.
_TOP = 256 << 10
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


class Delimited(Format):
    title, suffixes, general = "CSV", (".csv", ".tsv", ".tab"), True

    def read(self, file: DataFile) -> Cells:
        return whole(self.batches(file))

    def batches(self, file: DataFile) -> Iterator[Cells]:
        grid = text_grid(file)
        return read_table(grid, Layout(grid.header_at, tuple(grid.top[grid.header_at])), file.wanted)


def text_grid(file: DataFile) -> Grid:
    grid: Grid = file.memo.get("text") or file.memo.setdefault("text", _TextGrid(file))
    return grid


def _reader(text: str, separator: str, *, strict: bool) -> Any:
    return csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _lines(text: str) -> Iterator[str]:
    """Lazily for a long text, of which a caller may want only the top."""
    return io.StringIO(text) if len(text) < _TOP else (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


class _TextGrid(Grid):
    """The separator is the one under which the header names the most wanted columns."""

    separator: str

    def __init__(self, file: DataFile) -> None:
        if file.opening.count("\0") * 4 > len(file.opening):
            raise TableError("bad-encoding", "This is not plain text.", "If it is UTF-16, give `--encoding utf-16-le`.")
        csv.field_size_limit(_LONGEST_CELL)
        self._file, self._text = file, next(file.chunks(), "")
        hint, best = _EXCEL_HINT.match(self._text), None
        for separator in hint[1] if hint else [mark for mark in _SEPARATORS if mark in self._text[:_TOP]] or ",":
            top, ends = self._top(separator)
            named, at = find_header(top, file.wanted)
            rank = (named, len(top[at])) if named else (0, *_evenness(top))
            if best is None or rank > best:
                best, self.separator, self.top, self.header_at, self._ends = rank, separator, top, at, ends
            if named >= file.wanted.expected > 1:
                break

    def _top(self, separator: str) -> tuple[list[Row], list[int]]:
        """The first rows, and the number of lines before each and after the last."""
        reader, top, ends, cells = _reader(self._text, separator, strict=False), [], [0], 0
        with suppress(csv.Error):
            for row in islice(reader, HEADER_WITHIN):
                top.append(row)
                ends.append(reader.line_num)
                if (cells := cells + len(row)) > _TOP // 10 and len(top) > 10:
                    break
        return top or [[]], ends

    def pieces(self, skip: int, plain: Plain | None) -> Iterator[tuple[list[Row] | pl.DataFrame, bool]]:
        start = sum(map(len, islice(_lines(self._text), self._ends[min(skip, len(self._ends) - 1)])))
        by_r, number, text = self._written_by_r(start), skip, ""
        later = islice(self._file.chunks(), 1, None) if len(self._text) >= _TAIL else ()
        for chunk in chain([self._text[start:]], later):
            text += chunk
            if len(text) > 2 * _TAIL and (end := _row_end(text, len(text) - _TAIL)):
                block = self._with_absent(text[:end]) if by_r else text[:end]
                if plain and (frame := _plain_frame(block, self.separator, plain)) is not None:
                    number, text = number + frame.height, text[end:]
                    yield frame, False
                else:
                    rows, lines = self._rows(block, number, last=False)
                    number, text = number + len(rows), text[sum(map(len, islice(_lines(text), lines))) :]
                    yield rows, False
        yield self._rows(self._with_absent(text) if by_r else text, number, last=True)[0], True

    def _rows(self, text: str, before: int, *, last: bool) -> tuple[list[Row], int]:
        """The rows, and how many lines they take. Unless the text is the last, it may end inside a cell."""
        reader, rows, lines = _reader(text, self.separator, strict=True), [], 0
        # The reader gives a line of spaces as it gives `""`, which in a table of one column is a missing answer.
        numbered = enumerate(_lines(text), 1) if " \n" in f"{text}\n" else ()
        spaces = {at for at, line in numbered if not line.strip(" \n")}
        try:
            for row in reader:
                rows.append([] if reader.line_num in spaces else row)
                lines = reader.line_num
        except csv.Error as error:
            if last or "end of data" not in str(error):
                number = before + len(rows) + 1
                problem = f"Row {number} has a quote that is out of place or never closed ({error})."
                raise TableError("bad-quote", problem, 'Inside a quoted cell, write " as "".', number) from None
        return rows, lines

    def _written_by_r(self, start: int) -> bool:
        """R's `write.csv` quotes the header and all text, and leaves a missing value as a bare NA."""
        header = self._text.startswith('"') and re.match(f'(?:"[^"\n]*"[{self.separator}]?)+\n', self._text)
        return bool(header) and self._text.find('"', start) > 0

    def _with_absent(self, text: str) -> str:
        edge = re.escape(self.separator)
        bare = f'"[^"]*"|(?<![^{edge}\n])NA(?![^{edge}\n])'
        return re.sub(bare, lambda match: ABSENT if match[0] == "NA" else match[0], text) if "NA" in text else text


def _evenness(top: list[Row]) -> tuple[bool, int, int]:
    """How well a separator makes a table: whether it splits most rows, how many it splits alike, and into what."""
    width, rows = next(iter(Counter(len(row) for row in top if not is_blank(row)).most_common(1)), (0, 0))
    return width > 1, rows, width


def _row_end(text: str, before: int) -> int:
    """The end of a line, outside quotes if one is near."""
    first = end = text.rfind("\n", 0, before) + 1
    quotes = text.count('"', 0, end) if '"' in text else 0
    while quotes % 2 and end > max(first - _TAIL, 0):
        earlier = text.rfind("\n", 0, end - 1) + 1
        quotes, end = quotes - text.count('"', earlier, end), earlier
    return first if quotes % 2 else end


def _plain_frame(block: str, separator: str, plain: Plain) -> pl.DataFrame | None:
    """None unless the rows are plain and their quotes well formed. polars pads short rows without a word."""
    if plain.width < 2 or not separator.isascii():
        return None
    data, mark = block.encode(), separator.encode()
    edge = f"\\x{mark.hex()}"
    outline = data.translate(None, bytes(set(range(256)) - {*mark, *b'"\n'}))
    if b'"' in outline:
        if not _contains(block, rf'\A(?:(?:(?:"[^"]*")+|[^"{edge}\n]*)[{edge}\n])*\z'):
            return None
        outline = b"".join(outline.replace(b'""', b"").split(b'"')[::2])
    if outline != (mark * (plain.width - 1) + b"\n") * (len(outline) // plain.width) or block[0] == "\ufeff":
        return None
    schema = {str(at): pl.String for at in range(plain.width)}
    columns = list(plain.places) if len(plain.places) < plain.width else None
    frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema, columns=columns)
    keys = frame[str(plain.key)].str.strip_chars()
    if keys.is_in(list(plain.marks)).any():
        return None
    may_be_empty = keys.has_nulls() or (keys == "").any()
    return None if may_be_empty and _contains(block, rf'(?m)^[\s"{edge}&&[^\n]]+$') else frame


def _contains(text: str, pattern: str) -> bool:
    """polars' engine is many times faster than Python's."""
    return bool(pl.Series([text]).str.contains(pattern).item())
