"""A table of text and numbers, written as Markdown, CSV, LaTeX or HTML. Whatever a user typed stays text in each."""

import csv
import html
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TextIO

from msgspec import Struct

from audit.display.text import printable, shown

if TYPE_CHECKING:
    import pandas

Format = Literal["markdown", "csv", "latex"]

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    # After a row's end, LaTeX would take these as its arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\N{REPLACEMENT CHARACTER}": "?",
}
_SIGNS = {"≤": "le", "≥": "ge", "≈": "approx", "≠": "ne", "∞": "infty", "∝": "propto", "→": "to", "Δ": "Delta"}
# Unicode's name for a small Greek letter is LaTeX's, but for these.
_SPELT = {"lamda": "lambda", "omicron": "mathit{o}"}
for _letter in map(chr, range(0x3B1, 0x3CA)):
    _name = unicodedata.name(_letter).split()[-1].lower()
    _SIGNS[_letter] = _SPELT.get(_name, _name)
_LATEX |= {sign: f"\\ensuremath{{\\{name}}}" for sign, name in _SIGNS.items()} | {"\N{MINUS SIGN}": "$-$"}


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in text)


def markdown_text(text: str) -> str:
    # An underscore inside a word is plain already, and so are `&`, `<` and `>` where they can start nothing.
    text = re.sub(r"&(?=#?\w+;)|<(?![ =\d])|^>", lambda found: html.escape(found[0]), text)
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?= )", r"\\\g<0>", text)


def write_csv(stream: TextIO, rows: Iterable[Sequence[Any]]) -> None:
    """Numbers keep all their digits. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        if isinstance(value, bool):
            return str(value).lower()
        formula = isinstance(value, str) and (value.lstrip()[:1] in ("=", "+", "-", "@") or value[:1] in ("\t", "\r"))
        return f"'{value}" if formula else value

    csv.writer(stream, lineterminator="\n").writerows(map(cell, row) for row in rows)


class Table(Struct, omit_defaults=True):
    title: str
    columns: list[str]
    rows: list[list[Any]]
    common: int = 0  # so many of the last columns have one value throughout, and read better as a note

    def render(self, format: Format) -> str:
        if format == "csv":
            return self._csv()
        table, note = self.with_note()
        if format == "markdown":
            return table._markdown() + f"\n{markdown_text(note)}\n" * bool(note)
        return table._latex() + f"\\par {latex_text(note)}\n" * bool(note)

    def with_note(self) -> tuple["Table", str]:
        if not (self.common and self.rows):
            return self, ""
        last = len(self.columns) - self.common
        pairs = zip(self.columns[last:], self.rows[0][last:], strict=True)
        note = "; ".join(f"{name} = {shown(value)}" for name, value in pairs if value is not None)
        return Table(self.title, self.columns[:last], [row[:last] for row in self.rows]), f"Note. {note}."

    def is_numeric(self, column: int) -> bool:
        return bool(self.rows) and all(type(row[column]) in (int, float, type(None)) for row in self.rows)

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows, columns=self.columns)

    def _repr_html_(self) -> str:
        sides = ["right" if self.is_numeric(column) else "left" for column in range(len(self.columns))]

        def line(tag: str, cells: list[Any]) -> str:
            # Notebooks read dollar signs as mathematics.
            texts = [html.escape(shown(cell)).replace("$", "<span>$</span>") for cell in cells]
            parts = (
                f'<{tag} style="text-align:{side}">{text}</{tag}>' for side, text in zip(sides, texts, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(line("td", row) for row in self.rows)
        caption = f"<caption>{html.escape(shown(self.title))}</caption>"
        return f"<table>{caption}<thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table>"

    def _csv(self) -> str:
        write_csv(stream := io.StringIO(), [self.columns, *self.rows])
        return printable(stream.getvalue())

    def _markdown(self) -> str:
        rule = ["---:" if self.is_numeric(column) else "---" for column in range(len(self.columns))]
        head, *body = ([markdown_text(shown(cell)) for cell in row] for row in (self.columns, *self.rows))
        return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))

    def _latex(self) -> str:
        """Needs only booktabs. Columns of prose share the line by their length."""
        texts = [[shown(cell) for cell in row] for row in (self.columns, *self.rows)]
        widths = [min(45, max(len(row[column]) for row in texts)) + 2 for column in range(len(self.columns))]
        wrapped = sum(widths) > 80
        gap = min(0.035, 0.3 / max(len(widths), 1))
        room = 1 - gap * (len(widths) - 1)
        kinds = [
            f"p{{{room * width / sum(widths):.4f}\\linewidth}}" if wrapped else "r" if self.is_numeric(column) else "l"
            for column, width in enumerate(widths)
        ]
        ragged = r"\raggedright\hspace{0pt}" if wrapped else ""
        head, *body = (" & ".join(ragged + latex_text(cell) for cell in row) + r" \tabularnewline" for row in texts)
        between = f"@{{\\hspace{{{gap:.4f}\\linewidth}}}}" if wrapped else ""
        lines = [f"\\begin{{tabular}}{{@{{}}{between.join(kinds)}@{{}}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


class Tabular(Struct):
    """A result that shows as a table in a notebook, and converts to pandas."""

    def table(self) -> Table:
        """By default, a row for each field."""
        values = ((name, getattr(self, name)) for name in self.__struct_fields__)
        rows = [[name, ", ".join(map(str, value)) if isinstance(value, list) else value] for name, value in values]
        return Table(type(self).__name__, ["field", "value"], rows)

    def to_pandas(self) -> "pandas.DataFrame":
        return self.table().to_pandas()

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
