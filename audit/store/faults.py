"""What verification finds."""

from typing import Literal, Self

from msgspec import Struct

from audit.errors import Problem

Status = Literal["passed", "failed", "not checked"]


class Section(Struct):
    status: Status
    summary: str
    faults: list[Problem] = []
    unchecked: list[str] = []  # what could not be checked, and why

    @classmethod
    def of(cls, summary: str, faults: list[Problem], unchecked: list[str] | None = None) -> Self:
        """A section passes only if all of it was checked."""
        return cls("failed" if faults else "not checked" if unchecked else "passed", summary, faults, unchecked or [])

    @classmethod
    def skipped(cls, why: str) -> Self:
        return cls("not checked", why)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
