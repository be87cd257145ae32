"""Tables and paragraphs as a Word document."""

import io
import re
from collections.abc import Iterable

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.text.paragraph import Paragraph

from audit.display.table import Table
from audit.display.text import shown

# Latin symbols of statistics, which are set in italics.
_SYMBOL = re.compile(r"(?<![\w.])(M|Mdn|[bdnprtzFV])(?=\([\d., ]+\) = | [=<>] -?[\d.])")


def word_document(parts: Iterable[Table | str]) -> bytes:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    for part in parts:
        if isinstance(part, Table):
            _add_table(document, part)
        else:
            _write(document.add_paragraph(), part)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def _write(paragraph: Paragraph, text: str) -> None:
    for index, piece in enumerate(_SYMBOL.split(shown(text))):
        paragraph.add_run(piece).italic = bool(index % 2) or None


def _add_table(document: Document, whole: Table) -> None:
    """Ruled above and below the header and at the foot, as journals ask."""
    table, note = whole.with_note()
    document.add_paragraph(shown(table.title), "Caption")
    grid, numeric = document.add_table(0, len(table.columns)), list(map(table.is_numeric, range(len(table.columns))))
    for place, values in enumerate([table.columns, *table.rows]):
        sides = ["top"] * (place == 0) + ["bottom"] * (place in (0, len(table.rows)))
        rules = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in sides)
        for cell, value, right in zip(grid.add_row().cells, values, numeric, strict=True):
            _write(cell.paragraphs[0], shown(value))
            cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT if right else None
            if rules:
                cell._tc.get_or_add_tcPr().append(parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>"))
    if note:
        _write(document.add_paragraph(), note)
