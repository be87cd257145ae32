"""Compares a reply's text with a target. Each way gives None for a text in which it finds no answer."""

import re
from collections.abc import Sequence
from fractions import Fraction

from audit.protocol.base import Level

_SEPARATOR = "\x00"
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})++(?![0-9])|[0-9]++)"
_NUMBER = re.compile(
    rf"(?:(?<![\w)])(?P<minus>[-\u2212])[$\u00a3\u20ac]?)?(?<![0-9])"
    rf"(?P<size>(?:{_DIGITS}(?:\.[0-9]++)?|(?<![\w.])\.[0-9]++)(?:[eE][-+]?[0-9]{{1,3}}(?![0-9]))?)(?:/(?P<over>[0-9]++))?"
)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(-?[0-9]++)\}\{([0-9]++)\}")
_LONGEST_NUMBER = 400


def extracted(pattern: str, text: str) -> str | None:
    """The first group of the last match. The engine takes linear time, since `verify` runs a stranger's patterns."""
    import polars

    marked = f"{_SEPARATOR}${{1}}{_SEPARATOR}"
    pieces = polars.Series([text.replace(_SEPARATOR, "")]).str.replace_all(pattern, marked).item().split(_SEPARATOR)
    return (pieces[-2].strip() or None) if len(pieces) > 1 else None


def pattern_problem(pattern: str) -> str | None:
    import polars

    try:
        groups = polars.Series([""]).str.extract_groups(pattern).struct.fields
    except polars.exceptions.PolarsError as error:
        said = [line for line in str(error).splitlines() if line.startswith("error: ")]
        return f"This is not a pattern: {(said or [str(error)])[-1].removeprefix('error: ')}."
    return None if groups else "The pattern needs a group, in round brackets, around the answer."


def numbers_in(text: str) -> list[Fraction]:
    """Such as `-3`, `$1,576.50`, `2e6` and `3/4`."""
    found = []
    for number in _NUMBER.finditer(_LATEX_FRACTION.sub(r"\1/\2", text).replace("{,}", ",")):
        if len(number[0]) <= _LONGEST_NUMBER and (over := int(number["over"] or 1)):
            found.append(Fraction(number["size"].replace(",", "")) / over * (-1 if number["minus"] else 1))
    return found


def sole_number(text: str) -> Fraction | None:
    numbers = set(numbers_in(text))
    return numbers.pop() if len(numbers) == 1 else None


def last_number(text: str) -> Fraction | None:
    numbers = numbers_in(text)
    return numbers[-1] if numbers else None


def includes(text: str, target: str) -> bool:
    """Not as part of a longer word or number: `7` is not in `17` or in `7.5`."""
    before = r"(?<![A-Za-z0-9])(?<![0-9][.,])" if re.match(r"[A-Za-z0-9]", target) else ""
    after = r"(?![A-Za-z0-9])" if re.match(r"[A-Za-z0-9]", target[-1]) else ""
    decimals = r"(?![.,][0-9])" if target[-1].isdigit() else ""
    return bool(re.search(before + re.escape(target) + after + decimals, text))


class Choices:
    """Finds which of some labels a text picks: the whole text, the last stated answer, a heading, or the only one."""

    def __init__(self, labels: Sequence[Level]) -> None:
        self._labels = {str(label).casefold(): label for label in labels}
        spellings = sorted(map(str, labels), key=len, reverse=True)
        # In running text a single letter keeps its case, or `a` would be a choice.
        either = "|".join(re.escape(text) if len(text) == 1 else f"(?i:{re.escape(text)})" for text in spellings)
        # `A` and `I` are also words, where another that is not about them follows.
        word = r"(?![AI](?:'| (?!(?:is|or|and|because|since|as)\b)[a-z]))"
        label = rf"(?<![\w'])(?<!\w[.-]){word}({either})(?!\w|[.-]\w)"
        hedge = rf"(?P<hedge>[)*\]]*+\s*+(?:or|and|/|,)\s*+[(*\[]*+{word}(?:{either})(?!\w))?"
        lead = r"(?i:answer|choice)\**+(?i: is)?[\s:=*(\[$\"']*+(?i:option )?\(?|\\boxed\{(?:\\text\{)?\(?"
        self._stated = re.compile(rf"(?:{lead}){label}{hedge}")
        self._heading = re.compile(rf"\A[\s*(\[]*+{label}\**+[.):\]\n]")
        self._listed = re.compile(rf"^[ *(\[]*+{label}\**+[.):\]]", re.MULTILINE)
        self._anywhere = re.compile(label)

    def exactly(self, text: str) -> Level | None:
        bare = text.strip()
        return self._labels.get(bare.casefold(), self._labels.get(bare.strip("*`\"'()[].:!$ ").casefold()))

    def picked(self, text: str) -> Level | None:
        if (whole := self.exactly(text)) is not None:
            return whole
        if stated := list(self._stated.finditer(text)):
            return None if stated[-1]["hedge"] else self.exactly(stated[-1][1])
        heading = self._heading.match(text)
        # A reply that goes through the options, one to a line, has not picked the first.
        if heading and set(self._listed.findall(text)) <= {heading[1]} and not re.search(r"\A\W*\w+\W+or\b", text):
            return self.exactly(heading[1])
        named = {self.exactly(each) for each in self._anywhere.findall(text)}
        return named.pop() if len(named) == 1 else None
