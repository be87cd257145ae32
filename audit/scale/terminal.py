"""The scale audit's part of a verdict in the terminal."""

from collections.abc import Sequence
from itertools import zip_longest

from audit.cli.common import say
from audit.display.text import shown
from audit.scale.report import Composition, PathStatus, ScaleReport

_MOST_ROWS = 12


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]], bars: Sequence[str] = ()) -> None:
    lines = [header, *([shown(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line, bar in zip_longest(lines, ["", *bars], fillvalue=""):
        say("  ".join([*(cell.rjust(width) for cell, width in zip(line, widths, strict=True)), bar]), indent=2)


def say_scale(report: ScaleReport, run: str) -> None:
    say()
    say(f"Scale audit{f' under {report.checklist}' if report.checklist else ''}")
    for name, path in report.paths.items():
        _say_path(name, path)
    if undeclared := [code for code, check in report.checks.items() if check.status == "not declared"]:
        say(", ".join(undeclared), indent=2, mark="not declared")
    for code, check in report.checks.items():
        if code not in undeclared:
            words = " ".join(filter(None, [check.statement, check.explanation]))
            say(f"{code} {check.name}: {words}", indent=2, mark=check.status)
    for note in report.notes:
        say(note, indent=2)
    _say_composition(report.composition, run)


def _say_path(name: str, path: PathStatus) -> None:
    def sourced(text: str, source: str | None) -> str:
        return f"{text} ({source})" if source else text

    source = f"linked to {path.linked}" if path.linked else path.gain_source and f"{path.gain_source}, as declared"
    parts = [sourced(f"q = {path.q}", path.q_source)]
    parts += [sourced(f"gain = {path.gain}", source) if path.gain else "gain unknown"]
    parts += [", ".join(path.codes)] if path.codes else []
    say(f"{name}{'' if path.active else ' (not active)'}: {'; '.join(parts)}", indent=2, mark="path")
    if path.untested:
        say(f"{' and '.join(path.untested)} declared but untested", indent=4)
    for code, result in path.diagnostics.items():
        say(f"diagnostic of {code}", indent=4, mark=result)


def _say_composition(rows: list[Composition], run: str) -> None:
    compared = [row for row in rows if row.residual is not None]
    if compared and len(rows) <= _MOST_ROWS:
        columns = {"E(N)": "effect", "path sum": "path_sum", "interactions": "interactions", "residual": "residual"}
        if not any(row.interactions for row in rows):
            del columns["interactions"]
        lines = [[*row.cell.values(), *(getattr(row, field) for field in columns.values())] for row in rows]
        return say_table([*rows[0].cell, *columns], lines)
    if compared:
        worst = max(compared, key=lambda row: abs(row.residual or 0))
        cell = ", ".join(f"{name}={shown(level)}" for name, level in worst.cell.items())
        figures = f"E(N) = {shown(worst.effect)}, path sum = {shown(worst.path_sum)}"
        say(f"The largest of {len(compared)} residuals is {shown(worst.residual)}, at {cell}: {figures}.", indent=2)
    if rows:
        say(f"Each cell's path sum: audit table composition --run {run}", indent=2)
