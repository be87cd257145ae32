"""Judging plain rows under a small protocol, without a ledger."""

import json

from audit.judge.context import Context
from audit.judge.verdicts import judge
from audit.protocol.model import Protocol
from audit.protocol.parsing import parse
from audit.protocol.typecheck import analysis_findings, with_defaults
from audit.tables.records import read_records

TYPES = {bool: "bool", int: "int", float: "float", str: "str"}


def protocol_of(endpoints, criteria=("True",), **keys):
    """Imported data, unless `acquire` says otherwise. Each criterion is labelled by its position."""
    document = {
        "format": 1,
        "id": "study",
        "title": "A study",
        "foreknowledge": "none",
        "acquire": "external",
        "endpoints": endpoints,
        "predictions": {"claim": {"claim": "So.", "criteria": {f"c{i}": rule for i, rule in enumerate(criteria)}}},
    }
    return parse(Protocol, json.dumps(document | keys, ensure_ascii=False).encode(), "study.yaml")


def rows_of(**columns):
    lists = [column.tolist() if hasattr(column, "tolist") else column for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def table_of(rows, protocol):
    return read_records("".join(json.dumps(row) + "\n" for row in rows).encode(), protocol)


def checked(rows, endpoints, criteria=("True",), **keys):
    """A protocol without mistakes, whose undeclared columns take their types from the rows."""
    factors = keys.get("design", {}).get("factors", {})
    given = {*(factors[0] if isinstance(factors, list) else factors), *(("replicate", "seed") * ("acquire" in keys))}
    found = {k: TYPES[type(v)] for row in rows[:1000] for k, v in row.items() if v is not None and k not in given}
    protocol = protocol_of(endpoints, criteria, **keys | {"columns": found | keys.get("columns", {})})
    assert [found for found in analysis_findings(protocol) if found.code != "no-r"] == []
    return with_defaults(protocol)


def judged(rows, endpoints, criteria=("True",), context=None, **keys):
    protocol = checked(rows, endpoints, criteria, **keys)
    return judge(protocol, table_of(rows, protocol), context or Context())


def results(rows, endpoint, **keys):
    """The first result row of one endpoint."""
    return judged(rows, {"it": endpoint}, **keys).endpoints["it"].rows[0]


def outcome(rows, endpoints, rule, **keys):
    return judged(rows, endpoints, [rule], **keys).predictions["claim"].criteria["c0"]


def simulated(factors, replicates, **design):
    """The keys of a protocol whose trials the runner made."""
    return {"acquire": {"python": "model.py:trial"}, "design": {"factors": factors, "replicates": replicates, **design}}
