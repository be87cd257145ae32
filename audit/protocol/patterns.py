"""Patterns such as `Q5_*`, under `columns` and among a function's arguments in `derive` and `exclude`.

A filing keeps them as written. Loading writes them out, so that nothing else has to know of them.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from audit.expressions.syntax import ExpressionError, names_in
from audit.formats.names import matches
from audit.protocol.base import ColumnType
from audit.protocol.model import Protocol

# Only a star at the end is no product. Quoted text is matched so as to pass over it.
_ARGUMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])(?P<pattern>[^\W\d]\w*\*)(?=\s*[,)\]])""")
_LEAST = re.compile(r"\bleast\s*=\s*(\d{1,3})\b")


def with_patterns_written_out(protocol: Protocol, found: Sequence[str] | None) -> Protocol:
    """`found` are the columns that fitted a pattern in the first import, or None before it.

    Until then a pattern declares the names that the protocol uses, and a stand-in is there for the unknown others.
    """
    written = protocol.with_patterns or {key: getattr(protocol, key) for key in ("columns", "derive", "exclude")}
    patterns = {name: kind for name, kind in written["columns"].items() if "*" in name}
    sources = [*written["derive"].values(), *written["exclude"].values()]
    listed = {match["pattern"] for source in sources for match in _ARGUMENT.finditer(source)} - {None}
    if not (patterns or listed):
        return protocol
    columns = {name: kind for name, kind in written["columns"].items() if name not in patterns}
    rehearsed = _rehearsed(protocol)
    taken = {*columns, *protocol.design.names, *protocol.constants, *protocol.derive, *protocol.endpoints}
    taken |= set(protocol.acquire.withheld_columns)
    for name in [*(found or ()), *_used(protocol, sources), *(rehearsed if found is None else ())]:
        if name not in taken and (pattern := next((each for each in patterns if matches(each, name)), None)):
            columns.setdefault(name, patterns[pattern])
    stand_ins = {}
    for name in sorted({each.replace("*", "any") for each in {*listed, *patterns}}) if found is None else ():
        needed = not columns or any(matches(each, name) for each in listed)
        pattern = next((each for each in patterns if matches(each, name)), None)
        if needed and pattern and name not in columns and not any(matches(pattern, each) for each in rehearsed):
            stand_ins[name] = _unbounded(patterns[pattern])
    columns |= stand_ins
    expressions = {
        key: {name: _spelt(source, list(columns), list(stand_ins)) for name, source in written[key].items()}
        for key in ("derive", "exclude")
    }
    copy = protocol.model_copy(update={"columns": columns, **expressions})
    copy.__dict__.pop("record_columns", None)
    copy._with_patterns, copy._stand_ins = written, list(stand_ins)
    copy._open_patterns = patterns if found is None else {}
    return copy


def _used(protocol: Protocol, sources: list[str]) -> Iterator[str]:
    sources = [_ARGUMENT.sub(lambda match: "0" if match["pattern"] else match[0], source) for source in sources]
    for endpoint in protocol.endpoints.values():
        if not (endpoint.source or endpoint.gathered):
            yield from (*endpoint.by, *endpoint.cluster, *(name for name in endpoint.unit if name != "record"))
            yield from (*endpoint.splits.values(), *endpoint.named_columns.values())
            sources += endpoint.expressions
    for source in sources:
        with suppress(ExpressionError):  # which the checks report
            yield from names_in(source)


def _rehearsed(protocol: Protocol) -> list[str]:
    scenarios = protocol.rehearsal.scenarios.values() if protocol.rehearsal else ()
    return [name for scenario in scenarios for name in scenario.columns]


def _unbounded(kind: ColumnType) -> ColumnType:
    """The number of columns is unknown, so their levels put no bound on a sum."""
    return "float" if isinstance(kind, list) and all(type(level) in (int, float) for level in kind) else kind


def _spelt(source: str, columns: list[str], stand_ins: list[str]) -> str:
    least = max(map(int, _LEAST.findall(source)), default=2)

    def names(match: re.Match[str]) -> str:
        fitting = [name for name in columns if match["pattern"] and matches(match["pattern"], name)]
        fitting += [name for name in fitting if name in stand_ins] * (least - len(fitting))
        # A pattern that fits nothing is reported as an unknown name.
        return ", ".join(fitting) or (match[0].replace("*", "_") if match["pattern"] else match[0])

    return _ARGUMENT.sub(names, source)
