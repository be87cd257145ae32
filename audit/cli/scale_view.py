"""The scale audit's part of a verdict in the terminal."""

from collections.abc import Sequence

from audit.cli.common import say
from audit.store.scale_report import PathStatus, ScaleReport

_MOST_ROWS = 60


def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0:.3g}"
    return "-" if value is None else str(value)


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        say("  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)), indent=2)


def say_scale(report: ScaleReport) -> None:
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
    if report.composition:
        _say_composition(report)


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


def _say_composition(report: ScaleReport) -> None:
    rows = report.composition
    columns = {"E(N)": [row.effect for row in rows], "path sum": [row.path_sum for row in rows]}
    if any(row.interactions for row in rows):
        columns["interactions"] = [row.interactions for row in rows]
    columns["residual"] = [row.residual for row in rows]
    shown = {name: values for name, values in columns.items() if any(value is not None for value in values)}
    lines = [
        [*map(str, row.cell.values()), *(figure(values[index]) for values in shown.values())]
        for index, row in enumerate(rows[:_MOST_ROWS])
    ]
    say()
    say_table([*rows[0].cell, *shown], lines)
    if rows[_MOST_ROWS:]:
        say(f"and {len(rows) - _MOST_ROWS} more rows, in `--json`", indent=2)
