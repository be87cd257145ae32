from pathlib import Path

import click

from audit.beacon.chain import beacon_labels, published
from audit.cli.check import say_contents
from audit.cli.common import existing_file, json_option, print_json, say, say_next, study
from audit.tryouts.listing import in_words


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--amend", metavar="REASON", help="File a new revision, if nothing has been recorded.")
@click.option("--rationale", type=existing_file, help="A rehearsal's summary, to file as the sample size's reason.")
@json_option
def command(file: Path, amend: str | None, rationale: Path | None, as_json: bool) -> None:
    """Freeze a protocol and the code that it names, and commit their hashes.

    \b
    Example:
      audit file coin.yaml
      audit file coin.yaml --amend "The pilot suggests 400 tosses."
    """
    receipt = study(file).file(file, amend=amend, rationale=rationale)
    if as_json:
        return print_json(receipt)
    revision = f" (revision {receipt.revision})" if receipt.revision > 1 else ""
    say(
        f"Filed {receipt.id}{revision}: {receipt.title}"
        if receipt.new
        else f"{receipt.id} is already filed, exactly so."
    )
    say_contents(receipt)
    if receipt.tryouts:
        say(in_words(receipt.tryouts), indent=2, mark="tried", width=8)
    if receipt.beacon:
        say(f"{', '.join(beacon_labels(receipt.beacon, 1))}; due at {published(receipt.beacon)}", indent=2)
        say("To prove the order, get a timestamp before then: audit witness --url URL", err=True)
    say_next(receipt.next or "audit status")
