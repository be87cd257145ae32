from pathlib import Path

import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.display.text import counted


@click.command()
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Default: study.zip.")
@click.option("--identified", is_flag=True, help="Allow your name or folder where your own files hold them.")
@json_option
def command(output: Path | None, identified: bool, as_json: bool) -> None:
    """Make a reproducible, anonymous zip of the study that verifies without git.

    \b
    Example:
      audit bundle -o for-review.zip
    """
    bundled = study().bundle(output or "study.zip", identified=identified)
    if as_json:
        return print_json(bundled)
    say(f"Wrote {bundled.path} with {counted(bundled.files, 'file')}.")
    say(bundled.sha256, indent=2, mark="sha256", width=8)
    if bundled.left_out:
        say(f"Records that are only hashed, or not yet committed, stay out: {', '.join(bundled.left_out)}.")
    say_next(f"a reader checks it with audit verify {bundled.path}")
