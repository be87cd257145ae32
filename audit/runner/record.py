"""Checks what a trial returned against the declared columns, and writes it as records.

Worker processes import this, so it loads nothing heavy.
"""

import math
import sys
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from numbers import Integral, Real
from typing import Any

from msgspec.json import Encoder

from audit.errors import suggest

_LARGEST_INTEGER = 2**53
# How JSON carries a custom result that is NaN or infinite.
NOT_FINITE = {"finite": False}


class RecordMismatchError(Exception):
    """A trial's result does not match `columns`."""


def plain(value: Any) -> Any:
    """An array or scalar of NumPy's, or of a library like it, as Python's own values. What is masked is None."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        # Python has no long double, and `tolist` turns nanoseconds into bare integers.
        nearest = {"f": "float64", "c": "complex128", "M": "datetime64[us]", "m": "timedelta64[us]"}
        if value.dtype.kind in nearest and value.dtype != "float64":
            value = value.astype(nearest[value.dtype.kind])
    return value.tolist()


def _single(value: Any) -> Any:
    value = plain(value)
    while type(value) is list and len(value) == 1:
        [value] = value
    return _single(value) if hasattr(value, "tolist") else value


def _is_missing(value: Any) -> bool:
    try:
        # NaN and NaT differ from themselves.
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA cannot say
        return True


def _float(value: Any) -> float:
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise ValueError
    if math.isinf(value):
        raise ValueError
    return float(value)


def _int(value: Any) -> int:
    whole = type(value) is int or (isinstance(value, Integral | float) and not isinstance(value, bool))
    if not whole or abs(value) > _LARGEST_INTEGER or value != int(value):
        raise ValueError
    return int(value)


def _exactly(kind: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            raise ValueError
        return kind(value)

    return check


def _datetime(value: Any) -> str:
    """ISO 8601 in UTC. A time with no zone is taken as UTC."""
    if not isinstance(value, str | date):
        raise ValueError
    moment = datetime.fromisoformat(value if isinstance(value, str) else value.isoformat())
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat() + "Z"


def _one_of(allowed: list[Any]) -> Callable[[Any], Any]:
    return lambda value: allowed[allowed.index(value)]


_CHECKS = {"float": _float, "int": _int, "bool": _exactly(bool), "str": _exactly(str), "datetime": _datetime}
_WANTED = {"float": "a finite number", "int": "a whole number up to 2^53", "bool": "true or false", "str": "text"}


def check_for(kind: str | list[Any]) -> Callable[[Any], Any]:
    """Gives a value as a column of this type stores it, or raises ValueError."""
    return _CHECKS[kind] if isinstance(kind, str) else _one_of(kind)


class RecordEncoder:
    def __init__(self, columns: Mapping[str, str | list[Any]]) -> None:
        self._columns = columns
        self._checks = {name: check_for(kind) for name, kind in columns.items()}
        self._encode = Encoder().encode

    def lines(self, label: dict[str, Any], returned: Any) -> bytes:
        """A trial's records as JSON Lines. `label` holds its factors, `replicate` and `seed`."""
        if not isinstance(returned, list | tuple):
            return self._line(label, returned)
        # A trial that vanished would be an exclusion that nobody filed.
        return b"".join(self._line(label, record) for record in returned) or self.missing(label)

    def missing(self, label: dict[str, Any]) -> bytes:
        return self._line(label, dict.fromkeys(self._columns))

    def _line(self, label: dict[str, Any], given: Any) -> bytes:
        if type(given) is not dict and not isinstance(given, Mapping):
            raise RecordMismatchError(f"It returned {given!r:.60}, not a mapping of {', '.join(self._columns)}.")
        if given.keys() != self._checks.keys():
            self._check_names(label, given)
        record = dict(label)
        for name, check in self._checks.items():
            value = given[name]
            if hasattr(value, "tolist"):
                value = _single(value)
            try:
                record[name] = None if _is_missing(value) else check(value)
            except (ValueError, OverflowError):
                kind = self._columns[name]
                wanted = _WANTED.get(kind, "a date and time") if isinstance(kind, str) else f"one of {kind}"
                raise RecordMismatchError(f"Column `{name}` must be {wanted}, and got {value!r:.60}.") from None
        return self._encode(record) + b"\n"

    def _check_names(self, label: dict[str, Any], given: Mapping[Any, Any]) -> None:
        for name in given:
            if name in label and given[name] != label[name]:
                raise RecordMismatchError(f"Column `{name}` is {given[name]!r:.60}, and the trial had {label[name]!r}.")
            if name not in label and name not in self._columns:
                raise RecordMismatchError(f"Column `{name}` is not declared. {suggest(name, self._columns)}")
        if absent := [name for name in self._columns if name not in given]:
            raise RecordMismatchError(f"Column `{absent[0]}` is absent. Return None for a missing value.")
