"""Tables for a paper, from the ledger."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from audit.corrections.components import UnavailableError
from audit.display.table import Table
from audit.errors import InputError
from audit.protocol.labels import Labels
from audit.protocol.model import Protocol
from audit.report import apa
from audit.scale.keys import audit_of
from audit.standing.today import standing_today
from audit.steps.describing import description_of
from audit.steps.loading import load_protocol
from audit.steps.verdicts import Verdicts, conditions, read_verdicts
from audit.store.judgement import WORST_FIRST
from audit.store.ledger import Filed, Ledger, Run

# How the labels start that say that a run's answers are not those of the model that its protocol is about.
_SET_APART = {"scripted": ("scripted", "uses a value from the scripted run"), "another model": ("another model",)}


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


def _kind_of_run(run: Run, verdicts: Verdicts) -> str:
    marks = {mark: any(label.startswith(starts) for label in run.labels) for mark, starts in _SET_APART.items()}
    marks["void"] = bool(run.void)
    if today := standing_today(run):
        marks[f"{today} by today's rule"] = True
    marks["later attempt"] = verdicts.attempt > 1
    return ", ".join([verdicts.standing, *(mark for mark, applies in marks.items() if applies)])


def scoreboard(ledger: Ledger, runs: list[Verdicts]) -> Table:
    """Each filed prediction once, by its first run. Runs that are not what they seem are kept apart."""
    judged = {verdicts.protocol: verdicts for verdicts in runs if verdicts.counts}
    counts: dict[tuple[str, str], Counter[str]] = {}
    for name, filed in ledger.filings.items():
        verdicts = judged.get(name)
        standing = _kind_of_run(ledger.runs[name], verdicts) if verdicts else "no verdict"
        predictions = verdicts.predictions if verdicts else filed.entry.predictions
        given_up = ledger.runs[name].void if name in ledger.runs else ledger.disowned(filed.digest)
        unjudged = "withdrawn" if given_up else "open"
        for prediction in predictions.values():
            level = f"Level {prediction.level}" if prediction.level else "no level"
            other = getattr(prediction, "other_verdict", None)
            row = f"{standing}, {other}" if other else standing
            counts.setdefault((row, level), Counter())[getattr(prediction, "verdict", unjudged)] += 1
    order = ("prospective", "declared", "retrospective", "post-hoc", "no verdict")
    outcomes = ["held", "failed"]
    outcomes += [
        other for other in (*WORST_FIRST[1:-1], "open", "withdrawn") if any(each[other] for each in counts.values())
    ]
    keys = sorted(counts, key=lambda key: (order.index(key[0].split(",")[0]), key))
    rows = [[*key, *(counts[key][outcome] for outcome in outcomes)] for key in keys]
    return Table("Scoreboard", ["Standing", "Level", *outcomes], rows)


def criteria(runs: list[Verdicts]) -> Table:
    rows = [[qualified(verdicts), *row] for verdicts in runs if verdicts.predictions for row in verdicts.table().rows]
    return Table("Criteria", ["Run", "Prediction", "Verdict", "Criterion", "Rule", "Observed", "Result"], rows)


def protocol_if_installed(ledger: Ledger, verdicts: Verdicts) -> Protocol | None:
    try:
        return load_protocol(ledger, ledger.run(verdicts.run).filed)
    except UnavailableError:
        return None


def endpoint(verdicts: Verdicts, name: str) -> Table:
    """A model has a row for each term."""
    table, rows = verdicts.table(name), list(apa.term_rows(verdicts.endpoints[name]))
    if rows and rows[0].term:
        results = list(dict.fromkeys(result for row in rows for result in row.results))
        columns = [*rows[0].keys, "term", *results, *rows[0].of_model]
        cells = [[*row.keys.values(), row.term, *map(row.results.get, results), *row.of_model.values()] for row in rows]
        table = Table(table.title, columns, cells, 0 if rows[0].keys else len(rows[0].of_model))
    if qualified(verdicts) == verdicts.run:
        return table
    cells = [[*row, qualified(verdicts)] for row in table.rows]
    return Table(table.title, [*table.columns, "run"], cells, table.common and table.common + 1)


def result_lines(ledger: Ledger, verdicts: Verdicts, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each row and term of these endpoints, with its results in APA style."""
    protocol = load_protocol(ledger, ledger.run(verdicts.run).filed)
    labels = Labels(description_of(ledger).labels.get(protocol.id, {}) | protocol.labels)
    for name in names:
        for row in apa.term_rows(verdicts.endpoints[name]):
            term = row.term and (labels.of(path) if (path := f"{name}.{row.term}") in labels else labels.of(row.term))
            what = ", ".join(filter(None, [labels.of(name), labels.cell(row.keys), term]))
            yield what, apa.result_line(protocol.endpoints[name], row.results)


def results(ledger: Ledger, runs: list[Verdicts], name: str | None = None) -> Table:
    lines = ((each, result_lines(ledger, each, [name] if name else each.endpoints)) for each in runs)
    return Table("Results", ["Run", "Endpoint", "Result"], [[qualified(run), *x] for run, own in lines for x in own])


def hypotheses(ledger: Ledger, run: str | None = None, *, in_apa: bool = False) -> Table:
    """Every filed prediction, once for each run that has judged it, and once if none has."""
    judged, rows = adjudicated(ledger, run), list[list[Any]]()
    for name, filed in ledger.filings.items():
        runs = [each for each in judged if each.protocol == name]
        for verdicts in runs:
            rows += _judged_hypotheses(ledger, verdicts, in_apa)
        if not (run or any(each.counts for each in runs)):
            rows += _open_hypotheses(ledger, filed)
    return Table("Hypotheses", ["Run", "Prediction", "Claim", "Rule", "Observed", "Result", "Standing"], rows)


def _judged_hypotheses(ledger: Ledger, verdicts: Verdicts, in_apa: bool) -> Iterator[list[Any]]:
    for name, prediction in verdicts.predictions.items():
        outcomes = dict(conditions(prediction))
        rule = "; ".join(f"{label}: {outcome.rule}" for label, outcome in outcomes.items())
        observed = [f"{label}: {outcome.explanation}" for label, outcome in outcomes.items()]
        if in_apa:
            named = {key.partition(".")[0].partition("(")[0] for each in outcomes.values() for key in each.observed}
            lines = result_lines(ledger, verdicts, [each for each in verdicts.endpoints if each in named])
            observed = [": ".join(line) for line in lines]
        standing = ", ".join(verdicts.qualifiers)
        yield [verdicts.run, name, prediction.claim, rule, "; ".join(observed), prediction.qualified, standing]


def _open_hypotheses(ledger: Ledger, filed: Filed) -> Iterator[list[Any]]:
    name, rules = filed.entry.protocol, dict[str, str]()
    with suppress(UnavailableError):
        for key, prediction in load_protocol(ledger, filed).predictions.items():
            rules[key] = "; ".join(f"{label}: {rule}" for label, rule in prediction.criteria.items())
    state = "withdrawn" if ledger.disowned(filed.digest) else "not judged" if ledger.runs_of(name) else "not yet run"
    for key, claim in filed.entry.predictions.items():
        yield [name, key, claim.claim, rules.get(key), None, "no verdict", state]


def paths(ledger: Ledger, runs: list[Verdicts]) -> Table:
    def sourced(text: str | None, source: str | None) -> str:
        return f"{text} ({source})" if text and source else text or "unknown"

    rows = []
    for verdicts in (verdicts for verdicts in runs if verdicts.scale):
        if not (protocol := protocol_if_installed(ledger, verdicts)):
            continue
        audit = audit_of(protocol)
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
