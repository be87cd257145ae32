import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.display.text import first_few


@click.command()
@json_option
def command(as_json: bool) -> None:
    """Rebuild HASHES.txt and protocols/ from the ledger, keeping any edited copy as a draft.

    \b
    Example:
      audit repair
    """
    repaired = study().repair()
    if as_json:
        return print_json(repaired)
    say(f"Repaired {first_few(repaired.rewritten, 10)}" if repaired.rewritten else "Nothing needed rebuilding.")
    for draft in repaired.drafts:
        say(f"Kept your edited copy as {draft}")
    for path in repaired.damaged:
        say(f"{path} is damaged. Only git can bring it back: git restore --source COMMIT {path}")
    say_next("audit verify" if repaired.committed else "conclude the merge with git commit, then audit verify")
