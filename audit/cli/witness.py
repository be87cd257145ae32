import shutil
from pathlib import Path

import click

from audit.cli.common import json_option, print_json, say, say_next, study, write


@click.command()
@click.option("--url", required=True, help="An RFC 3161 timestamp authority. It is sent one hash.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Save a copy of the timestamp.")
@json_option
def command(url: str, output: Path | None, as_json: bool) -> None:
    """Get a timestamp over the whole ledger, and store it.

    \b
    Example:
      audit witness --url https://authority.example.org/tsr
    """
    here = study()
    witnessed = here.witness(url)
    if output:
        shutil.copyfile(here.root / witnessed.token, output)
    if as_json:
        return print_json(witnessed)
    say(f"Stored a timestamp of {witnessed.time} over this checkpoint:", err=True)
    write(witnessed.checkpoint.text)
    if witnessed.unsupported:
        say(f"It uses {witnessed.unsupported}, so audit verify cannot check who signed it.", err=True)
        return say_next("add a timestamp from another authority")
    say_next("check its signature with audit verify --roots FILE")
