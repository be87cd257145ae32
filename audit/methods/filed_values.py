"""The pinned table of a `filed` endpoint."""

import csv
import io
import math
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from audit.errors import InputError, suggest
from audit.expressions.kinds import Type, seconds
from audit.methods.endpoints import Filed
from audit.protocol.base import Finding, Level
from audit.protocol.typecheck import Analysis

if TYPE_CHECKING:
    from audit.protocol.model import Protocol


def filed_findings(protocol: "Protocol", read: Callable[[str], bytes]) -> Iterator[Finding]:
    """Checks each table at filing, since it cannot be mended afterwards."""
    tables = {name: endpoint for name, endpoint in protocol.endpoints.items() if isinstance(endpoint, Filed)}
    shapes = Analysis(protocol).shapes if tables else {}
    for name, endpoint in tables.items():
        try:
            if shape := shapes[name]:
                read_filed(endpoint, read(endpoint.table), shape.keys)
        except InputError as error:
            yield Finding(("endpoints", name, "table"), error.code, error.problem, error.remedy)


def read_filed(endpoint: Filed, content: bytes, keys: Mapping[str, Type]) -> dict[tuple[Level, ...], float]:
    def refuse(problem: str, remedy: str) -> InputError:
        return InputError("bad-filed-table", f"{endpoint.table}: {problem}", remedy)

    try:
        reader = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if any(row)]
    except (UnicodeDecodeError, csv.Error) as error:
        raise refuse(f"{error}.", "Save it as CSV in UTF-8.") from None
    if len(lines) < 2:
        raise refuse("there are no values.", "Give a header and at least one row.")
    header, wanted = lines[0][1], [*keys.items(), (endpoint.column, Type("number"))]
    for name, _ in wanted:
        if header.count(name) != 1:
            raise refuse(f"the header must have `{name}` once.", suggest(name, header))
    values: dict[tuple[Level, ...], float] = {}
    for line, row in lines[1:]:
        if len(row) != len(header):
            raise refuse(f"line {line} has {len(row)} cells, and the header {len(header)}.", "Make them agree.")
        cells = []
        for name, kind in wanted:
            try:
                cells.append(_cell(row[header.index(name)], kind))
            except (ValueError, KeyError):
                remedy = suggest(row[header.index(name)], kind.levels) if kind.levels else f"Give {kind}."
                raise refuse(f"line {line} has `{row[header.index(name)]}` under `{name}`.", remedy) from None
        if tuple(cells[:-1]) in values:
            raise refuse(f"line {line} repeats the keys of an earlier one.", "Add a `by` column, or remove the line.")
        values[tuple(cells[:-1])] = float(cells[-1])
    return values


def _cell(text: str, kind: Type) -> Level:
    value: Level = text
    if kind.kind == "truth":
        value = {"true": True, "1": True, "false": False, "0": False}[text.lower()]
    elif kind.kind == "time":
        value = seconds(text)
    elif kind.kind != "text" and not math.isfinite(value := float(text)):
        raise ValueError
    if kind.levels is not None and value not in kind.levels:
        raise ValueError
    return value
