import click

from audit.cli.common import json_option, print_json, say_next, study
from audit.cli.run import say_closed


@click.command()
@click.argument("run")
@click.argument("reason")
@json_option
def command(run: str, reason: str, as_json: bool) -> None:
    """Close an unfinished run. Its records stay, and it enters the failure ledger.

    \b
    Example:
      audit abandon coin "The trial crashes at large N."
    """
    closed = study().abandon(run, reason)
    if as_json:
        return print_json(closed)
    say_closed(closed)
    say_next(f"file an amendment, or audit run {closed.protocol} --again REASON")
