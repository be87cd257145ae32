"""The fields of an item that become columns: their types, and their values in those types."""

import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from audit.protocol.base import LARGEST_INTEGER, ColumnType
from audit.runner.record import check_for

_TRUTH = {"true": True, "false": False}


def _spelt(text: str) -> Any:
    """The number or truth value of which this is the plain spelling. So `007` and `1.10` stay text."""
    for kind in (int, float):
        with suppress(ValueError):
            if str(number := kind(text)) == text and abs(number) <= LARGEST_INTEGER:
                return number
    return _TRUTH.get(text.lower(), text)


def kinds_in(values: Iterable[Any], *, all_text: bool) -> set[str]:
    """`all_text` is for a format such as CSV, which can only spell a number."""
    kinds = set()
    for value in values:
        meant = _spelt(value) if all_text and isinstance(value, str) else value
        if type(meant) is bool or (type(meant) is int and abs(meant) <= LARGEST_INTEGER):
            kinds.add(type(meant).__name__)
        elif meant is not None:
            kinds.add("float" if type(meant) is float and math.isfinite(meant) else "str")
    return kinds


def common_kind(kinds: set[str]) -> str:
    return "float" if kinds == {"int", "float"} else next(iter(kinds)) if len(kinds) == 1 else "str"


def as_text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def converted(value: Any, kind: ColumnType) -> Any:
    """Raises ValueError if the value is not of this type."""
    if value is None:
        return None
    if kind == "str" or (isinstance(kind, list) and isinstance(kind[0], str)):
        value = as_text(value)
    elif isinstance(value, str) and kind != "datetime":
        value = _TRUTH[value.lower()] if value.lower() in _TRUTH else float(value)
    return check_for(kind)(bool(value) if kind == "bool" and value in (0, 1) else value)


class LabelDigest:
    """Of each item's `item` and kept columns, in order. Filing takes it from the file, and `verify` from records."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, label: Sequence[Any]) -> None:
        self._hash.update(msgspec.json.encode(label))

    def __str__(self) -> str:
        return self._hash.hexdigest()
