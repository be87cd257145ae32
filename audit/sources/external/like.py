"""A draft whose columns are those of a header or of a pilot file."""

import json
import keyword
import re
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

import polars as pl

from audit.formats.cells import UNREADABLE, Cells, Column, Notation, TableError, as_text, rewritten, text_of
from audit.formats.files import DataFile
from audit.formats.json_records import decode_cell
from audit.formats.names import Wanted, fold_name, identifier
from audit.formats.picking import pick
from audit.formats.reading import blaming, read_cells
from audit.protocol.base import ColumnType
from audit.sources.external.numbers import Mark, decimal_marks
from audit.sources.external.values import Reading, convert, present

_ROWS_SEEN = 2000
_MOST_LEVELS = 7
_LONGEST_NAME = 40
_DEEPEST = 3
_PERSONAL = re.compile(
    r"e_?mail|ip_?address|^ip$|(first|last|full|sur|user|^)_?name$|phone|latitude|longitude|(worker|prolific)_?p?id"
)
_UNIT = re.compile(r"(participant|subject|patient|respondent|response|record)(_private)?(_?id)?|run_number")


def draft_like(name: str, path: Path, notation: Notation) -> str:
    with blaming(path):
        cells = read_cells(DataFile(path, notation=notation))[1]
        texts = dict(_texts(cells))
        if not texts:
            raise TableError("no-columns", "This file names no columns.", "Give a file with a header.")
    lines, renames, types = [], [], dict[str, ColumnType]()
    taken = {"level", "record", "true", "false"}
    for theirs, text in texts.items():
        ours = _name(theirs, taken)
        personal = bool(_PERSONAL.search(fold_name(theirs))) and len(texts) > 1
        kind, remark = (
            ("str", "it may identify people, and so is left out") if personal else _type(text, theirs, cells, notation)
        )
        if _UNIT.fullmatch(fold_name(ours)) and not personal and len(texts) > 1:
            kind, remark = "id", "kept as a pseudonym"
        off = "# " if personal else ""
        spelt = kind if isinstance(kind, str) else json.dumps(kind, ensure_ascii=False)
        lines.append(f"  {off}{ours}: {spelt}" + (f"  # {remark}" if remark else ""))
        if fold_name(ours) != fold_name(theirs):
            renames.append(f"      {off}{json.dumps(theirs, ensure_ascii=False)}: {ours}")
        types |= {} if personal else {ours: kind}
    unit = next((column for column in types if _UNIT.fullmatch(fold_name(column))), "record")
    numbers = [column for kind in ("float", "int") for column in reversed(types) if types[column] == kind]
    parts = {
        "ID": name,
        "KNOWN": "related" if len(cells.rows) else "none",
        "EXTERNAL": "\n".join(["", "    rename:", *renames]) if any("#" not in each[:7] for each in renames) else " {}",
        "COLUMNS": "\n".join(lines),
        "UNIT": unit,
        "OF": next((column for column in numbers if column != unit), f"missing({next(iter(types), 'x')})"),
    }
    template = (Path(__file__).parent / "like.yaml.txt").read_text(encoding="utf-8")
    return re.sub("@([A-Z]+)@", lambda match: parts[match[1]], template)


def _texts(cells: Cells) -> Iterator[tuple[str, Column]]:
    """Each column, and each value inside its JSON cells."""
    for name, column in cells.columns.items():
        text = text_of(column[:_ROWS_SEEN])
        documents = [decode_cell(cell) for cell in text]
        paths = list(dict.fromkeys(path for each in documents for path in _paths(each, name, _DEEPEST)))
        if not any(cell and cell.startswith((f"{UNREADABLE}[", f"{UNREADABLE}{{")) for cell in text):
            yield name, text
        for path, found in pick(Cells({name: text}), Wanted(paths)).items():
            yield path, text_of(found.values)


def _paths(value: Any, path: str, depth: int) -> Iterator[str]:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    for key, item in value.items() if isinstance(value, dict) and depth else ():
        yield from _paths(item, f"{path}.{key}", depth - 1) if isinstance(item, dict | list) else [f"{path}.{key}"]


def _name(theirs: str, taken: set[str]) -> str:
    stem = identifier(theirs)[:_LONGEST_NAME].rstrip("_")
    stem = stem if stem.isidentifier() and not keyword.iskeyword(stem) else "q_" + re.sub(r"[^A-Za-z0-9_]", "", stem)
    name = next(each for each in chain([stem], (f"{stem}_{at}" for at in count(2))) if fold_name(each) not in taken)
    taken.add(fold_name(name))
    return name


def _type(column: Column, name: str, cells: Cells, notation: Notation) -> tuple[ColumnType, str]:
    """The narrowest type that reads every cell, and a remark."""
    labels = cells.labels.get(name, {}).items()
    codes = ", ".join(f"{as_text(code)} is {' '.join(label.split())}" for code, label in labels)[:200]
    text = present(pl.Series(column, dtype=pl.String), "float", cells.missing)[0].drop_nulls()
    if text.is_empty():
        return "str", "the file has no values: give its type"
    mark = decimal_marks({name: text}, cells.separator, notation.decimal)[name] if cells.separator else Mark()
    stamps = pl.Series(rewritten(text, cells.times[name])) if name in cells.times else text
    # 007 is a name, and a time is preferred to a number only where the tool says that it is one.
    numbers = [] if text.str.contains(r"^0\d").any() else ["int", "float"]
    for kind in ["datetime", *numbers] if name in cells.times else [*numbers, "bool", "datetime"]:
        faults = convert(stamps if kind == "datetime" else text, kind, Reading(mark=mark))[1]
        if all(fault.code == "ambiguous-date" for fault in faults):
            return kind, "give `--dates` when you import" if faults else codes
    # An import matches a level whatever its case, so each is listed once, in its commonest spelling.
    spellings = text.to_frame("text").group_by(pl.col("text").str.to_lowercase().alias("folded"))
    levels = spellings.agg(pl.col("text").mode().min(), pl.len())
    counts = levels["len"]
    if _UNIT.fullmatch(fold_name(identifier(name))):
        return "str", ""
    if 1 < len(counts) <= _MOST_LEVELS and (counts > 1).all() and not text.str.contains("[\0\n]").any():
        return sorted(levels["text"]), "add any level that the file lacks"
    return "str", ""
