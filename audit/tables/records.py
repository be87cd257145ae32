"""Reads records by their declared types. It does without polars, which takes longer to load than most runs to read."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from audit.errors import InputError
from audit.expressions.kinds import type_of_levels
from audit.protocol.base import ColumnType
from audit.protocol.model import Protocol
from audit.tables.arrays import Array
from audit.tables.columns import Column, SeenLabels, Table, column_of

# Some records, as the values of each column in turn.
Block = Iterable[Sequence[Any]]

_BYTES_AT_ONCE = 1 << 18
_RECORDS_AT_ONCE = 200  # at least, or a wide table would be cut into a great many short arrays
_STORED: dict[str, Any] = {"number": float | bool, "integer": float, "truth": bool, "text": str, "time": str}
_KINDS = {"float": "number", "int": "integer", "bool": "truth", "str": "text", "datetime": "time"}


def read_records(source: Path | bytes, protocol: Protocol) -> Table:
    columns = protocol.record_columns
    try:
        return replace(table_of(_blocks(source, columns), columns), sparse=protocol.acquirer.sparse_columns)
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


def _blocks(source: Path | bytes, columns: Mapping[str, ColumnType]) -> Iterator[Block]:
    # A column may have any name, and an attribute may not.
    names = {f"column{place}": name for place, name in enumerate(columns)}
    fields = [(field, _STORED[_kind(columns[name])] | None, None) for field, name in names.items()]
    decoder = msgspec.json.Decoder(msgspec.defstruct("Record", fields, rename=names, gc=False))
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        while text := stream.read(_BYTES_AT_ONCE):
            text += b"".join(stream.readline() for _ in range(_RECORDS_AT_ONCE))
            if records := decoder.decode_lines(text):
                yield zip(*map(msgspec.structs.astuple, records), strict=True)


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
