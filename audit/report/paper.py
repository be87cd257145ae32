"""Chooses among the tables and texts for a paper."""

import re
from typing import Literal

from audit.display.table import Format, Table, latex_text, markdown_text
from audit.errors import InputError
from audit.report import prose, tables
from audit.report.failures import failure_ledger
from audit.steps.loading import load_protocol
from audit.store.ledger import Ledger

TableKind = Literal[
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


def table(ledger: Ledger, kind: TableKind, run: str | None, endpoint: str | None) -> Table:
    if kind in ("endpoint", "composition", "flow"):
        if len(runs := tables.adjudicated(ledger, run)) != 1:
            raise InputError("bad-option", f"The `{kind}` table is of one run.", "Name it with `--run`.")
        (verdicts,) = runs
        if kind == "flow":
            from audit.report.flow import flow_table

            return flow_table(ledger.run(verdicts.run))
        if kind == "endpoint" and not endpoint:
            raise InputError("bad-option", "Which endpoint?", f"Name one of: {', '.join(verdicts.endpoints)}.")
        return tables.endpoint(verdicts, endpoint or "") if kind == "endpoint" else tables.composition(verdicts)
    if run and kind not in ("criteria", "paths"):
        raise InputError("bad-option", f"The `{kind}` table is of the whole study.", "Leave out `--run`.")
    return {
        "failures": lambda: failure_ledger(ledger).table(),
        "scoreboard": lambda: tables.scoreboard(ledger, tables.adjudicated(ledger)),
        "criteria": lambda: tables.criteria(tables.adjudicated(ledger, run)),
        "paths": lambda: tables.paths(ledger, tables.adjudicated(ledger, run)),
        "models": lambda: tables.models(ledger),
        "replies": lambda: tables.replies(ledger),
        "deviations": lambda: tables.deviations(ledger),
        "unregistered": lambda: tables.deviations(ledger, registered=False),
    }[kind]()


def _latex_prose(text: str) -> str:
    """A hash may break across lines."""
    return re.sub(r"[0-9a-f]{16}(?=[0-9a-f]{16})", r"\g<0>\\allowbreak{}", latex_text(text))


def methods(ledger: Ledger, run: str | None, format: Format | None) -> str:
    """A paragraph per run, as plain text unless a format is given."""
    escape = {"latex": _latex_prose, "markdown": markdown_text}.get(format or "", str)
    paragraphs = (
        prose.methods(ledger, load_protocol(ledger, ledger.run(verdicts.run).filed), verdicts)
        for verdicts in tables.adjudicated(ledger, run)
    )
    return "\n".join(f"{escape(paragraph)}\n" for paragraph in paragraphs)
