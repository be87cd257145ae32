import io
import sys
from itertools import chain

import click
import msgspec

from audit.cli.common import study
from audit.display.table import write_csv


@click.command()
@click.argument("run")
@click.option("--format", type=click.Choice(["csv", "jsonl"]), default="csv", show_default=True)
def command(run: str, format: str) -> None:
    """Print a run's records, after checking them against the ledger.

    \b
    Example:
      audit records coin > coin.csv
    """
    lines = study().records(run).lines()
    if format == "jsonl":
        sys.stdout.buffer.writelines(lines)
    elif first := next(lines, None):
        rows = (msgspec.json.decode(line).values() for line in chain([first], lines))
        stream = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
        write_csv(stream, chain([msgspec.json.decode(first)], rows))
        stream.detach()
    sys.stdout.buffer.flush()
