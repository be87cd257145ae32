"""Every key of a protocol, from its JSON Schema."""

import json
from collections.abc import Iterator
from typing import Any

from audit.protocol.schema import protocol_schema

from .markdown import plain, table

Schema = dict[str, Any]
_KINDS = {"string": "text", "integer": "whole number", "boolean": "truth value", "array": "list", "object": "mapping"}


def page() -> Iterator[str]:
    yield "# Every key"
    yield "`audit schema` prints these as JSON Schema. [Methods](../methods.md) lists the keys of endpoints."
    schema = protocol_schema()
    del schema["properties"]["endpoints"]["additionalProperties"]
    yield from _sections("", schema, schema["$defs"], set())


def _sections(path: str, model: Schema, models: Schema, seen: set[str]) -> Iterator[str]:
    """A model's table, then those of the models in it. Each stands under the first key that holds it."""
    keys = model.get("properties", {})
    if path == "acquire":
        path = f"acquire: {next(iter(model.get('required') or keys))}"
    yield f"## `{path}`" if path else "## The top level"
    yield plain(model.get("description", ""))
    rows = (
        (f"`{key}`", _holds(value, models), _default(key, model), plain(value.get("description", "")))
        for key, value in keys.items()
    )
    yield table(("Key", "Holds", "Default", "Meaning"), rows)
    for key, value in keys.items():
        for place, name in _models_in(f"{path.partition(':')[0]}.{key}".lstrip("."), value):
            if name not in seen and "properties" in models[name]:
                seen.add(name)
                yield from _sections(place, models[name], models, seen)


def _models_in(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict):
        return
    if "$ref" in value:
        yield path, value["$ref"].rpartition("/")[2]
    for choice in [*value.get("anyOf", ()), *value.get("oneOf", ()), value.get("items")]:
        yield from _models_in(path, choice)
    for member in [value.get("additionalProperties"), *value.get("patternProperties", {}).values()]:
        yield from _models_in(f"{path}.NAME", member)


def _default(key: str, model: Schema) -> str:
    if key in model.get("required", ()):
        return "required"
    default = model["properties"][key].get("default")
    return "" if default in (None, [], {}, "") else f"`{default if isinstance(default, str) else json.dumps(default)}`"


def _holds(value: Schema, models: Schema) -> str:
    if "$ref" in value:
        return _holds(models[value["$ref"].rpartition("/")[2]], models)
    if "enum" in value or "const" in value:
        choices = [f"`{choice}`" for choice in value.get("enum") or [value["const"]]]
    elif options := value.get("anyOf") or value.get("oneOf"):
        choices = [word for option in options for word in _holds(option, models).split(", ")]
    else:
        kinds = value.get("type", "anything")
        choices = [_KINDS.get(kind, kind) for kind in (kinds if isinstance(kinds, list) else [kinds])]
    return ", ".join(dict.fromkeys(choice for choice in choices if choice != "null"))
