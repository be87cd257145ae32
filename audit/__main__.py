import gc
import os


def start() -> None:
    """The `audit` program. These settings are the whole process's, so the Python API leaves them alone."""
    # Most of a short command's time is imports, which make many objects and no garbage.
    gc.set_threshold(200_000, 20, 100)
    # The matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from audit.cli import main
    from audit.cli.pipes import outlive_readers

    outlive_readers()
    try:
        main(prog_name="audit")
    finally:
        gc.freeze()  # so that exiting does not collect what the system is about to free


if __name__ == "__main__":
    start()
