"""From files to records, by the options under `external`."""

import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import polars as pl

from audit.errors import InputError, Problem
from audit.expressions.syntax import names_in
from audit.formats.cells import Notation, refusal
from audit.protocol.base import ColumnType, Level
from audit.protocol.model import Protocol
from audit.sources.external.faults import INDEX, Fault
from audit.sources.external.folders import data_files
from audit.sources.external.keys import Counts, External, options_of, outcome_columns
from audit.sources.external.rows import JOINED, Rows
from audit.sources.external.shapes import fields
from audit.sources.external.values import data_type

MOST_RECORDS = 20_000_000
_COUNT = "#count"
_SKIP = "Fill it in, or leave such rows out with `where` under `external`."

# An expression's truth on each row, or null where it has none.
Condition = Callable[[str, pl.DataFrame], pl.Series]
# Told how many files have been read, and how many there are.
Progress = Callable[[int, int], None]


class Intake(NamedTuple):
    records: pl.DataFrame
    digests: list[str]  # the SHA-256 of each file or frame that holds results
    paths: list[Path]  # of those that are files
    left_out: dict[str, int]  # rows, by reason
    formats: dict[str, int]  # files, by the name of their format
    skipped: dict[str, int]  # the files of a folder that are no data, by suffix
    fitted: list[str]  # the columns that only a pattern declares


def read_tables(
    protocol: Protocol,
    inputs: Sequence[Any],
    notation: Notation,
    condition: Condition,
    progress: Progress | None = None,
) -> Intake:
    """Records from files, folders and data frames.

    A fault in a row matters only if the row is kept, or if it is in a cell that decides whether it is.
    """
    options, rows = options_of(protocol), Rows(protocol, notation)
    skipped = _read(rows, inputs, options, progress)
    frame = _joined(rows, options) if options.join else _stacked(rows)
    factors = [name for name in protocol.design.names if name in rows.columns]
    if options.where:
        rows.require_sound(frame, readable=names_in(options.where))
        taken = condition(options.where, frame)
        if taken.null_count() and not protocol.drops():
            _require_decided(rows, frame.filter(taken.is_null()), factors)
        rows.left_out.update({"`where` is false": int((~taken).sum()), "`where` is undetermined": taken.null_count()})
        frame = frame.filter(taken)
    if options.unique:
        frame = _unique(rows, frame, options.unique_key, options.unique.keep)
    rows.require_sound(frame)
    _require_filled(rows, frame, [*factors, *options.count_columns])
    frame = _counted(rows, frame, options, protocol)
    _require_cells(rows, frame, protocol)
    left_out = {reason: count for reason, count in rows.left_out.items() if count}
    if frame.is_empty():
        reasons = "".join(f" Left out: {count} ({reason})." for reason, count in left_out.items())
        raise InputError("no-records", f"The files hold no records.{reasons}", "Nothing was recorded.")
    stored = {name: kind for name, kind in protocol.record_columns.items() if name in rows.columns or name in frame}
    records, sources = _stored(frame, stored | {name: rows.columns[name] for name in rows.fitted}), rows.sources
    # A table of participants or stimuli may be older than the filing, and may serve several protocols.
    if options.join and not outcome_columns(protocol) & (rows.columns.keys() - sources[0].columns):
        sources = sources[:-1]
    digests, paths = [source.sha256 for source in sources], [source.path for source in sources if source.path]
    formats = Counter(source.format for source in rows.sources if source.format)
    return Intake(records, digests, paths, left_out, dict(formats), dict(skipped), rows.fitted)


def _stored(frame: pl.DataFrame, columns: Mapping[str, ColumnType]) -> pl.DataFrame:
    typed, kinds = frame.to_dict(), ((name, data_type(declared)) for name, declared in columns.items())
    return pl.DataFrame([typed[name].cast(kind) if typed[name].dtype != kind else typed[name] for name, kind in kinds])


def cell_counts(records: pl.DataFrame, factors: Sequence[str]) -> dict[tuple[Level, ...], int]:
    return {row[:-1]: row[-1] for row in records.group_by(factors).len(_COUNT).rows()} if factors else {}


def require_new(intake: Intake, earlier: bytes, sources: Sequence[str], protocol: Protocol) -> None:
    """A later wave must not hold an earlier one's rows, as a fresh export of everything so far would."""
    text = io.BytesIO()
    write_records(intake.records, text)
    options, stored = options_of(protocol), protocol.record_columns.keys()

    def repeated(names: Sequence[str]) -> pl.DataFrame:
        schema = dict.fromkeys(names, pl.String)
        old, new = (pl.read_ndjson(lines, schema=schema) for lines in (earlier, text.getvalue()))
        return new.join(old, on=names, how="semi")

    same_file = not set(sources).isdisjoint(intake.digests[:1] if options.join else intake.digests)
    # Two participants may give the same answers, where only the path tells them apart.
    if same_file and (in_path := fields(options.from_path)) and set(in_path) <= stored:
        same_file = not repeated(in_path).is_empty()
    if same_file or text.getvalue().startswith(earlier):
        remedy = "Give only the new rows. If they are all new and agree by chance, import them in smaller waves."
        raise InputError("repeated-wave", "These files repeat records that were imported before.", remedy)
    if options.unique and set(options.unique_key) <= stored and (both := repeated(options.unique_key)).height:
        key = ", ".join(f"{name}={value}" for name, value in both.row(0, named=True).items())
        raise InputError("repeated-key", f"An earlier wave has a record with {key}.", "Give only the new rows.")


def with_times_as_text(records: pl.DataFrame) -> pl.DataFrame:
    times = pl.selectors.datetime().dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ").str.replace(".000000Z", "Z", literal=True)
    return records.with_columns(times)


def write_records(records: pl.DataFrame, file: BinaryIO) -> None:
    with_times_as_text(records).write_ndjson(file)


def _read(rows: Rows, inputs: Sequence[Any], options: External, progress: Progress | None) -> Counter[str]:
    """Returns the files of a folder that are no data, by suffix."""
    skipped: Counter[str] = Counter()
    each = [data_files(one, options, skipped) if isinstance(one, Path) and one.is_dir() else [one] for one in inputs]
    files = [file for some in each for file in some]
    if options.join and (len(each) < 2 or len(each[-1]) > 1):
        problem = "This protocol joins its data to a table, and none was given after them."
        raise InputError("no-table-to-join", problem, f"Give the table of each `{options.join[0]}` as the last file.")
    for done, file in enumerate(files, 1):
        rows.read(file, shaped=not options.join or done < len(files))
        if progress:
            progress(done, len(files))
    return skipped


def _stacked(rows: Rows) -> pl.DataFrame:
    rows.require_columns(rows.sources, rows.columns)
    return rows.typed()


def _joined(rows: Rows, options: External) -> pl.DataFrame:
    *tables, lookup = rows.sources
    supplied = [name for name in rows.columns if name in lookup.columns and name not in tables[0].columns]
    supplied = [name for name in supplied if name not in options.join]
    rows.require_columns(tables, [name for name in rows.columns if name not in supplied])
    rows.require_columns([lookup], options.join)
    typed = rows.typed()
    frame = typed.filter(pl.col(INDEX) < lookup.start).drop(supplied)
    keyed = _unique(rows, typed.filter(pl.col(INDEX) >= lookup.start), options.join, None)
    rows.require_sound(frame, readable=options.join)
    keyed = keyed.select(pl.col(INDEX).alias(JOINED), *options.join, *supplied)
    frame = frame.join(keyed, on=options.join, how="left", maintain_order="left")
    cause = f"has a {', '.join(f'`{name}`' for name in options.join)} that {lookup.name} does not have"
    rows.flag(None, Fault(frame[JOINED].is_null(), "unmatched-key", cause, "Add it there."), frame[INDEX])
    return frame


def _require_decided(rows: Rows, undecided: pl.DataFrame, factors: Sequence[str]) -> None:
    """A missing value must not drop a record unasked. A line with none of the factors is no record."""
    if factors:
        undecided = undecided.filter(pl.any_horizontal(pl.col(factors).is_not_null()))
    if undecided.height:
        file, row = rows.place(undecided[INDEX][0])
        problem = f"Row {row} leaves `where` undetermined, and there is no `missing: drop`."
        remedy = "Amend `where` to say what becomes of such rows, as in `missing(x) or x > 0`."
        raise refusal([Problem("undetermined-where", problem, remedy, file, row)], undecided.height)


def _require_filled(rows: Rows, frame: pl.DataFrame, names: Sequence[str]) -> None:
    gaps = [name for name in names if frame[name].null_count()]
    for name in gaps:
        fault = Fault(frame[name].is_null(), "missing-value", "it is empty, and every row needs one", _SKIP)
        rows.flag(name, fault, frame[INDEX])
    if gaps:
        rows.require_sound(frame, readable=gaps)


def _unique(rows: Rows, frame: pl.DataFrame, key: list[str], keep: Literal["first", "last"] | None) -> pl.DataFrame:
    rows.require_sound(frame, readable=key)
    _require_filled(rows, frame, key)
    kept = frame.unique(key, keep=keep or "first", maintain_order=True)
    if keep:
        rows.left_out["repeated key"] += frame.height - kept.height
        return kept.sort(INDEX)
    if kept.height < frame.height:
        repeat = frame.join(kept, on=INDEX, how="anti").sort(INDEX).head(1)
        file, row = rows.place(repeat[INDEX][0])
        first = ":".join(map(str, rows.place(kept.join(repeat, on=key, how="semi")[INDEX][0])))
        problem = f"Row {row} has the same {', '.join(f'`{name}`' for name in key)} as {first}."
        remedy = "Remove one. For repeats that are expected, `unique` takes `keep: first` or `keep: last`."
        raise refusal([Problem("repeated-key", problem, remedy, file, row)], frame.height - kept.height)
    return frame


def _counted(rows: Rows, frame: pl.DataFrame, options: External, protocol: Protocol) -> pl.DataFrame:
    if not (counts := options.counts):
        return frame
    for name in options.count_columns:
        rows.flag(name, Fault(frame[name] < 0, "wrong-type", "a count is never negative", "Correct it."), frame[INDEX])
    rows.require_sound(frame)
    if (total := sum(frame[name].sum() for name in options.count_columns)) > MOST_RECORDS:
        problem = f"The counts come to {total:,.0f} records, and the limit is {MOST_RECORDS:,}."
        raise InputError("too-large", problem, "Declare the counts as columns instead, and sum them in an endpoint.")
    if isinstance(counts, Counts):
        kind = data_type(protocol.record_columns[counts.into])
        parts = [{_COUNT: pl.col(name), counts.into: pl.lit(x).cast(kind)} for name, x in counts.columns.items()]
        frame = pl.concat([frame.with_columns(**part) for part in parts]).sort(INDEX, maintain_order=True)
    else:
        frame = frame.with_columns(frame[counts].alias(_COUNT))
    frame = frame.filter(pl.col(_COUNT) > 0)
    return frame.select(pl.all().gather(pl.int_range(pl.len()).repeat_by(pl.col(_COUNT).cast(pl.UInt32)).explode()))


def _require_cells(rows: Rows, frame: pl.DataFrame, protocol: Protocol) -> None:
    """Each level may be declared and their combination not, where the design is a list of blocks."""
    design = protocol.design
    if len(design.factors) > 1:
        schema = {name: data_type(levels) for name, levels in design.levels.items()}
        levels = frame.select(INDEX, *(pl.col(name).cast(kind) for name, kind in schema.items()))
        cells = pl.DataFrame(design.cells, schema=schema, strict=False)
        outside = levels.join(cells, on=design.names, how="anti")[INDEX].unique()
        cause = f"has a combination of {', '.join(f'`{name}`' for name in design.names)} that is not in the design"
        remedy = "Correct it, or leave such rows out with `where` under `external`."
        rows.flag(None, Fault(outside.is_not_null(), "unknown-level", cause, remedy), outside)
        rows.require_sound(frame)
