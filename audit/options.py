"""Checks on a command's options. The Python API has no parser to make them."""

from typing import Any, get_args

from audit.errors import InputError, suggest


def require_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a `Literal` type. None stands for an option that was not given."""
    if value is not None and value not in get_args(choices):
        raise InputError("bad-option", f"`{name}` cannot be `{value}`.", suggest(value, get_args(choices)))


def require_count(name: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise InputError("bad-option", f"`{name}` cannot be {value}.", "Give 1 or more.")


def require_reason(what: str, reason: str | None) -> None:
    if reason is not None and not reason.strip():
        raise InputError("no-reason", f"{what} needs a reason.", "Give it in words. It is recorded.")
