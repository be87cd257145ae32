"""Chooses among the tables and texts for a paper."""

import re
from typing import Literal

from audit.display.table import Format, Table, latex_text, markdown_text
from audit.errors import InputError
from audit.options import require_choice
from audit.report import paragraph, tables
from audit.report.deviations import deviations
from audit.report.failures import failure_ledger
from audit.steps.loading import load_protocol
from audit.store.ledger import Ledger

TableKind = Literal[
    "hypotheses",
    "results",
    "failures",
    "scoreboard",
    "criteria",
    "endpoint",
    "flow",
    "paths",
    "composition",
    "models",
    "replies",
    "deviations",
    "unregistered",
]
Style = Literal["plain", "apa"]


def table(ledger: Ledger, kind: TableKind, run: str | None, endpoint: str | None, style: Style = "plain") -> Table:
    require_choice("kind", kind, TableKind)
    require_choice("style", style, Style)
    if kind in ("endpoint", "composition", "flow"):
        if len(runs := tables.adjudicated(ledger, run)) != 1:
            raise InputError("bad-option", f"The `{kind}` table is of one run.", "Name it with `--run`.")
        (verdicts,) = runs
        if kind == "flow":
            from audit.report.flow import flow_table

            return flow_table(ledger.run(verdicts.run))
        if kind == "endpoint" and not endpoint:
            raise InputError("bad-option", "Which endpoint?", f"Name one of: {', '.join(verdicts.endpoints)}.")
        if kind == "composition":
            return tables.composition(verdicts)
        plain = tables.endpoint(verdicts, endpoint or "")
        return tables.results(ledger, runs, endpoint) if style == "apa" else plain
    if run and kind not in ("hypotheses", "results", "criteria", "paths"):
        raise InputError("bad-option", f"The `{kind}` table is of the whole study.", "Leave out `--run`.")
    return {
        "hypotheses": lambda: tables.hypotheses(ledger, run, in_apa=style == "apa"),
        "results": lambda: tables.results(ledger, tables.adjudicated(ledger, run)),
        "failures": lambda: failure_ledger(ledger).table(),
        "scoreboard": lambda: tables.scoreboard(ledger, tables.adjudicated(ledger)),
        "criteria": lambda: tables.criteria(tables.adjudicated(ledger, run)),
        "paths": lambda: tables.paths(ledger, tables.adjudicated(ledger, run)),
        "models": lambda: tables.models(ledger),
        "replies": lambda: tables.replies(ledger),
        "deviations": lambda: deviations(ledger),
        "unregistered": lambda: deviations(ledger, registered=False),
    }[kind]()


def _latex_prose(text: str) -> str:
    """A hash may break across lines."""
    return re.sub(r"[0-9a-f]{16}(?=[0-9a-f]{16})", r"\g<0>\\allowbreak{}", latex_text(text))


def methods(ledger: Ledger, run: str | None, format: Format | None, style: Style = "plain") -> str:
    """A paragraph per run, as plain text unless a format is given. In APA style its results follow it."""
    require_choice("format", format, Format)
    require_choice("style", style, Style)
    escape = {"latex": _latex_prose, "markdown": markdown_text}.get(format or "", str)
    paragraphs = []
    for verdicts in tables.adjudicated(ledger, run):
        paragraphs.append(paragraph.methods(ledger, load_protocol(ledger, ledger.run(verdicts.run).filed), verdicts))
        if style == "apa":
            lines = tables.result_lines(ledger, verdicts, verdicts.endpoints)
            paragraphs.append(" ".join(f"For {what}: {line}." for what, line in lines))
    return "\n".join(f"{escape(each)}\n" for each in paragraphs)
