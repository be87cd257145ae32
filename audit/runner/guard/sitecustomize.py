"""Stops Python code from running or reading the study's working files, which the private copy is there to replace.

Any Python that a trial starts loads this at start-up, so it needs only the standard library, and no recent syntax.
"""

from __future__ import annotations

import filecmp
import os
import re
import sys
import unicodedata
from typing import Any

VARIABLE = "AUDIT_GUARD"
# Hidden files, the ledger, and what Python reads while it looks for modules.
_NO_DATA = r"^\.|^ledger/|^HASHES\.txt$|^protocols/[^/]*\.yaml$|\.pyc$|\.(egg|dist)-info/"


class UnpinnedCodeError(BaseException):
    """Not an Exception, so that `except Exception` cannot hide it."""


def _folded(path: str) -> str:
    """Windows and macOS reach one file by either case, and macOS with an accent joined or apart."""
    return unicodedata.normalize("NFC", path).lower() if sys.platform in ("win32", "darwin") else path


def install(copy: str, study: str, report: str) -> None:
    """Each use of the study's folder is added to the file `report`, as `ran`, `read` or `wrote` and its path."""
    inside = _folded(os.path.join(study, ""))
    tool = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    # An environment may sit in the study's folder, and its packages are installed ones.
    folders = [_folded(os.path.join(os.path.realpath(folder), "")) for folder in (sys.prefix, sys.base_prefix, tool)]
    allowed = (_folded(os.path.join(copy, "")), *(folder for folder in folders if not inside.startswith(folder)))
    comparing: list[str] = []

    def differs(file: str, path: str) -> bool:
        """Whether reading this could tell the trial anything that was not filed."""
        if comparing or re.search(_NO_DATA, path) or not os.path.isfile(file) or not os.path.getsize(file):
            return False
        comparing.append(path)
        try:
            frozen = os.path.join(copy, path)
            return not (os.path.isfile(frozen) and filecmp.cmp(file, frozen, shallow=False))
        finally:
            comparing.pop()

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        # Every way of running a Python file raises `exec`; a compiled module raises `import` with its file.
        if event == "exec":
            use, name = "ran", getattr(arguments[0], "co_filename", None)
        elif event == "open":
            use, name = "wrote" if arguments[2] & (os.O_WRONLY | os.O_RDWR) else "read", arguments[0]
        elif event in ("import", "os.rename"):
            use, name = "ran" if event == "import" else "wrote", arguments[1]
        else:
            return
        name = os.fsdecode(name) if isinstance(name, (str, bytes, os.PathLike)) else ""
        # Installed bytecode may name its source by a relative path.
        if not name or "site-packages" in name or (use == "ran" and not os.path.isabs(name)):
            return
        file = os.path.realpath(name)
        if not _folded(file).startswith(inside) or _folded(file).startswith(allowed):
            return
        path = "/".join(file.split(os.sep)[inside.count(os.sep) :])
        if use != "read" or differs(file, path):
            with open(report, "a", encoding="utf-8", errors="replace") as stream:
                stream.write(f"{use} {path}\n")
            if use == "ran":
                raise UnpinnedCodeError(path)

    sys.addaudithook(guard)


if __name__ == "sitecustomize":
    if VARIABLE in os.environ:
        install(*os.environ[VARIABLE].split("\n"))
    # Give way to the installation's own module of this name, if it has one.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    _this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = _this
