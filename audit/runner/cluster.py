"""Carries out trials on a dask.distributed cluster. Workers need no git and no shared disk, and write no ledger."""

import dataclasses
import queue
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, nullcontext, suppress
from typing import Any, NamedTuple

import distributed

from audit import __version__
from audit.errors import AuditError, BrokenOffError, InputError, RefusalError
from audit.runner.environment import require_packages
from audit.runner.executor import Executor, Finished, Job, TrialCode
from audit.runner.fetching import fetch
from audit.runner.pool import PoolExecutor
from audit.runner.private_copy import copy_of
from audit.scripts.keeper import Keeper, Left
from audit.store.layout import file_sha256, sha256

_TASK_SECONDS = 1.0
_TICK = 0.25


class FrozenStudy(distributed.WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands this to every worker, those that join later too."""

    def __init__(self, job: Job, code: TrialCode) -> None:
        # A cluster's workers come with their own devices.
        self._job, self._code = dataclasses.replace(job, devices=()), code._replace(devices=())
        self._version = __version__
        files = (file for file in job.copy.rglob("*") if file.is_file())
        self._files = {file.relative_to(job.copy).as_posix(): file.read_bytes() for file in files}
        self._digests = {path: sha256(content) for path, content in self._files.items()}

    def setup(self, worker: Any) -> None:
        """Nothing here can fail, since an error in a late worker would reach nobody."""
        self._stack = ExitStack()
        self._pools = threading.local()
        # A worker's threads share its GPU.
        self.turn = threading.Lock() if self._code.as_it_is else nullcontext()
        self.failure: AuditError | None = None

    def teardown(self, worker: Any) -> None:
        self._stack.close()

    def pool(self) -> PoolExecutor:
        """This thread's process for pinned code, as on one machine."""
        if not hasattr(self._pools, "pool"):
            copy = self._stack.enter_context(copy_of(self._job.study, self._files))
            changed = [path for path, digest in self._digests.items() if file_sha256(copy / path) != digest]
            if changed or self._version != __version__:
                what = f"its copy of {changed[0]} is not the filed one" if changed else f"it has audit {__version__}"
                raise RefusalError("worker-differs", f"A worker cannot take trials: {what}.", "Mend it, and resume.")
            require_packages(self._job.protocol)
            self._pools.left = []
            fresh = PoolExecutor(
                dataclasses.replace(self._job, copy=copy, workers=1), self._code, self._pools.left.append
            )
            self._stack.callback(fresh.close)
            fresh.prepare()
            self._pools.pool = fresh
        pool: PoolExecutor = self._pools.pool
        return pool

    def take_left(self) -> list[Left]:
        """What this thread's trials have left behind since it last asked."""
        left = list(self._pools.left)
        self._pools.left.clear()
        return left


class Outcome(NamedTuple):
    finished: list[Finished]
    seconds: float = 0
    error: AuditError | None = None
    unfit: str | None = None  # the address of a worker that could not be set up, and ran nothing
    left: Sequence[Left] = ()
    worker: str = ""  # where those files are


def run_trials(plugin: str, indexes: list[int]) -> Outcome:
    worker = distributed.get_worker()
    study = worker.plugins[plugin]
    try:
        pool = None if study.failure else study.pool()
    except AuditError as error:
        pool, study.failure = None, error
    except Exception as error:
        pool, study.failure = (
            None,
            BrokenOffError("worker-failed", f"A worker could not be set up: {error}", "Mend it."),
        )
    if not pool:
        return Outcome([], error=study.failure, unfit=worker.address)
    began, finished, failure = time.monotonic(), [], None
    try:
        with study.turn:
            for batch in pool.run(indexes):
                finished += batch
    except AuditError as error:
        failure = error
    return Outcome(finished, time.monotonic() - began, failure, None, study.take_left(), worker.address)


def _lost(error: BaseException) -> BrokenOffError:
    return BrokenOffError("cluster-lost", f"The cluster failed: {error}", "Restart it.")


class ClusterExecutor(Executor):
    def __init__(self, job: Job, code: TrialCode, address: str) -> None:
        super().__init__(job)
        self._code, self._address = code, address
        self._client: Any = None
        # A resumed run replaces what its killed coordinator left registered.
        self._plugin = f"audit-{job.folder.name}"
        self._waiting: deque[int] = deque()
        self._running: dict[Any, list[int]] = {}
        self._fit: dict[str, int] = {}  # each usable worker's threads
        self._unfit: set[str] = set()
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._size = 1
        self._keep = Keeper(job, self.warnings)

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
        self._waiting, counted = deque(indexes), 0.0
        try:
            while self._waiting or self._running:
                if time.monotonic() - counted > 1:
                    self._count_workers()
                    counted = time.monotonic()
                self._deal()
                try:
                    finished, error = self._collect(self._done.get(timeout=_TICK))
                except queue.Empty:
                    finished, error = [], None
                yield [*finished, *self.drain()] if error else finished
                if error:
                    raise error
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise _lost(error) from None

    def _count_workers(self) -> None:
        self._fit = {address: count for address, count in self._client.nthreads().items() if address not in self._unfit}

    def _deal(self) -> None:
        threads = max(1, len(self._fit) if self._code.as_it_is else sum(self._fit.values()))
        most = self._code.workers or (threads if self._code.as_it_is else 2 * threads)
        # Only a preference, or trials would wait for ever on workers that have left.
        where = {"workers": list(self._fit), "allow_other_workers": True} if self._unfit and self._fit else {}
        while self._waiting and len(self._running) < most:
            size = self._code.batch or min(self._size, max(1, len(self._waiting) // (4 * threads)))
            batch = [self._waiting.popleft() for _ in range(min(size, len(self._waiting)))]
            future = self._client.submit(run_trials, self._plugin, batch, pure=False, **where)
            self._running[future] = batch
            future.add_done_callback(self._done.put)

    def _collect(self, future: Any) -> tuple[list[Finished], AuditError | None]:
        batch = self._running.pop(future)
        try:
            finished, seconds, error, unfit, left, worker = future.result()
        except Exception as failure:  # whatever a worker raised, such as for a package that it lacks
            return [], _lost(failure)
        if unfit:
            self._waiting.extendleft(reversed(batch))
            if unfit not in self._unfit:
                self.notices.append(f"Leaving out the worker {unfit}. {error.problem}")
            self._unfit.add(unfit)
            self._count_workers()
            return [], None if self._fit else error
        try:
            for each in left:
                fetch(self._client, worker, each, self.job.copy.parent)
        except OSError as failure:
            # No trial is recorded without its files.
            if worker in self._client.nthreads():
                return [], _lost(failure)
            self._waiting.extendleft(reversed(batch))
            return [], None
        for each in left:
            self._keep(each)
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
