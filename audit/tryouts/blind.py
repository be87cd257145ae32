"""Trying a draft on data files without showing the effect.

Shuffled labels hide a difference, and not a mean or a rate. So no estimate is shown at all, only whether there was one.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from audit.expressions.syntax import names_in
from audit.formats.cells import Notation
from audit.protocol.derived import stored_behind
from audit.protocol.model import Protocol
from audit.sources.external.items import with_items
from audit.sources.external.keys import outcome_columns, size_problem
from audit.sources.external.records import cell_counts, read_tables, write_records
from audit.sources.external.where import where_for
from audit.standing.plans import roles_of
from audit.store.judgement import EndpointTable
from audit.tryouts.outcome import TryoutResult
from audit.tryouts.telling import Telling


def read_blind(protocol: Protocol, files: Sequence[Any], notation: Notation, copy: Path, result: TryoutResult) -> bytes:
    """The records with their labels shuffled. Sizes and missing values go into the result."""
    intake = with_items(read_tables(protocol, files, notation, where_for(protocol)), protocol, copy)
    records, factors = intake.records, protocol.design.names
    if not (telling := Telling(protocol)).size:
        result.size, result.left_out = records.height, intake.left_out
        gaps = {column.name: column.null_count() for column in records if column.name not in telling.gaps}
        result.missing = {name: count for name, count in gaps.items() if count}
    if not (telling.size or telling.reads(factors)):
        cells = cell_counts(records, factors)
        if factors:
            result.sizes = [{**cell, "records": cells.get(tuple(cell.values()), 0)} for cell in protocol.design.cells]
        result.size_problem = None if protocol.stopping.sequential else size_problem(protocol, records.height, cells)
    write_records(_shuffled(protocol, records), text := io.BytesIO())
    return text.getvalue()


def _shuffled(protocol: Protocol, records: pl.DataFrame) -> pl.DataFrame:
    """A label that varies within a unit is shuffled there, and any other between whole units, so the design holds."""
    roles, random = roles_of(protocol), np.random.default_rng()
    named = (name for each in protocol.endpoints.values() for name in (*each.unit, *protocol.unit))
    units = [name for name in dict.fromkeys(named) if name in records.columns]
    outcomes = outcome_columns(protocol)
    # A rule that sets an outcome against another column could count the effect.
    rules = (stored_behind(protocol, names_in(rule)) for rule in protocol.exclude.values())
    compared = {*roles.factors, *roles.labels}.union(*(names - outcomes for names in rules if names & outcomes))
    labels = [name for name in records.columns if name in compared and name not in units]
    unit = records[units[0]].rank("dense").fill_null(0).to_numpy() if units else np.arange(records.height)
    _, first, unit = np.unique(unit, return_index=True, return_inverse=True)
    between = first[random.permutation(len(first))][unit]
    within = np.empty_like(between)
    within[np.argsort(unit, kind="stable")] = np.lexsort((random.random(len(unit)), unit))
    return records.with_columns(
        records[name].gather(between if records[name].equals(records[name].gather(first[unit])) else within)
        for name in labels
    )


def blind(protocol: Protocol, result: TryoutResult) -> None:
    """Takes out of an analysed tryout whatever tells of an outcome's values."""
    telling = Telling(protocol)
    keys, result.uncounted = telling.keys, telling.rules
    result.excluded = {name: count for name, count in result.excluded.items() if name not in result.uncounted}
    result.endpoints = {name: _without_values(table, keys) for name, table in result.endpoints.items()}


def _without_values(table: EndpointTable, outcomes: set[str]) -> EndpointTable:
    """Groups that an outcome makes would show its values, so such a table loses its rows."""
    rows = [
        {key: x if key in table.by else "no answer" if x is None else "computed" for key, x in row.items()}
        for row in table.rows
        if outcomes.isdisjoint(table.by)
    ]
    # Other notes can tell of the values, as one does that a rate is near 0 or 1.
    causes = [each for each in table.caveats if each.code == "undetermined"]
    return replace(table, rows=rows, caveats=causes, notes=[], dropped=0)
