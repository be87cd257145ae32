from pathlib import Path

import click

from audit.cli.common import existing_file, json_option, print_json, say, say_next, study, write


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--methods", type=existing_file, help="A description of the model. Text inside [[...]] is masked.")
@json_option
def command(file: Path, methods: Path | None, as_json: bool) -> None:
    """Print a protocol's methods without its results, for someone who audits the model blind.

    The brief has the design, the trial's code without comments, and the checklist.

    \b
    Example:
      audit brief case.yaml > brief.md
    """
    brief = study(file).brief(file, methods=methods)
    if as_json:
        return print_json(brief)
    write(brief.text)
    if brief.withheld:
        say(f"Left out, as they cannot be masked: {', '.join(brief.withheld)}.", mark="note:", err=True)
    say("Read it before you send it: names, numbers and sizes can hint at a result.", mark="note:", err=True)
    say_next("file the auditor's protocol, then `audit contamination ID STATEMENT`")
