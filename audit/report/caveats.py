"""What every display of a verdict must show beside it."""

from collections.abc import Iterator

from audit.steps.verdicts import Verdicts
from audit.store.judgement import Outcome, PredictionVerdict


def conditions(prediction: PredictionVerdict) -> Iterator[tuple[str, Outcome]]:
    """Each condition of a prediction, labelled with its role unless it is a criterion."""
    for role, outcomes in (
        (" (required)", prediction.requires),
        (" (diagnostic)", prediction.diagnostics),
        (" (inconclusive if)", prediction.inconclusive_if),
        ("", prediction.criteria),
        (" (alternative)", prediction.alternatives),
    ):
        yield from ((name + role, outcome) for name, outcome in outcomes.items())


def caveats(verdicts: Verdicts) -> Iterator[str]:
    if not verdicts.counts:
        first = ", ".join(f"{name} {verdict}" for name, verdict in (verdicts.first_run or {}).items())
        yield f"This is not the run that counts. That is {verdicts.protocol} ({first or 'no verdict'})."
    if verdicts.ending != "complete":
        ended = "was abandoned" if verdicts.ending == "abandoned" else "ended outside its rule"
        yield f"The run {ended}: {verdicts.reason}"
    if verdicts.repeats:
        yield f"These records repeat those of {verdicts.repeats}, which came before this filing."
    if verdicts.voided:
        yield f"Voided or withdrawn: {verdicts.voided}"
    if verdicts.failed_trials:
        yield f"Trials that failed and are recorded as missing: {verdicts.failed_trials:,}."
    for what, counts in (("Rows left out at import", verdicts.left_out), ("Records excluded", verdicts.excluded)):
        if counts:
            yield f"{what}: {', '.join(f'{name} {number:,}' for name, number in counts.items())}."
    for name, endpoint in verdicts.endpoints.items():
        if endpoint.dropped:
            yield f"{name}: missing values dropped: {endpoint.dropped:,}."
        yield from (f"{name}: {note}" for note in endpoint.notes)
