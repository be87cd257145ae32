from typing import Literal

import click

from audit.cli.common import json_option, print_json, say, say_next, study, write
from audit.display.table import Format
from audit.report.failures import FailureLedger


def say_failures(ledger: FailureLedger) -> None:
    if not ledger.failures:
        say("The failure ledger is empty.")
    for number, failure in enumerate(ledger.failures):
        if number:
            say()
        about = ", ".join(
            filter(None, (f"Level {failure.level}" if failure.level else "", failure.standing, *failure.labels))
        )
        say(failure.subject + (f" ({about})" if about else ""), mark=failure.outcome)
        say(failure.claim, indent=2)
        for mark, lines in (
            ("figures", failure.figures),
            ("audit", failure.audit_failures),
            ("why", failure.explained),
            ("followed", failure.followed),
        ):
            for line in lines:
                say(f"failure: {line}" if mark == "audit" else line, indent=2, mark=mark, width=10)


@click.command()
@click.option("--format", type=click.Choice(["table", "markdown", "csv", "latex"]), default="table", show_default=True)
@json_option
def command(format: Format | Literal["table"], as_json: bool) -> None:
    """Print the failure ledger: all that did not hold or is still open, and what followed.

    \b
    Example:
      audit failures --format latex > failures.tex
    """
    ledger = study().failures()
    if as_json:
        print_json(ledger)
    elif format != "table":
        write(ledger.table().render(format))
    else:
        say_failures(ledger)
        if unexplained := next(
            (failure for failure in ledger.failures if not failure.followed and not failure.explained), None
        ):
            run = unexplained.run or unexplained.protocol
            say_next("audit status" if unexplained.outcome == "open" else f'audit note {run} "what followed"')
