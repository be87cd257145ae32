"""Typing many columns of many files. Columns of one type go through `convert` end to end, as if they were one.

Only a decimal mark and the order of day and month depend on the column and the file, and those are read apart.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from audit.formats.cells import Column, Notation, end_to_end
from audit.protocol.base import ColumnType
from audit.sources.external.dates import EITHER_ORDER
from audit.sources.external.faults import Faults
from audit.sources.external.keys import kind_of
from audit.sources.external.numbers import EITHER, Mark, decimal_marks, only_decimal_commas
from audit.sources.external.values import Reading, convert, present

# Columns are stacked up to this many cells, which bounds the memory of the steps between.
_MOST_CELLS = 1 << 20


class Dialect(NamedTuple):
    """What files must share to be typed together."""

    separator: str | None
    typed: bool
    missing: tuple[str, ...]


class _Stack(NamedTuple):
    names: list[str]
    text: pl.Series


class Typer:
    def __init__(
        self,
        columns: Mapping[str, ColumnType],
        labels: Mapping[str, Collection[str]],
        missing_values: Sequence[str] | None,
        notation: Notation,
        faults: Faults,
    ) -> None:
        self._columns, self._labels, self._missing_values = columns, labels, missing_values
        self._notation, self._faults = notation, faults

    def typed(
        self, texts: Mapping[str, list[Column]], heights: list[int], index: pl.Series, dialect: Dialect
    ) -> dict[str, pl.Series]:
        """`texts` has each column's part in each file, and `heights` the files' numbers of rows."""
        stacks, words = [], set[str]()
        for names in self._alike(texts, len(index)):
            cells = pl.Series("", end_to_end([part for name in names for part in texts[name]]), dtype=pl.String)
            text, used = present(cells, self._columns[names[0]], [*(self._missing_values or ()), *dialect.missing])
            stacks.append(_Stack(names, text))
            words |= used
        unsure = () if dialect.typed or self._missing_values is not None else words
        numbers, times = (
            [stack for stack in stacks if kind_of(self._columns[stack.names[0]]) == kind] for kind in ("number", "time")
        )
        typed: dict[str, pl.Series] = {}
        decimal = self._notation.decimal
        mark = Mark(stated=decimal == ".")
        separator = dialect.separator if dialect.separator and self._marks_matter(numbers, dialect.separator) else None
        if separator and only_decimal_commas([stack.text for stack in numbers], separator, decimal):
            mark = Mark(",", stated=decimal == ",")
        elif separator:
            one_way = not any(_any(stack.text, EITHER) or _has_both_marks(stack, len(index)) for stack in numbers)
            typed |= self._apart(numbers, [len(index)] if one_way else heights, index, separator)
        if not self._notation.dates and any(_any(stack.text, EITHER_ORDER) for stack in times):
            typed |= self._apart(times, heights, index, None)
        for names, text in stacks:
            if names[0] not in typed:
                reading = Reading(self._labels.get(names[0], ()), mark, self._notation.dates, unsure)
                typed |= _split(names, self._converted(names, text, index, reading), len(index))
        return typed

    def _alike(self, names: Collection[str], height: int) -> Iterator[list[str]]:
        groups, most = defaultdict(list), max(_MOST_CELLS // max(height, 1), 1)
        for name in names:
            groups[repr(self._columns[name]), frozenset(self._labels.get(name, ()))].append(name)
        return (group[at : at + most] for group in groups.values() for at in range(0, len(group), most))

    def _marks_matter(self, numbers: list[_Stack], separator: str) -> bool:
        if self._notation.decimal == ".":
            return False
        points_too = separator == ";" or self._notation.decimal == ","
        return any(_any(text, ",") or (points_too and _any(text, EITHER)) for _, text in numbers)

    def _apart(
        self, stacks: list[_Stack], heights: list[int], index: pl.Series, separator: str | None
    ) -> dict[str, pl.Series]:
        """Column by column, and file by file."""
        columns = {name: text for stack in stacks for name, text in _split(*stack, len(index)).items()}
        parts, start = defaultdict(list), 0
        for height in heights:
            texts = {name: text.slice(start, height) for name, text in columns.items()}
            marks = decimal_marks(texts, separator, self._notation.decimal) if separator else {}
            for name, text in texts.items():
                reading = Reading(mark=marks.get(name, Mark()))
                parts[name].append(self._converted([name], text, index.slice(start, height), reading))
            start += height
        return {name: pl.concat(values) for name, values in parts.items()}

    def _converted(self, names: list[str], text: pl.Series, index: pl.Series, reading: Reading) -> pl.Series:
        values, faults = convert(text, self._columns[names[0]], reading)
        for fault in faults:
            self._faults.add(fault, index, names, text)
        return values


def _split(names: list[str], stacked: pl.Series, height: int) -> dict[str, pl.Series]:
    stacked = stacked.rechunk() if len(names) > 1 else stacked
    return {name: stacked.slice(at * height, height) for at, name in enumerate(names)}


def _any(text: pl.Series, pattern: str) -> bool:
    return bool(text.str.contains(pattern, literal=len(pattern) == 1).any())


def _has_both_marks(stack: _Stack, height: int) -> bool:
    return any(_any(text, ",") and _any(text, ".") for text in _split(*stack, height).values())
