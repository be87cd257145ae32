"""Trials that return what a pinned file or an input already held. Such a run stands as if it had imported the file."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from audit.errors import AuditError
from audit.formats.reading import read_batches
from audit.standing.matching import BEYOND_CHANCE, is_found_in
from audit.standing.old_files import NUMBER, OldFile
from audit.standing.roles import Roles
from audit.standing.sheets import Sheet, numbers

_ROW = "\0row"
_WITHOUT_CHANCE = 10  # bits: code that draws nothing has no fresh data to be mistaken about


def handed_back(ours: Sheet, files: Sequence[OldFile], *, deterministic: bool) -> list[OldFile]:
    """Files of one kind in one folder are also read as one table, as with a file for each person."""
    kinds = defaultdict(list)
    for file in files:
        kinds[PurePosixPath(file.path).parent, PurePosixPath(file.path).suffix].append(file)
    found: list[OldFile] = []

    def holds(frame: pl.DataFrame) -> bool:
        # A factor may well be the number of the row.
        theirs = Sheet.of(frame.with_row_index(_ROW).to_dict(), Roles(factors=[*ours.factors, _ROW]))
        return is_found_in(ours, theirs, len(files), _WITHOUT_CHANCE if deterministic else BEYOND_CHANCE)

    for group in kinds.values():
        tables = [list(_tables(file)) for file in group]
        alone = [file for file, own in zip(group, tables, strict=True) if len(group) <= 20 and any(map(holds, own))]
        firsts = [own[0] for own in tables if own]
        together = not alone and len(firsts) > 1 and holds(pl.concat(firsts, how="diagonal_relaxed"))
        found += group if together else alone
    return found


def _tables(file: OldFile) -> Iterator[pl.DataFrame]:
    """Its columns if some format reads it, and all its numbers in order unless that read every line."""
    if file.path.endswith((".npy", ".npz")):
        yield from _arrays(file.read())
        return
    table = None if file.is_code else _columns(file)
    if table is not None:
        yield table
    whole = table is not None and table.height > 20 and not file.path.endswith((".txt", ".dat"))
    if not whole and b"\0" not in (content := file.read()):
        text = pl.Series("numbers", [content.decode(errors="replace")])
        yield text.str.extract_all(NUMBER).explode().to_frame()


def _columns(file: OldFile) -> pl.DataFrame | None:
    with tempfile.TemporaryDirectory() as folder, suppress(AuditError):
        if isinstance(path := file.content, bytes):
            (path := Path(folder, PurePosixPath(file.path).name)).write_bytes(file.read())
        return pl.concat([pl.DataFrame(), *map(_as_numbers, read_batches(path))], how="diagonal")
    return None


def _as_numbers(batch: dict[str, list[Any]]) -> pl.DataFrame:
    """So that a large file's text is never all in memory."""
    return pl.DataFrame({name: numbers(column) for name, column in batch.items()})


def _arrays(content: bytes) -> Iterator[pl.DataFrame]:
    with suppress(Exception):  # NumPy raises many kinds on a file that is not what its name says
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        for array in [loaded] if isinstance(loaded, np.ndarray) else loaded.values():
            yield pl.DataFrame({"numbers": array.astype(float).ravel()})
            if array.ndim == 2 and array.shape[1] <= 100:
                yield pl.DataFrame(array.astype(float), orient="row")
