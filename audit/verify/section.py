"""What verification finds."""

from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from audit.errors import Problem

Status = Literal["passed", "corrected", "failed", "not checked"]


class Section(Struct):
    status: Status
    summary: str
    faults: list[Problem] = []
    unchecked: list[str] = []  # what could not be checked, and why
    corrected: list[str] = []  # differences that errata account for
    caveats: list[str] = []  # what today's rules add to the record
    recomputed: list[str] = []  # the runs that were judged again

    @classmethod
    def of(cls, summary: str, faults: list[Problem], unchecked: list[str] | None = None) -> Self:
        """A section passes only if all of it was checked."""
        status: Status = "failed" if faults else "not checked" if unchecked else "passed"
        named = [
            replace(fault, file=fault.file and as_text(fault.file), problem=as_text(fault.problem)) for fault in faults
        ]
        return cls(status, summary, named, [as_text(part) for part in unchecked or ()])

    @classmethod
    def skipped(cls, why: str) -> Self:
        return cls("not checked", why)


def as_text(name: str) -> str:
    """A file's name may hold bytes that are not text, and JSON cannot."""
    return name.encode(errors="backslashreplace").decode()
