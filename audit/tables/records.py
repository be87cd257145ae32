"""Reads records by their declared types."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from audit.errors import InputError
from audit.expressions.evaluation import Scope
from audit.expressions.kinds import type_of_levels
from audit.expressions.syntax import names_in
from audit.protocol.base import ColumnType
from audit.protocol.model import Protocol
from audit.tables.columns import Column, SeenLabels, Table, column_of, decoded

_STORED: dict[str, type[pl.DataType]] = {
    "float": pl.Float64,
    "int": pl.Float64,
    "number": pl.Float64,
    "bool": pl.Boolean,
    "truth": pl.Boolean,
    "str": pl.String,
    "datetime": pl.String,
    "text": pl.String,
}


def read_records(source: Path | bytes, protocol: Protocol) -> Table:
    columns = protocol.record_columns
    try:
        return replace(table_of(read_frame(source, columns), columns), sparse=protocol.acquirer.sparse_columns)
    except pl.exceptions.PolarsError as error:
        problem = f"The records do not match the protocol's columns: {str(error).splitlines()[0]}"
        raise InputError("bad-records", problem, "Run `audit verify`.") from None


def read_frame(source: Path | bytes, columns: Mapping[str, ColumnType]) -> pl.DataFrame:
    schema = {name: _STORED[_kind(declared)] for name, declared in columns.items()}
    if not (source.stat().st_size if isinstance(source, Path) else source):
        return pl.DataFrame(schema=schema)
    if isinstance(source, bytes):
        return pl.read_ndjson(source, schema=schema)
    with source.open("rb") as file:  # polars would read a path as a glob pattern
        return pl.read_ndjson(file, schema=schema)


def table_of(frame: pl.DataFrame, columns: Mapping[str, ColumnType]) -> Table:
    return Table(frame.height, {name: _column(frame[name], declared) for name, declared in columns.items()})


def row_condition(
    text: str, frame: pl.DataFrame, columns: Mapping[str, ColumnType], constants: Mapping[str, Any]
) -> pl.Series:
    """A condition's truth on each row; null where it is unknown."""
    used = {name: columns[name] for name in names_in(text) if name in columns}
    truth = Scope(constants).leaving_out(text, table_of(frame, used)).data[0]
    return pl.Series(truth, nan_to_null=True).cast(pl.Boolean)


def _kind(declared: ColumnType) -> str:
    return declared if isinstance(declared, str) else type_of_levels(declared).kind


def _column(series: pl.Series, declared: ColumnType) -> Column:
    kind = _kind(declared)
    if kind == "datetime":
        if series.dtype == pl.String:
            series = series.str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us")
        return Column(_floats(series.dt.epoch("us")) / 1e6, "time")
    if _STORED[kind] != pl.String:
        own = {"int": "integer", "bool": "truth"}.get(kind, "number")
        return Column(_floats(series), own if isinstance(declared, str) else column_of(declared).kind)
    series = series.cast(pl.String)
    seen: list[str] = series.unique().drop_nulls().sort().to_list()
    data = _floats(series.cast(pl.Enum(seen)).to_physical())
    found = column_of(seen, () if isinstance(declared, str) else declared)
    labels = SeenLabels(seen) if isinstance(declared, str) else found.labels
    return Column(decoded(data, found.data[0].tolist()), "text", labels)


def _floats(series: pl.Series) -> np.typing.NDArray[np.float64]:
    return series.cast(pl.Float64).to_numpy()[None]
