"""A run's verdicts in the terminal."""

from audit.cli.common import say
from audit.display.text import counted
from audit.steps.verdicts import Verdicts, conditions
from audit.store.judgement import PredictionVerdict


def say_verdicts(verdicts: Verdicts) -> None:
    say(f"{verdicts.run}: {verdicts.title}")
    say(", ".join([verdicts.standing, counted(verdicts.records, "record"), *verdicts.labels]))
    for caveat in verdicts.caveats():
        say(caveat, mark="note:")
    for name, prediction in verdicts.predictions.items():
        say()
        _say_prediction(name, prediction)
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
