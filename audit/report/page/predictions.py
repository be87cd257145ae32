"""What the page says of each prediction: its conditions with their pictures, and all that qualifies its verdict."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from audit.corrections.in_force import InForce
from audit.protocol.model import Protocol
from audit.report.observed import beside_its_rule
from audit.report.plots.comparisons import comparisons, recorded_scope
from audit.report.plots.context import Context
from audit.report.plots.criterion import picture
from audit.report.plots.scene import Plot
from audit.scale.keys import ScaleClaim, audit_of
from audit.steps.verdicts import Verdicts
from audit.store.entries import Filing, Note
from audit.store.judgement import Outcome

_MOST_PICTURES = 6
# Each group of conditions: what the page calls one, and the result that the prediction needs of it.
_GROUPS = {
    "requires": ("required", "pass"),
    "diagnostics": ("diagnostic", "pass"),
    "inconclusive_if": ("inconclusive if", "fail"),
    "criteria": ("", "pass"),
    "alternatives": ("alternative reading", None),
}
_WHETHER = {"pass": "applies", "fail": "does not apply"}


class Condition(NamedTuple):
    label: str
    role: str
    rule: str
    result: str = ""
    against: bool = False  # it kept the prediction from holding
    observed: str = ""
    inadequate: tuple[Note, ...] = ()
    pictures: tuple[Plot, ...] = ()


class Shown(NamedTuple):
    name: str
    claim: str
    outcome: str
    verdict: InForce | None
    scale: ScaleClaim | None
    despite: dict[str, str]
    conditions: list[Condition]
    notes: list[Note]
    plots: list[Plot]

    @property
    def inadequate(self) -> bool:
        return any(note.type == "inadequate" for note in self.notes)

    @property
    def marks(self) -> list[str]:
        """What stands in its heading. The caveats follow in full."""
        if not (verdict := self.verdict):
            return []
        other = verdict.other_verdict if self.outcome == verdict.verdict else f"recorded as {verdict.recorded}"
        return [*filter(None, [other]), *["inadequate criterion"] * self.inadequate]

    @property
    def qualified(self) -> bool:
        return bool(self.marks or (self.verdict and (self.verdict.caveats or self.verdict.audit_failures)))


def shown_predictions(
    filing: Filing,
    protocol: Protocol | None,
    verdicts: Verdicts | None,
    context: Context | None,
    notes: list[Note],
    outcome: Callable[[InForce | None], str],
) -> Iterator[Shown]:
    scope = context and recorded_scope(context.protocol, context.verdicts.endpoints)

    def pictures(label: str, judged: Outcome, needed: str | None) -> tuple[Plot, ...]:
        if not (context and scope):
            return ()
        found = comparisons(context.protocol, scope, judged, wanted=needed == "pass")
        if found[_MOST_PICTURES:]:
            found.sort(key=lambda each: all(row.state != "fail" for row in each.rows))
        numbered = enumerate(found[:_MOST_PICTURES], 1)
        return tuple(picture(f"{label}.{number}", each, context.labels) for number, each in numbered)

    def judged_conditions(verdict: InForce, own: list[Note]) -> Iterator[Condition]:
        for group, (role, needed) in _GROUPS.items():
            for label, judged in getattr(verdict, group).items():
                against = needed not in (None, judged.result)
                yield Condition(
                    label,
                    role,
                    judged.rule,
                    judged.result if needed == "pass" else _WHETHER.get(judged.result, judged.result),
                    against,
                    beside_its_rule(judged),
                    tuple(note for note in own if note.type == "inadequate" and note.criterion == label and not role),
                    pictures(f"{group}.{label}", judged, needed) if against or not role else (),
                )

    for name, claim in filing.predictions.items():
        verdict = verdicts.predictions.get(name) if verdicts else None
        own = [note for note in notes if note.prediction == name]
        yield Shown(
            name,
            claim.claim,
            outcome(verdict),
            verdict,
            audit_of(protocol).predictions.get(name) if protocol else None,
            claim.despite,
            list(judged_conditions(verdict, own) if verdict else _filed_conditions(protocol, name)),
            own,
            list(context.plots(name)) if context and name in context.protocol.predictions else [],
        )


def _filed_conditions(protocol: Protocol | None, name: str) -> Iterator[Condition]:
    prediction = protocol.predictions.get(name) if protocol else None
    for group, (role, _) in _GROUPS.items():
        yield from (Condition(label, role, rule) for label, rule in getattr(prediction, group, {}).items())
