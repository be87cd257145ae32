"""A run's artefacts have the hashes that its manifest gives them."""

from typing import NamedTuple

import msgspec

from audit.display.text import counted
from audit.errors import Problem
from audit.scripts.manifest import FOLDER, MANIFEST, listed
from audit.scripts.workspace import LOGS
from audit.store import layout
from audit.store.ledger import Run


class Expected(NamedTuple):
    files: dict[str, str]  # each digest, by its path in the study
    unchecked: list[str]
    faults: list[Problem]


def expected_artefacts(run: Run) -> Expected:
    """A clone has none of them, which is no fault. The manifest's own hash is checked with the run's files."""
    if not (run.latest and MANIFEST in run.latest.files and (manifest := run.file(MANIFEST))):
        return Expected({}, [], [])
    try:
        files = {f"{run.path}/{path}": file.sha256 for path, file in listed(manifest)}
    except (msgspec.DecodeError, UnicodeDecodeError):
        problem = "This is not a list of artefacts."
        return Expected({}, [], [Problem("records-changed", problem, "Restore it.", f"{run.path}/{MANIFEST}")])
    if layout.stays_inside(run.ledger.root, f"{run.path}/{FOLDER}") and not (run.folder / FOLDER).exists():
        absent = sum(path.rpartition("/")[2] not in LOGS for path in files)
        said = f"{counted(absent, 'artefact')} of {run.name}: they are kept out of git, and are not here."
        return Expected({}, [said] * bool(absent), [])
    return Expected(files, [], [])
