from pathlib import Path

import click

from audit.cli.common import existing_file, json_option, print_json, say, study


@click.command()
@click.argument("about", metavar="ID")
@click.argument("statement")
@click.option("--recognised/--not-recognised", default=None, help="Whether the auditor knew the model or its results.")
@click.option("--brief", type=existing_file, help="The brief that they were given. Its hash is recorded.")
@json_option
def command(about: str, statement: str, recognised: bool | None, brief: Path | None, as_json: bool) -> None:
    """Record a blind auditor's contamination statement. `--recognised` voids the case, for good.

    \b
    Example:
      audit contamination case "The model is new to me." --not-recognised
    """
    if recognised is None:
        raise click.UsageError("Say which it is: --recognised or --not-recognised.")
    noted = study().contamination(about, statement, recognised=recognised, brief=brief)
    if as_json:
        return print_json(noted)
    say(f"Recorded the statement on {about}.")
    if recognised:
        say("The case is void. It stays in the failure ledger, with any verdicts.", mark="void")
