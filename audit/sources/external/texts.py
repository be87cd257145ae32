"""One file's share of the protocol's columns, as text: labelled, recoded, with its path's values, and made long."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from audit.formats.cells import ABSENT, Cells, Column, TableError, as_text, end_to_end, rewritten, text_of
from audit.formats.names import Wanted, fold, identifier, matches
from audit.formats.picking import Picked, pick
from audit.protocol.base import ColumnType
from audit.protocol.model import Protocol
from audit.sources.external.keys import file_columns, file_names, kind_of, options_of, pattern_columns
from audit.sources.external.shapes import FIELD, fields, readings
from audit.sources.external.values import TRUTHS


class Texts(NamedTuple):
    columns: dict[str, Column]  # by the protocol's names
    rows: Column  # each one's number in the file
    wide: dict[str, list[str]]  # for a column that `long` makes, the file's columns that give its rows in turn


class Shaper:
    def __init__(self, protocol: Protocol) -> None:
        self.columns, self.names = file_columns(protocol), file_names(protocol)
        self._options = options = options_of(protocol)
        wide = [FIELD.sub("*", long.columns) for long in options.long]
        made = {*fields(options.from_path), *options.long_fields, *(long.into for long in options.long)}
        self.wanted = Wanted([*self.names.values(), *wide], elsewhere=len(made))
        self._ours = {theirs: name for name, theirs in self.names.items()}
        self._patterns = {name: self.columns.pop(name) for name in list(self.columns) if "*" in name}
        self._recodings = cache(self._recoding)
        self.fitted = list(pattern_columns(protocol))  # columns that only a pattern declares

    @property
    def unmatched(self) -> list[str]:
        """The declared patterns that no column fits."""
        return [each for each in self._patterns if not any(matches(each, name) for name in self.columns)]

    def texts(self, cells: Cells, path: Path | None, shaped: bool) -> Texts:
        """A table to join is not `shaped` by `from_path` and `long`."""
        picked, columns = pick(cells, self.wanted), {}
        for theirs in list(picked):
            if (name := self._ours.get(theirs)) or (not self._is_wide(theirs) and (name := self._fitting(theirs))):
                columns[name] = self._text(name, theirs, picked.pop(theirs), cells)
        if shaped and self._options.from_path:
            self._add_path(self._options.from_path, path, columns, len(cells.rows))
        if shaped and self._options.long:
            return self._made_long(columns, picked, cells)
        return Texts(columns, cells.rows, {})

    def _is_wide(self, theirs: str) -> bool:
        return any(readings(long.columns, theirs, self.columns) for long in self._options.long)

    def _fitting(self, theirs: str) -> str | None:
        """A column that fits a declared pattern is declared from now on."""
        if not (pattern := next((each for each in self._patterns if matches(self.names[each], theirs)), None)):
            return None
        if not (name := self._renamed(pattern, theirs)).isidentifier():
            remedy = "Declare it by name, with `rename` under `external`, or narrow the pattern."
            raise TableError("bad-name", f"`{theirs}` fits `{pattern}`, and is no name for a column.", remedy)
        if name in self.columns:
            problem = f"`{theirs}` fits `{pattern}`, and `{name}` comes from `{self.names[name]}`."
            raise TableError("duplicate-column", problem, "Rename or remove one of them.")
        self.columns[name], self.names[name], self._ours[theirs] = self._patterns[pattern], theirs, name
        self.fitted.append(name)
        return name

    def _renamed(self, pattern: str, theirs: str) -> str:
        """Under `rename: {Q5_*: fear_*}`, `Q5_1` is `fear_1`."""
        start, _, end = self.names[pattern].partition("*")
        own = theirs[len(start) : len(theirs) - len(end)]
        return identifier(theirs if self.names[pattern] == pattern else pattern.replace("*", own))

    def _text(self, name: str, theirs: str, picked: Picked, cells: Cells) -> Column:
        declared, words = self.columns[name], self._recodings(name, theirs)
        text = picked.values if cells.separator and picked.source else text_of(picked.values)
        if labels := cells.labels.get(picked.source):
            used = _labels_to_use({as_text(code) or "": label for code, label in labels.items()}, declared, words)
            text = rewritten(text, lambda code: used.get(code, code))
        if declared == "datetime" and picked.source in cells.times:
            text = rewritten(text, cells.times[picked.source])
        return _recoded(text, words)

    def _recoding(self, name: str, theirs: str) -> dict[str, str]:
        """Each folded answer's value. A column's own name overrules a pattern."""
        return {
            fold(as_text(word) or ""): ABSENT if value is None else as_text(value) or ""
            for key, values in sorted(self._options.recode.items(), key=lambda item: "*" not in item[0])
            if matches(key, name) or matches(key, theirs)
            for word, value in values.items()
        }

    def _add_path(self, template: str, path: Path | None, columns: dict[str, Column], height: int) -> None:
        # A frame has no path, so it must have these columns itself.
        if path is None:
            return
        found = readings(template, os.path.abspath(path).replace(os.sep, "/"), self.columns)
        if not found:
            remedy = "Rename it, move it away, or give the data files by name."
            raise TableError("unmatched-path", f"This path does not end as `{template}` does.", remedy)
        for name, value in _one(found, template, "This path").items():
            own = _recoded([value], self._recodings(name, name))
            others = {_loosely(cell) for cell in set(columns.get(name, ())) if cell and cell.strip()}
            if others := others - {_loosely(own[0])}:
                problem = f"The path gives `{name}` as `{value}`, and the file's own column has `{min(others)[:60]}`."
                raise TableError("path-disagrees", problem, "Correct one of them.")
            columns[name] = [own[0]] * height

    def _made_long(self, columns: dict[str, Column], picked: dict[str, Picked], cells: Cells) -> Texts:
        """Each row becomes one for each value of the fields, in the order of the file's columns."""
        longs, height = self._options.long, len(cells.rows)
        keys = fields(longs[0].columns)
        sources: dict[tuple[str, ...], dict[str, str]] = {}
        for long in longs:
            for theirs in picked:
                if "/" not in theirs and (found := readings(long.columns, theirs, self.columns)):
                    key = tuple(map(_one(found, long.columns, f"The column `{theirs}`").__getitem__, keys))
                    if (twin := sources.setdefault(key, {}).setdefault(long.into, theirs)) != theirs:
                        problem = f"`{twin}` and `{theirs}` are the same to `{long.columns}`."
                        raise TableError("duplicate-column", problem, "Rename or remove one of them.")
            if not any(long.into in each for each in sources.values()):
                remedy = "Correct `long` under `external`."
                raise TableError("missing-column", f"No column's name fits `{long.columns}`.", remedy)
        place = pl.int_range(height * len(sources), eager=True)
        row, part = place // len(sources), place % len(sources)
        made: dict[str, Column] = {name: _series(text).gather(row) for name, text in columns.items()}
        for at, name in enumerate(keys):
            made[name] = _recoded(_series([key[at] for key in sources]), self._recodings(name, name))
            made[name] = _series(made[name]).gather(part)
        wide = {long.into: [each.get(long.into, "") for each in sources.values()] for long in longs}
        for name, others in wide.items():
            texts = [self._text(name, own, picked[own], cells) if own else [None] * height for own in others]
            made[name] = _series(end_to_end(texts)).gather(part * height + row)
        wide |= dict.fromkeys(keys, wide[longs[0].into])
        return Texts(made, pl.Series(cells.rows, dtype=pl.Int64).gather(row), wide)


def _series(text: Column) -> pl.Series:
    return pl.Series("", text, dtype=pl.String)


def _loosely(text: str) -> str:
    return fold(text).lstrip("0")


def _one(found: list[dict[str, str]], template: str, subject: str) -> dict[str, str]:
    if len(found) > 1:
        ways = " or as ".join(", ".join(f"{name}={value}" for name, value in way.items()) for way in found)
        remedy = "Declare the levels of one of these columns, or make the template more exact."
        raise TableError("ambiguous-name", f"{subject} fits `{template}` as {ways}.", remedy)
    return found[0]


def _recoded(text: Column, words: Mapping[str, str]) -> Column:
    return rewritten(text, lambda cell: words.get(fold(cell).removesuffix(".0"), cell)) if words else text


def _labels_to_use(labels: dict[str, str], declared: ColumnType, words: Mapping[str, str]) -> dict[str, str]:
    """The declared type says whether a column's codes are meant, or their labels."""
    recoded = {code: label for code, label in labels.items() if fold(label) in words}
    if words and (recoded or not words.keys().isdisjoint(labels)):
        return recoded
    if kind_of(declared) == "truth":
        return labels if any(fold(label) in TRUTHS for label in labels.values()) else {}
    if isinstance(declared, list) and kind_of(declared) == "text":
        levels = {fold(str(level)) for level in declared}
        return {code: label for code, label in labels.items() if fold(label) in levels or fold(code) not in levels}
    return labels if declared == "str" else {}
