"""The report: one HTML page that needs nothing else."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from audit import __version__
from audit.corrections.components import UnavailableError
from audit.display.table import Table, Tabular
from audit.display.text import printable
from audit.errors import InputError
from audit.report import drawing, paragraph, prose, tables
from audit.report.deviations import deviations
from audit.report.failures import failure_ledger
from audit.report.output import replacing, require_outside_ledger
from audit.report.plots import plots_of
from audit.report.story import story
from audit.scale.keys import audit_of
from audit.steps.loading import load_protocol
from audit.steps.verdicts import Verdicts, conditions
from audit.store.ledger import Ledger
from audit.verify.verifying import Verification, verify

_MOST_ROWS = 200
_SIGNATURE = '<meta name="generator" content="audit'


class Reported(Tabular, kw_only=True):
    path: str
    ok: bool  # whether verification found no fault
    plots: int
    saved: list[str]


def recheck(ledger: Ledger, checkpoint: Path | None, roots: list[Path]) -> Verification:
    if not ledger.entries:
        raise InputError("no-study", "Nothing is filed here.", "Start with `audit file FILE`.")
    return verify(ledger.root, checkpoint=checkpoint, roots=roots)


def write_report(
    ledger: Ledger,
    verification: Verification,
    target: Path,
    title: str | None,
    plots: Path | None,
    format: drawing.ImageFormat,
) -> Reported:
    if plots:
        require_outside_ledger(ledger.root, plots)
    reported = Reported(path=str(target), ok=verification.ok, plots=0, saved=[])
    runs = tables.adjudicated(ledger)
    with replacing(ledger.root, target, _is_report) as draft, drawing.style():
        page = (
            _templates()
            .get_template("report.html")
            .render(
                title=title or _title(ledger),
                version=__version__,
                ledger=ledger,
                verification=verification,
                scoreboard=tables.scoreboard(ledger, runs),
                sections=[_section(ledger, verdicts, reported, plots, format) for verdicts in runs],
                failures=failure_ledger(ledger).failures,
                models=[tables.models(ledger), tables.replies(ledger)],
                deviations=[deviations(ledger), deviations(ledger, registered=False)],
                events=story(ledger).events,
                standings=prose.STANDINGS,
            )
        )
        draft.write_bytes(printable(page).encode())
    return reported


def _title(ledger: Ledger) -> str:
    """Not the folder's name, which may be its author's."""
    titles = [filed.entry.title for filed in ledger.filings.values()]
    return titles[0] if len(titles) == 1 else f"A study of {len(titles)} filed protocols"


def _is_report(file: Path) -> bool:
    with file.open("rb") as stream:
        return _SIGNATURE.encode() in stream.read(1000)


def _section(
    ledger: Ledger, verdicts: Verdicts, reported: Reported, folder: Path | None, format: drawing.ImageFormat
) -> dict[str, Any]:
    filed = ledger.run(verdicts.run).filed
    figures: dict[str, list[tuple[Markup, str]]] = {name: [] for name in verdicts.predictions}
    section = {
        "verdicts": verdicts,
        "amends": ledger.name_of(filed.entry.amends.filing) if filed.entry.amends else None,
        "figures": figures,
        "paths": _without_first_column(tables.paths(ledger, [verdicts])),
        "composition": tables.composition(verdicts),
        "endpoints": [verdicts.table(name) for name in verdicts.endpoints],
        "sha256": filed.entry.document,
        "document": ledger.read_object(filed.entry.document).decode("utf-8-sig"),
    }
    try:
        protocol = load_protocol(ledger, filed)
    except UnavailableError as error:
        return section | {"claims": {}, "methods": f"{error.problem} That is not installed here."}
    seen: set[str] = set()
    for name, drawn in figures.items():
        plots = {drawing.inline_svg(plot.figure): plot for plot in plots_of(protocol, verdicts, name)}
        # A plot is repeated only for a prediction that would otherwise have none.
        for svg in [svg for svg in plots if svg not in seen] or list(plots)[:1]:
            seen.add(svg)
            drawn.append((Markup(svg), (plot := plots[svg]).caption))
            reported.plots += 1
            if folder:
                # Outside the page, nothing else would say what kind of run this is.
                plot.figure.suptitle(drawing.legible(tables.qualified(verdicts), 90), size=8, color="0.35")
                folder.mkdir(parents=True, exist_ok=True)
                reported.saved.append(str(file := folder / f"{verdicts.run}.{name}.{plot.name}.{format}"))
                file.write_bytes(drawing.image(plot.figure, format))
    return section | {
        "claims": audit_of(protocol).predictions,
        "methods": paragraph.methods(ledger, protocol, verdicts),
    }


def _without_first_column(table: Table) -> Table:
    return Table(table.title, table.columns[1:], [row[1:] for row in table.rows])


def _html(table: Table, most: int) -> Markup:
    more = f" (the first {most} of {len(table.rows):,} rows)" if table.rows[most:] else ""
    return Markup(Table(table.title + more, table.columns, table.rows[:most])._repr_html_())


def _code(text: str) -> Markup:
    """Messages put names in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("audit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(html=partial(_html, most=_MOST_ROWS), conditions=conditions, code=_code)
    return environment
