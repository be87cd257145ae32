"""A model's JSON Schema as a table of keys."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .markdown import anchor, plain, table

Schema = dict[str, Any]
_KINDS = {
    "string": "text",
    "boolean": "yes/no",
    "array": "list",
    "object": "mapping",
    # YAML reads `1.10` or `true` as something other than text, so the schemas of text allow those too.
    "string number": "text",
    "string number boolean": "expression",
}


def key_table(model: Schema, keys: Iterable[str], models: Schema, headings: Mapping[str, str]) -> str:
    """`headings` are those of the models that have a table of their own."""
    rows = []
    for key in keys:
        value = model["properties"][key]
        takes = ", ".join(dict.fromkeys(_takes(value, models, headings)))
        default = "required" if key in model.get("required", ()) else _default(value.get("default"))
        rows.append((f"`{key}`", takes, default, plain(value.get("description", ""))))
    return table(("Key", "Takes", "Default", "Meaning"), rows) if rows else ""


def _default(value: Any) -> str:
    return "" if value in (None, [], {}, "", [{}]) else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _takes(value: Schema, models: Schema, headings: Mapping[str, str]) -> list[str]:
    if name := value.get("$ref", "").rpartition("/")[2]:
        if name not in headings:
            return _takes(models[name], models, headings)
        return [f"[{re.split('[.:] ?', headings[name])[-1]}](#{anchor(headings[name])})"]
    if "enum" in value or "const" in value:
        return [f"`{choice}`" for choice in value.get("enum") or [value["const"]]]
    if options := value.get("anyOf") or value.get("oneOf"):
        return [word for option in options for word in _takes(option, models, headings)]
    kind = value.get("type", "anything")
    kind = " ".join(kind) if isinstance(kind, list) else kind
    inner = [word for member in members(value) for word in _takes(member, models, headings)]
    if links := [word for word in inner if word.startswith("[")]:
        return [f"{_KINDS[kind]} of {' or '.join(links if links == inner else ['values', *links])}"]
    return [] if kind == "null" else [_KINDS.get(kind, kind)]


def members(value: Schema) -> list[Schema]:
    """The schemas of what a list or a mapping holds."""
    found = [value.get("items"), value.get("additionalProperties"), *value.get("patternProperties", {}).values()]
    return [each for each in found if isinstance(each, dict)]
