"""What the readers of harnesses' logs share."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from audit.formats.cells import Cells
from audit.formats.names import Wanted, identifier


def decoded(data: bytes | str) -> Any:
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        return json.loads(data)  # slower, and it takes the NaN that Python writes


def spread(name: str, value: Any) -> dict[str, Any]:
    """A score, or each part of one that has several."""
    parts = value.items() if isinstance(value, dict) else [("", value)]
    return {identifier(f"{name} {key}"): part for key, part in parts}


def as_table(rows: Sequence[Mapping[str, Any]], wanted: Wanted, aliases: Mapping[str, list[str]]) -> Cells:
    header = list({name: None for row in rows for name in row})
    needed = {*wanted.among(header), *(name for alias in wanted.among(list(aliases)) for name in aliases[alias])}
    columns = {name: [row.get(name) for row in rows] for name in header if name in needed}
    aliases = {alias: names for alias, names in aliases.items() if needed.issuperset(names)}
    return Cells(columns, range(1, len(rows) + 1), aliases=aliases, header=header, typed=True, keyed=True)
