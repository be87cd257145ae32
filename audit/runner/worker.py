"""The process in which pinned code runs: trials, or a custom endpoint.

It gets a setup, answers None when ready, and then takes tasks. A trial's answer is `[index, lines]`, and any trouble
is `{"code", "problem"}`. Before either may come `{"left"}`, about the files that the trial wrote.
"""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import msgspec

from audit.runner import frozen_code
from audit.runner.child import Parent, connect
from audit.runner.program import ProgramError, find_program, run_program, was_told_to_stop
from audit.runner.record import NOT_FINITE, RecordEncoder, RecordMismatchError, plain
from audit.runner.seeding import SeededCalls, seed_shared_generators
from audit.scripts.running import ScriptRunner
from audit.scripts.workspace import LOGS, Workspace


def _trouble(error: BaseException) -> dict[str, str]:
    if isinstance(error, frozen_code.UnpinnedCodeError):
        return {"code": "unpinned-code", "problem": str(error)}
    if isinstance(error, RecordMismatchError):
        return {"code": "record-mismatch", "problem": str(error)}
    if isinstance(error, ProgramError) and was_told_to_stop(error.status):
        return {"code": "interrupted", "problem": str(error)}
    told = str(error) if isinstance(error, ProgramError) else frozen_code.user_traceback(error)
    return {"code": "trial-failed", "problem": told}


class _Worker:
    def __init__(self, parent: Parent, setup: dict[str, Any]) -> None:
        self._parent = parent
        self._setup = setup
        self.goes_on = setup.get("on_error") == "missing"
        self._encoder = RecordEncoder(setup.get("columns", {}))
        self._function: Callable[..., Any] | None = None
        copy, reference = frozen_code.own_copy(Path(setup["copy"])), setup.get("function")
        entries = [reference.rpartition(":")[0]] if reference else []
        self._check_guard = frozen_code.enter(copy, setup["study"], entries)
        if reference:
            self._function = function = frozen_code.load_function(copy, reference)
            if any(isinstance(value, list) for value in setup.get("constants", {}).values()):
                # A trial that changes a list must not change it for the next.
                self._function = lambda **arguments: function(**deepcopy(arguments))
        elif setup.get("command"):
            find_program(setup["command"][0])
        self._check_guard()
        self._seeded = SeededCalls(str(copy))
        self._space = Workspace(Path(setup["copy"]), copy, fresh=setup.get("as_it_is", False))
        self._script = ScriptRunner(setup, self._space, parent.programs)

    def trials(self, tasks: list[tuple[int, int, int, int, dict[str, Any], dict[str, Any]]]) -> Iterator[Any]:
        """Each task is an index, a cell, a replicate, a seed, and what its item adds to records and to arguments."""
        cells, constants, function = self._setup["cells"], self._setup["constants"], self._function
        given = [{**cells[cell], **constants, "seed": seed, **item} for _, cell, _, seed, _, item in tasks]
        batch = self._script.batch(given) if self._setup.get("batch") else []
        for position, (index, cell, replicate, seed, kept, _) in enumerate(tasks):
            watched = not function or self._setup["as_it_is"] or position == len(tasks) - 1
            values = self._script.values(given[position], replicate) if watched else {}
            answer: Any
            try:
                try:
                    if function:
                        returned = self._seeded(function, given[position])
                    else:
                        returned = batch[position] if batch else self._script.alone(given[position], values)
                finally:
                    self._check_guard()
                lines = self._encoder.lines({**cells[cell], "replicate": replicate, "seed": seed, **kept}, returned)
            except BaseException as error:
                answer = _trouble(error)
            else:
                answer = index, lines.decode()
            if watched and (left := self._clear(values, failed=isinstance(answer, dict))):
                yield {"left": {**left, "trial": index, "failed": isinstance(answer, dict)}}
            yield answer

    def _clear(self, values: dict[str, Any], *, failed: bool) -> dict[str, Any] | None:
        setup = self._setup
        # What a plain command prints is its records already.
        logs = () if self._function else LOGS if setup["as_it_is"] or failed else LOGS[1:]
        own = [pattern for pattern in (setup["read"], *setup["also_kept"]) if pattern not in (None, "stdout")]
        return self._space.clear([*setup["artefacts"], *own], values, logs)

    def endpoint(self, request: dict[str, Any]) -> Any:
        try:
            if self._function:
                seed_shared_generators(request["seed"] % (1 << 31))
                returned = self._function(request["columns"], request["seed"], **request.get("arguments", {}))
            else:
                returned = next(iter(run_program(self._setup["command"], [request], self._parent.programs)), None)
            self._check_guard()
            results = msgspec.to_builtins(returned, enc_hook=plain)
            for name, value in results.items() if isinstance(results, dict) else ():
                if isinstance(value, float) and not math.isfinite(value):
                    results[name] = NOT_FINITE
            return [results]
        except BaseException as error:
            return _trouble(error)


def main() -> None:
    parent = connect()
    messages = iter(parent)
    try:
        worker = _Worker(parent, next(messages))
    except BaseException as error:
        parent.send(_trouble(error))
        return
    parent.send(None)
    for message in messages:
        for answer in worker.trials(message) if isinstance(message, list) else [worker.endpoint(message)]:
            parent.send(answer)
            if (
                isinstance(answer, dict)
                and "code" in answer
                and not (worker.goes_on and answer["code"] == "trial-failed")
            ):
                return


if __name__ == "__main__":
    main()
