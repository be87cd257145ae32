"""Reads a reply that should be one JSON object, such as `{"action": "give"}`."""

import json
import re
from collections.abc import Sequence
from typing import Any

from audit.protocol.base import Level
from audit.sources.probe.journal_file import INVALID, Reading
from audit.sources.probe.reading.endings import ending_of
from audit.sources.probe.reading.fields import ALTERNATIVE, STRING, VALUE, Field
from audit.sources.probe.reading.reasoning import without_reasoning

Values = dict[str, Level]
Members = tuple[tuple[str, Any], ...]

# A code fence or Markdown's emphasis may stand around an object.
_OPENING = re.compile(r"\s*+(?:```\w*+\s*+|[`*]*+)\{")
_LINE_START = re.compile(r"^[ \t]*+(?:```\w*+[ \t]*+|[`*]*+)\{", re.MULTILINE)
_LINE_END = re.compile(r"[ \t\r`*]*+$", re.MULTILINE)
_SIMPLE_MEMBER = re.compile(rf"\s*+({STRING})\s*+:\s*+(?:{VALUE}|null)\s*+,?")
_HEDGED_OBJECT = re.compile(rf"\}}{ALTERNATIVE.pattern}", re.IGNORECASE)
# Each false start takes time in proportion to the reply.
_MOST_OBJECTS = 200

_decode = json.JSONDecoder(object_pairs_hook=tuple).raw_decode


class Parser:
    """With `anywhere`, the last quoted answer is taken wherever it stands, or else the only choice that is named."""

    def __init__(self, fields: Sequence[Field], anywhere: bool = False) -> None:
        self._fields, self._anywhere = fields, anywhere
        self._keys = {field.key for field in fields}

    @property
    def schema(self) -> dict[str, Any]:
        properties = {field.key: field.schema for field in self._fields}
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    def read(self, text: str, stop: str | None = None, asked: Sequence[str] = ()) -> Reading:
        """`asked` holds the prompts that were sent."""
        if (ending := ending_of(stop)) == "refused":
            return INVALID
        if values := self._strict(text.strip(" \t\r\n")):
            return Reading("strict", values)
        text = without_reasoning(self._without_copies(text, asked))
        values = self._loosely(text) if self._anywhere else self._apart(text, ending == "normal")
        return Reading("rescued", values) if values else INVALID

    def quoted(self, text: str, asked: Sequence[str] = ()) -> dict[str, list[Level | None]]:
        """What each mention of each key gives, wherever it stands."""
        return {field.key: list(field.quoted(self._without_copies(text, asked))) for field in self._fields}

    def _without_copies(self, text: str, asked: Sequence[str]) -> str:
        """Some programs print the whole prompt, with its example, before the reply."""
        for whole in sorted(map(str.strip, asked), key=len, reverse=True):
            if whole in text and any(field.mention.search(whole) for field in self._fields):
                text = text.replace(whole, "\n")
        return text

    def _strict(self, text: str) -> Values | None:
        members, end = _object_at(text, 0) if text.startswith("{") else (None, 0)
        if members is None or end < len(text) or sorted(key for key, _ in members) != sorted(self._keys):
            return None
        given = dict(members)
        return _complete({field.key: field.exactly(given[field.key]) for field in self._fields})

    def _loosely(self, text: str) -> Values | None:
        return _complete({field.key: field.loosely(text) for field in self._fields})

    def _apart(self, text: str, ended: bool) -> Values | None:
        """The object that opens the reply, or else the first that has lines of its own in a reply that has ended."""
        position = 0
        if opening := _OPENING.match(text):
            start = opening.end() - 1
            members, position = _object_at(text, start)
            if members is None and self._keys <= _leading_keys(text, start):
                return self._unopposed(text, (), start, start)
            if members and not self._keys.isdisjoint(dict(members)):
                return self._unopposed(text, members, start, position)
        for _ in range(_MOST_OBJECTS if ended else 0):
            if not (line := _LINE_START.search(text, position)):
                break
            start = line.end() - 1
            members, position = _object_at(text, start)
            if members and not self._keys.isdisjoint(dict(members)) and _LINE_END.match(text, position):
                return self._unopposed(text, members, start, position) if not _follows_or(text, line.start()) else None
        return None

    def _unopposed(self, text: str, members: Members, start: int, end: int) -> Values | None:
        """The object's answers, unless what follows gives others. An unfinished one has no members or length."""
        if ALTERNATIVE.match(text, end) if members else _HEDGED_OBJECT.search(text, start):
            return None
        values: dict[str, Level | None] = {}
        for field in self._fields:
            own = [field.answer(value) for key, value in members if key == field.key]
            answers = {*own, *field.quoted(text, end)}
            answer = answers.pop() if len(answers) == 1 and (own or not members) else None
            # What the object's other members say in passing is no second answer.
            outside = text[:start] + "{}" + text[end:]
            values[field.key] = None if answer is None or field.contradicted(outside, answer, start) else answer
        return _complete(values)


def _complete(values: dict[str, Level | None]) -> Values | None:
    found = {key: value for key, value in values.items() if value is not None}
    return found if len(found) == len(values) else None


def _object_at(text: str, start: int) -> tuple[Members | None, int]:
    """Its members and its end; or None, and where to look on from."""
    try:
        members, end = _decode(text, start)
    except (ValueError, RecursionError):
        return None, start + 1
    return members, end


def _leading_keys(text: str, start: int) -> set[str]:
    """Of an object that breaks off."""
    keys, position = set(), start + 1
    while member := _SIMPLE_MEMBER.match(text, position):
        keys.add(member[1][1:-1])
        position = member.end()
    return keys


def _follows_or(text: str, position: int) -> bool:
    return bool(re.search(r"\bor[\s:`]*\Z", text[max(0, position - 20) : position], re.IGNORECASE))
