"""Every key of a protocol outside its endpoints, from its JSON Schema."""

from collections import Counter
from collections.abc import Iterator

from audit.protocol.schema import protocol_schema

from .markdown import plain, quoted
from .schemas import Schema, key_table, members

# A path would not say what these are.
_NAMED = {"Link": "Linked values", "InspectModel": "Inspect models"}


def sections() -> Iterator[str]:
    schema = protocol_schema()
    del schema["properties"]["endpoints"]["additionalProperties"]
    models, headings = schema["$defs"], {}
    _name_models("", schema, models, headings)
    sources = [name for name, heading in headings.items() if heading.startswith("acquire: ")]
    uses = Counter(key for name in sources for key in models[name]["properties"])
    shared = [key for key, count in uses.items() if count > 2]

    yield "## The top level"
    yield key_table(schema, schema["properties"], models, headings)
    for name, heading in headings.items():
        model = models[name]
        common = [key for key in model["properties"] if name in sources and key in shared]
        yield f"## {heading if name in _NAMED else f'`{heading}`'}"
        yield plain(model.get("description", ""))
        yield key_table(model, [key for key in model["properties"] if key not in common], models, headings)
        if common:
            yield f"It also takes [{quoted(common)}](#sources-that-run-code)."
    yield "## Sources that run code"
    yield key_table(
        next(models[name] for name in sources if shared[0] in models[name]["properties"]), shared, models, {}
    )


def _name_models(path: str, model: Schema, models: Schema, headings: dict[str, str]) -> None:
    """Heads each model with the path of the first key that holds it."""
    for key, value in model["properties"].items():
        for name in _models_in(value):
            if name in headings or "properties" not in models[name]:
                continue
            place = heading = f"{path}.{key}".lstrip(".")
            first = next(iter(models[name].get("required") or models[name]["properties"]))
            if place == "acquire" or place in headings.values():
                heading = f"{place}: {first}"
            headings[name] = _NAMED.get(name, heading)
            _name_models(place, models[name], models, headings)


def _models_in(value: Schema) -> Iterator[str]:
    if "$ref" in value:
        yield value["$ref"].rpartition("/")[2]
    for each in [*value.get("anyOf", ()), *value.get("oneOf", ()), *members(value)]:
        yield from _models_in(each)
