from typing import Any, get_args

import click

from audit.cli.common import json_option, print_json, study, write
from audit.display.table import Format
from audit.report.paper import TableKind


@click.command()
@click.argument("kind", metavar="KIND", type=click.Choice([*get_args(TableKind), "macros", "methods"]))
@click.argument("endpoint", metavar="[ENDPOINT]", required=False)
@click.option("--run", metavar="RUN", help="One run, instead of all.")
@click.option("--format", type=click.Choice(get_args(Format)), default="markdown", show_default=True)
@json_option
def command(kind: Any, endpoint: str | None, run: str | None, format: Format, as_json: bool) -> None:
    """Print a table, LaTeX macros or a methods paragraph, so that no number is retyped.

    \b
    Kinds:
      failures      the failure ledger
      scoreboard    verdicts by standing and level
      criteria      each rule beside its observed value
      endpoint      the rows of one endpoint of one run
      flow          the records and people that each step of one run loses
      paths         path tables; composition: one run's residuals
      models        the model manifest; replies: how they were read
      deviations    departures from the plan; unregistered: added steps
      macros        every value, for LaTeX
      methods       a paragraph on what ran

    \b
    Example:
      audit table endpoint share --run coin --format latex
    """
    if kind in ("macros", "methods"):
        text = study().macros(run) if kind == "macros" else study().methods(run, format=None if as_json else format)
        return print_json({kind: text}) if as_json else write(text)
    table = study().table(kind, run=run, endpoint=endpoint)
    return print_json(table) if as_json else write(table.render(format))
