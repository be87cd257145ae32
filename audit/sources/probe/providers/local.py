"""Models on this machine: a pinned function, or a program."""

import asyncio
import inspect
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from audit.runner.frozen_code import load_function
from audit.runner.program import ProgramProcess, find_program
from audit.sources.probe.journal_file import LONGEST_TEXT, Fault, Reply, Sent
from audit.sources.probe.keys import Probe
from audit.sources.probe.model_keys import LanguageModel
from audit.sources.probe.providers.base import Provider
from audit.sources.probe.providers.redaction import Redactor

_SCRIPTED_KEYS = {"text", "stop", "usage", "tool_calls"}


class Scripted(Provider):
    def __init__(self, model: LanguageModel, copy: Path, redactor: Redactor, turn: asyncio.Lock) -> None:
        """`turn` is held by whichever piece of study code is running."""
        self._function = load_function(copy, str(model.function))
        self._options, self._redactor, self._turn = model.options, redactor, turn
        self._wanted = {"messages", "tools"} & inspect.signature(self._function).parameters.keys() - {*model.options}

    async def send(self, sent: Sent) -> Reply:
        asked = {name: msgspec.to_builtins(sent.turns if name == "messages" else sent.tools) for name in self._wanted}
        async with self._turn:
            returned: Any = self._function(sent.as_one_text, sent.seed, **self._options, **asked)
        if isinstance(returned, str):
            reply = Reply(text=str(returned))
        elif isinstance(returned, Mapping) and returned and returned.keys() <= _SCRIPTED_KEYS:
            reply = msgspec.convert({"text": "", **returned}, Reply)
        else:
            raise TypeError(f"A scripted model returns the text of its reply, and this one returned {returned!r:.60}.")
        if len(reply.text) > LONGEST_TEXT:
            raise TypeError(f"A scripted model returned more than {LONGEST_TEXT >> 20} MB.")
        reply.text, reply.model = self._redactor.text(reply.text), "scripted"
        reply.stop = reply.stop or ("tool_calls" if reply.tool_calls else None)
        return reply


class Program(Provider):
    """A command-line agent. It does not say which model answered, or what the call used."""

    def __init__(
        self, model: LanguageModel, probe: Probe, redactor: Redactor, running: set[subprocess.Popen[bytes]]
    ) -> None:
        assert model.run is not None
        self._command = [find_program(model.run[0]), *model.run[1:]]
        self._timeout, self._redactor, self._running = probe.timeout, redactor, running
        # Threads, since asyncio's own subprocesses cannot be ended from outside its loop when the parent dies.
        self._threads = ThreadPoolExecutor(probe.concurrency)

    async def send(self, sent: Sent) -> Reply | Fault:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, sent.as_one_text)

    def _run(self, prompt: str) -> Reply | Fault:
        try:
            program = ProgramProcess(self._command)
        except OSError as error:
            return Fault(kind="refused", error=f"`{Path(self._command[0]).name}` did not start: {error.strerror}.")
        self._running.add(program)
        with program:
            try:
                output, errors = program.communicate(prompt.encode(), self._timeout)
            except subprocess.TimeoutExpired:
                program.kill()
                return Fault(kind="timeout", error=f"No reply within {self._timeout:g} s.")
            finally:
                self._running.discard(program)
        if program.returncode:
            last_line = (errors.strip() or output.strip()).decode(errors="replace").rpartition("\n")[2]
            return Fault(
                kind="server", error=f"Exit status {program.returncode}.", said=self._redactor.error(last_line)
            )
        if len(output) > LONGEST_TEXT:
            return Fault(kind="garbled", error=f"The reply is longer than {LONGEST_TEXT >> 20} MB.")
        return Reply(text=self._redactor.text(output.decode(errors="replace")))
