"""Tells a prompt's example from an answer, by the words that stand around it."""

import re
from collections.abc import Iterator

_WORD = re.compile(r"```\w*|([\u3040-\u9fff]|\w+)")  # a fence's language is no word
_LONGEST_OBJECT = 2000
_NEAR = 200
_ECHOED_WORDS = 3

Setting = tuple[tuple[str, ...], tuple[str, ...]]


def words_around(text: str, start: int, end: int) -> Setting:
    """The nearest words before and after the object that holds the member from `start` to `end`."""
    if opening := re.search(r"\{[^{}]*+\Z", text[max(0, start - _LONGEST_OBJECT) : start]):
        start -= len(opening[0])
        closing = text.find("}", end, end + _LONGEST_OBJECT)
        end = closing if closing >= 0 else end + _LONGEST_OBJECT
    before, after = (
        tuple(filter(None, _WORD.findall(side.casefold())))
        for side in (text[max(0, start - _NEAR) : start], text[end : end + _NEAR])
    )
    return before[-_ECHOED_WORDS:], after[:_ECHOED_WORDS]


def _stretches(setting: Setting, length: int) -> Iterator[Setting]:
    before, after = setting
    for count in range(max(0, length - len(after)), min(length, len(before)) + 1):
        yield before[len(before) - count :], after[: length - count]


def example_settings(setting: Setting) -> set[Setting]:
    return {*_stretches(setting, _ECHOED_WORDS), *_stretches(setting, _ECHOED_WORDS - 1)}


def is_echo(setting: Setting, examples: set[Setting]) -> bool:
    """Three adjoining words are the prompt's, or two where there are no others."""
    return setting in examples or not examples.isdisjoint(_stretches(setting, _ECHOED_WORDS))
