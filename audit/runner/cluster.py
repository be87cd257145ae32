"""Carries out trials on a dask.distributed cluster. Workers need no git and no shared disk, and write no ledger."""

import dataclasses
import queue
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any

import distributed

from audit import __version__
from audit.errors import AuditError, BrokenOffError, InputError, RefusalError
from audit.runner.environment import require_packages
from audit.runner.executor import Executor, Finished, Job, TrialCode
from audit.runner.pool import PoolExecutor
from audit.runner.private_copy import copy_of
from audit.store.layout import sha256

_TASK_SECONDS = 1.0
_TICK = 0.25


class FrozenStudy(distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands this to every worker, those that join later too."""

    def __init__(self, job: Job, code: TrialCode) -> None:
        self._job, self._code = job, code
        self._version = __version__
        files = (file for file in job.copy.rglob("*") if file.is_file())
        self._files = {file.relative_to(job.copy).as_posix(): file.read_bytes() for file in files}
        self._digests = {path: sha256(content) for path, content in self._files.items()}

    def setup(self, worker: Any) -> None:
        self._stack = ExitStack()
        self._copy = self._stack.enter_context(copy_of(self._job.study, self._files))
        self._pools = threading.local()

    def teardown(self, worker: Any) -> None:
        self._stack.close()

    def pool(self) -> PoolExecutor:
        """This thread's process for pinned code, as on one machine."""
        if not hasattr(self._pools, "pool"):
            changed = [
                path for path, digest in self._digests.items() if sha256((self._copy / path).read_bytes()) != digest
            ]
            if changed or self._version != __version__:
                what = f"its copy of {changed[0]} is not the filed one" if changed else f"it has audit {__version__}"
                raise RefusalError("worker-differs", f"A worker cannot take trials: {what}.", "Mend it, and resume.")
            require_packages(self._job.protocol)
            self._pools.pool = PoolExecutor(dataclasses.replace(self._job, copy=self._copy, workers=1), self._code)
            self._stack.callback(self._pools.pool.close)
        pool: PoolExecutor = self._pools.pool
        return pool


def run_trials(plugin: str, indexes: list[int]) -> tuple[list[Finished], float, AuditError | None]:
    began, finished = time.monotonic(), []
    try:
        for batch in distributed.get_worker().plugins[plugin].pool().run(indexes):
            finished += batch
    except AuditError as error:
        return finished, time.monotonic() - began, error
    return finished, time.monotonic() - began, None


class ClusterExecutor(Executor):
    def __init__(self, job: Job, code: TrialCode, address: str) -> None:
        super().__init__(job)
        self._code, self._address = code, address
        self._client: Any = None
        # A resumed run replaces what its killed coordinator left registered.
        self._plugin = f"audit-{job.folder.name}"
        self._running: set[Any] = set()
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._size = 1

    def prepare(self) -> None:
        try:
            self._client = distributed.Client(self._address, timeout=10, set_as_default=False)
            self._client.register_plugin(FrozenStudy(self.job, self._code), name=self._plugin)
        except (OSError, ValueError, ImportError) as error:
            remedy = "Check the address, and that the workers have this version of audit installed."
            raise InputError("no-cluster", f"The cluster could not be used: {error}", remedy) from None

    def plan(self, waiting: Sequence[int]) -> str | None:
        threads = self._client.nthreads()
        if not threads:
            return "Waiting for the scheduler to get workers."
        return f"Running on {len(threads)} workers, with {sum(threads.values())} threads in all."

    def run(self, indexes: Sequence[int]) -> Generator[list[Finished], None, None]:
        waiting, threads, counted = deque(indexes), 1, 0.0
        try:
            while waiting or self._running:
                if time.monotonic() - counted > 1:
                    threads, counted = max(1, sum(self._client.nthreads().values())), time.monotonic()
                while waiting and len(self._running) < 2 * threads:
                    size = self._code.batch or min(self._size, max(1, len(waiting) // (4 * threads)))
                    batch = [waiting.popleft() for _ in range(min(size, len(waiting)))]
                    future = self._client.submit(run_trials, self._plugin, batch, pure=False)
                    self._running.add(future)
                    future.add_done_callback(self._done.put)
                try:
                    finished, error = self._collect(self._done.get(timeout=_TICK))
                except queue.Empty:
                    finished, error = [], None
                yield [*finished, *self.drain()] if error else finished
                if error:
                    raise error
        except (OSError, CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError) as error:
            raise BrokenOffError("cluster-lost", f"The cluster failed: {error}", "Restart it.") from None

    def _collect(self, future: Any) -> tuple[list[Finished], AuditError | None]:
        self._running.discard(future)
        finished, seconds, error = future.result()
        self._size = max(1, min(2 * self._size, int(_TASK_SECONDS * len(finished) / (seconds or 1e-3))))
        return finished, error

    def drain(self) -> list[Finished]:
        ready = [future for future in self._running if future.status == "finished"]
        return [trial for future in ready for trial in self._collect(future)[0]]

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.cancel(list(self._running))
                    client.unregister_worker_plugin(self._plugin)
            client.close()
