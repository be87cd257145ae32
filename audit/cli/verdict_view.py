"""A run's verdicts in the terminal."""

from typing import Any

from audit.cli.common import say
from audit.display.text import counted, shown
from audit.steps.verdicts import Verdicts, conditions
from audit.store.judgement import EndpointTable, PredictionVerdict

_ROWS_SHOWN = 20


def say_verdicts(verdicts: Verdicts) -> None:
    say(f"{verdicts.run}: {verdicts.title}")
    say(", ".join([verdicts.standing, counted(verdicts.records, "record"), *verdicts.labels]))
    for caveat in verdicts.caveats():
        say(caveat, mark="note:")
    for name, prediction in verdicts.predictions.items():
        say()
        _say_prediction(name, prediction)
    if not verdicts.predictions:
        return say_endpoints(verdicts.endpoints)
    if remarks := verdicts.remarks():
        say("\n" + "\n".join(remarks))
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
        say(f"{label}: {outcome.rule}", indent=2, mark=outcome.result, width=width)
        if outcome.explanation:
            say(outcome.explanation, indent=4 + width)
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
