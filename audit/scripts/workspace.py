"""Inside a worker: the folders that a trial may write to, and setting aside what is to be kept of them."""

import glob
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from audit.runner.record import RecordMismatchError
from audit.scripts.placeholders import OUT, filled
from audit.store.layout import file_sha256

LOGS = ("stdout.txt", "stderr.txt")
_Stamp = tuple[int, int]
_CACHES = ("__pycache__", ".ipynb_checkpoints")


def _files(folder: Path) -> Iterator[tuple[Path, _Stamp]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from () if entry.name in _CACHES else _files(Path(entry.path))
            elif entry.is_file():
                yield Path(entry.path), ((stat := entry.stat()).st_mtime_ns, stat.st_size)


class Workspace:
    """`work` is the worker's own copy of `frozen`. With `fresh`, no trial finds what an earlier one wrote."""

    def __init__(self, frozen: Path, work: Path, *, fresh: bool) -> None:
        self._frozen, self._work, self._fresh = frozen, work, fresh
        self.out, self.logs = work.parent / OUT, work.parent / "logs"
        self.out.mkdir()
        self.logs.mkdir()
        for file, _ in _files(work) if fresh else ():
            os.utime(file, (86400 * 4000,) * 2)  # so that even a coarse clock shows a write
        self._pinned = dict(_files(work))
        self._folders = {Path(folder) for folder, _, _ in os.walk(work)}
        self._told: set[Path] = set()
        self._next_look = 0.0

    def _written(self) -> set[Path]:
        now = (each for folder in (self._work, self.out) if folder.is_dir() for each in _files(folder))
        return {file for file, stamp in now if self._pinned.get(file) != stamp}

    def _matching(self, pattern: str, values: Mapping[str, Any], written: set[Path]) -> list[Path]:
        """A folder stands for the files in it."""
        found = glob.glob(filled(pattern, values, glob.escape), root_dir=self._work, recursive=True)
        places = {Path(os.path.normpath(self._work / path)) for path in found}
        return sorted(file for file in written if file in places or not places.isdisjoint(file.parents))

    def result(self, pattern: str, values: Mapping[str, Any]) -> Path:
        if pattern == "stdout":
            return self.logs / LOGS[0]
        found = self._matching(pattern, values, written := self._written())
        if len(found) != 1:
            wrote = ", ".join(sorted(map(self._shown, written))[:10]) or "nothing"
            raise RecordMismatchError(
                f"`read` needs one file at {pattern}, and there are {len(found)}. It wrote {wrote}."
            )
        return found[0]

    def _shown(self, file: Path) -> str:
        if file.is_relative_to(self.out):
            return f"{{{OUT}}}/{file.relative_to(self.out).as_posix()}"
        return file.relative_to(self._work).as_posix()

    def _kept_as(self, file: Path) -> str:
        inside, name = (self.out, OUT) if file.is_relative_to(self.out) else (self._work, "work")
        return f"{name}/{file.relative_to(inside).as_posix()}"

    def clear(self, patterns: Sequence[str], values: Mapping[str, Any], logs: Sequence[str]) -> dict[str, Any] | None:
        """After a trial. Gives the fields of a `Left`, if there is anything to keep or to tell."""
        kept = {name: file for name in logs if (file := self.logs / name).is_file() and file.stat().st_size}
        written, unmatched = set[Path](), []
        # Looking can take longer than a quick trial does, so it gets no more than a twentieth of the time.
        if self._fresh or time.monotonic() > self._next_look:
            began, written = time.monotonic(), self._written()
            self._next_look = began + 20 * (time.monotonic() - began)
        for pattern in patterns:
            found = self._matching(pattern, values, written)
            kept |= {self._kept_as(file): file for file in found}
            unmatched += [] if found else [pattern]
        discarded = written - set(kept.values()) - self._told
        self._told |= set() if self._fresh else discarded
        left: dict[str, Any] = {"discarded": sorted(map(self._shown, discarded))[:100], "unmatched": unmatched}
        if kept:
            left |= self._set_aside(kept)
        if self._fresh:
            self._restore(written)
        return left if any(left.values()) else None

    def _set_aside(self, kept: Mapping[str, Path]) -> dict[str, Any]:
        folder, files = Path(tempfile.mkdtemp(dir=self._frozen.parent)), {}
        # A link such as last.ckpt is copied while its target is still there.
        for name, file in sorted(kept.items(), key=lambda each: not each[1].is_symlink()):
            (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copyfile if file.is_symlink() or file.stat().st_nlink > 1 else os.replace)(file, target)
            files[name] = {"sha256": file_sha256(target), "size": target.stat().st_size}
        return {"folder": str(folder), "files": dict(sorted(files.items()))}

    def _restore(self, written: set[Path]) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(exist_ok=True)
        for file in written:
            file.unlink(missing_ok=True)
        for folder, folders, names in os.walk(self._work):
            for path in (Path(folder, name) for name in (*folders, *names)):
                if path.is_symlink():
                    path.unlink()
                elif path.is_dir() and path not in self._folders:
                    shutil.rmtree(path, ignore_errors=True)
        for file in self._pinned:
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._frozen / file.relative_to(self._work), file)
                self._pinned[file] = (stat := file.stat()).st_mtime_ns, stat.st_size
