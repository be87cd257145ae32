"""The files that an import is given, with each folder standing for the data files below it."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from audit.errors import InputError
from audit.formats.files import suffix_of
from audit.formats.reading import installed, known_suffixes, load
from audit.sources.external.keys import External

# Hidden files, the locks of open workbooks, and what macOS adds to an archive.
_NOT_THE_USERS = (".", "~$", "__MACOSX")


def data_files(folder: Path, options: External, skipped: Counter[str]) -> list[Path]:
    """In the order of their names, with 2 before 10. The others are counted by suffix."""
    suffixes = set(load(options.format).suffixes if options.format else known_suffixes())
    if (own := suffix_of(options.from_path or ""))[1:].isalnum():
        suffixes = {own}
    names = sorted(files_below(str(folder), set()), key=_in_order)
    if others := _companions(names):
        skipped.update(suffix_of(name) for name in others)
        names = [name for name in names if name not in others]
    found = [(name, suffix_of(os.path.basename(name))) for name in names]
    # Beside data files, a text file is more likely a README.
    if suffixes.isdisjoint(suffix for _, suffix in found):
        suffixes = {".txt"}
    skipped.update(suffix or "no suffix" for _, suffix in found if suffix not in suffixes)
    if not (paths := [Path(name) for name, suffix in found if suffix in suffixes]):
        raise InputError("no-files", f"There is no data file below {folder}.", "Give the files by name.")
    return paths


def _companions(names: list[str]) -> set[str]:
    """Such as the totals that a harness writes beside its samples."""
    found, places = set[str](), [os.path.split(name) for name in names]
    for data, other in (map(re.compile, reader.beside) for reader in installed().values() if reader.beside):
        folders = {folder for folder, name in places if data.fullmatch(name)}
        found.update(
            os.path.join(folder, name) for folder, name in places if folder in folders and other.fullmatch(name)
        )
    return found


def files_below(folder: str, above: set[str]) -> Iterator[str]:
    """Follows links, except round a circle. A folder that cannot be listed must not pass for an empty one."""
    if (real := os.path.realpath(folder)) in above:
        return
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(_NOT_THE_USERS)]
    except OSError as error:
        raise InputError("unreadable-file", f"{folder}: {error.strerror}.", "Nothing was recorded.") from None
    for entry in entries:
        yield from files_below(entry.path, above | {real}) if entry.is_dir() else [entry.path]


def _in_order(name: str) -> tuple[str, str]:
    name = name.replace(os.sep, "\0")
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
