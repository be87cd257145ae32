"""The command line, from its own help, and the Python API, from its signatures."""

import inspect
from collections.abc import Iterator

import click

from audit import Study
from audit.cli import SECTIONS, main


def commands() -> Iterator[str]:
    yield "# Every command"
    yield "This is what `audit COMMAND --help` prints. [Commands](../commands.md) has what they share."
    root = click.Context(main, info_name="audit", terminal_width=80)
    for section, summaries in SECTIONS.items():
        yield f"## {section}"
        for name in summaries:
            command = main.get_command(root, name)
            yield f"### `audit {name}`"
            yield f"```text\n{command.get_help(click.Context(command, root, name))}\n```"


def python_api() -> Iterator[str]:
    yield "# The Python API"
    yield inspect.getdoc(Study)
    yield "[Commands](../commands.md#python) has an example."
    for name, method in inspect.getmembers(Study, inspect.isroutine):
        if not name.startswith("_"):
            given = inspect.signature(method).parameters.values()
            bare = inspect.Signature([each.replace(annotation=each.empty) for each in given if each.name != "self"])
            yield f"## `Study.{name}`"
            yield f"```python\n{name}{bare}\n```"
            yield inspect.getdoc(method)
