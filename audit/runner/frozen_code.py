"""Inside a worker process: loading pinned code from the private copy, and keeping the study's other files out."""

import importlib
import importlib.util
import os
import re
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from audit.protocol.imports import import_roots
from audit.runner.guard import sitecustomize as guard
from audit.runner.guard.sitecustomize import UnpinnedCodeError as UnpinnedCodeError
from audit.runner.program import NOT_IN_THE_COPY

_TOOL = str(Path(__file__).resolve().parent.parent) + os.sep
_LINKED_ABOVE = 1 << 20


def own_copy(copy: Path) -> Path:
    """A copy for one worker alone, so that a trial's scratch files are its own. It is removed with the original."""

    def duplicate(source: str, target: str) -> None:
        if os.path.getsize(source) > _LINKED_ABOVE:
            with suppress(OSError):
                return os.link(source, target)
        shutil.copy(source, target)

    return shutil.copytree(copy, Path(tempfile.mkdtemp(dir=copy.parent), "study"), copy_function=duplicate)


def _relocated(paths: Iterable[str], copy: Path, study: Path) -> list[str]:
    """The copy's counterpart of each import path that lies in the study."""
    resolved = (Path(path).resolve() for path in paths if path)
    return [str(copy / path.relative_to(study)) for path in resolved if path.is_relative_to(study)]


def enter(copy: Path | str, study: Path | str, entry_paths: Iterable[str]) -> Callable[[], None]:
    """Work in the private copy from now on. `entry_paths` are the pinned files whose functions will be loaded.

    Returns a check that raises UnpinnedCodeError if the guard has been breached, here or in a Python started from here.
    """
    copy, study = Path(copy).resolve(), Path(study).resolve()
    os.chdir(copy)
    folders = [str(folder) for path in entry_paths for folder in import_roots(copy, path)]
    sys.path[:0] = dict.fromkeys([*folders, str(copy), *_relocated(sys.path, copy, study)])
    report = str(copy.parent / f"uses-{os.getpid()}")
    given = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    redirected = [os.path.dirname(guard.__file__), str(copy), *_relocated(given, copy, study), *given]
    os.environ["PYTHONPATH"] = os.pathsep.join(redirected)
    os.environ[guard.VARIABLE] = "\n".join([str(copy), str(study), report])
    guard.install(str(copy), str(study), report)

    uses: dict[str, set[str]] = {"ran": set(), "read": set(), "wrote": set()}

    def check() -> None:
        if os.access(report, os.F_OK):
            for line in Path(report).read_text(encoding="utf-8").splitlines():
                use, _, path = line.partition(" ")
                uses[use].add(path)
            os.remove(report)
        # A file that the trials also write is their own scratch, such as a counter or a log.
        if (uses["ran"] or uses["read"]) and (breached := uses["ran"] | (uses["read"] - uses["wrote"])):
            raise UnpinnedCodeError(min(breached))

    return check


def load_function(copy: Path | str, reference: str) -> Callable[..., Any]:
    """The function `path.py:name`. Its module gets its real name if it can, for relative imports and for pickling."""
    path, _, name = reference.rpartition(":")
    copy = Path(copy).resolve()
    file = copy / path
    # A trial that imports NumPy only when it is called must still find it seeded.
    if any(re.search(rb"^\s+(import|from) numpy", source.read_bytes(), re.M) for source in copy.rglob("*.py")):
        with suppress(ImportError):
            importlib.import_module("numpy")
    for root in sorted(import_roots(copy, path), key=lambda root: root == file.parent):
        parts = file.with_suffix("").relative_to(root).parts
        try:
            found = importlib.util.find_spec(".".join(parts)) if all(map(str.isidentifier, parts)) else None
        except (ModuleNotFoundError, ValueError):
            continue
        if found and found.origin and Path(found.origin) == file:
            module = importlib.import_module(found.name)
            break
    else:
        spec = importlib.util.spec_from_file_location(f"pinned_{file.stem.replace('.', '_')}", file)
        assert spec is not None
        assert spec.loader is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    function: Callable[..., Any] = getattr(module, name)
    return function


def user_traceback(error: BaseException) -> str:
    """The traceback without this tool's frames, and with paths as the user knows them."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((_TOOL, "<frozen"))]
    text = "".join(report.format()).replace(os.getcwd() + os.sep, "").rstrip()
    if isinstance(error, FileNotFoundError | ModuleNotFoundError):
        text += f"\n{NOT_IN_THE_COPY}"
    return text
