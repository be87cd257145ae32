from pathlib import Path
from typing import Any

import click

from audit.cli.common import json_option, print_json, say, say_next
from audit.cli.failures import say_failures
from audit.cli.run import say_closed
from audit.cli.verdict_view import say_verdicts
from audit.cli.verify import say_verification
from audit.report.failures import FailureLedger
from audit.steps.filing import Receipt
from audit.steps.status import RunStatus
from audit.steps.verdicts import Verdicts
from audit.study import Study


def _show(step: str, result: Any) -> None:
    say()
    say(step, mark="$")
    if isinstance(result, Exception):
        say(getattr(result, "problem", ""), mark="refused:")
    elif isinstance(result, Receipt):
        say(f"Filed {result.id}, pinning {', '.join(result.pins)}.")
    elif isinstance(result, RunStatus):
        say_closed(result)
    elif isinstance(result, Verdicts):
        say_verdicts(result)
    elif isinstance(result, FailureLedger):
        say_failures(result)
    else:
        say_verification(result)


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@json_option
def command(folder: Path | None, as_json: bool) -> None:
    """Run a real experiment in a scratch study: a refusal, a failure, and its amendment.

    \b
    Example:
      audit demo
    """
    demo = Study.demo(folder, show=None if as_json else _show)
    if as_json:
        return print_json(demo)
    say()
    say("The study is in:")
    click.echo(demo.study)
    say_next("go there, and try audit log or audit report")
