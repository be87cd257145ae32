"""One commit that holds exactly a plan's changes, whatever hooks do and whatever else the user has staged."""

import os
import tempfile
from pathlib import Path

import msgspec

from audit.errors import InputError
from audit.store import scaffold
from audit.store.disk import write_durably
from audit.store.git import Repository, run_git


class Plan(msgspec.Struct):
    message: str
    changed: list[str]  # in the order of their files in the pending folder
    removed: list[str]
    blobs: dict[str, str]  # what to commit, with git's id of the right bytes
    head: str | None
    undoing: bool = False
    ruled: list[str] = []  # attributes files of which only our own rule is committed
    untracked: list[str] = []  # files that leave git, and stay on disk


class Commit:
    def __init__(self, repository: Repository, plan: Plan, scratch: Path) -> None:
        self._repository = repository
        self._root = repository.root
        self._plan = plan
        self._paths = scratch / "paths"

    def _listing(self) -> tuple[str, str]:
        """The paths as git options. A command line could not hold them all."""
        plan = self._plan
        tracked = self._repository.committed_blobs(plan.removed) if plan.removed else {}
        self._paths.write_bytes(_joined([*plan.blobs, *tracked]))
        return f"--pathspec-from-file={self._paths}", "--pathspec-file-nul"

    def make(self) -> int:
        """Returns git's exit status. `require_made` says whether that was enough."""
        paths = self._listing()
        # Unlike `git add`, this does not look at the rest of the repository.
        self._repository.git("update-index", "--add", "--remove", "-z", "--stdin", given=self._paths.read_bytes())
        stamps = {path: _stamp(self._root / path) for path in self._plan.blobs}
        self._reply = run_git(self._root, "commit", "--quiet", "--only", "--message", self._plan.message, *paths)
        for path, stamp in stamps.items():
            if _stamp(self._root / path) != stamp:
                # A hook rewrote it. Git took the right bytes when they were added.
                original = run_git(self._root, "cat-file", "blob", self._plan.blobs[path])
                if not original.status:
                    write_durably(self._root / path, original.output)
        return self._reply.status

    def altered(self) -> list[str]:
        """The plan's files that HEAD does not hold as planned."""
        committed = self._repository.committed_blobs(list(self._plan.blobs))
        return [path for path, blob in self._plan.blobs.items() if committed.get(path) != blob]

    def require_made(self) -> None:
        if not (altered := self.altered()):
            return
        if self._reply.status:
            raise InputError(
                "commit-rejected",
                f"Git did not make the commit: {self._reply.complaint or self._reply.text or 'a hook refused it'}",
                "Mend that and repeat the command. Formatters must skip ledger/, protocols/ and HASHES.txt.",
            )
        parent = run_git(self._root, "rev-parse", "--verify", "--quiet", "HEAD^").text
        self._repository.git("update-ref", *(("HEAD", parent) if parent else ("-d", "HEAD")))
        raise InputError(
            "commit-altered",
            f"A git hook or filter changed {altered[0]} as it was committed, so the commit was taken back.",
            "Make it skip ledger/, protocols/ and HASHES.txt, and repeat the command.",
        )

    def unstage(self) -> None:
        self._repository.git("reset", "--quiet", *self._listing())

    def trim(self) -> None:
        """Amend our commit where `git commit --only` could not make it exact. This may be repeated."""
        plan, git = self._plan, self._repository.git
        if not (plan.ruled or plan.untracked or self._added_by_hooks()):
            return
        if plan.message not in git("log", "-1", "--no-show-signature", "--format=%B").text:
            return
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            has_parent = not run_git(self._root, "rev-parse", "--verify", "--quiet", "HEAD^").status
            git("read-tree", "HEAD^" if has_parent else "--empty", env=index)
            git("update-index", "--add", "--remove", "-z", "--stdin", given=_joined([*plan.blobs]), env=index)
            git("update-index", "--force-remove", "-z", "--stdin", given=_joined(plan.removed), env=index)
            for env in (index, None):
                git("update-index", "--force-remove", "-z", "--stdin", given=_joined(plan.untracked), env=env)
                for path in plan.ruled:
                    self._stage_rule(path, env)
            # The hooks have had their say.
            git("-c", f"core.hooksPath={folder}", "commit", "--quiet", "--amend", "--no-edit", env=index)

    def _added_by_hooks(self) -> bool:
        listed = self._repository.git("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", "HEAD")
        ours = {self._repository.prefix + path for path in [*self._plan.blobs, *self._plan.removed]}
        return not ours.issuperset(filter(None, os.fsdecode(listed.output).split("\0")))

    def _stage_rule(self, path: str, env: dict[str, str] | None) -> None:
        git = self._repository.git
        content = scaffold.with_our_rule(path, run_git(self._root, "cat-file", "blob", f":./{path}", env=env).output)
        blob = git("hash-object", "-w", "--stdin", given=content).text
        git("update-index", "--add", "--cacheinfo", f"100644,{blob},{self._repository.prefix}{path}", env=env)


def _joined(paths: list[str]) -> bytes:
    return "".join(f"{path}\0" for path in paths).encode()


def _stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_mtime_ns, file.stat().st_size) if file.exists() else None
