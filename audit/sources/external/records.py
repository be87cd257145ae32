"""From files to records, by the options under `external`."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl

from audit.errors import InputError, Problem
from audit.expressions.syntax import names_in
from audit.formats.cells import Notation, refusal
from audit.protocol.base import Level
from audit.protocol.model import Protocol
from audit.sources.external.keys import Counts, External, Unique, options_of, outcome_columns
from audit.sources.external.rows import INDEX, JOINED, Rows, Source
from audit.sources.external.values import Fault, data_type

MOST_RECORDS = 20_000_000
_COUNT = "#count"
_SKIP = "Fill it in, or leave such rows out with `where` under `external`."

# An expression's truth on each row, or null where it has none.
Condition = Callable[[str, pl.DataFrame], pl.Series]


class Intake(NamedTuple):
    records: pl.DataFrame
    sources: dict[Path, str]  # the SHA-256 of each file that holds results
    left_out: dict[str, int]


def read_tables(protocol: Protocol, paths: Sequence[Path], notation: Notation, condition: Condition) -> Intake:
    """A fault in a row matters only if the row is kept, or if it is in a cell that decides whether it is."""
    options, rows = options_of(protocol), Rows(protocol, notation)
    sources = [rows.read(path) for path in paths]
    frame = _joined(rows, sources, options) if options.join else _stacked(rows, sources, list(rows.columns), options)
    frame = _without_spacing(rows, frame, protocol)
    factors = [name for name in protocol.design.names if name in rows.columns]
    if options.where:
        rows.require_sound(frame, readable=names_in(options.where))
        taken = condition(options.where, frame)
        if taken.null_count() and protocol.missing != "drop":
            _require_decided(rows, frame.filter(taken.is_null()), factors)
        rows.left_out.update({"`where` is false": int((~taken).sum()), "`where` is undetermined": taken.null_count()})
        frame = frame.filter(taken)
    if options.unique:
        frame = _unique(rows, frame, options.unique)
    rows.require_sound(frame)
    _require_filled(rows, frame, [*factors, *options.count_columns])
    frame = _counted(rows, frame, options, protocol)
    _require_cells(rows, frame, protocol)
    left_out = {reason: count for reason, count in rows.left_out.items() if count}
    if frame.is_empty():
        reasons = "".join(f" Left out: {count} ({reason})." for reason, count in left_out.items())
        raise InputError("no-records", f"The files hold no records.{reasons}", "Nothing was recorded.")
    records = frame.select(pl.col(name).cast(data_type(kind)) for name, kind in protocol.record_columns.items())
    # A table of participants or stimuli may be older than the filing, and may serve several protocols.
    if options.join and not outcome_columns(protocol) & (rows.columns.keys() - set(sources[0].frame.columns)):
        sources.pop()
    return Intake(records, {source.path: source.sha256 for source in sources}, left_out)


def cell_counts(records: pl.DataFrame, factors: Sequence[str]) -> dict[tuple[Level, ...], int]:
    return {row[:-1]: row[-1] for row in records.group_by(factors).len(_COUNT).rows()} if factors else {}


def require_new(intake: Intake, earlier: bytes, sources: Sequence[str], protocol: Protocol) -> None:
    """A later wave must not hold an earlier one's rows, as a fresh export of everything so far would."""
    text = io.BytesIO()
    write_records(intake.records, text)
    digests = list(intake.sources.values())
    if set(digests[:1] if options_of(protocol).join else digests) & set(sources) or text.getvalue().startswith(earlier):
        remedy = "Give only the new rows. If they are all new and agree by chance, import them in smaller waves."
        raise InputError("repeated-wave", "These files repeat records that were imported before.", remedy)
    unique = options_of(protocol).unique
    if unique and set(unique.by) <= set(protocol.record_columns):
        schema = dict.fromkeys(unique.by, pl.String)
        old, new = (pl.read_ndjson(lines, schema=schema) for lines in (earlier, text.getvalue()))
        if (both := new.join(old, on=unique.by, how="semi")).height:
            key = ", ".join(f"{name}={value}" for name, value in both.row(0, named=True).items())
            raise InputError("repeated-key", f"An earlier wave has a record with {key}.", "Give only the new rows.")


def write_records(records: pl.DataFrame, file: BinaryIO) -> None:
    times = pl.selectors.datetime().dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ").str.replace(".000000Z", "Z", literal=True)
    records.with_columns(times).write_ndjson(file)


def _stacked(rows: Rows, sources: Sequence[Source], names: Sequence[str], options: External) -> pl.DataFrame:
    frames = []
    for source in sources:
        # In a log, a key such as `error` may be on no line at all.
        optional = [name for name in options.private if source.is_json and name not in source.frame]
        rows.require_columns(source, [name for name in names if name not in optional])
        nulls = [pl.lit(None, data_type(rows.columns[name])).alias(name) for name in optional]
        frames.append(source.frame.with_columns(nulls).select(INDEX, *names))
    return pl.concat(frames, how="vertical_relaxed")


def _joined(rows: Rows, sources: Sequence[Source], options: External) -> pl.DataFrame:
    *tables, lookup = sources
    if not tables:
        problem = "This protocol joins its data to a table, and only one file was given."
        raise InputError("no-table-to-join", problem, f"Give the table of each `{options.join[0]}` as the last file.")
    own = [name for name in rows.columns if name in tables[0].frame or name in options.join or name not in lookup.frame]
    frame = _stacked(rows, tables, own, options)
    rows.require_columns(lookup, options.join)
    keyed = _unique(rows, lookup.frame, Unique.model_validate({"by": options.join}))
    rows.require_sound(frame, readable=options.join)
    supplied = keyed.select(pl.col(INDEX).alias(JOINED), *options.join, *(rows.columns.keys() - set(own)))
    frame = frame.join(supplied, on=options.join, how="left", maintain_order="left")
    cause = f"has a {', '.join(f'`{name}`' for name in options.join)} that {lookup.path} does not have"
    rows.flag(None, Fault(frame[JOINED].is_null(), "unmatched-key", cause, "Add it there."), frame[INDEX])
    return frame


def _without_spacing(rows: Rows, frame: pl.DataFrame, protocol: Protocol) -> pl.DataFrame:
    """With no factor or key to fill in, an empty row may be a record with no answer. The planned size tells."""
    if not (gaps := [index for source in rows.sources for index in source.gaps]):
        return frame
    least, most = protocol.stopping.record_range or (protocol.design.trial_count,) * 2
    as_records, as_spacing = least <= frame.height <= most, least <= frame.height - len(gaps) <= most
    if protocol.stopping.sequential or options_of(protocol).where:
        as_records = as_spacing = True
    if as_records and not as_spacing:
        return frame
    if as_records and (lone := [source for source in rows.sources if source.gaps and len(source.header) == 1]):
        file, row = rows.place(lone[0].gaps[0])
        problem = f"Row {row} is empty. In a table of one column, that could be a missing answer or a blank line."
        remedy = 'Remove it, write `""` for a missing answer, or add a column that is never empty.'
        raise refusal([Problem("ambiguous-row", problem, remedy, file, row)], sum(len(own.gaps) for own in lone))
    rows.left_out["empty row"] += len(gaps)
    return frame.filter(~pl.col(INDEX).is_in(gaps))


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


def _unique(rows: Rows, frame: pl.DataFrame, unique: Unique) -> pl.DataFrame:
    rows.require_sound(frame, readable=unique.by)
    _require_filled(rows, frame, unique.by)
    kept = frame.unique(unique.by, keep=unique.keep or "first", maintain_order=True)
    if unique.keep:
        rows.left_out["repeated key"] += frame.height - kept.height
        return kept.sort(INDEX)
    if kept.height < frame.height:
        repeat = frame.join(kept, on=INDEX, how="anti").sort(INDEX).head(1)
        file, row = rows.place(repeat[INDEX][0])
        first = ":".join(map(str, rows.place(kept.join(repeat, on=unique.by, how="semi")[INDEX][0])))
        problem = f"Row {row} has the same {', '.join(f'`{name}`' for name in unique.by)} as {first}."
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
