"""Changes the study and commits it, all or nothing.

New files are first written to a pending folder. Writing the plan there is the point of no return: if the process dies
after it, the next command finishes the step, and if git refuses the commit, the step is undone.
"""

import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from audit.errors import InputError
from audit.store import layout
from audit.store.commit import Commit, Plan
from audit.store.disk import replace, write_durably
from audit.store.git import Repository, run_git

# New bytes, a file to move into place, or None to remove the path.
Change = bytes | Path | None
_LOCK_PATIENCE = 2.0


class Transaction:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._root = repository.root
        self._pending = self._root / layout.PENDING

    def perform(
        self,
        message: str,
        changes: Mapping[str, Change],
        also: Sequence[str] = (),
        private: Sequence[str] = (),
        *,
        ruled: Sequence[str] = (),
        untracked: Sequence[str] = (),
    ) -> None:
        """Make the changes. Commit them, except the `private` ones, with the files `also` as they stand."""
        self._repository.await_index()
        try:
            plan = self._prepare(message, changes, also, private)
            plan.ruled, plan.untracked = list(ruled), list(untracked)
            self._save(plan)
        except BaseException:
            self._discard()
            raise
        self._finish(plan)

    def recover(self) -> list[str]:
        """Finish or undo a step whose process died. Returns the paths of a step that was finished."""
        if not self._pending.exists():
            return []
        stored = layout.read_file(self._root, f"{layout.PENDING}/plan")
        if stored is None:
            self._discard()
            return []
        plan = msgspec.json.decode(stored, type=Plan)
        self._require_inside([*plan.changed, *plan.removed, *plan.blobs, *plan.ruled, *plan.untracked])
        self._clear_dead_locks()
        if plan.undoing:
            self._undo(plan)
            return []
        if not (commit := self._commit(plan)).altered():
            # The dead commit may have moved HEAD without updating the index.
            commit.unstage()
            commit.trim()
            self._discard()
            return plan.changed
        try:
            self._finish(plan)
        except InputError:
            return []
        return plan.changed

    def _require_inside(self, paths: Sequence[str]) -> None:
        for path in (layout.PENDING, *paths):
            if not layout.stays_inside(self._root, path) or ".git" in path.lower().split("/"):
                raise InputError(
                    "outside-study", f"{path} leads out of the study.", "Make it an ordinary file or folder."
                )

    def _prepare(
        self, message: str, changes: Mapping[str, Change], also: Sequence[str], private: Sequence[str]
    ) -> Plan:
        self._require_inside(list(changes))
        self._pending.mkdir(parents=True, exist_ok=True)
        write_durably(self._pending / ".gitignore", b"*\n")
        blobs = {path: self._repository.blob_id(self._root / path) for path in also}
        for index, (path, change) in enumerate(changes.items()):
            new = self._pending / f"new-{index}"
            if isinstance(change, Path):
                shutil.move(change, new)
            elif change is not None:
                write_durably(new, change)
            if change is not None and path not in private:
                blobs[path] = self._repository.blob_id(new)
            if (self._root / path).is_file() and change is not None:
                shutil.copyfile(self._root / path, self._pending / f"old-{index}")
        removed = [path for path, change in changes.items() if change is None]
        return Plan(message, list(changes), removed, blobs, self._repository.head())

    def _save(self, plan: Plan) -> None:
        write_durably(self._pending / "draft", msgspec.json.encode(plan))
        replace(self._pending / "draft", self._pending / "plan")

    def _finish(self, plan: Plan) -> None:
        commit = self._commit(plan)
        try:
            for index, path in enumerate(plan.changed):
                target = self._root / path
                if path in plan.removed and target.exists():
                    replace(target, self._pending / f"old-{index}")
                elif (self._pending / f"new-{index}").exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    replace(self._pending / f"new-{index}", target)
            if commit.make() < 0:
                self._clear_dead_locks()
            commit.require_made()
        except (InputError, OSError):
            if commit.altered():
                self._undo(plan)
                raise
        commit.trim()
        self._discard()

    def _commit(self, plan: Plan) -> Commit:
        return Commit(self._repository, plan, self._pending)

    def _undo(self, plan: Plan) -> None:
        plan.undoing = True
        self._save(plan)
        for index, path in reversed(list(enumerate(plan.changed))):
            old, target = self._pending / f"old-{index}", self._root / path
            if old.exists():
                # The copy stays until the end, so that undoing can itself be repeated.
                shutil.copyfile(old, self._pending / "draft")
                replace(self._pending / "draft", target)
            elif path not in plan.removed:
                target.unlink(missing_ok=True)
                _prune(target.parent, self._root)
        # If this fails the plan stays, or the user's next commit would take the undone entry along.
        self._commit(plan).unstage()
        self._discard()

    def _discard(self) -> None:
        (self._pending / "plan").unlink(missing_ok=True)
        shutil.rmtree(self._pending, ignore_errors=True)
        _prune(self._pending.parent, self._root)

    def _clear_dead_locks(self) -> None:
        """Remove the locks that git took for the dead step. One that is still at work gets time to finish."""
        began = (self._pending / "plan").stat().st_mtime
        git_dir, common_dir = self._repository.git_dir, self._repository.common_dir
        branch = run_git(self._root, "symbolic-ref", "--quiet", "HEAD").text
        locks = [git_dir / "index.lock", git_dir / "HEAD.lock", common_dir / f"{branch}.lock"]
        deadline = time.monotonic() + _LOCK_PATIENCE
        while any(lock.exists() for lock in locks) and time.monotonic() < deadline:
            time.sleep(0.05)
        for lock in [*locks, *git_dir.glob("next-index-*.lock")]:
            with suppress(FileNotFoundError):
                if -1 <= lock.stat().st_mtime - began < 60:
                    lock.unlink()


def _prune(folder: Path, root: Path) -> None:
    with suppress(OSError):
        while folder != root:
            folder.rmdir()
            folder = folder.parent
