import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.display.text import counted
from audit.steps.status import ProtocolStatus
from audit.tryouts.listing import in_words

_MOST_SHOWN = 100


def _say_protocol(protocol: ProtocolStatus) -> None:
    say(f"{protocol.id}: {protocol.title}")
    if protocol.tryouts:
        say(in_words(protocol.tryouts), indent=2)
    for run in protocol.runs:
        facts = [run.state, *filter(None, [run.standing]), *run.labels, *["void"] * run.void]
        facts += ["repeat"] * bool(run.again)
        facts += [counted(run.records, "record")] if run.records or run.state != "open" else []
        say(f"run {run.run}: {', '.join(facts)}", indent=2)
        for name, verdict in run.verdicts.items():
            say(name + run.marked(name), indent=4, mark=verdict)
    if protocol.next:
        say(f"next: {protocol.next}", indent=2)


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Show where each protocol stands, and what comes next.

    \b
    Example:
      audit status
    """
    status = study().status()
    if as_json:
        return print_json(status)
    if earlier := status.protocols[:-_MOST_SHOWN]:
        say(f"({counted(len(earlier), 'earlier protocol')} not shown; `--json` has all.)")
    for protocol in status.protocols[-_MOST_SHOWN:]:
        _say_protocol(protocol)
    for seal in status.seals:
        say(str(seal))
    if status.drafts:
        say(f"Unfiled drafts: {', '.join(status.drafts)}")
    if not status.protocols:
        say("Nothing is filed here.")
        say_next(f"audit file {status.drafts[0]}" if status.drafts else "audit new ID")
    elif not any(protocol.next for protocol in status.protocols):
        say_next("audit verify, or audit report")
