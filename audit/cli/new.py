from pathlib import Path
from typing import Any, get_args

import click

from audit.cli.common import json_option, notation_options, print_json, say, say_next, study
from audit.steps.starting import Template


@click.command()
@click.argument("protocol", metavar="ID")
@click.option("-t", "--template", type=click.Choice(get_args(Template)), default="simulation", show_default=True)
@click.option(
    "--like", metavar="FILE", type=click.Path(path_type=Path), help="Draft an import with the columns of this file."
)
@notation_options
@json_option
def command(protocol: str, template: Template, like: Path | None, as_json: bool, **notation: Any) -> None:
    """Start a protocol from a commented template, with code that runs as it is.

    \b
    Example:
      audit new pilot --template probe
      audit new survey --like pilot.csv
    """
    drafted = study().new(protocol, template=template, like=like, **notation)
    if as_json:
        return print_json(drafted)
    say(f"Wrote {', '.join(drafted.files)}")
    say_next(f"make it yours, then audit check {drafted.files[0]}")
