from typing import get_args

import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.steps.noting import DEVIATION_CHOICES
from audit.store.entries import NoteKind


@click.command()
@click.argument("about", metavar="RUN")
@click.argument("text")
@click.option("--kind", type=click.Choice(get_args(NoteKind)), default="followed", metavar="KIND", help="See above.")
@click.option("--prediction", metavar="NAME", help="The prediction that it is about.")
@click.option("--criterion", metavar="NAME", help="The criterion that it is about.")
@click.option("--code", "codes", multiple=True, metavar="CODE", help="A checklist code that explains it. Repeatable.")
@click.option("--type", metavar="TYPE", help=f"Of a deviation: {', '.join(DEVIATION_CHOICES['type'])}.")
@click.option("--reason", metavar="REASON", help=f"Of a deviation: {', '.join(DEVIATION_CHOICES['reason'])}.")
@click.option("--original", metavar="TEXT", help="Of a deviation: the filed wording.")
@click.option("--effect", metavar="TEXT", help="Of a deviation: its effect on the reader's interpretation.")
@json_option
def command(
    about: str,
    text: str,
    kind: NoteKind,
    prediction: str | None,
    criterion: str | None,
    codes: tuple[str, ...],
    as_json: bool,
    **deviation: str | None,
) -> None:
    """Add a note to a run, or to a protocol that has none. No note changes a verdict.

    \b
    Kinds:
      followed     what followed from a failure (the default)
      explanation  why it failed, with checklist codes
      inadequate   a criterion that turned out not to test its claim
      deviation    a departure from the plan
      unregistered a step that the plan did not mention
      void         the run should not be relied on
      withdrawal   the protocol is given up
      remark       anything else

    \b
    Example:
      audit note R3 "Memory turns over." --kind explanation --code I1
    """
    fields = {name: value for name, value in deviation.items() if value}
    noted = study().note(about, text, kind=kind, prediction=prediction, criterion=criterion, codes=codes, fields=fields)
    if as_json:
        return print_json(noted)
    say(f"Added a note on {about} ({noted.kind}).")
    if noted.outside_checklist:
        say("The explanation is from outside the checklist.", mark="audit-failure")
    say_next("audit failures")
