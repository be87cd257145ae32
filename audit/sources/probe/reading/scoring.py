"""The scores that need neither a model nor study code, so that `verify` can compute them again."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from audit.protocol.base import Level
from audit.sources.probe.reading import matching
from audit.sources.probe.reading.fields import Field
from audit.sources.probe.score_keys import Score

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class Scored(NamedTuple):
    value: Level | None
    readable: bool


class Scorer:
    """Under `match`, whether a text gives the target. Otherwise what `extract` finds, in the column's type."""

    def __init__(self, score: Score, legal: str | Sequence[Level]) -> None:
        self._score, self._legal = score, legal
        self._field = Field("value", legal, score.range)

    @cached_property
    def _choices(self) -> matching.Choices:
        return matching.Choices(self._score.choices if isinstance(self._legal, str) else self._legal)

    def __call__(self, text: str | None, target: Any = None) -> Scored:
        """`text` is None for a reply that gives nothing to score."""
        if text and self._score.extract:
            text = matching.extracted(self._score.extract, text)
        given = self._given(text) if text else None
        if not self._score.match:
            return Scored(given, given is not None)
        # A target that nothing could match says nothing of the model.
        if not (targets := self.targets(target)):
            return Scored(None, given is not None)
        return Scored(given is not None and any(self._matches(given, each) for each in targets), given is not None)

    def targets(self, target: Any) -> list[Any]:
        """The right answers, in the form in which they are compared. A list holds alternatives."""
        texts = (_as_text(each) for each in (target if isinstance(target, list) else [target]) if each is not None)
        found: list[Any]
        if self._score.match == "number":
            found = [matching.sole_number(text) for text in texts]
        elif self._score.match == "choice":
            found = [self._choices.exactly(text) for text in texts]
        else:
            found = [self._folded(text) or None for text in texts]
        return [each for each in found if each is not None]

    def _folded(self, text: str) -> str:
        text = " ".join(text.split())
        return text.casefold() if self._score.ignore_case else text

    def _given(self, text: str) -> Any:
        match self._score.match:
            case "number":
                # What was extracted is the answer, and two numbers in it are a hedge.
                return matching.sole_number(text) if self._score.extract else matching.last_number(text)
            case "choice":
                return self._choices.picked(text)
            case "exact" | "includes":
                return self._folded(text)
        return self._typed(text)

    def _typed(self, text: str) -> Level | None:
        if not isinstance(self._legal, str):
            return self._choices.exactly(text)
        if self._legal == "bool":
            return _TRUTHS.get(text.strip("*.! ").casefold())
        if self._legal == "str":
            return text
        number = matching.sole_number(text)
        return None if number is None or abs(number) > 1e300 else self._field.exactly(float(number))

    def _matches(self, given: Any, target: Any) -> bool:
        if self._score.match == "number":
            return bool(abs(given - target) <= Fraction(str(self._score.tolerance)))
        return matching.includes(given, target) if self._score.match == "includes" else bool(given == target)


def _as_text(value: Any) -> str:
    """As a model would write it: a table may hold the target 7 as 7.0."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
