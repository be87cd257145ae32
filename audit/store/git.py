"""Git, through its own program, which honours the user's hooks, signing and configuration."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, Self

from audit.errors import InputError, RefusalError

LEAST_VERSION = (2, 29)  # the first to know `extensions.objectformat`
LOCK_PATIENCE = 30.0
_LOCKED = re.compile(r"Unable to create '.*\.lock': File exists")
_IN_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}  # some of its complaints are matched
# Replacement refs and grafts could show another history than the one that was committed.
_TRUE_HISTORY = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": os.path.join(os.devnull, "none")}
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Reply(NamedTuple):
    status: int
    output: bytes
    complaint: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).strip()


def run_git(folder: Path, *arguments: str, env: dict[str, str] | None = None, given: bytes | None = None) -> Reply:
    """Run git in a folder, waiting out another git's lock. Any other failure is the caller's to handle."""
    _require_git(shutil.which("git"))
    deadline = time.monotonic() + LOCK_PATIENCE
    while (reply := _execute(folder, arguments, env, given)).status and _LOCKED.search(reply.complaint):
        if time.monotonic() > deadline:
            break
        time.sleep(0.2)
    return reply


def _execute(folder: Path, arguments: Sequence[str], env: dict[str, str] | None, given: bytes | None) -> Reply:
    long_paths = ("-c", "core.longpaths=true") if sys.platform == "win32" else ()
    done = subprocess.run(
        [shutil.which("git") or "git", *long_paths, *arguments],
        cwd=folder,
        env={**os.environ, **_IN_ENGLISH, **_TRUE_HISTORY, **(env or {})},
        input=given or b"",
        capture_output=True,
        check=False,
    )
    return Reply(done.returncode, done.stdout, done.stderr.decode(errors="replace").strip())


@cache
def _require_git(program: str | None) -> None:
    needed = "{}.{}".format(*LEAST_VERSION)
    if not program:
        raise InputError("no-git", "The `git` program was not found.", f"Install git {needed} or later, on PATH.")
    found = re.search(r"(\d+)\.(\d+)", _execute(Path(program).parent, ["version"], None, None).text)
    if found and (int(found[1]), int(found[2])) < LEAST_VERSION:
        raise InputError("old-git", f"This is git {found[0]}, and audit needs {needed} or later.", "Upgrade git.")


def require_identity(folder: Path) -> None:
    if any(run_git(folder, "var", role).status for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")):
        raise InputError(
            "no-git-identity",
            "Git does not know who you are, so nothing can be committed.",
            'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.org`.',
        )


class Repository:
    """The repository that holds a study. Paths are relative to the study."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path, object_format: str) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.object_format = object_format

    @classmethod
    def find(cls, root: Path) -> Self | None:
        if not root.is_dir():
            return None
        reply = run_git(root, "rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-object-format")
        if not reply.status:
            git_dir, common_dir, object_format = reply.text.splitlines()
            return cls(root, Path(git_dir), root / common_dir, object_format)
        if "not a git repository" in reply.complaint:
            return None
        raise InputError("git-failed", f"Git cannot read this repository: {reply.complaint}", "Mend that, then retry.")

    @classmethod
    def create(cls, root: Path) -> Self:
        complaint = run_git(root, "init", "--quiet").complaint
        if repository := cls.find(root):
            return repository
        raise InputError("git-failed", f"`git init` failed: {complaint}", "Mend that, then try again.")

    def git(self, *arguments: str, given: bytes | None = None, env: dict[str, str] | None = None) -> Reply:
        reply = run_git(self.root, *arguments, given=given, env=env)
        if reply.status:
            said = reply.complaint or reply.text or "it gave no reason"
            command = arguments[2] if arguments[0] == "-c" else arguments[0]
            raise InputError("git-failed", f"`git {command}` failed: {said}", "Mend that, then try again.")
        return reply

    def local(self, name: str) -> Path:
        """A file of this checkout that is never committed, such as a lock."""
        (self.git_dir / "audit").mkdir(exist_ok=True)
        return self.git_dir / "audit" / name

    @property
    def unfinished(self) -> str | None:
        return next((step for name, step in _UNFINISHED.items() if (self.git_dir / name).exists()), None)

    def require_ready(self) -> None:
        if step := self.unfinished:
            raise InputError(
                "merge-in-progress",
                f"A git {step} is in progress, so nothing can be committed.",
                f"Finish it (`git {step} --continue`) or give it up (`git {step} --abort`), then try again.",
            )

    def require_branch(self) -> None:
        if run_git(self.root, "symbolic-ref", "--quiet", "HEAD").status:
            raise RefusalError(
                "detached-head",
                "HEAD is on no branch, so what is recorded now would vanish at the next checkout.",
                "Switch to a branch, or start one here with `git switch -c NAME`.",
            )

    def await_index(self) -> None:
        """Before a step changes anything, since it could not be undone either while the index is locked."""
        lock, deadline = self.git_dir / "index.lock", time.monotonic() + LOCK_PATIENCE
        while lock.exists():
            if time.monotonic() > deadline:
                remedy = f"Let it finish, and repeat the command. If no git is running, delete {lock}."
                raise InputError("git-locked", "Another git command holds the index.", remedy)
            time.sleep(0.05)

    @cached_property
    def prefix(self) -> str:
        """The study's path from the top of the repository, ending in `/` unless it is empty."""
        return os.fsdecode(self.git("rev-parse", "--show-prefix").output).removesuffix("\n")

    def head(self) -> str | None:
        return run_git(self.root, "rev-parse", "--verify", "--quiet", "HEAD").text or None

    def committed(self, path: str) -> bytes | None:
        reply = run_git(self.root, "cat-file", "blob", f"HEAD:./{path}")
        return None if reply.status else reply.output

    def _listing(self, *arguments: str) -> str:
        """Empty before the first commit."""
        reply = run_git(self.root, "ls-tree", "-r", "-z", *arguments)
        if reply.status and self.head():
            raise InputError("git-failed", f"`git ls-tree` failed: {reply.complaint}", "Mend that, then try again.")
        return reply.text

    def committed_paths(self, folder: str) -> set[str]:
        return set(self._listing("--name-only", "HEAD", "--", folder).split("\0")) - {""}

    def committed_blobs(self, paths: Sequence[str]) -> dict[str, str]:
        """Git's own ids of these files at HEAD."""
        folders = sorted({path.split("/")[0] for path in paths})
        # Windows limits a command to 32,767 characters.
        listing = self._listing("HEAD", "--", *(paths if len(paths) < 200 else folders))
        rows = (row.partition("\t") for row in listing.split("\0") if row)
        return {path: about.split()[2] for about, _, path in rows}

    def blob_id(self, file: Path) -> str:
        """The id that git gives to exactly these bytes."""
        digest = hashlib.new(self.object_format, b"blob %d\0" % file.stat().st_size)
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: digest).hexdigest()

    def held_before(self, files: Sequence[Path], marker: str) -> bool:
        """Whether any branch held one of these files in a commit that does not follow the one adding `marker`."""
        # Git may have stored a file with other line endings, or through a filter.
        paths = b"".join(os.fsencode(file.absolute()) + b"\n" for file in files)
        forms = {
            *map(self.blob_id, files),
            *run_git(self.root, "hash-object", "--stdin-paths", given=paths).text.split(),
        }
        known = run_git(self.root, "cat-file", "--batch-check", given="\n".join(forms).encode()).text.splitlines()
        finding = [f"--find-object={line.split()[0]}" for line in known if " blob " in line]
        # Windows limits the length of a command.
        for start in range(0, len(finding), 300):
            for commit in self.git(
                "log", "--all", "--format=%H", "--no-patch", *finding[start : start + 300]
            ).text.split():
                # By name, since the study may have moved.
                if marker not in self.git("ls-tree", "-r", "--full-tree", "--name-only", commit).text:
                    return True
        return False
