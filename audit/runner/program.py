"""Running a pinned command: JSON in, JSON out."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from audit.runner.clock import awake

NOT_IN_THE_COPY = "Code runs in a copy that holds only pinned files. If this is the study's, list it under `pins`."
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
    """Its output and errors go to `logs`, or to pipes. Killing it also kills what it started, as a wrapper does."""

    def __init__(self, command: list[str], logs: Sequence[IO[bytes]] = ()) -> None:
        out, errors = logs or (subprocess.PIPE, subprocess.PIPE)
        # Ctrl-C is the coordinator's to handle. A program that caught it could pass for a failed trial.
        apart = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        super().__init__(
            command, stdin=subprocess.PIPE, stdout=out, stderr=errors, start_new_session=True, creationflags=apart
        )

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
    return json_values(execute(command, requests, running, timeout))


def execute(
    command: list[str],
    requests: list[Any],
    running: set[subprocess.Popen[bytes]],
    timeout: float | None,
    logs: Sequence[Path] = (),
    name: str | None = None,
) -> bytes:
    """What it prints, unless `logs` names files for its output and its errors."""
    given = "".join(json.dumps(request) + "\n" for request in requests).encode()
    try:
        with ExitStack() as files:
            streams = [files.enter_context(log.open("wb")) for log in logs]
            process = ProgramProcess([find_program(command[0]), *command[1:]], streams)
    except (OSError, ValueError) as error:
        raise ProgramError(f"`{command[0]}` could not be started: {getattr(error, 'strerror', error)}.") from None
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
        complaint = _end_of(logs[1]) if logs else complaint
        said = complaint.decode(errors="replace").replace(os.getcwd() + os.sep, "").strip()[-4000:]
        if "No such file or directory" in said:  # as the C library says it, in any language's program
            said += f"\n{NOT_IN_THE_COPY}"
        name = name or f"`{' '.join(command)}`"
        raise ProgramError(f"{name} exited with status {process.returncode}.\n{said}".strip(), process.returncode)
    return output


def _end_of(log: Path) -> bytes:
    with log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - 20_000))
        return stream.read()


def json_values(output: bytes, other_remedy: str = "") -> list[Any]:
    text = output.decode("utf-8-sig", errors="replace").strip()
    decoder, values, position = json.JSONDecoder(), [], 0
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            shown = text[position : position + 80].splitlines()[0]
            remedy = ", ".join(filter(None, ["Send messages to standard error", other_remedy]))
            raise ProgramError(f"It printed {shown!r}, which is not JSON. {remedy}.") from None
        values.append(value)
        while text[position : position + 1].isspace():
            position += 1
    return values
