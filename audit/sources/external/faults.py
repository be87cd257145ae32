"""What is wrong with rows and cells. Faults of one kind are reported once, with their count."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import polars as pl

from audit.display.text import first_few
from audit.errors import Problem
from audit.formats.cells import UNREADABLE, refusal

# A row's position among the rows of all the files. No declared name can start with `#`.
INDEX = "#index"
_KINDS_SHOWN = 10
_LISTED = 5

# For a row's index and a column, the file, the row's number there, and the column's name there.
Locator = Callable[[int, str | None], tuple[str, int, str | None]]


class Fault(NamedTuple):
    """The cells that have the same thing wrong with them."""

    cells: pl.Series
    code: str
    cause: str
    remedy: str | Callable[[Sequence[str]], str]  # from the distinct texts of the cells


class Faults:
    def __init__(self, locate: Locator) -> None:
        self._locate = locate
        self._found: list[tuple[Fault, pl.DataFrame]] = []

    def add(self, fault: Fault, index: pl.Series, columns: Sequence[str] = (), text: pl.Series | None = None) -> None:
        """The fault's cells run through `index` once for each column, or once if it is the whole row's."""
        at = fault.cells.arg_true()
        names = pl.Series(columns or [None], dtype=pl.String).gather(at // max(len(index), 1))
        texts = text.gather(at) if text is not None else names.clear(len(at))
        cells = pl.DataFrame({INDEX: index.gather(at % max(len(index), 1)), "column": names, "text": texts})
        self._found.append((fault._replace(cells=fault.cells.clear()), cells))

    def require_none(self, rows: Callable[[], pl.Series], readable: Collection[str] | None) -> None:
        """Refuse if one of these rows has a fault or, given `readable`, an unreadable cell in one of those columns."""
        kinds: dict[tuple[str, str], list[tuple[Fault, pl.DataFrame]]] = defaultdict(list)
        for fault, cells in self._found:
            if readable is None:
                kinds[fault.code, fault.cause].append((fault, cells))
            elif fault.code != "unknown-level":
                kinds[fault.code, fault.cause].append((fault, cells.filter(pl.col("column").is_in(list(readable)))))
        kept, found = rows().to_frame(INDEX) if kinds else pl.DataFrame(), []
        for alike in kinds.values():
            cells = pl.concat(part for _, part in alike).join(kept, on=INDEX, how="semi", maintain_order="left")
            if cells.height:
                found.append((alike[0][0], cells.sort(INDEX, maintain_order=True)))
        if found:
            found.sort(key=lambda kind: (kind[1][INDEX][0], kind[1]["column"][0] is not None))
            problems = [self._problem(*kind) for kind in found[:_KINDS_SHOWN]]
            raise refusal(problems, sum(cells.height for _, cells in found))

    def _problem(self, fault: Fault, cells: pl.DataFrame) -> Problem:
        index, column, text = cells.row(0)
        file, row, theirs = self._locate(index, column)
        subject = f"Row {row}, column `{theirs}`:" if column else f"Row {row}"
        if text is not None and not text.startswith(UNREADABLE):
            subject += f" `{shown(text)}`"
        problem = f"{subject} {fault.cause}."
        texts = cells["text"].drop_nulls().unique(maintain_order=True).head(200).to_list()
        if cells.height > 1:
            problem += f" There are {cells.height:,} such {'cells' if column else 'rows'}"
            if len(columns := cells["column"].unique(maintain_order=True)) > 1:
                problem += f", in {listed(columns.to_list())}"
            several = len(texts) > 1 and not texts[0].startswith(UNREADABLE)
            problem += f": {listed(texts, cells['text'].n_unique())}." if several else "."
        return Problem(
            fault.code, problem, fault.remedy if isinstance(fault.remedy, str) else fault.remedy(texts), file, row
        )


def listed(texts: Sequence[str], count: int = 0) -> str:
    return first_few([f"`{shown(text)}`" for text in texts[:_LISTED]], _LISTED, count or len(texts))


def shown(text: str) -> str:
    short = text if len(text) <= 60 else f"{text[:57]}..."
    return short if short.isprintable() else repr(short)[1:-1]
