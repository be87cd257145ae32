"""Reads records by their declared types."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from audit.errors import InputError
from audit.expressions.kinds import type_of_levels
from audit.protocol.base import ColumnType
from audit.protocol.model import Protocol
from audit.tables.arrays import Array
from audit.tables.columns import Column, SeenLabels, Table, column_of
from audit.tables.decoding import Block, read_blocks

_STORED: dict[str, Any] = {"number": float | bool, "integer": float, "truth": bool, "text": str, "time": str}
_KINDS = {"float": "number", "int": "integer", "bool": "truth", "str": "text", "datetime": "time"}


def read_records(source: Path | bytes, protocol: Protocol) -> Table:
    columns = protocol.record_columns
    types = {name: _STORED[_kind(declared)] | None for name, declared in columns.items()}
    try:
        return replace(table_of(read_blocks(source, types), columns), sparse=protocol.acquirer.sparse_columns)
    except ValueError as error:
        problem = f"The records do not match the protocol's columns: {error}"
        raise InputError("bad-records", problem, "Run `audit verify`.") from None


def table_of(blocks: Iterable[Block], columns: Mapping[str, ColumnType]) -> Table:
    growing = {name: _GrowingColumn(declared) for name, declared in columns.items()}
    for block in blocks:
        for column, values in zip(growing.values(), block, strict=True):
            column.extend(values)
    finished = {name: growing.pop(name).finished() for name in columns}
    return Table(next((column.data.size for column in finished.values()), 0), finished)


def _kind(declared: ColumnType) -> str:
    return _KINDS[declared] if isinstance(declared, str) else type_of_levels(declared).kind


class _GrowingColumn:
    def __init__(self, declared: ColumnType) -> None:
        self._declared, self._kind = declared, _kind(declared)
        self._parts: list[Array] = [np.empty(0, np.intp)]
        self._codes: dict[str | None, int] = defaultdict(count().__next__)  # in order of appearance

    def extend(self, values: Sequence[Any]) -> None:
        if self._kind == "text":
            self._parts.append(np.fromiter(map(self._codes.__getitem__, values), np.intp, len(values)))
        elif self._kind == "time":
            times = np.array([time and time.removesuffix("Z") for time in values], "datetime64[us]")
            self._parts.append(np.where(np.isnat(times), np.nan, times.astype(np.int64) / 1e6))
        else:
            self._parts.append(np.fromiter(values, float, len(values)))

    def finished(self) -> Column:
        data, declared = np.concatenate(self._parts)[None], self._declared
        if self._kind != "text":
            return Column(
                data.astype(float, copy=False), self._kind if isinstance(declared, str) else column_of(declared).kind
            )
        seen = sorted(label for label in self._codes if label is not None)
        labels = SeenLabels(seen) if isinstance(declared, str) else tuple(dict.fromkeys([*declared, *seen]))
        places: dict[Any, int] = {label: place for place, label in enumerate(labels)}
        return Column(np.array([places.get(label) for label in self._codes], float)[data], "text", labels)
