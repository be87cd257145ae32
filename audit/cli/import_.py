from pathlib import Path
from typing import Any

import click

from audit.cli.common import json_option, notation_options, print_json, say, say_next, study
from audit.cli.run import say_closed
from audit.cli.waiting import Waiting
from audit.display.text import counted

_COLUMNS_SHOWN = 12


@click.command()
@click.argument("protocol", metavar="ID")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--deviation", metavar="REASON", help="Record the run as outside its stopping rule.")
@click.option("--again", metavar="REASON", help="Add a repeat. The first run still counts.")
@notation_options
@json_option
def command(protocol: str, files: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Take in data gathered elsewhere: files, or folders of them.

    Reads CSV, JSON, workbooks, SPSS, Stata, SAS, R, Parquet, Arrow and the exports of survey and experiment tools.

    \b
    Example:
      audit import survey responses.csv
      audit import stroop data/
    """
    with Waiting(f"Importing {protocol}", "files") as waiting:
        run = study().import_(protocol, *files, **options, observer=waiting)
    if as_json:
        return print_json(run)
    from audit.formats.reading import load

    say_closed(run)
    for name, count in run.formats.items():
        say(f"Read {counted(count, 'file')} as {load(name).title or name}.")
    if run.skipped:
        say(f"Skipped what is no data file: {', '.join(f'{count} {suffix}' for suffix, count in run.skipped.items())}.")
    if run.fitted:
        more = ", ..." if len(run.fitted) > _COLUMNS_SHOWN else "."
        say(f"Patterns declare {counted(len(run.fitted), 'column')}: {', '.join(run.fitted[:_COLUMNS_SHOWN])}{more}")
    for why, rows in run.left_out.items():
        say(f"Left out {counted(rows, 'row')}: {why}.")
    for column, values in list(run.missing.items())[:_COLUMNS_SHOWN]:
        say(f"`{column}` is missing in {counted(values, 'record')}.")
    if len(run.missing) > _COLUMNS_SHOWN:
        say(f"Values are missing in {counted(len(run.missing) - _COLUMNS_SHOWN, 'more column')}, which `--json` lists.")
    if run.key:
        say(f"Identifiers are stored as pseudonyms. Back up their key, which git does not hold: {run.key}", err=True)
    say_next(f"audit import {protocol} FILE" if run.state == "open" else f"audit adjudicate --run {run.run}")
