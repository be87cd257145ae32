"""Data frames of pandas and of polars."""

from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl
from typing_extensions import TypeIs

from audit.formats.cells import Cells, Column, TableError

if TYPE_CHECKING:
    import pandas

Frame: TypeAlias = "pl.DataFrame | pl.LazyFrame | pandas.DataFrame"


def is_frame(value: object) -> TypeIs[Frame]:
    """Without importing pandas, which is slow."""
    kinds = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__)
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or ("pandas", "DataFrame") in kinds


def frame_cells(frame: Any) -> Cells:
    """A pandas index counts as columns where it has names."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return Cells(frame.lazy().collect().to_dict(), typed=True)
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns: dict[str, Column] = {str(name): _values(frame.index.get_level_values(name)) for name in index}
    for name, column in frame.items():
        text = "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
        if text in columns:
            raise TableError("duplicate-column", f"Two columns are called `{text}`.", "Rename or remove one of them.")
        columns[text] = _values(column)
    return Cells(columns, typed=True)


def _values(column: Any) -> Column:
    """polars would need pyarrow for anything but NumPy's own numbers."""
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if column.dtype.kind == "m":
        return [None if absent else x.total_seconds() for x, absent in zip(column, column.isna(), strict=True)]
    return [None if absent else value for value, absent in zip(column.tolist(), column.isna(), strict=True)]
