"""Many data sets at once, through the path that a rehearsal takes."""

import numpy as np

from audit.judge.engine import Engine
from audit.judge.verdicts import decide
from audit.tables.columns import Column, Table
from tests.judge.helpers import checked, rows_of


def verdicts_of(columns, endpoints, rule, **keys):
    """Each column is (rows,), or (data sets, rows)."""
    columns = {name: np.atleast_2d(values) for name, values in columns.items()}
    protocol = checked(rows_of(**{name: values[0] for name, values in columns.items()}), endpoints, [rule], **keys)
    kinds = {"f": "number", "i": "integer", "b": "truth"}
    table = {name: Column(values.astype(float), kinds[values.dtype.kind]) for name, values in columns.items()}
    return decide(Engine(protocol, Table(columns["y"].shape[1], table)))["claim"].verdicts


def held_share(columns, endpoints, rule, **keys):
    return (verdicts_of(columns, endpoints, rule, **keys) == "held").mean()
