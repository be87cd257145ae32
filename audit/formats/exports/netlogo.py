"""NetLogo's BehaviorSpace. Both layouts give the same records: one for each run and step that was measured."""

from collections.abc import Iterator
from itertools import groupby

from audit.formats.cells import Cells, TableError, rewritten
from audit.formats.exports.export import Export, Top, grid_of
from audit.formats.files import DataFile
from audit.formats.grid import Grid, Layout, read_table
from audit.formats.names import fold, identifier
from audit.formats.notes import Row, is_blank

_RUN, _STEP = "[run number]", "[step]"
_SERIES = "[all run data]"
_SECTIONS = (_SERIES, "[initial & final values]", "[final value]")
_LENGTHS = ("[steps]", "[total steps]")
_SUMMARIES = ("[reporter]", "[final]", "[min]", "[max]", "[mean]", *_LENGTHS)


class NetLogo(Export):
    title, preamble = "NetLogo", 6

    def starts(self, top: Top) -> bool:
        return ("[run_number]" in top.names and _STEP in top.names) or _is_spreadsheet(top.header)

    def mend(self, cells: Cells) -> None:
        cells.columns = {name: rewritten(text, _unquoted) for name, text in cells.columns.items()}

    def batches(self, file: DataFile) -> Iterator[Cells]:
        return self._spreadsheet(file) if any(map(_is_spreadsheet, grid_of(file).top)) else super().batches(file)

    def _spreadsheet(self, file: DataFile) -> Iterator[Cells]:
        """Runs stand side by side: first their settings and summaries, then a row for each step."""
        pieces = (piece for piece, _ in grid_of(file).pieces(0, None) if isinstance(piece, list))
        rows = [[cell.strip() for cell in row] for piece in pieces for row in piece]
        firsts = [fold(row[0]) if row else "" for row in rows]
        start = firsts.index(_RUN)
        section = next((at for at, cell in enumerate(firsts) if cell in _SECTIONS), 0)
        if section <= start:
            problem = "This is not a BehaviorSpace spreadsheet with measurements in it."
            raise TableError("bad-file", problem, "Export it again, with at least one reporter.")
        numbers, table = _as_table(rows, start, section)
        aliases = tuple((identifier(name), at) for at, name in enumerate(table[0]))
        for cells in read_table(Grid(table, 0), Layout(0, tuple(table[0]), aliases=aliases), file.wanted):
            cells.rows, cells.header_row = [numbers[row - 2] for row in cells.rows], section + 1
            cells.left_out = {"above the header": start, "summary": sum(cell in _SUMMARIES for cell in firsts)}
            self.mend(cells)
            yield cells


def _is_spreadsheet(row: Row) -> bool:
    return len(row) > 1 and fold(row[0]) == _RUN and row[1].strip().isdigit()


def _as_table(rows: list[Row], start: int, section: int) -> tuple[list[int], list[Row]]:
    """The table layout, header first, and each record's row in the file."""
    runs = rows[start]
    above = [row + [""] * len(runs) for row in rows[start + 1 : section] if not is_blank(row)]
    settings = [row for row in above if fold(row[0]) not in _SUMMARIES]
    lengths = next((row for row in above if fold(row[0]) in _LENGTHS), [""] * len(runs))
    blocks = [list(places) for run, places in groupby(range(1, len(runs)), runs.__getitem__) if run]
    reporters = rows[section][blocks[0][0] : blocks[0][-1] + 1] if blocks else []
    # Early versions do not measure the step.
    counted = _STEP not in reporters
    numbers, table = [], [[_RUN, *(row[0] for row in settings), *[_STEP] * counted, *reporters]]
    for places in blocks:
        first, end = places[0], places[-1] + 1
        if rows[section][first:end] != reporters:
            problem = f"Run {runs[first]} has other reporters than the first run."
            raise TableError("ragged-row", problem, "Export it again.", section + 1)
        for step, row in enumerate(rows[section + 1 :]):
            if row and len(row) < len(rows[section]) and is_blank(row[:1]) and not is_blank(row):
                problem = f"Row {section + step + 2} has {len(row)} cells, and the table has {len(rows[section])}."
                raise TableError("ragged-row", problem, "Export it again.", section + step + 2)
            if is_blank(row[:1]) and not is_blank(row[first:end]):
                own = [str(step) if fold(rows[section][0]) == _SERIES else lengths[first]] * counted
                table.append([runs[first], *(setting[first] for setting in settings), *own, *row[first:end]])
                numbers.append(section + step + 2)
    return numbers, table


def _unquoted(cell: str) -> str:
    """NetLogo writes text with its quotes."""
    cell = cell.strip()
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
