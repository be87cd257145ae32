"""What answers a request. These two need no SDK."""

import asyncio
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from audit.runner.frozen_code import load_function
from audit.runner.program import ProgramProcess, find_program
from audit.sources.probe.journal_file import LONGEST_TEXT, Fault, Reply, Sent
from audit.sources.probe.keys import LanguageModel, Probe
from audit.sources.probe.redaction import Redactor


class Provider:
    async def send(self, sent: Sent) -> Reply | Fault:
        """One request, never retried here."""
        raise NotImplementedError

    async def close(self) -> None:
        pass


class Guarded(Provider):
    """For study code: a reply that came of unpinned code must not enter the journal, where a resume would use it."""

    def __init__(self, provider: Provider, check_guard: Callable[[], None]) -> None:
        self._provider, self._check_guard = provider, check_guard

    async def send(self, sent: Sent) -> Reply | Fault:
        try:
            return await self._provider.send(sent)
        finally:
            self._check_guard()


def _joined(sent: Sent) -> str:
    return sent.prompt if sent.system is None else f"{sent.system}\n\n{sent.prompt}"


class Scripted(Provider):
    def __init__(self, model: LanguageModel, copy: Path, redactor: Redactor) -> None:
        self._function = load_function(copy, str(model.function))
        self._options, self._redactor = model.options, redactor

    async def send(self, sent: Sent) -> Reply:
        text = self._function(_joined(sent), sent.seed, **self._options)
        if not isinstance(text, str) or len(text) > LONGEST_TEXT:
            raise TypeError(f"A scripted model returns the text of its reply, and this one returned {text!r:.60}.")
        return Reply(text=self._redactor.text(str(text)), model="scripted")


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
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, _joined(sent))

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
            return Fault(kind="server", error=self._redactor.error(f"Exit status {program.returncode}. {last_line}"))
        if len(output) > LONGEST_TEXT:
            return Fault(kind="garbled", error=f"The reply is longer than {LONGEST_TEXT >> 20} MB.")
        return Reply(text=self._redactor.text(output.decode(errors="replace")))
