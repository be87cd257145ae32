"""What people write under a table: notes, which are left out, and rows that may or may not be records."""

import re
from collections.abc import Collection, Sequence

from audit.formats.cells import Doubt
from audit.formats.names import fold

Row = list[str]

_COMPARED = 50
_TOTALS = ("total", "totals", "grand total", "sum")
_AVERAGES = ("mean", "average", "median")
_LABELLED = re.compile(
    r"(?i)(notes?|sources?|key|legend|n\.?b)(\s*:|\.(\s|$))|(notes?|sources?)$|n\s*=\s*\d|[*#\u2020\u2021]+\s*\w+\W"
)
_TOTAL = Doubt("total-row", "looks like a row of totals", "Remove it.")
_NOTE = Doubt(
    "ambiguous-row",
    "may be a note under the table, and not a record",
    "Remove it. If it is a record, write NA in its empty cells and remove any empty row above it.",
)


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def under_table(rows: list[Row], width: int, own: Collection[str]) -> tuple[int, dict[int, Doubt]]:
    """Where the table ends, and the doubtful rows above that. A row that starts with one of `own` is the tool's."""
    end = _without_blanks(rows, len(rows), width)
    start = end
    while start and _is_slight(rows[start - 1], width):
        start -= 1
    above = [row for row in rows[max(0, start - _COMPARED) : start] if not is_blank(row)]
    doubts, apart = {}, False
    for at in range(start, end) if above else ():
        if is_blank(rows[at]):
            apart = True
        elif rows[at][0].strip() not in own:
            if (note := _is_note(rows[at], above, apart)) is None:
                doubts[at] = _NOTE
            elif note:
                end = _without_blanks(rows, at, width)
                break
    return end, doubts | _summaries(rows, end, own)


def _without_blanks(rows: list[Row], end: int, width: int) -> int:
    while end and is_blank(rows[end - 1]) and (width > 1 or rows[end - 1] != [""]):
        end -= 1
    return end


def _filled(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row) if cell.strip()]


def _label(row: Row) -> tuple[int, str]:
    """The first cell that is filled, and its index."""
    return next(((at, cell.strip()) for at, cell in enumerate(row) if cell.strip()), (0, ""))


def _is_slight(row: Row, width: int) -> bool:
    """Whether a row has too little in it to be plainly a record."""
    label = _label(row)[1]
    if len(_filled(row)) <= (width > 1):
        return True
    return bool(_LABELLED.match(label)) and (len(_filled(row)) < width or (width == 1 and ":" in label))


def _shape(cell: str) -> tuple[bool, ...]:
    return " " in cell.strip(), any(map(str.isdigit, cell)), any(map(str.isalpha, cell))


def _column(rows: Sequence[Row], at: int) -> list[str]:
    return [row[at].strip() for row in rows if len(row) > at and row[at].strip()]


def _is_note(row: Row, above: Sequence[Row], apart: bool) -> bool | None:
    """None if it cannot be told. The row stands `apart` if an empty one is above it."""
    at, text = _label(row)
    others = _column(above, at)
    leftmost, wordy = at <= min(_label(record)[0] for record in above), len(text.split()) > 2
    if text in others:
        return False
    if _LABELLED.match(text) and leftmost and not any(map(_LABELLED.match, others)):
        return True if apart or len(_filled(row)) == 1 else None
    if _shape(text) in map(_shape, others):
        longer = len(text.split()) > 2 + max(len(cell.split()) for cell in others)
        return None if (apart and wordy) or (leftmost and longer and len(above[-1]) > 1) else False
    if apart:
        return True if leftmost and (wordy or len(row) < len(above[-1])) else None
    return None if leftmost and " " in text else False


def _summaries(rows: list[Row], end: int, own: Collection[str]) -> dict[int, Doubt]:
    """A last row of totals or means, or a last block that is unlike the table."""
    if end < 2:
        return {}
    recent = range(max(1, end - 10), end)
    for at in recent:
        column, text = _label(rows[at])
        if (word := text.lower().rstrip(":")) in _AVERAGES or (word in _TOTALS and at == end - 1):
            others = _column(rows[:at], column)
            # `mean` may be one of a column's values, but not among numbered names or under an empty row.
            unlike = is_blank(rows[at - 1]) or (others and all(_shape(cell)[1] for cell in others))
            if fold(text) not in map(fold, others) and (word in _TOTALS or unlike):
                return {row: _TOTAL for row in range(at, end) if not is_blank(rows[row])}
    gap = next((at for at in reversed(recent) if is_blank(rows[at])), 0)
    if not (above := [row for row in rows[max(0, gap - _COMPARED) : gap] if not is_blank(row)]):
        return {}
    fewest = min(len(_filled(row)) for row in above)
    for row in rows[gap + 1 : end]:
        column, text = _label(row)
        if text in own or len(_filled(row)) >= fewest or _shape(text) in map(_shape, _column(above, column)):
            return {}
    return dict.fromkeys(range(gap + 1, end), _NOTE)
