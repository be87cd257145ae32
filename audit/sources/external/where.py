"""Evaluating `where` on the rows of a file."""

import polars as pl

from audit.protocol.model import Protocol
from audit.sources.external.keys import file_columns
from audit.sources.external.records import Condition


def where_for(protocol: Protocol) -> Condition:
    def condition(source: str, frame: pl.DataFrame) -> pl.Series:
        from audit.tables.records import row_condition

        return row_condition(source, frame, file_columns(protocol), protocol.constants)

    return condition
