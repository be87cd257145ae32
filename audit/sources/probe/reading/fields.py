"""One member of a JSON answer: what it may hold, and where a text mentions it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from audit.protocol.base import LARGEST_INTEGER, Level

STRING = r'"(?:[^"\\\x00-\x1f]|\\.)*+"'
_NUMBER = r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?"
VALUE = rf"({STRING}|{_NUMBER}|true|false)"
# After a value: the object's end, the next member, or the point where the reply was cut off.
_ENDED_VALUE = re.compile(
    rf'\s*+{VALUE}\s*+(?:,?\s*+(?:\}}|```)|,(?=\s*+{STRING}\s*+:)|(?P<cut>(?:,\s*+(?:"(?P<next>[^"]*+)"?\s*+)?)?\Z))'
)
ALTERNATIVE = re.compile(r"[\s`*,.;(\[\u2013\u2014-]*+(?:or\b|[/|])", re.IGNORECASE)
_SCHEMA_TYPES = {"int": "integer", "float": "number", "str": "string"}


class Field:
    """`legal` is a list of choices, `int`, `float`, `bool` or `str`."""

    def __init__(self, key: str, legal: str | Sequence[Level], bounds: Sequence[float] | None = None) -> None:
        self.key = key
        self._legal = [True, False] if legal == "bool" else legal
        self._least, self._greatest = bounds or (-math.inf, math.inf)
        # Looser than what is accepted, so that a second answer in another spelling still counts against the first.
        self.mention = re.compile(rf"""(?:["']|(?<=[{{,])\s*+){re.escape(key)}\\?["']?\s*+(?::|\Z)""", re.IGNORECASE)
        spellings = [] if isinstance(self._legal, str) else sorted(map(str, self._legal), key=len, reverse=True)
        loose = "|".join(map(re.escape, spellings)) or r"-?[0-9]++(?:\.[0-9]++)?"
        self._in_prose = re.compile(
            rf"""(?:(?P<line>^)[ *`#>-]*+|(?<![\w"'])){re.escape(key)}[*` ]*+[:=][\s*`"']*+(?P<value>{loose})(?!\w)""",
            re.IGNORECASE | re.MULTILINE,
        )

    @property
    def schema(self) -> dict[str, Any]:
        """Without the bounds, which Anthropic's structured output refuses."""
        if isinstance(self._legal, str):
            return {"type": _SCHEMA_TYPES[self._legal]}
        names = {str: "string", bool: "boolean"}
        types = sorted({names.get(type(choice), "number") for choice in self._legal})
        return {"type": types[0] if len(types) == 1 else types, "enum": list(self._legal)}

    def exactly(self, value: object) -> Level | None:
        """The answer, if this JSON value is a legal one as it stands."""
        if not isinstance(self._legal, str):
            same = (item for item in self._legal if item == value and isinstance(item, bool) == isinstance(value, bool))
            return next(same, None)
        if self._legal == "str":
            # An escape can spell half a character, which no file can hold.
            return value.encode(errors="replace").decode() if isinstance(value, str) else None
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        if not (abs(value) <= LARGEST_INTEGER and self._least <= value <= self._greatest):
            return None
        if self._legal == "float":
            return float(value)
        return int(value) if value == int(value) else None

    def answer(self, value: object) -> Level | None:
        """Also takes a number in quotes, and a bare number where text is wanted."""
        if (found := self.exactly(value)) is not None:
            return found
        if isinstance(value, str):
            return self.exactly(decoded(value)) if re.fullmatch(_NUMBER, value.strip()) else None
        return self.exactly(str(value)) if type(value) in (int, float) else None

    def quoted(self, text: str, start: int = 0) -> Iterator[Level | None]:
        """What each mention of the key gives. None for one that is misspelt, illegal, hedged or cut off."""
        for mention in self.mention.finditer(text, start):
            found = _ENDED_VALUE.match(text, mention.end())
            spelt = mention[0][:-1].rstrip() == f'"{self.key}"'
            if not (found and spelt) or self._cut_too_early(found):
                yield None
            else:
                yield self.answer(decoded(found[1]))

    def loosely(self, text: str) -> Level | None:
        answers = [answer for answer in self.quoted(text) if answer is not None]
        choices = [] if isinstance(self._legal, str) else list(self._legal)
        if answers:
            # All the choices in their order are an echo of the options.
            return None if len(choices) > 1 and answers[-len(choices) :] == choices else answers[-1]
        named = [each for each in choices if re.search(rf"(?<!\w){re.escape(str(each))}(?!\w)", text, re.IGNORECASE)]
        return named[0] if len(named) == 1 else None

    def contradicted(self, text: str, answer: Level, given_at: int) -> bool:
        """By `key: value` in prose. Before the answer and within a line, that recounts: "their last action: keep"."""
        for found in self._in_prose.finditer(text) if self._legal != "str" else ():
            same = found["value"].casefold() == str(answer).casefold() or decoded(found["value"]) == answer
            if not same and (found["line"] is not None or found.start() > given_at):
                return True
        return False

    def _cut_too_early(self, found: re.Match[str]) -> bool:
        if found["cut"] is None:
            return False
        # `1` may have been going to be `10`, `1,` to be `1,000`, and `"give", "ke` a list of the options.
        if found[1][-1].isdigit():
            return found["next"] is None
        choices = () if isinstance(self._legal, str) else self._legal
        return bool(found["next"]) and any(str(choice).startswith(found["next"]) for choice in choices)


def decoded(token: str) -> object:
    try:
        return json.loads(token)
    except ValueError:
        return None
