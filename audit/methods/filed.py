"""Observed means beside a pinned table of filed values."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import Field

from audit.errors import InputError, suggest
from audit.expressions.kinds import Type, seconds
from audit.expressions.results import COUNT, DESCRIPTIVE, ERROR, ESTIMATE, HIGH, LOW
from audit.lazy import np
from audit.methods.contract import Reducing
from audit.methods.mean import INTERVAL, Interval, means_of_groups
from audit.methods.planning import Read
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits
from audit.protocol.base import Finding, Level, Pin, Text
from audit.tables.columns import Column, Table, close, column_of, matches


class Filed(Reducing):
    """Observed means beside values that were filed in a table. `residual` is observed minus filed. A row on one side
    only has no residual."""

    table: Pin = Field(description="A CSV file with a header: the `by` columns, and the filed values.")
    column: Text = Field("value", description="The table's column of filed values.")
    interval: Interval = INTERVAL

    revision = 2
    gives = {
        "value": ESTIMATE,
        "filed": DESCRIPTIVE,
        "residual": DESCRIPTIVE,
        "se": ERROR,
        "low": LOW,
        "high": HIGH,
        "n": COUNT,
    }

    @property
    def traits(self) -> Traits:
        return Traits(leans_as_rows=self.interval == "skew-robust", tests_a_sum=True)

    def check_files(self, keys: Mapping[str, Type], read: Read) -> Iterator[Finding]:
        try:
            _read_filed(self, read(self.table), keys)
        except InputError as error:
            yield Finding(("table",), error.code, error.problem, error.remedy)

    def expected_rows(self, source: Table, read: Read) -> list[Table]:
        """The filed rows are expected of the records, as the cells of a design are."""
        columns = {name: source.columns[name] for name in self.by}
        rows = _read_filed(self, read(self.table), {name: Type(column.kind) for name, column in columns.items()})
        keys = {
            name: replace(column_of([row[index] for row in rows], column.labels or ()), kind=column.kind)
            for index, (name, column) in enumerate(columns.items())
        }
        return [Table(len(rows), keys, {"value": column_of(list(rows.values()))})]

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        (table,), groups = self.expected_rows(sample.source, setting.read), sample.groups
        ours, theirs = matches(groups.keys, table.keys, (groups.size, table.size))
        filed = np.full((1, groups.size), np.nan)
        filed[:, ours] = table.results["value"].data[:, theirs]
        results = means_of_groups(sample, setting, self.interval, "skewed-filed-units")
        value = results.get("value", filed * np.nan)
        assert not isinstance(value, Column)
        return {**results, "filed": filed, "residual": np.where(close(value, filed), 0.0, value - filed)}


def _read_filed(endpoint: Filed, content: bytes, keys: Mapping[str, Type]) -> dict[tuple[Level, ...], float]:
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
