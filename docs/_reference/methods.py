"""The built-in methods, from their models, and the functions of expressions."""

import inspect
import tomllib
from collections.abc import Iterator
from pathlib import Path

from audit import registry
from audit.expressions.functions import FUNCTIONS
from audit.methods.contract import Method, Reducing
from audit.methods.regression.short import Short
from audit.methods.regression.specification import TERM_RESULTS

from .markdown import quoted, table
from .schemas import Schema, key_table


def sections() -> Iterator[str]:
    shared = Reducing.model_json_schema()
    everywhere = Method.model_json_schema()["properties"]
    yield "## Shared keys"
    yield "Every method takes these, except that `of` and `reduce` belong only to those that say so."
    yield key_table(shared, shared["properties"], shared.get("$defs", {}), {})
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    listed: dict[str, Schema] = {}
    for name in project["entry-points"]["audit.methods"]:
        model = registry.load("method", name)
        schema = model.model_json_schema()
        keys = {key: value for key, value in schema["properties"].items() if key != "method"}
        own = {key: value for key, value in keys.items() if value != shared["properties"].get(key)}
        terms = f"{quoted(TERM_RESULTS)} for each term and contrast; " if issubclass(model, Short) else ""
        facts = [f"Results: {terms}{quoted(model.gives)}."] if model.gives else []
        also = quoted(key for key in keys if key not in own and key not in everywhere)
        other, same = _most_alike(own, listed)
        if takes := ", and ".join(filter(None, [also, same and f"{quoted(same)} as [`{other}`](#{other}) does"])):
            facts.append(f"Takes {takes}.")
        listed[name] = {key: value for key, value in own.items() if key not in same}
        yield from (f"## `{name}`", inspect.getdoc(model), " ".join(facts))
        yield key_table(schema, listed[name], schema.get("$defs", {}), {})


def _most_alike(own: Schema, listed: dict[str, Schema]) -> tuple[str, list[str]]:
    """The earlier method whose table has most of these keys, and those keys. For a single one, a row is as short."""
    alike = {name: [key for key in own if keys.get(key) == own[key]] for name, keys in listed.items()}
    name = max(alike, key=lambda name: len(alike[name]), default="")
    return name, alike[name] if len(alike.get(name, ())) > 1 else []


def functions() -> Iterator[str]:
    rows = ((f"`{f.usage}`", f.meaning + (f" `{f.formula}`" if f.formula else "")) for f in FUNCTIONS.values())
    yield table(("Function", "Gives"), rows)
