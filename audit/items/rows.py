"""The rows of an items file, and which of them a design takes."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from audit.errors import InputError
from audit.expressions.bounds import value_at
from audit.formats.cells import Notation
from audit.formats.files import DataFile
from audit.formats.reading import blaming, choose, read_batches
from audit.items.keys import ITEM, Items
from audit.items.values import converted
from audit.protocol.base import ColumnType

Batch = dict[str, list[Any]]
Row = dict[str, Any]


def _notation(keys: Items) -> Notation:
    return Notation(encoding=keys.encoding) if keys.encoding else Notation()


def batches(file: Path, keys: Items) -> Iterator[Batch]:
    return read_batches(file, format=keys.format, notation=_notation(keys))


def is_all_text(file: Path, keys: Items) -> bool:
    with blaming(file):
        return choose(DataFile(file, notation=_notation(keys)), keys.format) == "csv"


def rows_of(batch: Batch) -> Iterator[Row]:
    return (dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True))


def bad_items(keys: Items, problem: str, remedy: str, code: str = "bad-items") -> InputError:
    """It names a row and never a value, since the file may be sealed."""
    return InputError(code, f"{keys.file}: {problem}", remedy)


class Selection:
    """`columns` has the types of `item` and the kept fields, and `filtered` of those that `where` reads."""

    def __init__(
        self,
        keys: Items,
        columns: Mapping[str, ColumnType],
        filtered: Mapping[str, ColumnType],
        constants: Mapping[str, Any],
    ) -> None:
        self._keys, self._columns, self._filtered, self._constants = keys, columns, filtered, constants
        self._passes = lru_cache(4096)(self._evaluate)

    def _evaluate(self, values: tuple[Any, ...]) -> bool:
        named = dict(zip(self._filtered, values, strict=True))
        outcome = value_at(self._keys.where or "", {**self._constants, **named})
        if outcome is None and None not in values:
            problem = "`where` cannot be worked out from one item alone."
            raise bad_items(self._keys, problem, "Use comparisons, arithmetic, `in`, `and`, `or` and `not`.")
        return bool(outcome)

    def _value(self, number: int, row: Row, name: str, kind: ColumnType) -> Any:
        value = row.get(name) if name != ITEM else row.get(self._keys.id) if self._keys.id else number
        if value is None and name == ITEM:
            raise bad_items(self._keys, f"Item {number} has no `{self._keys.id}`.", "Give it one, or remove `id`.")
        try:
            return converted(value, kind)
        except (ValueError, OverflowError):
            problem = f"The `{name}` of item {number} does not fit its type, {kind}."
            raise bad_items(self._keys, problem, "Correct the item, or its type under `columns`.") from None

    def draw(self, name: Any) -> int:
        """An item's place in the queue for the sample. It depends on no other item, nor on the file's order."""
        return int.from_bytes(hashlib.sha256(f"{self._keys.seed}:{name}".encode()).digest()[:8])

    def taken(self, rows: Iterable[Row], last_draw: int | None = None) -> Iterator[tuple[int, Row, Row]]:
        """Each item's number in the file, its label and its fields."""
        for number, row in enumerate(rows, 1):
            if self._keys.where and not self._passes(
                tuple(self._value(number, row, name, kind) for name, kind in self._filtered.items())
            ):
                continue
            label = {name: self._value(number, row, name, kind) for name, kind in self._columns.items()}
            if last_draw is None or self.draw(label[ITEM]) <= last_draw:
                yield number, label, row
