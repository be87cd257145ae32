"""Every error that a user can meet: a stable code, the facts and the next step. Only the command line prints them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

Breach = tuple[str, str]  # a rule that an entry breaks: the code and the problem


class Problem(Struct, frozen=True):
    """One finding about a file, with its place."""

    code: str
    problem: str
    remedy: str
    file: str | None = None
    line: int | None = None
    column: int | None = None

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)

    def __str__(self) -> str:
        return f"{self.place}: {self.problem} {self.remedy}".removeprefix(": ").rstrip()


class AuditError(Exception):
    """The root of this package's errors. `status` is the command's exit status."""

    status = 2

    def __init__(self, code: str, problem: str, remedy: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(code, problem, remedy, tuple(problems))
        self.code = code
        self.problem = problem
        self.remedy = remedy
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "\n".join([f"{self.code}: {self.problem}", *map(str, self.problems), self.remedy])


class InputError(AuditError):
    """A file, an argument or the repository is not usable as it is. Nothing was recorded."""


class RefusalError(AuditError):
    """The ledger's rules forbid this action."""

    status = 3


class BrokenOffError(AuditError):
    """Acquisition stopped before its end. What had finished is kept, and the run can be resumed."""

    status = 5


def install(extra: str) -> str:
    """The remedy for an absent extra."""
    return f'Install the `{extra}` extra: pip install "prereg-audit[{extra}]"'


def suggest(word: object, known: Iterable[object]) -> str:
    """A sentence that names the nearest known word, or lists them all."""
    from difflib import get_close_matches

    names = {str(name).casefold(): str(name) for name in known}
    if near := get_close_matches(str(word).casefold(), names, n=1):
        return f"Did you mean `{names[near[0]]}`?"
    if not names:
        return "There are none yet."
    shown = list(names.values())
    return f"Choose from: {', '.join(shown[:25])}{', ...' if len(shown) > 25 else ''}."


def newer_format(what: str, found: int | str, known: int | str) -> InputError:
    problem = f"{what} is in format {found}, and this version of audit reads format {known}."
    return InputError("newer-format", problem, "Install a newer version of audit.")
