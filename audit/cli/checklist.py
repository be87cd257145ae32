import click

from audit.cli.common import json_option, print_json, say, say_next, study

_HEADINGS = {
    "check": "Protocol checks",
    "input": "What a path reads",
    "degradation": "Why exposure falls",
    "correction": "What moves the turning scale",
    "compensation": "What can compensate",
}


@click.command()
@click.argument("code", required=False)
@click.option("--name", default="scale-v1", metavar="NAME", help="Another list, from the study's checklist folder.")
@json_option
def command(code: str | None, name: str, as_json: bool) -> None:
    """List the scale audit's codes, or explain one.

    \b
    Example:
      audit checklist B3
    """
    checklist = study().checklist(code, name=name)
    if as_json:
        return print_json(checklist)
    if code:
        for label, entry in checklist.codes.items():
            say(f"{entry.name} ({checklist.name})", mark=label)
            parts = {"rule": entry.rule, "diagnostic": entry.diagnostic, "use": entry.use}
            for part, text in {**parts, "enforced": " ".join(entry.enforced)}.items():
                if text:
                    say(text, indent=2, mark=part, width=12)
        return
    say(": ".join(filter(None, [checklist.name, checklist.title])))
    width = max(map(len, checklist.codes)) + 2
    for kind, heading in _HEADINGS.items():
        if codes := {label: entry for label, entry in checklist.codes.items() if entry.kind == kind}:
            say(f"\n{heading}")
        for label, entry in codes.items():
            say(f"{entry.name}. {entry.use or entry.rule}", indent=2, mark=label, width=width)
    say_next("audit checklist CODE")
