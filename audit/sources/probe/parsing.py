"""Reads the answer in a reply. The same reply to the same prompt always reads the same way, and nothing is guessed."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from audit.protocol.base import LARGEST_INTEGER, Level
from audit.sources.probe.echoes import Setting, example_settings, is_echo, words_around

_STRING = r'"(?:[^"\\\x00-\x1f]|\\.)*"'
_VALUE = rf"({_STRING}|-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?|true|false)"
_GAP = r"[ \t\r\n]*+"
_SOLE_MEMBER = re.compile(rf"{_GAP}\{{{_GAP}({_STRING}){_GAP}:{_GAP}{_VALUE}{_GAP}\}}{_GAP}")
# After a value: the object's end, the next member, or the point where the reply was cut off.
_ENDED_VALUE = re.compile(
    rf'\s*+{_VALUE}\s*+(?:,?\s*+(?:\}}|```)|,\s*+{_STRING}\s*+:|(?P<cut>(?:,\s*+(?:"(?P<next>[^"]*+)"?\s*+)?)?\Z))'
)
_ALTERNATIVE = re.compile(r"[\s`*,.;(\[\u2013\u2014-]*+(?:or\b|[/|])", re.IGNORECASE)
_NEXT_VALUE = re.compile(rf"\s*+{_VALUE}")
# Servers for open reasoning models leave the drafts in the text. Some put the opening tag in the prompt.
_DRAFTS = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)


class Reading(NamedTuple):
    stage: Literal["strict", "rescued", "invalid"]
    answer: Level | None = None


_INVALID = Reading("invalid")


class Parser:
    """For replies of the form `{"key": answer}`. `legal` is a list of choices, `int`, `float` or `bool`."""

    def __init__(self, key: str, legal: str | Sequence[Level], bounds: Sequence[float] | None = None) -> None:
        self._key = key
        self._legal = [True, False] if legal == "bool" else legal
        self._least, self._greatest = bounds or (-math.inf, math.inf)
        # Looser than what is accepted, so that a second answer in another spelling still counts against the first.
        self._mention = re.compile(rf"""(?:["']|(?<=[{{,])\s*+){re.escape(key)}\\?["']?\s*+(?::|\Z)""", re.IGNORECASE)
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
            answer: dict[str, Any] = {"type": "integer" if self._legal == "int" else "number"}
        else:
            names = {str: "string", bool: "boolean"}
            types = sorted({names.get(type(choice), "number") for choice in self._legal})
            answer = {"type": types[0] if len(types) == 1 else types, "enum": list(self._legal)}
        members = {"properties": {self._key: answer}, "required": [self._key], "additionalProperties": False}
        return {"type": "object", **members}

    def read(self, text: str, prompt: str = "", system: str | None = None) -> Reading:
        if (whole := _SOLE_MEMBER.fullmatch(text)) and _decoded(whole[1]) == self._key:
            answer = self._answer(whole[2])
            return _INVALID if answer is None else Reading("strict", answer)
        examples: set[Setting] = set()
        for asked in sorted((prompt.strip(), (system or "").strip()), key=len, reverse=True):
            if settings := self._examples(asked):
                # Some programs print the whole prompt before the reply.
                text = text.replace(asked, "\n")
                examples |= settings
        return self._rescue(_DRAFTS.sub("", text), examples)

    def _examples(self, asked: str) -> set[Setting]:
        """Without their values: to reject only the example's own answer would favour the others."""
        settings = set()
        for mention in self._mention.finditer(asked):
            if (found := _NEXT_VALUE.match(asked, mention.end())) and self._answer(found[1]) is not None:
                settings |= example_settings(words_around(asked, mention.start(), found.end()))
        return settings

    def _rescue(self, text: str, examples: set[Setting]) -> Reading:
        """Every mention of the key must give the same legal answer, and none may be the prompt's."""
        answers = set()
        first = len(text)
        for mention in self._mention.finditer(text):
            found = _ENDED_VALUE.match(text, mention.end())
            if not found or _ALTERNATIVE.match(text, found.end()) or self._cut_too_early(found):
                return _INVALID
            if mention[0][:-1].rstrip() != f'"{self._key}"':
                return _INVALID
            setting = words_around(text, mention.start(), found.end(1))
            if setting[0][-1:] == ("or",) or is_echo(setting, examples):
                return _INVALID
            answers.add(self._answer(found[1]))
            first = min(first, mention.start())
        if len(answers) != 1 or (answer := answers.pop()) is None or self._contradicted(text, answer, first):
            return _INVALID
        return Reading("rescued", answer)

    def _contradicted(self, text: str, answer: Level, given_at: int) -> bool:
        """By `key: value` in prose. Before the answer and within a line, that recounts: "their last action: keep"."""
        for found in self._in_prose.finditer(text):
            same = found["value"].casefold() == str(answer).casefold() or _decoded(found["value"]) == answer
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

    def _answer(self, token: str) -> Level | None:
        value = _decoded(token)
        if not isinstance(self._legal, str):
            same = (item for item in self._legal if item == value and isinstance(item, bool) == isinstance(value, bool))
            return next(same, None)
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        if not (abs(value) <= LARGEST_INTEGER and self._least <= value <= self._greatest):
            return None
        if self._legal == "float":
            return float(value)
        return int(value) if value == int(value) else None


def _decoded(token: str) -> object:
    try:
        return json.loads(token)
    except ValueError:
        return None
