"""Options for data gathered elsewhere, and the rule for their size."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from audit import registry
from audit.errors import suggest
from audit.expressions.kinds import type_of_levels
from audit.expressions.syntax import ExpressionError, names_in, parse
from audit.formats.names import matches
from audit.items.keys import ITEM
from audit.methods.contract import Names
from audit.protocol.base import ColumnType, Expression, Finding, Level, Model, Name, Scalar, Text, as_list
from audit.protocol.model import CONDITIONS, Protocol
from audit.protocol.typecheck import condition_findings
from audit.sources.external.shapes import FIELD, Long, Template, fields

_AT = ("acquire", "external")
_CELLS_SHOWN = 12
_KINDS = {"float": "number", "int": "number", "bool": "truth", "str": "text", "datetime": "time"}

Declared = Literal["float", "int", "bool", "str", "datetime"] | Annotated[list[Scalar], Field(min_length=1)]
Private = dict[Name, Declared | None]


def _untyped(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    return dict.fromkeys(names) if isinstance(names, list) and all(isinstance(n, str) for n in names) else value


class Unique(Model):
    by: Names = Field(min_length=1, description="The columns that identify a row. Undeclared ones are private text.")
    keep: Literal["first", "last"] | None = Field(None, description="Which repeat stays. Without it, one is refused.")


class Counts(Model):
    """A column of counts for each value of an outcome."""

    into: Name = Field(description="The declared column that holds the outcome.")
    columns: dict[Text, Scalar | None] = Field(
        min_length=1, description="Each column of counts, and the value that it counts; `null` counts missing answers."
    )


def _list_formats(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [{"enum": registry.names("format")}, {"type": "null"}]


class External(Model):
    format: Text | None = Field(
        None, description="The files' format. Without it, each file's is recognised.", json_schema_extra=_list_formats
    )
    from_path: Template | None = Field(None, description="Columns that a file's path holds: `{arm}/{subject}.json`.")
    recode: dict[Text, dict[Scalar, Scalar | None]] = Field(
        {}, description="For a column or a pattern such as `Q5_*`, each answer's value. `null` makes it missing."
    )
    long: Annotated[list[Long], BeforeValidator(as_list, json_schema_input_type=list[Long] | Long)] = Field(
        [], description="Makes a row for each of several columns."
    )
    rename: dict[Text, Text] = Field({}, description="A column's name in the files, and its name in this protocol.")
    where: Expression | None = Field(None, description="Takes only the rows for which this is true.")
    unique: Unique | None = Field(None, description="One row for each key.")
    counts: Text | Counts | None = Field(
        None, description="The column that says how many records a row stands for, or a column for each outcome."
    )
    private: Annotated[Private, BeforeValidator(_untyped, json_schema_input_type=Private | list[Name] | Name)] = Field(
        {}, description="Columns for `where`, `unique` and `join` that are never stored, with their types."
    )
    join: Names = Field([], description="The key on which the last file supplies the columns that the others lack.")
    missing_values: list[Text] | None = Field(None, description="More spellings of a missing value, such as `-99`.")
    records: Literal["stored", "hashed"] = Field("stored", description="The same as the protocol's own `records`.")

    @property
    def count_columns(self) -> list[str]:
        return list(self.counts.columns) if isinstance(self.counts, Counts) else [self.counts] if self.counts else []

    @property
    def long_fields(self) -> list[str]:
        return fields(self.long[0].columns) if self.long else []

    @property
    def key_columns(self) -> list[str]:
        """Columns that are private text unless they are declared."""
        return [*self.unique_key, *self.join, *fields(self.from_path), *self.long_fields]

    @property
    def unique_key(self) -> list[str]:
        """The rows that `long` makes of one row are no repeats of each other."""
        return list(dict.fromkeys([*self.unique.by, *self.long_fields])) if self.unique else []


def options_of(protocol: Protocol) -> External:
    options: External = protocol.acquire.own
    return options


def kind_of(declared: ColumnType) -> str:
    """`number`, `truth`, `text` or `time`."""
    return _KINDS[declared] if isinstance(declared, str) else type_of_levels(declared).kind


def pattern_columns(protocol: Protocol) -> dict[str, ColumnType]:
    """The columns that these options use, and that only a pattern declares."""
    options, declared = options_of(protocol), protocol.sought_columns
    used = [*options.key_columns, *(long.into for long in options.long)]
    with suppress(ExpressionError):  # which the checks report
        used += names_in(options.where or "0")
    known = {*declared, *protocol.design.names, *protocol.constants, *options.private}
    patterns = [(pattern, kind) for pattern, kind in reversed(declared.items()) if "*" in pattern]
    return {name: kind for name in used if name not in known for pattern, kind in patterns if matches(pattern, name)}


def file_columns(protocol: Protocol) -> dict[str, ColumnType]:
    """What the files must hold, by the protocol's names."""
    options = options_of(protocol)
    columns: dict[str, ColumnType] = {**protocol.design.levels, **protocol.sought_columns}
    columns |= {ITEM: protocol.design.item_columns[ITEM]} if ITEM in protocol.design.item_columns else {}
    for name, kind in options.private.items():
        columns[name] = kind or columns.get(name, "str")
    columns |= pattern_columns(protocol)
    for name in options.key_columns:
        columns.setdefault(name, "str")
    if isinstance(options.counts, Counts):
        columns.pop(options.counts.into, None)
    return columns | dict.fromkeys(options.count_columns, "int")


def file_names(protocol: Protocol) -> dict[str, str]:
    """Each column's name in the files. pandas writes `old: new` and dplyr `new: old`; only one of them is declared."""
    columns = file_columns(protocol)
    names = {name: name for name in columns}
    for old, new in options_of(protocol).rename.items():
        if _is_pattern_pair(old, new):
            start, _, end = new.partition("*")
            ours = (name for name in columns if name.startswith(start) and name[len(start) :].endswith(end))
            names |= {name: old.replace("*", name[len(start) : len(name) - len(end)]) for name in ours}
        else:
            names |= {new: old} if new in columns else {old: new}
    return names


def _is_pattern_pair(old: str, new: str) -> bool:
    """As in `Q5_*: threat_*`."""
    return old.count("*") == new.count("*") == 1


def mentioned_labels(protocol: Protocol, *, at_import: bool = True) -> dict[str, set[str]]:
    """The text that the protocol's expressions compare each column with."""
    sources = [options_of(protocol).where if at_import else None, *protocol.derive.values(), *protocol.exclude.values()]
    sources += [source for endpoint in protocol.endpoints.values() for source in endpoint.expressions]
    sources += [rule for p in protocol.predictions.values() for key in CONDITIONS for rule in getattr(p, key).values()]
    pairs: list[tuple[str, Any]] = []
    for node in (node for source in sources if source for node in parse(source).walk()):
        if node.op == "compare":
            names = [side.value[0] for side in node.args if side.op == "name"]
            parts = [part for side in node.args for part in (side.args if side.op == "list" else [side])]
            pairs += [(name, part.value) for name in names for part in parts if part.op == "literal"]
        elif node.op == "name":
            keyed = zip(node.keys, node.args, strict=True)
            pairs += [(key, part.value) for key, level in keyed for part in level.walk() if part.op == "literal"]
    for endpoint in protocol.endpoints.values():
        if compared := endpoint.compared:
            pairs += [(compared[0], level) for level in compared[1]]
    labels: dict[str, set[str]] = {}
    for name, label in pairs:
        if isinstance(label, str):
            labels.setdefault(name, set()).add(label)
    return labels


def outcome_columns(protocol: Protocol) -> set[str]:
    """The names that some endpoint measures, as opposed to those that only group, select or predict."""
    names: set[str] = set()
    for endpoint in protocol.endpoints.values():
        names |= endpoint.outcomes(protocol.record_columns)
    for name, source in reversed(protocol.derive.items()):
        names.update(names_in(source) if name in names else ())
    return names


def size_problem(protocol: Protocol, total: int, per_cell: Mapping[tuple[Level, ...], int]) -> str | None:
    """How imported records miss the filed size, or None. `per_cell` counts them by their factors' levels."""
    design = protocol.design
    # With items, each of them is counted.
    if not (protocol.stopping.records or (design.replicates and not design.items)):
        return None
    least, most = protocol.stopping.record_range or (design.trial_count, design.trial_count)
    wrong = []
    # A total beyond the design's means several records to a replicate, which sets no bound on a cell.
    if design.replicates and design.names and not design.items and most <= design.trial_count:
        for cell in design.cells:
            count = per_cell.get(tuple(cell.values()), 0)
            if count > design.replicates or (count < design.replicates and least == design.trial_count):
                wrong.append(f"{', '.join(f'{name}={level}' for name, level in cell.items())} has {count}")
    if least <= total <= most and not wrong:
        return None
    problem = f"There are {total} records, and the protocol plans {least if least == most else f'{least} to {most}'}"
    if not wrong:
        return f"{problem}."
    more = f"; and {len(wrong) - _CELLS_SHOWN} more cells" if len(wrong) > _CELLS_SHOWN else ""
    return f"{problem}, with {design.replicates} in a cell: {'; '.join(wrong[:_CELLS_SHOWN])}{more}."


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
    plain = {kind: declared for declared, kind in reversed(_KINDS.items())}
    types = {name: plain.get(kind_of(declared), "str") for name, declared in columns.items()}
    for finding in condition_findings(where, (*_AT, "where"), types, protocol.constants):
        hint = " A column that is not to be stored goes under `private`." if finding.code == "unknown-name" else ""
        yield finding._replace(remedy=finding.remedy + hint)


def _rename_findings(protocol: Protocol, options: External, columns: Mapping[str, Any]) -> Iterator[Finding]:
    names, renamed = file_names(protocol), set()
    sources = Counter(names.values())
    for old, new in options.rename.items():
        at, (ours, theirs) = (*_AT, "rename", old), (new, old) if new in columns else (old, new)
        if _is_pattern_pair(old, new) and any(matches(new, name) for name in columns):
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
