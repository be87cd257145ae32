"""Inside a worker process: loading pinned code from the private copy, and keeping the study's other code out."""

import importlib
import importlib.util
import os
import random
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from audit.documents.imports import import_roots

_TOOL = str(Path(__file__).resolve().parent.parent) + os.sep
_APART = 1 << 31
_QUICK_TRIAL = 50e-6


class UnpinnedCodeError(BaseException):
    """Code was loaded from the study's working tree. Not an Exception, so that `except Exception` cannot hide it."""


def relocated(paths: Iterable[str], copy: Path, study: Path) -> list[str]:
    """The copy's counterpart of each import path that lies in the study."""
    resolved = (Path(path).resolve() for path in paths if path)
    return [str(copy / path.relative_to(study)) for path in resolved if path.is_relative_to(study)]


def enter(copy: Path | str, study: Path | str, entry_paths: Iterable[str]) -> None:
    """Work in the private copy from now on. `entry_paths` are the pinned files whose functions will be loaded."""
    copy, study = Path(copy).resolve(), Path(study).resolve()
    os.chdir(copy)
    folders = [str(folder) for path in entry_paths for folder in import_roots(copy, path)]
    sys.path[:0] = dict.fromkeys([*folders, str(copy), *relocated(sys.path, copy, study)])
    inside, private = str(study) + os.sep, str(copy) + os.sep
    # An environment may sit in the study's folder, and its packages are installed ones.
    prefixes = (Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))
    allowed = (_TOOL, private, *(str(prefix) + os.sep for prefix in prefixes if not study.is_relative_to(prefix)))

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        # Every way of running a Python file raises `exec`; a compiled module raises `import` with its file.
        if event == "exec":
            name = getattr(arguments[0], "co_filename", None)
        elif event == "import":
            name = arguments[1]
        else:
            return
        if name and os.path.isabs(name):
            file = os.path.realpath(name)
            if file.startswith(inside) and not file.startswith(allowed) and "site-packages" not in file:
                raise UnpinnedCodeError(Path(file).relative_to(study).as_posix())

    sys.addaudithook(guard)


def load_function(copy: Path | str, reference: str) -> Callable[..., Any]:
    """The function `path.py:name`. Its module gets its dotted name where it can, so that relative imports work."""
    path, _, name = reference.rpartition(":")
    file = Path(copy).resolve() / path
    parts = path.removesuffix(".py").split("/")
    dotted = ".".join(parts)
    try:
        found = importlib.util.find_spec(dotted) if all(part.isidentifier() for part in parts) else None
    except (ModuleNotFoundError, ValueError):
        found = None
    if found and found.origin and Path(found.origin) == file:
        module = importlib.import_module(dotted)
    else:
        spec = importlib.util.spec_from_file_location(f"pinned_{'_'.join(parts)}", file)
        assert spec is not None
        assert spec.loader is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    function: Callable[..., Any] = getattr(module, name)
    return function


def seed_shared_generators(seed: int) -> None:
    """Code that draws from `random` or `numpy.random` directly must not depend on which trials its worker had.

    The offset keeps these streams apart from one that the trial makes with the same seed.
    """
    for name in ("random", "numpy.random"):
        if module := sys.modules.get(name):
            module.seed(seed + _APART)


class SeededCalls:
    """Calls trials as if `seed_shared_generators` came before each.

    Seeding takes as long as the quickest trials do. While such trials leave `random` alone, which a twin generator
    shows, it is skipped; one that then draws from it after all is called again.
    """

    def __init__(self) -> None:
        self._twin: random.Random | None = None
        self._needed = False

    def __call__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        if self._twin:
            returned = function(**arguments)
            if random.random() == self._twin.random() and "numpy.random" not in sys.modules:
                return returned
            self._twin, self._needed = None, True
        seed_shared_generators(seed := arguments["seed"])
        began = time.perf_counter()
        returned = function(**arguments)
        if not self._needed and time.perf_counter() - began < _QUICK_TRIAL:
            twin = random.Random(seed + _APART)
            self._needed = random.random() != twin.random() or "numpy.random" in sys.modules
            self._twin = None if self._needed else twin
        return returned


def user_traceback(error: BaseException) -> str:
    """The traceback without this tool's frames, and with paths as the user knows them."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((_TOOL, "<frozen"))]
    return "".join(report.format()).replace(os.getcwd() + os.sep, "").rstrip()
