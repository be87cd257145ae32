import click

from audit.cli.common import json_option, print_json, say_next, study, write


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Print a few lines that commit to the whole ledger and reveal none of it.

    \b
    Example:
      audit checkpoint > checkpoint.txt
    """
    checkpoint = study().checkpoint()
    if as_json:
        return print_json(checkpoint)
    write(checkpoint.text)
    say_next("give these lines to someone else, for audit verify --checkpoint FILE")
