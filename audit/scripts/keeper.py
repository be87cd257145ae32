"""The coordinator's side: putting what trials leave into the run's folder, and saying what is thrown away."""

import shutil
from itertools import count
from pathlib import Path

import msgspec

from audit.display.text import first_few
from audit.errors import Problem
from audit.runner.executor import Job
from audit.scripts.manifest import FOLDER, MANIFEST, Kept
from audit.store import disk, layout
from audit.store.entries import RunFile

_MOST_TOLD = 5


class Left(msgspec.Struct):
    """What one trial left behind. `folder` holds the `files`, on the machine that ran it."""

    trial: int
    failed: bool
    discarded: list[str]
    unmatched: list[str]
    folder: str | None = None
    files: dict[str, RunFile] = {}


class Keeper:
    def __init__(self, job: Job, warnings: list[Problem]) -> None:
        self._job, self._warnings = job, warnings
        self._seen: set[str] = set()
        self._told = 0
        self.last_failure: str | None = None  # where its files are

    def __call__(self, left: Left) -> None:
        if not (self._job.replaying or left.failed):
            self._tell(left)
        if left.folder and (self._job.replaying or self._job.trying):
            shutil.rmtree(left.folder, ignore_errors=True)
        elif left.folder:
            self._keep(left, Path(left.folder))

    def _tell(self, left: Left) -> None:
        discarded, unmatched = ([n for n in names if n not in self._seen] for names in (left.discarded, left.unmatched))
        if self._told >= _MOST_TOLD or not (discarded or unmatched):
            return
        self._told += 1
        self._seen.update(discarded, unmatched)
        if discarded:
            problem = f"A trial wrote {first_few(discarded, 8)}, which will be discarded."
            self._warnings.append(Problem("output-discarded", problem, "To keep a file, list it under `artefacts`."))
        for pattern in unmatched:
            problem = f"A trial wrote no file that matches `{pattern}`."
            self._warnings.append(Problem("no-artefact", problem, "Check the pattern under `artefacts`."))

    def _keep(self, left: Left, source: Path) -> None:
        home = self._job.folder / FOLDER
        if not (home / ".gitignore").exists():
            home.mkdir(exist_ok=True)
            (home / ".gitignore").write_bytes(b"*\n")
        names = (str(left.trial) + f"-{number}" * (number > 1) for number in count(1))
        used = next(name for name in names if not (home / name).exists())
        shutil.move(source, home / used)
        self._append(msgspec.json.encode(Kept(self._job.label(left.trial), used, left.files, left.failed)) + b"\n")
        if left.failed:
            self.last_failure = f"{layout.RUNS}/{self._job.folder.name}/{FOLDER}/{used}"

    def _append(self, line: bytes) -> None:
        with (self._job.folder / MANIFEST).open("a+b") as stream:
            stream.seek(max(stream.tell() - 1, 0))
            if stream.read() not in (b"", b"\n"):  # a crash tore the last line
                stream.seek(0)
                stream.truncate(stream.read().rfind(b"\n") + 1)
            stream.write(line)
            stream.flush()
            disk.sync(stream.fileno())
