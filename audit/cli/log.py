import click

from audit.cli.common import json_option, print_json, say, say_next, study


@click.command()
@click.argument("protocol", metavar="[ID]", required=False)
@json_option
def command(protocol: str | None, as_json: bool) -> None:
    """Tell the story of the study or of one protocol, with what each amendment changed.

    The order is the ledger's own. The times, in UTC, are what the writers' clocks claimed.

    \b
    Example:
      audit log R3
    """
    story = study().log(protocol)
    if as_json:
        return print_json(story)
    for event in story.events:
        say(event.summary, mark=event.time[:16].replace("T", " "), width=18)
        for line in event.changes:
            say(line, indent=4)
    if not story.events:
        say("The ledger is empty.")
    say_next("audit status" if story.events else "audit file FILE")
