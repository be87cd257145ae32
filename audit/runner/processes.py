"""Ending everything that a process started.

A program whose parent has gone is nobody's descendant, so programs are also known by a mark in their environment.
Process groups would miss those that start their own, put workers out of reach of Ctrl-Z, and not serve on Windows.
"""

import os
from contextlib import suppress

MARK = "AUDIT_WORKER"


def new_mark() -> str:
    return os.urandom(8).hex()


def end_processes(mark: str, root: int | None = None) -> None:
    """Kill `root`, its descendants and whatever has the mark, except this process."""
    import psutil

    own, doomed = psutil.Process(), []
    with suppress(psutil.Error):
        doomed = [first := psutil.Process(root), *first.children(recursive=True)] if root else []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            is_new = process.create_time() >= own.create_time()
            if is_new and process.environ().get(MARK) == mark:
                doomed += [process, *process.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.Error):
            if process != own:
                process.kill()


def has_children() -> bool:
    """A quick test, which errs towards yes."""
    if not hasattr(os, "WNOHANG"):
        return True
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True
