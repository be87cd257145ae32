"""A run's verdicts in the terminal."""

from collections import Counter
from typing import Any

from audit.cli.common import say
from audit.display.text import counted, shown
from audit.report.observed import in_one_line
from audit.steps.verdicts import Verdicts, conditions
from audit.store.judgement import EndpointTable, PredictionVerdict

_ROWS_SHOWN = 20


def say_verdicts(verdicts: Verdicts, *, verbose: bool = False) -> None:
    """`verbose` adds how the endpoints were computed."""
    tally = Counter(prediction.verdict for prediction in verdicts.predictions.values())
    totals = ", ".join(f"{count:,} {verdict}" for verdict, count in tally.items()) or "no verdicts"
    standing, *marks = verdicts.qualifiers
    say(f"{verdicts.run}: {totals} ({', '.join([standing, counted(verdicts.records, 'record'), *marks])})")
    say(verdicts.title)
    for name, prediction in verdicts.predictions.items():
        say()
        _say_prediction(name, prediction)
    remarks = verdicts.remarks() if verbose else verdicts.warnings()
    if notes := [*verdicts.caveats(), *(remarks if verdicts.predictions else ())]:
        say()
    for note in notes:
        say(note, mark="note:")
    if not verdicts.predictions:
        return say_endpoints(verdicts.endpoints)
    if verdicts.scale:
        from audit.scale.terminal import say_scale

        say_scale(verdicts.scale, verdicts.run)
    if levels := [f"Level {level}: {verdict}" for level, verdict in verdicts.levels.items() if verdict]:
        say()
        say("    ".join(levels))


def _say_prediction(name: str, prediction: PredictionVerdict) -> None:
    say(name + (f" (Level {prediction.level})" if prediction.level else ""), mark=prediction.verdict)
    say(prediction.claim.strip(), indent=2)
    for caveat in prediction.caveats:
        say(str(caveat), indent=2, mark="caveat:")
    for label, outcome in conditions(prediction):
        width = max(6, len(outcome.result) + 1)
        say(f"{label}: {in_one_line(outcome)}", indent=2, mark=outcome.result, width=width)
    if prediction.explanation and prediction.verdict not in ("held", "failed"):
        say(prediction.explanation, indent=2)
    if prediction.alternative:
        say(f"The filed alternative `{prediction.alternative}` applies.", indent=2)
    for failure in prediction.audit_failures:
        say(failure, indent=2, mark="audit-failure")


def say_endpoints(endpoints: dict[str, EndpointTable]) -> None:
    for name, endpoint in endpoints.items():
        say(f"\n{name} ({endpoint.method})")
        say_rows(endpoint.rows)
        for caveat in endpoint.caveats:
            say(str(caveat), indent=2, mark="note:")


def say_rows(rows: list[dict[str, Any]]) -> None:
    for row in rows[:_ROWS_SHOWN]:
        say(" ".join(f"{key}={shown(value)[:200]}" for key, value in row.items()), indent=2, mark="-", width=2)
    if more := len(rows[_ROWS_SHOWN:]):
        say(f"({counted(more, 'more row')}; `--json` has all.)", indent=2)
