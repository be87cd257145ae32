from pathlib import Path

import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.display.text import counted


@click.command()
@click.argument("name")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--looks", type=int, default=1, metavar="N", help="How many protocols may read it. Default: 1.")
@click.option("--holdout", type=float, metavar="SHARE", help="Split the file, and seal only this share.")
@click.option("--by", metavar="COLUMN", help="Keep rows with one value here together.")
@json_option
def command(name: str, file: Path, looks: int, holdout: float | None, by: str | None, as_json: bool) -> None:
    """Seal a test set, so that only so many protocols can read it.

    \b
    Example:
      audit seal test test.jsonl
      audit seal panel panel.csv --holdout 0.3 --by household
    """
    sealed = study().seal(name, file, looks=looks, holdout=holdout, by=by)
    if as_json:
        return print_json(sealed)
    say(f"Sealed {sealed.sealed} as {name}, for {counted(looks, 'look')}.")
    if sealed.sealed_rows and sealed.development_rows:
        say(f"It has {counted(sealed.sealed_rows, 'row')}, and git ignores it.")
        say(f"{sealed.development} has {counted(sealed.development_rows, 'row')}, for free use.")
        say(f"{file.name} holds the sealed rows too: reading it takes a look.")
    say_next("file a protocol that imports it, or names it under inputs")
