"""A study that arrives as a zip archive."""

import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audit.errors import InputError
from audit.store import layout

MOST_FILES = 200_000
MOST_BYTES = 8 << 30


@contextmanager
def unpacked_study(path: Path) -> Iterator[Path]:
    """The one study in an archive, in a temporary folder. `zipfile` makes no links and writes nothing outside it."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                members = archive.infolist()
                room = min(MOST_BYTES, shutil.disk_usage(folder).free // 2)
                if len(members) > MOST_FILES or sum(member.file_size for member in members) > room:
                    raise InputError("too-large", f"{path} is too large to unpack.", "Unpack it, and name the folder.")
                # Finder adds a twin of the tree, with its own metadata.
                archive.extractall(folder, [each for each in members if not each.filename.startswith("__MACOSX/")])
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError) as error:
            raise InputError("bad-archive", f"{path} cannot be unpacked: {error}.", "Get it again.") from None
        studies = [found.parent for found in Path(folder).rglob("ledger") if layout.is_study(found.parent)]
        if len(studies) != 1:
            problem = f"{path} holds {len(studies)} studies."
            raise InputError("no-study", problem, "Unpack it, and name a study's folder.")
        yield studies[0].resolve()
