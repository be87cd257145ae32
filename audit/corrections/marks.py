"""Lets a fix say that it made a difference to a run, so that its erratum excuses nothing in other runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MARKS: ContextVar[set[str] | None] = ContextVar("marks", default=None)


def mark(erratum: str) -> None:
    if (marks := _MARKS.get()) is not None:
        marks.add(erratum)


@contextmanager
def collecting_marks() -> Iterator[set[str]]:
    token = _MARKS.set(marks := set[str]())
    try:
        yield marks
    finally:
        _MARKS.reset(token)
