"""What git has ever held of a study's ledger, read in one pass.

A stranger's repository can name programs in its configuration, and can hide commits behind replacement refs, grafts or
a commit graph. So git reads the objects through an empty repository of our own, which has none of these.
"""

import os
import re
import tempfile
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from audit.errors import InputError
from audit.store import layout
from audit.store.git import Repository, run_git

_ENTRY = re.compile(rf"(|.*/){layout.ENTRIES}/[0-9a-f]{{2}}/([0-9a-f]{{64}})\.json", re.DOTALL)
_LOG = ("log", "--reverse", "--topo-order", "--full-history", "-c", "--root", "--no-renames", "--name-only", "-z")


def _composed(path: str) -> str:
    """macOS may name the study's folder with its accents apart, where git has stored them joined."""
    return unicodedata.normalize("NFC", path)


class Arrival(NamedTuple):
    position: int  # a commit comes after its parents
    commit: str


class History:
    """The commits that lead to HEAD. A `folder` is a study's path from the top of the repository, ending in `/`."""

    def __init__(self, repository: Repository) -> None:
        """Raises InputError if git cannot read them."""
        self.folder = _composed(repository.prefix)
        self.shallow = layout.read_file(repository.common_dir, "shallow") or b""
        self.blobs: dict[str, str] = {}  # this study's files at HEAD
        self.arrivals: dict[str, Arrival] = {}  # the first commit to hold each entry, in any folder
        self._ever: dict[str, dict[str, None]] = defaultdict(dict)  # each folder's entries, oldest first
        self._now: dict[str, set[str]] = defaultdict(set)
        if head := repository.head():
            log, tree = self._ask(repository, head)
            self._read_log(log)
            self._read_tree(tree)

    def _ask(self, repository: Repository, head: str) -> list[list[str]]:
        with tempfile.TemporaryDirectory() as name:
            own = Path(name)
            (own / "refs").mkdir()
            (own / "HEAD").write_text(f"{head}\n", encoding="ascii")
            (own / "config").write_text(
                "[core]\nrepositoryformatversion = 1\nbare = true\ncommitGraph = false\n"
                f"[extensions]\nobjectformat = {repository.object_format}\n",
                encoding="ascii",
            )
            if self.shallow:
                (own / "shallow").write_bytes(self.shallow)
            env = {
                "GIT_DIR": name,
                "GIT_COMMON_DIR": name,
                "GIT_OBJECT_DIRECTORY": str(repository.common_dir.resolve() / "objects"),
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_LITERAL_PATHSPECS": "0",
            }
            replies = [
                run_git(own, *_LOG, "--format=%H", "HEAD", "--", f":(glob)**/{layout.ENTRIES}/**", env=env),
                run_git(own, "ls-tree", "-r", "-z", "HEAD", env=env),
            ]
        for reply in replies:
            if reply.status:
                raise InputError("git-failed", f"Git cannot read the history: {reply.complaint}", "Make a full clone.")
        return [_composed(os.fsdecode(reply.output)).split("\0") for reply in replies]

    def _read_log(self, fields: list[str]) -> None:
        arrival = Arrival(0, "")
        for field in fields:
            if found := _ENTRY.fullmatch(field.removeprefix("\n")):
                self._ever[found[1]][found[2]] = None
                self.arrivals.setdefault(found[2], arrival)
            elif field.isalnum():
                arrival = Arrival(arrival.position + 1, field)

    def _read_tree(self, rows: list[str]) -> None:
        for about, _, path in (row.partition("\t") for row in rows if row):
            if path.startswith(self.folder):
                self.blobs[path.removeprefix(self.folder)] = about.split()[2]
            if found := _ENTRY.fullmatch(path):
                self._now[found[1]].add(found[2])

    def lost(self, present: set[str]) -> dict[str, str]:
        """Entries that this study once held, here or before a move, and no longer does; with the folder of each."""
        others = [entries for folder, entries in self._now.items() if folder != self.folder]
        lost = {}
        for folder in self._homes(present):
            oldest = next(iter(self._ever[folder]))
            if folder == self.folder:
                # Another study may have lived in this folder first, and moved away.
                heirs = [] if oldest in present else others
            else:
                # The study that moved away may be one that this was copied from.
                heirs = [entries for entries in others if oldest in entries]
            for digest in self._ever[folder]:
                if digest not in present and not any(digest in entries for entries in heirs):
                    lost[digest] = folder
        return lost

    def _homes(self, present: set[str]) -> list[str]:
        """This folder, and those now empty that held any of its entries."""
        return [
            folder
            for folder, entries in self._ever.items()
            if folder == self.folder or (folder not in self._now and not present.isdisjoint(entries))
        ]
