"""The reference parts of the manual come from the models. Run this module to write them."""

import re
import tomllib
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest

from audit import registry
from audit.expressions.functions import FUNCTIONS
from audit.methods.contract import Method
from audit.methods.regression.short import Short
from audit.methods.regression.specification import TERM_RESULTS

DOCS = Path(__file__).parents[2] / "docs"


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def key_table(fields):
    lines = ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, field in fields.items():
        default = "required" if field.is_required() else f"`{field.default}`" if field.default else ""
        choices = f" One of {quoted(get_args(field.annotation))}." if get_origin(field.annotation) is Literal else ""
        lines.append(f"| `{field.alias or name}` | {default} | {field.description}{choices} |")
    return "\n".join(lines)


def methods():
    common = Method.model_fields
    parts = ["## Keys of every method", key_table(common)]
    pyproject = tomllib.loads((DOCS.parent / "pyproject.toml").read_text(encoding="utf-8"))
    for name in pyproject["project"]["entry-points"]["audit.methods"]:
        model = registry.load("method", name)
        own = {
            key: field
            for key, field in model.model_fields.items()
            if key != "method" and (key not in common or field.description != common[key].description)
        }
        terms = f"{quoted(TERM_RESULTS)} for each term and contrast; " if issubclass(model, Short) else ""
        results = [f"Results: {terms}{quoted(model.gives)}."] if model.gives else []
        parts += [f"## `{name}`", re.sub(r"\n +", "\n", model.__doc__), *results, key_table(own)]
    return "\n\n".join(parts)


def functions():
    rows = (f"| `{f.usage}` | {f.meaning}{f' `{f.formula}`' if f.formula else ''} |" for f in FUNCTIONS.values())
    return "\n".join(["| Function | Gives |", "|---|---|", *rows])


PAGES = {"methods.md": methods, "expressions.md": functions}


def regenerated(page):
    before, _, after = re.split("<!-- generated -->|<!-- end -->", (DOCS / page).read_text(encoding="utf-8"))
    return f"{before}<!-- generated -->\n{PAGES[page]()}\n<!-- end -->{after}"


@pytest.mark.parametrize("page", PAGES)
def test_the_reference_is_current(page):
    assert (DOCS / page).read_text(encoding="utf-8") == regenerated(page), "Run `python -m tests.judge.test_reference`."


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(regenerated(page), encoding="utf-8", newline="\n")
