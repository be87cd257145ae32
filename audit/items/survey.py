"""What filing learns from an items file. It is read once, and memory holds eight bytes for each item."""

import pickle
import tempfile
from array import array
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any

import polars as pl

from audit.errors import suggest
from audit.expressions.syntax import ExpressionError, names_in
from audit.items.keys import ITEM, Found, Items
from audit.items.rows import Row, Selection, bad_items, batches, is_all_text, rows_of
from audit.items.values import LabelDigest, common_kind, kinds_in
from audit.protocol.base import ColumnType
from audit.protocol.typecheck import condition_findings


def survey(file: Path, keys: Items, declared: Mapping[str, ColumnType], constants: Mapping[str, Any]) -> Found:
    """Raises InputError. `declared` has the types that the protocol gives to any of the fields."""
    try:
        mentioned = list(names_in(keys.where or "True"))
    except ExpressionError as error:
        raise bad_items(keys, f"In `where`: {error.problem}", error.remedy, error.code) from None
    with tempfile.TemporaryFile() as notes:
        fields, kinds = _note(file, keys, list(filter(None, [keys.id, *keys.keep, *mentioned])), notes)
        for name in filter(None, [keys.id, *keys.keep]):
            if name not in fields:
                raise bad_items(keys, f"No item has `{name}`.", suggest(name, fields), "unknown-column")
        types: dict[str, ColumnType] = {name: kinds.get(name, "str") for name in fields}
        # Two ids that differ as text may be one number.
        types[ITEM] = "int" if kinds.get(keys.id or "", "int") == "int" else "str"
        types |= declared
        for found in condition_findings(keys.where, (), types, constants) if keys.where else ():
            raise bad_items(keys, f"In `where`: {found.problem}", found.remedy, found.code)
        columns = {name: types[name] for name in (ITEM, *keys.keep)}
        filtered = {name: types[name] for name in mentioned if name in types}
        selection, rows = Selection(keys, columns, filtered, constants), partial(_noted, notes)
        count, last_draw = _size(keys, selection, rows)
        labels = LabelDigest()
        for _, label, _ in selection.taken(rows(), last_draw):
            labels.add(list(label.values()))
    found_keys = {"fields": fields, "columns": columns, "filtered": filtered, "last_draw": last_draw}
    return Found.model_validate({**found_keys, "count": count, "labels": str(labels)})


def _note(file: Path, keys: Items, needed: list[str], notes: IO[bytes]) -> tuple[list[str], dict[str, str]]:
    """Copies the needed fields. Gives every field's name, and the types of those."""
    fields: dict[str, None] = {}
    kinds: dict[str, set[str]] = {name: set() for name in needed}
    all_text = is_all_text(file, keys)
    for batch in batches(file, keys):
        fields |= dict.fromkeys(batch)
        narrow = {name: batch[name] for name in needed if name in batch}
        for name, values in narrow.items():
            kinds[name] |= kinds_in(values, all_text=all_text)
        pickle.dump(narrow or {"": [None] * len(next(iter(batch.values()), ()))}, notes)
    return list(fields), {name: common_kind(each) for name, each in kinds.items()}


def _noted(notes: IO[bytes]) -> Iterator[Row]:
    notes.seek(0)
    while True:
        try:
            yield from rows_of(pickle.load(notes))
        except EOFError:
            return


def _size(keys: Items, selection: Selection, rows: Callable[[], Iterator[Row]]) -> tuple[int, int | None]:
    """How many items are taken, and the last draw of a sample."""
    drawn = array("Q", (selection.draw(label[ITEM]) for _, label, _ in selection.taken(rows())))
    draws = pl.Series(drawn, dtype=pl.UInt64).sort()
    if len(twice := draws.filter(draws == draws.shift())):
        numbers = (number for number, label, _ in selection.taken(rows()) if selection.draw(label[ITEM]) == twice[0])
        problem = f"Items {next(numbers)} and {next(numbers)} have the same `{keys.id}`."
        raise bad_items(keys, problem, "Make it unique, or remove `id` to number the rows.", "duplicate-item")
    if len(draws) < (keys.sample or 1):
        passing = f"{len(draws):,} items{' pass `where`' * bool(keys.where)}"
        raise bad_items(keys, f"Only {passing}, and the design needs {keys.sample or 1:,}.", "Add items, or ask less.")
    return (keys.sample, draws[keys.sample - 1]) if keys.sample else (len(draws), None)
