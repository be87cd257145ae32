import atexit
import gc
import os
import sys


def start() -> None:
    """The `audit` program. These settings are the whole process's, so the Python API leaves them alone."""
    # Most of a short command's time is imports, which make many objects and no garbage.
    gc.set_threshold(1_000_000, 20, 100)
    # The matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    status: list[int] = []
    atexit.register(_leave, status)  # first, so that it runs after the libraries' handlers
    from audit.cli import main
    from audit.cli.pipes import outlive_readers

    outlive_readers()
    try:
        main(prog_name="audit")
    except SystemExit as ending:
        status += [ending.code] if isinstance(ending.code, int) else []
        raise


def _leave(status: list[int]) -> None:
    """Without taking every module apart, since the system is about to free them all."""
    if status:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(status[0])


if __name__ == "__main__":
    start()
