"""Stops Python code from running or reading the study's working files, which the private copy is there to replace.

Any Python that a trial starts loads this at start-up, so it needs only the standard library, and no recent syntax.
"""

from __future__ import annotations

import os
import sys

VARIABLE = "AUDIT_GUARD"


class UnpinnedCodeError(BaseException):
    """Not an Exception, so that `except Exception` cannot hide it."""


def _same_bytes(one: str, other: str) -> bool:
    import filecmp

    return filecmp.cmp(one, other, shallow=False)


def install(copy: str, study: str, since: float, report: str) -> None:
    """Files written after `since` are the run's own scratch. Each breach is also written to the file `report`."""
    inside = os.path.join(study, "")
    tool = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    # An environment may sit in the study's folder, and its packages are installed ones.
    folders = [os.path.join(os.path.realpath(folder), "") for folder in (sys.prefix, sys.base_prefix, tool)]
    allowed = (os.path.join(copy, ""), *(folder for folder in folders if not inside.startswith(folder)))
    harmless = (".", "HASHES.txt", os.path.join("ledger", ""), os.path.join("protocols", ""))
    comparing: list[str] = []

    def matters(file: str, path: str) -> bool:
        if comparing or path.startswith(harmless) or not os.path.isfile(file):
            return False
        frozen = os.path.join(copy, path)
        if not os.path.isfile(frozen):
            return os.path.getsize(file) > 0 and os.path.getmtime(file) < since and "-info" not in path
        comparing.append(path)
        try:
            return not _same_bytes(file, frozen)
        finally:
            comparing.pop()

    def guard(event: str, arguments: tuple[object, ...]) -> None:
        # Every way of running a Python file raises `exec`; a compiled module raises `import` with its file.
        if event == "exec":
            name = getattr(arguments[0], "co_filename", None)
        elif event == "import":
            name = arguments[1]
        elif event == "open" and isinstance(arguments[2], int) and not arguments[2] & (os.O_WRONLY | os.O_TRUNC):
            name = arguments[0]
        else:
            return
        if not isinstance(name, (str, bytes, os.PathLike)):
            return
        name = os.fsdecode(name)
        if name.startswith("<") or (name.endswith(".pyc") and event == "open") or "site-packages" in name:
            return
        # Installed bytecode may name its source by a relative path.
        file = os.path.realpath(name) if event == "open" or os.path.isabs(name) else ""
        path = file[len(inside) :]
        if file.startswith(inside) and not file.startswith(allowed) and (event != "open" or matters(file, path)):
            with open(report, "w", encoding="utf-8") as stream:
                stream.write(path.replace(os.sep, "/"))
            raise UnpinnedCodeError(path.replace(os.sep, "/"))

    sys.addaudithook(guard)


if __name__ == "sitecustomize":
    if VARIABLE in os.environ:
        _copy, _study, _since, _report = os.environ[VARIABLE].split("\n")
        install(_copy, _study, float(_since), _report)
    # Give way to the installation's own module of this name, if it has one.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    _this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = _this
