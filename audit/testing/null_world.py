"""Invented records in which nothing depends on anything, and a way to put a method to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from audit.judge.context import Context
from audit.judge.engine import Engine
from audit.methods.contract import Method
from audit.protocol.model import Protocol
from audit.protocol.typecheck import analysis_findings, column_types, with_defaults
from audit.tables.arrays import Array, floats
from audit.tables.columns import Column, Table, VariesError

SIZE = 96
CELLS = 16  # any run of this many records has every arm, dose and site
COLUMNS: dict[str, Any] = {
    "y": "float",
    "x": "float",
    "count": "int",
    "hit": "bool",
    "choice": ["red", "green", "blue"],
    "arm": ["a", "b"],
    "dose": [1, 2, 4, 8],
    "site": ["north", "south", "west"],  # the last has no records
    "subject": "int",
    "pair": "int",
}
MEASURED = ("y", "x", "count", "hit", "choice")
Records = dict[str, Array]  # each column as (data sets or 1, rows), with text as positions
Answers = dict[str, Array]  # each result as (data sets, groups)


def null_records(sets: int = 1, seed: int = 0) -> Records:
    random, shape, row = np.random.default_rng(seed), (sets, SIZE), np.arange(SIZE)[None]
    return {
        "y": random.normal(size=shape),
        "x": random.normal(size=shape),
        "count": random.poisson(1, shape),
        "hit": random.integers(2, size=shape),
        "choice": random.integers(3, size=shape),
        "arm": row % 2,
        "dose": 2 ** (row // 2 % 4),
        "site": row // 8 % 2,
        "subject": row,
        "pair": row // 2,
    }


def answers(
    endpoints: Mapping[str, Method], records: Records, context: Context, weight: Array | None = None, **keys: Any
) -> Answers:
    """The results of the last endpoint. `keys` are more keys of the protocol."""
    document = {
        "format": 1,
        "id": "check",
        "title": "A check of a method",
        "foreknowledge": "none",
        "acquire": "external",
        "columns": COLUMNS,
        "endpoints": dict(endpoints),
        "predictions": {"none": {"claim": "None.", "criteria": {"none": "True"}}},
    }
    protocol = Protocol.model_validate(document | keys)
    if findings := list(analysis_findings(protocol)):
        raise AssertionError(f"These keys cannot be filed. {findings[0].problem} {findings[0].remedy}")
    columns = {
        name: Column(floats(records[name]), kind.kind, kind.levels if kind.kind == "text" else None)
        for name, kind in column_types(COLUMNS).items()
    }
    table = Table(records["y"].shape[1], columns, weight=weight)
    return _computed(with_defaults(protocol), table, context)


def _computed(protocol: Protocol, table: Table, context: Context) -> Answers:
    try:
        last = Engine(protocol, table, context).compute()[list(protocol.endpoints)[-1]]
    except VariesError:
        if table.batch == 1:
            raise
        each = [_computed(protocol, table.data_set(index), context) for index in range(table.batch)]
        return {name: np.concatenate([own[name] for own in each]) for name in each[0]}
    return {name: np.broadcast_to(column.data, (table.batch, last.size)) for name, column in last.results.items()}
