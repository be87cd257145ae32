"""Options for data gathered elsewhere, and the rule for their size."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from audit import registry
from audit.expressions.kinds import type_of_levels
from audit.expressions.syntax import ExpressionError, names_in, parse
from audit.formats.names import matches
from audit.items.keys import ITEM
from audit.methods.contract import Names
from audit.protocol.base import ColumnType, Expression, Level, Model, Name, Scalar, Text, as_list
from audit.protocol.model import CONDITIONS, Protocol
from audit.sources.external.shapes import Long, Template, fields

_CELLS_SHOWN = 12
KINDS = {"float": "number", "int": "number", "bool": "truth", "str": "text", "datetime": "time"}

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
    return KINDS[declared] if isinstance(declared, str) else type_of_levels(declared).kind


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
        if is_pattern_pair(old, new):
            start, _, end = new.partition("*")
            ours = (name for name in columns if name.startswith(start) and name[len(start) :].endswith(end))
            names |= {name: old.replace("*", name[len(start) : len(name) - len(end)]) for name in ours}
        else:
            names |= {new: old} if new in columns else {old: new}
    return names


def is_pattern_pair(old: str, new: str) -> bool:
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
