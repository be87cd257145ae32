"""`{name}` and `{item.field}` in a command or a path. Other braces, and a shell's `${name}`, stay as they are."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

OUT = "out"
_NAME = r"[^\W\d]\w*(?:\.\w+)?"
_PLACEHOLDER = re.compile(rf"\{{(\{{{_NAME}\}})\}}|(?<!\$)\{{({_NAME})\}}")


def named_in(text: str) -> list[str]:
    return [name for _, name in _PLACEHOLDER.findall(text) if name]


def spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def filled(text: str, values: Mapping[str, Any], quote: Callable[[str], str] = str) -> str:
    """`{{name}}` gives `{name}`. A name that has no value here is left."""

    def value(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        name, _, field = match[2].partition(".")
        if name not in values or (field and not isinstance(values[name], Mapping)):
            return match[0]
        return quote(spelt(values[name].get(field) if field else values[name]))

    return _PLACEHOLDER.sub(value, text)


def arguments(command: Sequence[str], values: Mapping[str, Any]) -> Iterator[str]:
    """An argument that is only the name of a list becomes its elements, as in `--layers 64 32`."""
    for word in command:
        whole = values.get(word[1:-1]) if named_in(word) == [word[1:-1]] else None
        yield from map(spelt, whole) if isinstance(whole, list) else [filled(word, values)]
