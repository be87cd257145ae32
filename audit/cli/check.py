from pathlib import Path

import click

from audit.cli.common import json_option, print_json, say, say_next, say_problems, study, write
from audit.display.text import counted, first_few
from audit.steps.filing import Checked


def say_contents(checked: Checked) -> None:
    say_problems(checked.warnings, "warning:")
    say(checked.sha256, indent=2, mark="sha256", width=8)
    if checked.trials:
        say(f"{checked.trials:,}", indent=2, mark="trials", width=8)
    for mark, paths in (("pins", checked.pins), ("inputs", checked.inputs)):
        if paths:
            say(first_few(paths, 12), indent=2, mark=mark, width=8)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--prompts", type=click.IntRange(0, 1000), default=0, metavar="N", help="Print N of a probe's prompts.")
@json_option
def command(file: Path, prompts: int, as_json: bool) -> None:
    """Validate a draft, and report every problem at once. Nothing is recorded.

    \b
    Example:
      audit check coin.yaml
    """
    checked = study(file).check(file, prompts=prompts)
    if as_json:
        return print_json(checked)
    warned = f", with {counted(len(checked.warnings), 'warning')}" if checked.warnings else ""
    say(f"{checked.id} is valid{warned}.")
    say_contents(checked)
    for number, prompt in enumerate(checked.prompts, 1):
        write(f"\n--- prompt {number} ---\n{prompt}\n")
    say_next(f"audit file {file}")
