from pathlib import Path

import click

from audit.cli.common import json_option, print_json, say, say_next
from audit.display.text import counted
from audit.study import Study


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--example", metavar="NAME", help="Copy unfiled protocols and their code: scale-limits or state-encodings."
)
@json_option
def command(folder: Path, example: str | None, as_json: bool) -> None:
    """Make a study, and a git repository if there is none.

    \b
    Example:
      audit init gossip --example scale-limits
    """
    started = Study(folder, search=False).init(example)
    if as_json:
        return print_json(started)
    say(f"Made a study{' and a git repository' if started.new_repository else ''} in {started.study}.")
    if started.protocols:
        say(f"Copied {counted(len(started.protocols), 'unfiled protocol')} into protocols/, with their code.")
    say("If you use formatters or pre-commit, exclude ledger/, protocols/ and HASHES.txt: their bytes are hashed.")
    say_next(f"in that folder, {'audit status lists the drafts' if started.protocols else 'audit new ID'}")
