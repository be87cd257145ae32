"""The counts at the top of the page."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from audit.report.page.sections import Section

_ORDER = ("held", "failed", "invalid", "unidentified", "inconclusive", "unverified")


class Totals(NamedTuple):
    outcomes: dict[str, int]
    held_by_standing: dict[str, int]
    held_with_marks: int
    terms: set[str]  # the words that the page must define

    @property
    def predictions(self) -> int:
        return sum(self.outcomes.values())


def totals(sections: list[Section]) -> Totals:
    """Each filed prediction once, by its protocol's first run."""
    counted = [section for section in sections if section.name == section.filed.entry.protocol]
    found = Counter(outcome for section in counted for outcome in section.outcomes)
    held = [(section, each) for section in counted for each in section.predictions if each.outcome == "held"]
    return Totals(
        {word: found[word] for word in dict.fromkeys([*_ORDER, *found]) if found[word]},
        Counter(section.qualifiers[0] for section, _ in held),
        sum(bool(each.qualified or section.qualifiers[1:]) for section, each in held),
        {word for section in sections for word in _terms(section)},
    )


def _terms(section: Section) -> Iterator[str]:
    yield from section.outcomes
    yield from (each.verdict.verdict for each in section.predictions if each.verdict)
    levels = [each.scale.level for each in section.predictions if each.scale]
    if any([*levels, *(section.verdicts.levels.values() if section.verdicts else ())]):
        yield "level"
