"""Values as people read them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Without the control characters that could rewrite a terminal or reorder a line."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def shown(value: Any) -> str:
    """On one line, with numbers to four significant figures."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return " ".join(printable(str(value)).split())


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(items: Iterable[Any], most: int = 12) -> str:
    words = [shown(item) for item in items]
    if len(words) > most:
        return f"{len(words):,} values from {words[0]} to {words[-1]}"
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def first_few(words: Sequence[str], most: int, count: int = 0) -> str:
    """`count` is how many there are, if `words` does not hold them all."""
    more = (count or len(words)) - most
    return ", ".join(words[:most]) + (f" and {more:,} more" if more > 0 else "")
