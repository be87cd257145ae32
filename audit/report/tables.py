"""Tables for a paper, from the ledger."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from audit.corrections.components import UnavailableError
from audit.display.table import Table, latex_text
from audit.display.text import shown
from audit.errors import InputError
from audit.scale.keys import audit_of
from audit.steps.loading import load_protocol
from audit.steps.verdicts import Verdicts, read_verdicts
from audit.store.entries import Close, Filing, Note, Start
from audit.store.judgement import WORST_FIRST
from audit.store.ledger import Ledger

_SET_APART = ("scripted", "another model", "void")


def adjudicated(ledger: Ledger, name: str | None = None) -> list[Verdicts]:
    """One run's verdicts, or every run's."""
    runs = [ledger.run(name)] if name else ledger.runs.values()
    if name and not ledger.run(name).adjudication:
        raise InputError("no-verdict", f"Run {name} has no verdicts.", f"Use `audit adjudicate --run {name}`.")
    return [read_verdicts(ledger, run) for run in runs if run.adjudication]


def qualified(verdicts: Verdicts) -> str:
    """A run's name, with its qualifiers unless it is a plain prospective run."""
    plain = verdicts.qualifiers == ["prospective"]
    return verdicts.run if plain else f"{verdicts.run} ({', '.join(verdicts.qualifiers)})"


def scoreboard(ledger: Ledger, runs: list[Verdicts]) -> Table:
    """Each filed prediction once, by its first run. Runs that are not what they seem are kept apart."""
    judged = {verdicts.protocol: verdicts for verdicts in runs if verdicts.counts}
    counts: dict[tuple[str, str], Counter[str]] = {}
    for name, filed in ledger.filings.items():
        verdicts = judged.get(name)
        standing = "no verdict"
        if verdicts:
            marks = [mark for mark in _SET_APART if any(mark in each for each in verdicts.qualifiers)]
            marks += [label for label in verdicts.labels if label.endswith("by today's rule")]
            standing = ", ".join([verdicts.standing, *marks, *["later attempt"] * (verdicts.attempt > 1)])
        predictions = verdicts.predictions if verdicts else filed.entry.predictions
        for prediction in predictions.values():
            level = f"Level {prediction.level}" if prediction.level else "no level"
            other = getattr(prediction, "other_verdict", None)
            row = f"{standing}, {other}" if other else standing
            counts.setdefault((row, level), Counter())[getattr(prediction, "verdict", "open")] += 1
    order = ("prospective", "declared", "retrospective", "post-hoc", "no verdict")
    outcomes = ["held", "failed"]
    outcomes += [other for other in (*WORST_FIRST[1:-1], "open") if any(each[other] for each in counts.values())]
    keys = sorted(counts, key=lambda key: (order.index(key[0].split(",")[0]), key))
    rows = [[*key, *(counts[key][outcome] for outcome in outcomes)] for key in keys]
    return Table("Scoreboard", ["Standing", "Level", *outcomes], rows)


def criteria(runs: list[Verdicts]) -> Table:
    rows = [[qualified(verdicts), *row] for verdicts in runs if verdicts.predictions for row in verdicts.table().rows]
    return Table("Criteria", ["Run", "Prediction", "Verdict", "Criterion", "Rule", "Observed", "Result"], rows)


def endpoint(verdicts: Verdicts, name: str) -> Table:
    table = verdicts.table(name)
    if qualified(verdicts) == verdicts.run:
        return table
    return Table(table.title, [*table.columns, "run"], [[*row, qualified(verdicts)] for row in table.rows])


def paths(ledger: Ledger, runs: list[Verdicts]) -> Table:
    def sourced(text: str | None, source: str | None) -> str:
        return f"{text} ({source})" if text and source else text or "unknown"

    rows = []
    for verdicts in (verdicts for verdicts in runs if verdicts.scale):
        try:
            audit = audit_of(load_protocol(ledger, ledger.run(verdicts.run).filed))
        except UnavailableError:
            continue
        for name, path in verdicts.scale.paths.items() if verdicts.scale else ():
            claims = {key: each for key, each in audit.predictions.items() if each.path in (None, name) and each.curve}
            rows.append(
                [
                    qualified(verdicts),
                    name + ("" if path.active else " (not active)"),
                    audit.paths[name].input,
                    sourced(path.q, path.q_source),
                    sourced(path.gain, f"run {path.linked}" if path.linked else path.gain_source),
                    ", ".join(path.codes),
                    "; ".join(dict.fromkeys(str(each.curve) for each in claims.values())),
                    "; ".join(
                        [f"{key} {verdicts.predictions[key].qualified}" for key in claims]
                        + [f"{what} declared but untested" for what in path.untested]
                    ),
                ]
            )
    return Table("Path table", ["Run", "Path", "Input", "Exposure q", "Gain", "Codes", "Filed class", "Outcome"], rows)


def composition(verdicts: Verdicts) -> Table:
    cells = verdicts.scale.composition if verdicts.scale else []
    keys = list(cells[0].cell) if cells else []
    rows = [[*map(each.cell.get, keys), each.effect, each.path_sum, each.residual] for each in cells]
    return Table(f"Composition of {qualified(verdicts)}", [*keys, "Effect E", "Path sum", "Residual"], rows)


def _calls(ledger: Ledger) -> Iterator[tuple[str, dict[str, Any]]]:
    runs = (run for run in ledger.runs.values() if not run.filed.entry.reuses)
    return ((run.name, run.latest.calls) for run in runs if run.latest and run.latest.calls)


def models(ledger: Ledger) -> Table:
    rows = [
        [
            run,
            *(model[key] for key in ("provider", "asked", "answered", "replies")),
            " to ".join(dict.fromkeys(model[key][:10] for key in ("first", "last"))),
        ]
        for run, calls in _calls(ledger)
        for model in calls["models"]
    ]
    return Table(
        "Model manifest", ["Run", "Access", "Model asked for", "Model that answered", "Replies", "Dates"], rows
    )


def replies(ledger: Ledger) -> Table:
    kinds = ("calls", "strict", "rescued", "invalid", "interrupted")
    rows = [
        [
            run + " (scripted)" * any(model["provider"] == "scripted" for model in calls["models"]),
            *(calls[kind] for kind in kinds),
            sum(calls["faults"].values()),
            calls["cost"],
        ]
        for run, calls in _calls(ledger)
    ]
    return Table("Reply dispositions", ["Run", *map(str.capitalize, kinds), "Provider faults", "Cost"], rows)


def deviations(ledger: Ledger, *, registered: bool = True) -> Table:
    """After Willroth and Atherton (2024). A deviation with no original wording is an unregistered step."""
    found: list[tuple[str, dict[str, str], str]] = []
    for digest, entry in ledger.entries.items():
        if isinstance(entry, Note) and entry.type == "deviation":
            found.append((ledger.name_of(digest), entry.fields, entry.text))
        elif isinstance(entry, Filing) and (change := entry.revises or entry.amends):
            timing = "before collection" if entry.revises else _timing(ledger, change.filing, digest)
            fields = {"timing": timing, "original": f"{ledger.name_of(change.filing)}, as filed earlier"}
            found.append((entry.protocol, fields, f"Amended: {change.reason}"))
        elif isinstance(entry, Start) and entry.again:
            found.append((ledger.name_of(digest), {"timing": "after data access"}, f"Run again: {entry.again}"))
        elif isinstance(entry, Close) and entry.ending == "outside-rule":
            fields = {"type": "sample-size", "timing": "during collection", "original": "The filed stopping rule"}
            found.append((ledger.name_of(digest), {**fields, "effect": "Nothing can hold."}, entry.reason or ""))
    columns = ["type", "reason", "timing", "original"] if registered else ["type", "timing"]
    chosen = [each for each in found if ("original" in each[1]) == registered]
    rows = [
        [number, about, *map(fields.get, columns), text, fields.get("effect")]
        for number, (about, fields, text) in enumerate(chosen, 1)
    ]
    header = ["No.", "About", *(f"{name.capitalize()}{' wording' * (name == 'original')}" for name in columns)]
    return Table(
        "Deviations" if registered else "Unregistered steps", [*header, "Description", "Effect on reading"], rows
    )


def _timing(ledger: Ledger, amended: str, filing: str) -> str:
    runs = ledger.runs_of(ledger.name_of(amended))
    for stage, digests in (
        ("after results were known", [run.adjudication_digest for run in runs]),
        ("after data access", [run.close_digest for run in runs if not run.false_start]),
        ("during collection", [run.digest for run in runs if not run.false_start]),
    ):
        if any(digest and ledger.precedes(digest, filing) for digest in digests):
            return stage
    return "before collection"


def macros(runs: list[Verdicts]) -> str:
    r"""Every endpoint value and verdict, as `\audit{run/endpoint/key=level/result}`. An unknown name stops LaTeX."""
    values: dict[str, str] = {}

    def define(value: Any, *parts: Any) -> None:
        # A name's characters must be safe inside \csname, and no two names may merge.
        name = "/".join(
            re.sub(r"[^A-Za-z0-9.,=_ -]|(?<= ) ", lambda found: f"+{ord(found[0]):x}+", str(part)) for part in parts
        )
        values[name] = _latex_value(value)

    for verdicts in runs:
        define(", ".join(verdicts.qualifiers), verdicts.run, "standing")
        define(verdicts.records, verdicts.run, "records")
        for name, prediction in verdicts.predictions.items():
            define(prediction.qualified, verdicts.run, name, "verdict")
            define(prediction.recorded, verdicts.run, name, "recorded")
        for name, table in verdicts.endpoints.items():
            for row in table.rows:
                keys = [",".join(f"{key}={row[key]}" for key in table.by)] if table.by else []
                for result in (key for key in row if key not in table.by):
                    define(row[result], verdicts.run, name, *keys, result)
    lookup = (
        r"\providecommand{\audit}[1]{\ifcsname audit:#1\endcsname\csname audit:#1\endcsname"
        r"\else\PackageError{audit}{No value named #1}{}\fi}"
    )
    lines = [f"\\expandafter\\def\\csname audit:{name}\\endcsname{{{value}}}" for name, value in values.items()]
    return "\n".join([*(f"% {shown(qualified(verdicts))}" for verdicts in runs), lookup, *lines, ""])


def _latex_value(value: Any) -> str:
    if type(value) not in (int, float):
        return "--" if value is None else latex_text(shown(value))
    number, _, power = shown(value).partition("e")
    return f"\\ensuremath{{{number}\\times10^{{{int(power)}}}}}" if power else f"\\ensuremath{{{number}}}"
