import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.display.text import counted


@click.command()
@click.option("--title", help="One line.")
@click.option("--summary", help="What the study is about, in a few sentences.")
@click.option("--label", "given", nargs=3, multiple=True, metavar="ID NAME WORDS", help="For a filed protocol.")
@json_option
def command(title: str | None, summary: str | None, given: tuple[tuple[str, str, str], ...], as_json: bool) -> None:
    """Record the study's title and summary, which head its report. With no option, show them.

    \b
    Example:
      audit describe --title "Three coins" --label coin share "Share of heads"
    """
    labels: dict[str, dict[str, str]] = {}
    for protocol, name, words in given:
        labels.setdefault(protocol, {})[name] = words
    described = study().describe(title=title, summary=summary, labels=labels)
    if as_json:
        return print_json(described)
    say(described.title or "The study has no title of its own.")
    if described.summary:
        say(described.summary, indent=2)
    for protocol, own in described.labels.items():
        say(f"{protocol}: {counted(len(own), 'label')}")
    say_next("audit report")
