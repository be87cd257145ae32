import click

from audit.cli.common import json_option, print_json, say, study


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the corrections to this tool and its plug-ins, and the verdicts of this study that each touches.

    \b
    Example:
      audit errata
    """
    found = study().errata()
    if as_json:
        return print_json(found)
    for erratum in found.errata:
        say(f"({erratum.component}, up to release {erratum.last_release})", mark=erratum.id)
        say(f"{erratum.affects} {erratum.cause}", indent=2)
        for touched in erratum.touches:
            say(str(touched), indent=2, mark="touches")
        say()
    if not any(erratum.touches for erratum in found.errata):
        say("No erratum touches a verdict of this study.")
