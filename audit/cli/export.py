from typing import get_args

import click

from audit.cli.common import json_option, print_json, say_next, study, write
from audit.report.forms import FormName


@click.command()
@click.argument("protocol", metavar="ID|FILE")
@click.option("--form", "--format", type=click.Choice(get_args(FormName), case_sensitive=False), default="aspredicted")
@json_option
def command(protocol: str, form: FormName, as_json: bool) -> None:
    """Print a protocol as Markdown, in the layout of the AsPredicted or the OSF form.

    \b
    Example:
      audit export coin --form osf > osf.md
    """
    filled = study().export(protocol, form=form)
    if as_json:
        return print_json(filled)
    write(filled.markdown())
    say_next("answer the marked questions, and paste it into the registry")
