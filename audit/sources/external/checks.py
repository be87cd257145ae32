"""Mistakes in the options under `external`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from audit import registry
from audit.errors import suggest
from audit.formats.names import matches
from audit.protocol.base import ColumnType, Finding
from audit.protocol.model import Protocol
from audit.protocol.typecheck import condition_findings
from audit.sources.external.keys import (
    KINDS,
    Counts,
    External,
    file_columns,
    file_names,
    is_pattern_pair,
    kind_of,
    options_of,
)
from audit.sources.external.shapes import FIELD, fields

_AT = ("acquire", "external")


def external_findings(protocol: Protocol) -> Iterator[Finding]:
    options = options_of(protocol)
    if not (
        protocol.design.replicates or protocol.design.items or protocol.stopping.records or protocol.stopping.units
    ):
        remedy = "Give `stopping: {units: {COLUMN: N}}`, `stopping: {records: N}` or `design.replicates`."
        yield Finding(("acquire",), "no-stopping-rule", "Imported data need a planned size.", remedy)
    columns = file_columns(protocol)
    if options.where:
        yield from _where_findings(protocol, options.where, columns)
    for name in options.private:
        if name in protocol.design.names:
            problem = f"`{name}` is a factor, and factors are stored."
            yield Finding((*_AT, "private", name), "private-factor", problem, "Declare it under `columns`.")
    yield from _rename_findings(protocol, options, columns)
    yield from _count_findings(protocol, options)
    yield from _shape_findings(protocol, options, columns)
    if options.format and options.format not in (formats := registry.names("format")):
        problem = f"There is no format `{options.format}`."
        yield Finding((*_AT, "format"), "unknown-format", problem, suggest(options.format, formats))


def _where_findings(protocol: Protocol, where: str, columns: Mapping[str, ColumnType]) -> Iterator[Finding]:
    # Any level may be named, since `where` is the way to leave out those that are not declared.
    plain = {kind: declared for declared, kind in reversed(KINDS.items())}
    types = {name: plain.get(kind_of(declared), "str") for name, declared in columns.items()}
    for finding in condition_findings(where, (*_AT, "where"), types, protocol.constants):
        hint = " A column that is not to be stored goes under `private`." if finding.code == "unknown-name" else ""
        yield finding._replace(remedy=finding.remedy + hint)


def _rename_findings(protocol: Protocol, options: External, columns: Mapping[str, Any]) -> Iterator[Finding]:
    names, renamed = file_names(protocol), set()
    sources = Counter(names.values())
    for old, new in options.rename.items():
        at, (ours, theirs) = (*_AT, "rename", old), (new, old) if new in columns else (old, new)
        if is_pattern_pair(old, new) and any(matches(new, name) for name in columns):
            continue
        if ours not in columns:
            yield Finding(at, "unknown-column", f"There is no declared column `{new}`.", suggest(new, columns))
        elif ours in renamed or sources[theirs] > 1:
            problem = f"`{ours}` would come from two columns, or share `{theirs}` with another."
            yield Finding(at, "repeated-column", problem, "Give each declared column one source of its own.")
        renamed.add(ours)


def _shape_findings(protocol: Protocol, options: External, columns: Mapping[str, Any]) -> Iterator[Finding]:
    for at, long in enumerate(options.long):
        if long.into not in columns or long.into in options.long_fields:
            problem = f"There is no declared column `{long.into}` to take the values."
            yield Finding((*_AT, "long", at, "into"), "unknown-column", problem, suggest(long.into, columns))
        if set(fields(long.columns)) != set(options.long_fields):
            problem = f"`{long.columns}` and `{options.long[0].columns}` have different names in braces."
            yield Finding((*_AT, "long", at, "columns"), "bad-value", problem, "Give each the same ones.")
    names = [*columns, *file_names(protocol).values()]
    # A wide column is known only by its template until the data come.
    wide = [FIELD.sub("*", long.columns) for long in options.long]
    for key in options.recode:
        if not any(matches(key, name) or matches(name, key) for name in [*names, *wide]):
            problem = f"No declared column {'fits' if '*' in key else 'is called'} `{key}`."
            yield Finding((*_AT, "recode", key), "unknown-column", problem, suggest(key, columns))


def _count_findings(protocol: Protocol, options: External) -> Iterator[Finding]:
    at, stored = (*_AT, "counts"), protocol.record_columns
    for name in options.count_columns:
        if name in stored:
            problem = f"`{name}` holds counts, and a row becomes that many records without it."
            yield Finding(at, "stored-count", problem, "Remove it from `columns`.")
    if not isinstance(counts := options.counts, Counts):
        return
    if counts.into not in stored:
        problem = f"There is no declared column `{counts.into}`."
        yield Finding((*at, "into"), "unknown-column", problem, suggest(counts.into, stored))
        return
    kind = stored[counts.into]
    for name, value in counts.columns.items():
        if value is None and counts.into not in protocol.design.names:
            continue
        types = {"float": (int, float), "int": (int,), "bool": (bool,), "str": (str,)}.get(str(kind), ())
        if not (value in kind if isinstance(kind, list) else type(value) in types):
            remedy = suggest(value, kind) if isinstance(kind, list) else f"Give a value of type {kind}."
            yield Finding((*at, "columns", name), "unknown-level", f"`{counts.into}` cannot be `{value}`.", remedy)
