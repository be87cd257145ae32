import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.display.text import counted


@click.command()
@click.argument("run")
@click.option("--where", required=True, metavar="EXPRESSION", help="The records to remove. It is not recorded.")
@click.option("--reason", required=True, metavar="TEXT", help="Recorded, so name nobody.")
@json_option
def command(run: str, where: str, reason: str, as_json: bool) -> None:
    """Remove people from a hashed run, and from every run that reused it. This cannot be undone.

    \b
    Example:
      audit erase survey --where 'subject == "P017"' --reason "Consent withdrawn"
    """
    erased = study().erase(run, where=where, reason=reason)
    if as_json:
        return print_json(erased)
    for each in erased.runs:
        rest = ", and are unchanged" if each.others_unchanged else ""
        say(f"Erased {counted(each.erased, 'record')} from {each.status.run}. {each.status.records:,} remain{rest}.")
        for name, verdict in each.status.verdicts.items():
            say(name + each.status.marked(name), indent=2, mark=verdict)
    for limit in erased.limits:
        say(limit, mark="note:")
    say_next(f"audit adjudicate --run {run}")
