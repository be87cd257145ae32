"""Parquet, and Arrow's own files, also called Feather."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import polars as pl

from audit.formats.cells import Cells
from audit.formats.contract import Format
from audit.formats.files import DataFile

_ROWS_AT_ONCE = 50_000
_STREAM = b"\xff\xff\xff\xff"


class _Columnar(Format):
    def scan(self, file: DataFile, source: IO[bytes] | bytes) -> pl.LazyFrame:
        raise NotImplementedError

    def read(self, file: DataFile) -> Cells:
        with self._wanted(file) as (table, header):
            return Cells(table.collect().to_dict(), header=header, typed=True)

    def batches(self, file: DataFile) -> Iterator[Cells]:
        with self._wanted(file) as (table, header):
            for start in range(0, table.select(pl.len()).collect().item() or 1, _ROWS_AT_ONCE):
                batch = table.slice(start, _ROWS_AT_ONCE).collect()
                yield Cells(batch.to_dict(), range(start + 1, start + batch.height + 1), header=header, typed=True)

    @contextmanager
    def _wanted(self, file: DataFile) -> Iterator[tuple[pl.LazyFrame, list[str]]]:
        with file.open() as stream:
            # polars reads a real file in place, and would take a gzip stream for the file under it.
            table = self.scan(file, stream if hasattr(stream, "raw") else file.data)
            header = table.collect_schema().names()
            places = {name: at for at, name in enumerate(header)}
            yield table.select(pl.nth([places[name] for name in file.wanted.among(header)])), header


class Parquet(_Columnar):
    title, suffixes, signature = "Parquet", (".parquet", ".pq"), b"PAR1"

    def scan(self, file: DataFile, source: IO[bytes] | bytes) -> pl.LazyFrame:
        return pl.scan_parquet(source)


class Arrow(_Columnar):
    title, suffixes, signature = "Arrow", (".arrow", ".arrows", ".feather", ".ipc"), (b"ARROW1", _STREAM)

    def scan(self, file: DataFile, source: IO[bytes] | bytes) -> pl.LazyFrame:
        return pl.read_ipc_stream(source).lazy() if file.start.startswith(_STREAM) else pl.scan_ipc(source)
