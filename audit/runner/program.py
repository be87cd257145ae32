"""Running a pinned command: JSON in, JSON out."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from audit.runner.clock import awake

_STOP_SIGNALS = (1, 2, 15)
_WINDOWS_CTRL_C = 0xC000013A


class ProgramError(Exception):
    """The command failed, or did not print JSON."""

    def __init__(self, problem: str, status: int = 0) -> None:
        super().__init__(problem)
        self.status = status


def was_told_to_stop(status: int) -> bool:
    """Whether a process ended by a hang-up, Ctrl-C or a scheduler's termination, which are no fault of its trial."""
    # A shell or a Java program that was signalled exits with 128 and the signal's number.
    return -status in _STOP_SIGNALS or status - 128 in _STOP_SIGNALS or status & 0xFFFFFFFF == _WINDOWS_CTRL_C


class ProgramProcess(subprocess.Popen[bytes]):
    """With pipes for all three streams. Killing it also kills what it started, as a wrapper script does."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        # Ctrl-C is the coordinator's to handle. A program that caught it could pass for a failed trial.
        apart = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        super().__init__(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True, creationflags=apart)

    def exchange(self, given: bytes, limit: float | None) -> tuple[bytes, bytes]:
        """As `communicate`, with a limit on the time for which this process was awake."""
        if not limit:
            return self.communicate(given)
        # `communicate` cannot take up its input again after a timeout, so it gets a thread to itself.
        said: list[tuple[bytes, bytes]] = []
        deadline = awake() + limit
        talk = threading.Thread(target=lambda: said.append(self.communicate(given)), daemon=True)
        talk.start()
        while not said:
            talk.join(min(limit, 0.05))
            if not said and awake() > deadline:
                raise subprocess.TimeoutExpired(self.args, limit)
        return said[0]

    def kill(self) -> None:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self.pid)], capture_output=True, check=False)
        else:
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)


def find_program(name: str) -> str:
    """A program of the private copy, on PATH, or in this Python's environment even if that is not activated."""
    if Path(name).is_file() and Path(name).name != name:
        return os.path.abspath(name)
    found = shutil.which(name) or shutil.which(name, path=os.pathsep.join([os.path.dirname(sys.executable), "."]))
    if not found:
        raise ProgramError(f"The program `{name}` was not found.")
    return os.path.abspath(found)


def run_program(
    command: list[str], requests: list[Any], running: set[subprocess.Popen[bytes]], timeout: float | None = None
) -> list[Any]:
    """Give each request as one line, and return the JSON values that the program prints."""
    given = "".join(json.dumps(request) + "\n" for request in requests).encode()
    try:
        process = ProgramProcess([find_program(command[0]), *command[1:]])
    except OSError as error:
        raise ProgramError(f"`{command[0]}` could not be started: {error.strerror}.") from None
    running.add(process)
    try:
        output, complaint = process.exchange(given, timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        raise ProgramError(f"It passed its time limit of {timeout:g} s.") from None
    finally:
        running.discard(process)
    if process.returncode:
        said = complaint.decode(errors="replace").replace(os.getcwd() + os.sep, "").strip()[-4000:]
        raise ProgramError(
            f"`{' '.join(command)}` exited with status {process.returncode}.\n{said}".strip(), process.returncode
        )
    return _values(output.decode("utf-8-sig", errors="replace").strip())


def _values(text: str) -> list[Any]:
    decoder, values, position = json.JSONDecoder(), [], 0
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            shown = text[position : position + 80].splitlines()[0]
            raise ProgramError(f"It printed {shown!r}, which is not JSON. Send messages to standard error.") from None
        values.append(value)
        while text[position : position + 1].isspace():
            position += 1
    return values
