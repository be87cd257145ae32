"""Finding the wanted columns among a file's: by name, by another name that its tool gives, or inside JSON cells."""

from typing import Any, NamedTuple

from audit.formats.cells import UNREADABLE, Cells, Column, TableError
from audit.formats.json_records import decode_cell
from audit.formats.names import Wanted, fold_name

_NOWHERE = object()


class Picked(NamedTuple):
    values: Column
    source: str  # the column's name in `Cells`, or "" if the values come from inside cells


def pick(cells: Cells, wanted: Wanted) -> dict[str, Picked]:
    """By wanted name. A column that only fits a pattern keeps its own."""
    names = tuple(cells.columns)
    sources = {name: [names[at] for at in places] for name, places in wanted.locate(names).items()}
    if cells.aliases:
        others, taken = tuple(cells.aliases), {source for found in sources.values() for source in found}
        for name, places in wanted.locate(others).items():
            found = list(dict.fromkeys(source for at in places for source in cells.aliases[others[at]]))
            # A pattern does not take one column twice, nor the title that several columns share.
            if name in wanted.names or name in wanted.holders or taken.isdisjoint(found):
                sources.setdefault(name, found)
                taken.update(found)
    picked = {}
    for name, found in sources.items():
        if name not in wanted.holders:
            picked[name] = Picked(cells.columns[_only(name, found, cells)], found[0])
    for holder in sorted(sources, key=len, reverse=True) if wanted.has_paths else ():
        if paths := [name for name in wanted.names if name.startswith(f"{holder}.") and name not in picked]:
            picked |= _inside(cells.columns[_only(holder, sources[holder], cells)], holder, paths)
    return picked


def _only(name: str, found: list[str], cells: Cells) -> str:
    if len(found) > 1:
        choices = " or ".join(f"`{source}`" for source in found[:4])
        remedy = f"Say which with `rename` under `external`: {choices}."
        raise TableError("duplicate-column", f"{len(found)} columns are called `{name}`.", remedy, cells.header_row)
    return found[0]


def _inside(column: Column, holder: str, paths: list[str]) -> dict[str, Picked]:
    documents, picked = [decode_cell(cell) for cell in column], {}
    for path in paths:
        values = [_reach(document, path[len(holder) + 1 :]) for document in documents]
        if any(value is not _NOWHERE for value in values):
            picked[path] = Picked([None if value is _NOWHERE else value for value in values], "")
    return picked


def _reach(value: Any, path: str) -> Any:
    """What a path such as `scores.0.value` leads to. A list of one object stands for that object."""
    if isinstance(value, str) and value.startswith(UNREADABLE):
        return value
    if isinstance(value, list):
        if len(value) == 1 and not path.partition(".")[0].isdigit():
            return _reach(value[0], path)
        value = {str(at): item for at, item in enumerate(value)}
    if not isinstance(value, dict):
        return _NOWHERE
    if path in value:
        return value[path]
    folded = fold_name(path)
    if alike := [item for key, item in value.items() if fold_name(key) == folded]:
        return alike[0] if len(alike) == 1 else UNREADABLE + "a key that the record gives twice"
    for at in (at for at, mark in enumerate(path) if mark == "."):
        if (found := _reach(decode_cell(_reach(value, path[:at])), path[at + 1 :])) is not _NOWHERE:
            return found
    return _NOWHERE
