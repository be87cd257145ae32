import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from audit.cli.common import json_option, say, write
from audit.display.text import counted
from audit.verify.checksums.manifest import make_manifest, manifest_bytes


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@json_option
def command(folder: Path, output: Path | None, as_json: bool) -> None:
    """Print the SHA-256 of every file in a folder, as sha256sum does.

    \b
    Example:
      audit manifest release --output release/SHA256SUMS
    """
    destination = None
    with suppress(OSError):
        destination = output.stat() if output else os.fstat(sys.stdout.fileno())
    digests = make_manifest(folder, leave_out=destination)
    document = manifest_bytes(digests, as_json=as_json)
    if not output:
        return write(document)
    output.write_bytes(document)
    say(f"Listed {counted(len(digests), 'file')} in {output}.", err=True)
