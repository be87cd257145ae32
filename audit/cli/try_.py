import shlex
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from audit.cli.common import json_option, notation_options, print_json, say, say_next, say_problems, study
from audit.cli.progress import ProgressBar
from audit.cli.verdict_view import say_endpoints, say_rows
from audit.display.text import counted
from audit.steps.verdicts import exclusions_in_words
from audit.tryouts.outcome import TryoutResult

_REPLIES_SHOWN, _LONGEST = 20, 400
_BAD_INPUT, _BROKEN_OFF = 2, 5


@click.command()
@click.argument("draft", type=click.Path(path_type=Path))
@click.argument("data", nargs=-1, type=click.Path(path_type=Path))
@click.option("--limit", type=click.IntRange(1), metavar="N", help="How many trials to run. Default: 5.")
@notation_options
@json_option
@click.pass_context
def command(ctx: click.Context, /, draft: Path, data: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Test a draft on a few trials, or blind on data files. Its hash is committed first, and there is no verdict.

    \b
    Example:
      audit try coin.yaml --limit 10
      audit try survey.yaml responses.csv
    """
    with closing(ProgressBar(draft.stem)) as bar:
        result = study(draft).try_(draft, *data, **options, observer=bar)
    if as_json:
        print_json(result)
    else:
        (_say_blind if result.blind else _say_trials)(result)
        if result.excluded:
            say(exclusions_in_words(result.excluded))
        if result.uncounted:
            say(f"Rules whose counts would tell of an outcome, and are withheld: {', '.join(result.uncounted)}.")
        say_endpoints(result.endpoints)
        say_problems(result.warnings, "warning:")
        say_problems(result.errors, "error:")
        again = shlex.join(map(str, (draft, *data)))
        say_next(f"mend it, then audit try {again}" if result.errors else f"audit file {shlex.quote(str(draft))}")
    if result.errors:
        ctx.exit(_BAD_INPUT if result.blind else _BROKEN_OFF)


def _say_trials(result: TryoutResult) -> None:
    say(f"Tried {result.id}: {result.trials:,} of {counted(result.planned or 0, 'trial')}, on seeds that no run uses.")
    say_rows(result.records)
    for reply in result.replies[:_REPLIES_SHOWN]:
        say()
        for key, text in reply.items():
            if text is not None:
                say(str(text)[:_LONGEST] + "..." * (len(str(text)) > _LONGEST), indent=2, mark=key, width=8)
    if result.full_seconds is not None:
        cost = "" if result.full_cost is None else f", and cost about {result.full_cost:,.4f}"
        say(f"\nAt this rate the full run would take about {max(result.full_seconds, 1):,.0f} s{cost}.")
    if result.full_plan:
        say(f"The full run: {result.full_plan}")


def _say_blind(result: TryoutResult) -> None:
    size = "" if result.size is None else f" {counted(result.size, 'record')}."
    say(f"Tried {result.id} blind: the compared labels are shuffled, and no estimate is shown.{size}")
    say_rows(result.sizes)
    if result.size_problem:
        say(result.size_problem, mark="warning:")
    for why, rows in result.left_out.items():
        say(f"Left out {counted(rows, 'row')}: {why}.")
    for column, values in result.missing.items():
        say(f"`{column}` is missing in {counted(values, 'record')}.")
