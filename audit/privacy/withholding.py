"""A judgement as it may be committed and shown: without the tables marked `withheld`, or any figure from them."""

import re

from msgspec.structs import replace

from audit.caveats import Caveat
from audit.store.judgement import GROUPS, Judgement, Outcome, PredictionVerdict

_WORDS = "its figures are withheld, as they tell of single people or items"


def public(judgement: Judgement) -> Judgement:
    withheld = {name: table for name, table in judgement.endpoints.items() if table.withheld}
    if not withheld:
        return judgement
    mention = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, withheld))})\b")
    emptied = {
        name: replace(table, rows=[], notes=[], caveats=[Caveat("withheld")]) for name, table in withheld.items()
    }
    scale = judgement.scale and replace(
        judgement.scale,
        checks={code: replace(check, explanation="") for code, check in judgement.scale.checks.items()},
        composition=[],
    )
    predictions = {name: _prediction(each, mention) for name, each in judgement.predictions.items()}
    return replace(judgement, predictions=predictions, endpoints=judgement.endpoints | emptied, scale=scale)


def _prediction(prediction: PredictionVerdict, mention: re.Pattern[str]) -> PredictionVerdict:
    def outcome(own: Outcome) -> Outcome:
        if not any(map(mention.search, [own.rule, own.explanation, *own.observed])):
            return own
        observed = {text: value for text, value in own.observed.items() if not mention.search(text)}
        return replace(own, observed=observed, explanation=_WORDS)

    groups = {group: {label: outcome(own) for label, own in getattr(prediction, group).items()} for group in GROUPS}
    return replace(prediction, **groups)
