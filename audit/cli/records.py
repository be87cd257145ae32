import io
import sys
from itertools import chain, takewhile

import click
import msgspec

from audit.cli.common import study
from audit.cli.pipes import reader_left
from audit.display.table import write_csv
from audit.display.text import printable


class _Terminal(io.TextIOWrapper):
    def write(self, text: str) -> int:
        return super().write(printable(text))


@click.command()
@click.argument("run")
@click.option("--format", type=click.Choice(["csv", "jsonl"]), default="csv", show_default=True)
def command(run: str, format: str) -> None:
    """Print a run's records, after checking them against the ledger.

    \b
    Example:
      audit records coin > coin.csv
    """
    lines = takewhile(lambda _: not reader_left(), study().records(run).lines())
    # A file or a program gets the text exactly. A terminal would obey its control characters.
    kind = _Terminal if sys.stdout.isatty() else io.TextIOWrapper
    stream = kind(sys.stdout.buffer, encoding="utf-8", newline="")
    if format == "jsonl":
        stream.writelines(line.decode() for line in lines)
    elif first := next(lines, None):
        rows = (msgspec.json.decode(line).values() for line in chain([first], lines))
        write_csv(stream, chain([msgspec.json.decode(first)], rows))
    stream.detach().flush()
