"""Gathers the page's parts, and writes it and its plots."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from audit import __version__
from audit.display.table import Table, Tabular
from audit.display.text import counted, printable
from audit.errors import InputError
from audit.options import require_choice
from audit.report import prose, tables
from audit.report.deviations import deviations_in, is_unregistered
from audit.report.failures import failure_ledger
from audit.report.output import replacing, require_outside_ledger
from audit.report.page.grids import grid
from audit.report.page.links import Links, anchor, with_code
from audit.report.page.sections import Section, sections
from audit.report.page.totals import totals
from audit.report.plots.saving import file_of
from audit.report.plots.scene import ImageFormat, Plot
from audit.report.plots.svg import ink_rules, svg
from audit.report.story import story
from audit.scale.checklist import Checklist
from audit.steps.describing import description_of
from audit.steps.verdicts import Verdicts
from audit.store.ledger import Ledger
from audit.verify.verifying import Verification, verify

_SIGNATURE = '<meta name="generator" content="audit'


class Reported(Tabular, kw_only=True):
    path: str
    ok: bool  # whether verification found no fault
    plots: int
    saved: list[str]


def recheck(ledger: Ledger, checkpoint: Path | None, roots: list[Path]) -> Verification:
    if not ledger.entries:
        raise InputError("no-study", "Nothing is filed here.", "Start with `audit file FILE`.")
    return verify(ledger.root, checkpoint=checkpoint, roots=roots, ledger=ledger)


def write_report(
    ledger: Ledger,
    verification: Verification,
    target: Path,
    title: str | None,
    folder: Path | None,
    format: ImageFormat,
) -> Reported:
    require_choice("plot_format", format, ImageFormat)
    if folder:
        require_outside_ledger(ledger.root, folder)
    with replacing(ledger.root, target, _is_report) as draft:
        parts = list(sections(ledger, verification))
        page = _templates().get_template("report.html").render(_contents(ledger, verification, parts, title))
        draft.write_bytes(printable(page).lstrip().encode())
    plots, saved = [plot for section in parts for plot in _plots(section)], []
    for name, footnote, plot in plots if folder else ():
        assert folder is not None
        folder.mkdir(parents=True, exist_ok=True)
        saved.append(str(file := folder / f"{name}.{format}"))
        file.write_bytes(file_of(plot, footnote, format))
    return Reported(path=str(target), ok=verification.ok, plots=len(plots), saved=saved)


def _is_report(file: Path) -> bool:
    with file.open("rb") as stream:
        return _SIGNATURE.encode() in stream.read(1000)


def _plots(section: Section) -> Iterator[tuple[str, str, Plot]]:
    """Each with a name for its file, and a footnote: outside the page, nothing else says what kind of run it is."""
    footnote = f"{section.name} ({', '.join([*section.qualifiers, *['unverified'] * bool(section.faults)])})"
    named = [(section.name, plot) for plot in section.plots]
    for each in section.predictions:
        pictures = (plot for condition in each.conditions for plot in condition.pictures)
        named += [(f"{section.name}.{each.name}", plot) for plot in (*pictures, *each.plots)]
    return ((re.sub(r"[^\w.-]", "_", f"{owner}.{plot.name}"), footnote, plot) for owner, plot in named)


def _contents(ledger: Ledger, verification: Verification, parts: list[Section], title: str | None) -> dict[str, Any]:
    described, failures, events = description_of(ledger), failure_ledger(ledger).failures, story(ledger).events
    checklists: dict[str, Checklist] = {}
    codes = {}
    for section in parts:
        if (digest := section.filed.entry.checklist) and (checklist := section.checklist):
            checklists[digest[:8]] = checklist
            codes[section.filed.entry.protocol] = {code: anchor("code", digest[:8], code) for code in checklist.codes}
    listed: dict[tuple[str, str | None], int] = {}
    for number, failure in enumerate(failures, 1):
        listed.setdefault((failure.run or failure.protocol, failure.prediction), number)
    orders = defaultdict(list)
    for order in verification.beacons:
        orders[order.filing].append(str(order))
    judged = [section.verdicts for section in parts if section.verdicts]
    return {
        "title": title or described.title or _title(ledger),
        "summary": described.summary,
        "ledger": ledger,
        "verification": verification,
        "custom": any(
            run.adjudication.custom or run.adjudication.private for run in ledger.runs.values() if run.adjudication
        ),
        "witnessed": {each.filing: each for each in verification.witnessed},
        "orders": orders,
        "sections": parts,
        "by_name": {section.name: section for section in parts},
        "totals": totals(parts),
        "scoreboard": _scoreboard(ledger, judged),
        "failures": failures,
        "listed": listed,
        "deviations": list(deviations_in(ledger)),
        "models": [tables.models(ledger), tables.replies(ledger)],
        "events": events,
        "checklists": checklists,
        "links": Links(ledger, codes),
    }


def _title(ledger: Ledger) -> str:
    """Not the folder's name, which may be its author's."""
    titles = [filed.entry.title for filed in ledger.filings.values()]
    return titles[0] if len(titles) == 1 else f"An untitled study of {counted(len(titles), 'protocol')}"


def _scoreboard(ledger: Ledger, judged: list[Verdicts]) -> Table:
    table = tables.scoreboard(ledger, judged)
    rows = [[None if cell == "no level" else cell for cell in row] for row in table.rows]
    return Table(table.title, table.columns, rows)


def _paths(ledger: Ledger, section: Section) -> Table:
    table = tables.paths(ledger, [section.verdicts] if section.verdicts else [])
    return Table(table.title, table.columns[1:], [row[1:] for row in table.rows])


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("audit.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters.update(code=with_code, svg=lambda plot: Markup(svg(plot)), counted=counted)
    environment.globals.update(
        version=__version__,
        anchor=anchor,
        grid=grid,
        ink_rules=ink_rules,
        paths=_paths,
        composition=tables.composition,
        is_unregistered=is_unregistered,
        standings=prose.STANDINGS,
        foreknowledge=prose.FOREKNOWLEDGE,
    )
    return environment
