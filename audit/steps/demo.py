"""The demonstration: the protocols of the `demo` example, in a scratch study with its own git identity."""

import tempfile
from pathlib import Path

from audit.errors import InputError
from audit.steps.starting import start_study
from audit.store.git import Repository


def scratch_study(folder: Path | None) -> tuple[Path, list[str]]:
    """The study, and its unfiled protocols."""
    root = (folder or Path(tempfile.mkdtemp(prefix="audit-demo-"))).resolve()
    root.mkdir(parents=True, exist_ok=True)
    if any(root.iterdir()):
        raise InputError("file-exists", f"{folder} is not empty.", "Give a new folder, or none.")
    scratch_repository(root)
    return root, start_study(root, "demo").protocols


def scratch_repository(root: Path) -> None:
    """Its own repository, even inside another, with nobody's name, key or hooks."""
    repository = Repository.create(root)
    settings = {"user.name": "audit demo", "user.email": "demo@example.invalid", "commit.gpgsign": "false"}
    for key, value in {**settings, "core.hooksPath": ".git/hooks"}.items():
        repository.git("config", key, value)
