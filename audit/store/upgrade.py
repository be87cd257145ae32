"""A filing of format 1 stored only its YAML. Reading it puts in the defaults of that time."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct


class _Defaults(Struct, forbid_unknown_fields=True):
    at: str
    keys: dict[str, Any]
    when: dict[str, list[Any]] = {}
    having: str | None = None

    def apply_to(self, mapping: dict[str, Any]) -> bool:
        chosen = all(mapping.get(key) in values for key, values in self.when.items())
        return chosen and (self.having is None or mapping.get(self.having) is not None)


@cache
def _defaults() -> list[_Defaults]:
    content = Path(__file__).with_name("format-1.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, list[_Defaults]])["defaults"]


def _mappings(data: Any, path: list[str]) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict) and not path:
        yield data
    elif isinstance(data, dict):
        for inner in data.values() if path[0] == "*" else [data.get(path[0])]:
            yield from _mappings(inner, path[1:])


def upgrade(document: dict[str, Any]) -> None:
    if document.get("acquire") in ("external", {"external": None}):
        document["acquire"] = {"external": {}}
    for defaults in _defaults():
        for mapping in filter(defaults.apply_to, _mappings(document, defaults.at.split(".") if defaults.at else [])):
            for key, value in defaults.keys.items():
                mapping.setdefault(key, deepcopy(value))
