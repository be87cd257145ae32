from pathlib import Path
from typing import Any, get_args

import click

from audit.cli.common import json_option, print_json, say, study, write
from audit.display.table import Format, Table
from audit.errors import InputError
from audit.report.output import save
from audit.report.paper import Style, TableKind

_LANGUAGES = ("latex", "quarto", "rmarkdown")
_SUFFIXES = {".csv": "csv", ".tex": "latex", ".docx": "docx", ".yml": "quarto", ".yaml": "quarto", ".r": "rmarkdown"}


@click.command()
@click.argument("kind", metavar="KIND", type=click.Choice([*get_args(TableKind), "macros", "methods"]))
@click.argument("endpoint", metavar="[ENDPOINT]", required=False)
@click.option("--run", metavar="RUN", help="One run, instead of all.")
@click.option(
    "--format",
    type=click.Choice([*get_args(Format), "docx", *_LANGUAGES[1:]], case_sensitive=False),
    help="By default that of the output's suffix, or Markdown. The last two are for macros.",
)
@click.option("--style", type=click.Choice(get_args(Style), case_sensitive=False), default="plain")
@click.option("--output", "-o", type=click.Path(path_type=Path), metavar="FILE", help="Write a file instead.")
@json_option
def command(
    kind: Any, endpoint: str | None, run: str | None, format: Any, style: Style, output: Path | None, as_json: bool
) -> None:
    """Print a table, macros or a methods paragraph, so that no number is retyped.

    \b
    Kinds:
      hypotheses    every filed prediction, with its rule and result
      results       each result as a line in APA style
      endpoint      the rows of one endpoint of one run
      flow          the records and people that each step of one run loses
      criteria      each rule beside its observed value
      failures      the failure ledger
      scoreboard    verdicts by standing and level
      paths         path tables; composition: one run's residuals
      models        the model manifest; replies: how they were read
      deviations    departures from the plan; unregistered: added steps
      macros        every value, for LaTeX, Quarto or R Markdown
      methods       a paragraph on what ran

    \b
    Example:
      audit table endpoint share --run coin --style apa -o share.docx
    """
    format = format or _SUFFIXES.get(output.suffix.lower() if output else "", "markdown")
    if format == "docx" and (not output or kind == "macros"):
        raise InputError("bad-option", "A Word document needs a table or text, and a file.", "Add `--output FILE`.")
    if format in _LANGUAGES[1:] and kind != "macros":
        format = "markdown"
    made: Table | str
    if kind == "macros":
        made = study().macros(run, format=format if format in _LANGUAGES else "latex")
    elif kind == "methods":
        made = study().methods(
            run, format=None if format == "docx" or (as_json and not output) else format, style=style
        )
    else:
        made = study().table(kind, run=run, endpoint=endpoint, style=style)
    if output:
        save(study().root, output, _content(made, format))
        return print_json({"path": str(output)}) if as_json else say(f"Wrote {output}.")
    if as_json:
        return print_json(made if isinstance(made, Table) else {kind: made})
    write(made.render(format) if isinstance(made, Table) else made)


def _content(made: Table | str, format: Any) -> bytes:
    if format != "docx":
        return (made.render(format) if isinstance(made, Table) else made).encode()
    from audit.display.word import word_document

    return word_document([made] if isinstance(made, Table) else filter(None, made.splitlines()))
