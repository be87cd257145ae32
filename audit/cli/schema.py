import click

from audit.cli.common import json_option, print_json
from audit.study import Study


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Print the JSON Schema of a protocol, for editors and other tools.

    \b
    Example:
      audit schema > protocol.schema.json
    """
    print_json(Study.schema())
