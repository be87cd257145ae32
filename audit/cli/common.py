"""What the commands share: printing within 80 columns, `--json`, progress, and errors as exit statuses."""

import os
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from unicodedata import east_asian_width

import click
import msgspec

from audit.display.text import printable
from audit.errors import AuditError, InputError, Problem

if TYPE_CHECKING:
    from audit.study import Study

Command = TypeVar("Command", bound=Callable[..., Any])

WIDTH = 80
_COLOURS = {
    **dict.fromkeys(("held", "pass", "passed", "complete"), "green"),
    **dict.fromkeys(("failed", "fail", "invalid", "error", "refused", "audit-failure"), "red"),
}

existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


def _remember_json(ctx: click.Context, param: click.Parameter, value: bool) -> bool:
    ctx.meta["json"] = value
    return value


json_option = click.option("--json", "as_json", is_flag=True, callback=_remember_json, help="Print one JSON document.")


def notation_options(command: Command) -> Command:
    """What a data file does not say about itself."""
    options = [
        click.option("--encoding", default="utf-8", metavar="NAME", help="The text's encoding, if it is not UTF-8."),
        click.option("--sheet", metavar="NAME", help="Which sheet, if several hold the columns."),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if a CSV file leaves it in doubt."
        ),
        click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2026."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def study(draft: Path | None = None) -> "Study":
    """The study here; or, if there is none, the one that the draft lies in."""
    from audit.store.layout import find_study, is_study
    from audit.study import Study

    if draft and not is_study(find_study(Path())):
        folder = draft.resolve().parent
        if is_study(find_study(folder)) or folder.name == "protocols":
            return Study(folder.parent if folder.name == "protocols" else folder)
    return Study()


def write(text: str | bytes) -> None:
    """A document for another program: UTF-8, whatever the console's encoding."""
    click.echo(text.encode() if isinstance(text, str) else text, nl=False)


def print_json(result: Any) -> None:
    write(msgspec.json.format(msgspec.json.encode(result, enc_hook=str), indent=2) + b"\n")


def _wrapped(text: str, first: str, hang: str) -> list[str]:
    """A long word stays whole, as it may be a path or a hash. East Asian letters take two cells, and break anywhere."""
    padded = "".join(f"{letter}\0\v" if east_asian_width(letter) in "WF" else letter for letter in text)
    wrapper = textwrap.TextWrapper(WIDTH, first, hang, replace_whitespace=False, break_long_words=False)
    wrapper.break_on_hyphens = False
    return [line.replace("\0", "").replace("\v", "") for line in wrapper.wrap(padded)]


def say(text: str = "", *, indent: int = 0, mark: str = "", width: int = 0, err: bool = False) -> None:
    """Wrapped text. `mark` is a coloured first word, padded to `width`, under which further lines hang."""
    lead = " " * indent + (f"{mark} ".ljust(width) if mark else "")
    hang = " " * (len(lead) if width or not mark else indent + 2)
    lines: list[str] = []
    for paragraph in printable(text).split("\n"):
        first = hang if lines else lead
        if paragraph.isascii() and len(first) + len(paragraph) <= WIDTH:
            lines.append((first + paragraph).rstrip())
        else:
            lines += _wrapped(paragraph, first, hang)
    wrapped = "\n".join(lines)
    if mark and not os.environ.get("NO_COLOR"):
        wrapped = wrapped.replace(mark, click.style(mark, fg=_COLOURS.get(mark.rstrip(":"), "yellow"), bold=True), 1)
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(wrapped.encode(encoding, "replace").decode(encoding), err=err)


def say_next(text: str) -> None:
    say(f"Next: {text}", err=True)


def say_problems(problems: Iterable[Problem], mark: str = "") -> None:
    for problem in problems:
        say(f"{problem.place}: {problem.problem} [{problem.code}]".removeprefix(": "), mark=mark, err=True)
        if problem.remedy:
            say(problem.remedy, indent=2, err=True)


@contextmanager
def reporting_errors(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. Repeat the command to go on.", err=True)
        ctx.exit(130)
    except OSError as error:
        problem = f"{error.filename or 'A file'} could not be used: {error.strerror or error}."
        _report(ctx, InputError("file-error", problem, "Check the path, its permissions and the free space."))
    except AuditError as error:
        _report(ctx, error)


def _report(ctx: click.Context, error: AuditError) -> None:
    if ctx.meta.get("json"):
        print_json({"error": {name: getattr(error, name) for name in ("code", "problem", "remedy", "problems")}})
    first, _, detail = error.problem.partition("\n")
    say(f"{first} [{error.code}]", mark={3: "refused:", 5: "stopped:"}.get(error.status, "error:"), err=True)
    if detail:
        click.echo(printable(detail), err=True)
    say_problems(error.problems)
    say(error.remedy, err=True)
    ctx.exit(error.status)
