"""Carries out a source's own trials in this process, one after another."""

from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

from audit.errors import BrokenOffError
from audit.runner.executor import Executor, Finished, Job
from audit.runner.record import RecordEncoder, RecordMismatchError


class InProcessExecutor(Executor):
    def __init__(self, job: Job, trial: Callable[[dict[str, Any], Path], Any]) -> None:
        super().__init__(job)
        self._trial = trial
        self._encoder = RecordEncoder({**job.protocol.columns, **job.protocol.added_columns})

    def run(self, indexes: Sequence[int]) -> Generator[list[Finished], None, None]:
        for index in indexes:
            yield [Finished(index, self._lines(index))]

    def _lines(self, index: int) -> bytes:
        label = self.job.label(index)
        try:
            returned = self._trial(self.job.arguments(index), self.job.copy)
            return self._encoder.lines(label, returned)
        except Exception as error:
            code = "record-mismatch" if isinstance(error, RecordMismatchError) else "trial-failed"
            raise BrokenOffError(code, f"The trial with {self.job.name(index)} failed.\n{error}", "") from None
