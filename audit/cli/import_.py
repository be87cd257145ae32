from pathlib import Path
from typing import Any

import click

from audit.cli.common import json_option, print_json, reason, say, say_next, study
from audit.cli.run import say_closed
from audit.display.text import counted


@click.command()
@click.argument("protocol", metavar="ID")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--deviation", metavar="REASON", callback=reason, help="Record the run as outside its stopping rule.")
@click.option("--again", metavar="REASON", callback=reason, help="Add a repeat. The first run still counts.")
@click.option("--encoding", default="utf-8", metavar="NAME", help="The text's encoding, if it is not UTF-8.")
@click.option("--sheet", metavar="NAME", help="Which sheet, if several hold the columns.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if a CSV file leaves it in doubt.")
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2026.")
@json_option
def command(protocol: str, files: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Take in data gathered elsewhere: CSV, TSV, JSON Lines, JSON or xlsx, gzipped or not.

    \b
    Example:
      audit import survey responses.csv
    """
    run = study().import_(protocol, *files, **options)
    if as_json:
        return print_json(run)
    say_closed(run)
    for why, rows in run.left_out.items():
        say(f"Left out {counted(rows, 'row')}: {why}.")
    for column, values in run.missing.items():
        say(f"`{column}` is missing in {counted(values, 'record')}.")
    say_next(f"audit import {protocol} FILE" if run.state == "open" else f"audit adjudicate --run {run.run}")
