"""Runs `python`, `command` and `r` endpoints from the frozen bytes."""

import math
import queue
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec

from audit.errors import InputError
from audit.methods.r.method import RFunction
from audit.protocol.base import PinnedCommand, PinnedFunction
from audit.runner.private_copy import private_copy
from audit.runner.record import NOT_FINITE
from audit.store.ledger import Filed, Ledger

if TYPE_CHECKING:
    from audit.runner.child import Child, Inbox


class CustomEndpoints(ExitStack):
    """Call it as the judge's `call`. `returned` keeps every answer in order, for `verify` to play back."""

    def __init__(self, study: Path, open_copy: Callable[[], AbstractContextManager[Path]]) -> None:
        super().__init__()
        self._study = study
        self._open_copy = open_copy
        self._workers: dict[str, tuple[Child, Inbox]] = {}
        self.returned: list[list[dict[str, Any]]] = []
        self.versions: dict[str, str] = {}  # of R and its packages, if it ran

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process starts its own workers."""
        return type(self), (self._study, self._open_copy)

    @classmethod
    def frozen(cls, ledger: Ledger, filed: Filed) -> Self:
        return cls(ledger.root, lambda: private_copy(ledger, filed, needs_inputs=False))

    @cached_property
    def _copy(self) -> Path:
        return self.enter_context(self._open_copy())

    def __call__(self, code: PinnedFunction | PinnedCommand, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
        answers = self._in_r(code, requests) if isinstance(code, RFunction) else self._in_worker(code, requests)
        self.returned.append(answers)
        return with_nan(answers)

    def _in_r(self, code: RFunction, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
        from audit.methods.r.calling import RError, call_r

        try:
            with self._open_copy() as copy:
                answers, versions = call_r(copy, code, requests)
        except RError as error:
            raise _failed(code, str(error)) from None
        self.versions |= versions
        return [
            {
                name: NOT_FINITE if isinstance(own, float) and not math.isfinite(own) else own
                for name, own in each.items()
            }
            for each in answers
        ]

    def _in_worker(self, code: PinnedFunction | PinnedCommand, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
        from audit.runner.pool import start_worker

        name = str(code) if isinstance(code, str) else " ".join(code)
        if name not in self._workers:
            kind = {"function": name} if isinstance(code, str) else {"command": list(code)}
            inbox: Inbox = queue.SimpleQueue()
            child = start_worker(inbox, {"copy": str(self._copy), "study": str(self._study), **kind})
            self.callback(child.stop)
            self._workers[name] = child, inbox
            self._answer(name)
        answers = []
        for request in requests:
            self._workers[name][0].send(request)
            answers += self._answer(name)
            if not isinstance(answers[-1], dict):
                raise _failed(name, f"It returned {answers[-1]!r:.60}, not a mapping of its results.")
        return answers

    def _answer(self, name: str) -> Any:
        from audit.runner.pool import unpinned_code

        child, inbox = self._workers[name]
        if not (lines := inbox.get()[1]):
            raise _failed(name, f"Its process ended with status {child.stop()}.")
        answer = msgspec.json.decode(lines[0])
        if isinstance(answer, dict):
            raise (
                unpinned_code(answer["problem"])
                if answer["code"] == "unpinned-code"
                else _failed(name, answer["problem"])
            )
        return answer


def with_nan(answers: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Results as the judge needs them: a broken number is not the same as a missing one."""
    return [{name: math.nan if value == NOT_FINITE else value for name, value in each.items()} for each in answers]


def _failed(name: str, problem: str) -> InputError:
    remedy = "If the code is at fault, file a new protocol with the mended code and `acquire: {reuse: RUN}`."
    return InputError("endpoint-failed", f"The endpoint code `{name}` failed.\n{problem}", remedy)
