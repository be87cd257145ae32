from pathlib import Path
from typing import Any

import click

from audit.cli.common import existing_file, json_option, print_json, say, say_next, study
from audit.display.text import counted


@click.command()
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Default: report.html.")
@click.option("--title", help="The page's heading.")
@click.option("--plots", type=click.Path(file_okay=False, path_type=Path), help="Also save each plot in this folder.")
@click.option("--plot-format", type=click.Choice(["svg", "pdf", "png"]), default="svg", show_default=True)
@click.option("--checkpoint", type=existing_file, help="As for `audit verify`.")
@click.option("--roots", type=existing_file, multiple=True, help="As for `audit verify`.")
@json_option
@click.pass_context
def command(ctx: click.Context, /, output: Path | None, as_json: bool, **options: Any) -> None:
    """Write the study as one HTML page that needs no network.

    \b
    Example:
      audit report --plots figures --plot-format pdf
    """
    reported = study().report(output or "report.html", **options)
    if as_json:
        print_json(reported)
    else:
        saved = f", saved in {options['plots']}" if reported.saved else ""
        say(f"Wrote {reported.path} with {counted(reported.plots, 'plot')}{saved}.")
        say_next("open it in a browser" if reported.ok else "the study does not verify; see audit verify")
    if not reported.ok:
        ctx.exit(1)
