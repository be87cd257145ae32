"""R's own files, holding one data frame."""

import warnings
from datetime import UTC, date, datetime, timedelta
from typing import Any

from audit.formats.cells import Cells, TableError
from audit.formats.contract import Format, library
from audit.formats.files import DataFile

_PACKED = (b"\xfd7zXZ", b"BZh")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Vector(list[Any]):
    """A column that knows its value labels."""

    labels: dict[Any, str] = {}


class _Frame(dict[str, Any]):
    pass


class RData(Format):
    title, suffixes = "R", (".rds", ".rdata", ".rda")
    signature = (b"X\n\0\0\0", b"RDX2\n", b"RDX3\n")

    def recognises(self, file: DataFile) -> bool:
        return super().recognises(file) or (file.suffix in self.suffixes and file.start.startswith(_PACKED))

    def read(self, file: DataFile) -> Cells:
        rdata = library("rdata", extra="r")
        with warnings.catch_warnings(action="ignore"):  # of classes such as a tibble's, which change nothing
            try:
                parsed = rdata.parser.parse_data(file.data, extension=".rds" if file.suffix == ".rds" else ".rda")
                found = rdata.conversion.convert(parsed, _CLASSES, default_encoding=file.notation.encoding)
            except Exception as error:  # rdata raises whatever a damaged file happens to cause
                raise ValueError(error) from None
        objects = found.values() if type(found) is dict else [found]
        if len(frames := [each for each in objects if isinstance(each, _Frame)]) != 1:
            problem = f"This file holds {len(frames)} data frames, and one is needed."
            raise TableError("not-a-table", problem, "Save the data frame alone, with `saveRDS`.")
        columns = {name: _listed(frames[0][name]) for name in file.wanted.among(list(frames[0]))}
        labels = {name: column.labels for name, column in columns.items() if isinstance(column, _Vector)}
        return Cells(columns, labels=labels, header=list(frames[0]), typed=True)


def _listed(vector: Any) -> list[Any]:
    """rdata gives arrays, masked where R has NA, and labelled arrays for vectors with names."""
    if isinstance(vector, list):
        return vector
    if isinstance(vector, dict):
        raise ValueError("a column is itself a table")
    values: list[Any] = (vector.values if hasattr(vector, "coords") else vector).tolist()
    # `scale` leaves a matrix of one column.
    values = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in values]
    return [None if value != value else value for value in values]


def _frame(columns: Any, attributes: Any) -> _Frame:
    if len(columns) < len(attributes["names"]):
        raise ValueError("two columns have the same name")
    return _Frame({str(name): column for name, column in columns.items()})


def _factor(codes: Any, attributes: Any) -> list[Any]:
    levels = _listed(attributes["levels"])
    return [None if code is None else levels[int(code) - 1] for code in _listed(codes)]


def _dates(days: Any, attributes: Any) -> list[date | None]:
    return [None if day is None else (_EPOCH + timedelta(days=day)).date() for day in _listed(days)]


def _times(seconds: Any, attributes: Any) -> list[datetime | None]:
    return [None if second is None else _EPOCH + timedelta(seconds=second) for second in _listed(seconds)]


def _whole(bits: Any, attributes: Any) -> list[int | None]:
    """bit64 keeps whole numbers in the bits of doubles, with the smallest for NA."""
    return [None if value == -(2**63) else value for value in bits.astype("<f8").view("<i8").tolist()]


def _labelled(codes: Any, attributes: Any) -> _Vector:
    """As haven keeps SPSS's and Stata's columns."""
    missing, span = (_listed(attributes.get(key, [])) for key in ("na_values", "na_range"))
    absent = (code is None or code in missing or (span and span[0] <= code <= span[1]) for code in _listed(codes))
    vector = _Vector(None if gone else code for code, gone in zip(_listed(codes), absent, strict=True))
    if hasattr(labels := attributes.get("labels"), "coords"):
        vector.labels = dict(zip(_listed(labels), map(str, labels.coords[labels.dims[0]].values), strict=True))
    return vector


_CLASSES = {
    "data.frame": _frame,
    "factor": _factor,
    "Date": _dates,
    "POSIXct": _times,
    "integer64": _whole,
    "haven_labelled": _labelled,
}
