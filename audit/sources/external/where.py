"""Evaluating `where` on the rows of a file."""

from dataclasses import replace

import polars as pl

from audit.expressions.syntax import names_in
from audit.protocol.model import Protocol
from audit.sources.external.keys import file_columns
from audit.sources.external.records import Condition, with_times_as_text


def where_for(protocol: Protocol) -> Condition:
    def condition(source: str, frame: pl.DataFrame) -> pl.Series:
        from audit.expressions.evaluation import Scope
        from audit.tables.records import table_of

        used = {name: kind for name, kind in file_columns(protocol).items() if name in names_in(source)}
        parts = with_times_as_text(frame.select(*used)).iter_slices() if used else ()
        table = table_of(([column.to_list() for column in part] for part in parts), used)
        truth = Scope(protocol.constants).leaving_out(source, replace(table, size=frame.height)).data[0]
        return pl.Series(truth, nan_to_null=True).cast(pl.Boolean)

    return condition
