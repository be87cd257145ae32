"""The command line, from its own help, and the Python API, from its signatures."""

import inspect
import re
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
    summaries = {name: summary for section in SECTIONS.values() for name, summary in section.items()}
    for name, method in inspect.getmembers(Study, inspect.isroutine):
        if not name.startswith("_"):
            signature = inspect.signature(method)
            own = [each for each in signature.parameters.values() if each.name != "self"]
            yield f"## `Study.{name}`"
            yield f"```python\n{_declaration(name, own, signature)}\n```"
            yield inspect.getdoc(method) or summaries[name]
            if (command := name.rstrip("_")) in summaries:
                yield f"See [`audit {command}`](commands.md#audit-{command})."


def _declaration(name: str, parameters: list[inspect.Parameter], signature: inspect.Signature) -> str:
    """With bare types, and a parameter on each line if it is long."""
    text = f"{name}{signature.replace(parameters=parameters)}"
    text = re.sub(r"(?<=: |> )'([^']*)'", r"\1", text)
    return text if len(text) <= 80 else re.sub(r"(\(|,) ?(?=\*|\w+:)", r"\1\n    ", text).replace(") ->", "\n) ->")
