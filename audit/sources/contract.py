"""The contract of a source of records."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from audit.caveats import Caveat
from audit.errors import InputError, Problem
from audit.protocol.base import Finding
from audit.protocol.model import Protocol
from audit.protocol.parts import SourceKeys
from audit.runner.executor import Executor, Job, Summary
from audit.store.entries import Close


class Source(SourceKeys):
    """A model of the keys under `acquire`, one of which is the name that it is registered under.

    The least that a source gives is that key, `trial` and `describe`.
    """

    # The keys of `stopping` that it keeps to. Filing refuses the other caps.
    caps: ClassVar[tuple[str, ...]] = ("max_seconds",)
    # Whether it carries out trials, which `replay` can then repeat.
    runs_trials: ClassVar[bool] = True
    # Whether a run's files hold the text of its items, and not only the fields that are kept.
    shows_items: ClassVar[bool] = False
    # The names of the files that its executor may write in the run's folder. Only these are sealed with the records.
    run_files: ClassVar[str] = r"journal-\d{5,}\.jsonl(\.gz)?"

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        """Mistakes in a draft."""
        yield from ()

    def check_files(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> Iterator[Problem]:
        """Mistakes in the files that a draft pins."""
        yield from ()

    def trial(self, given: dict[str, Any], folder: Path) -> Any:
        """A record or a list of them, from a trial's factors, constants, `seed` and `item`. `folder` has the pins."""
        raise NotImplementedError

    def executor(self, job: Job) -> Executor:
        """What carries out the trials. The default calls `trial` for one after another."""
        from audit.runner.in_process import InProcessExecutor

        require_no_scheduler(job)
        return InProcessExecutor(job, self.trial)

    @classmethod
    def has_recorded(cls, folder: Path) -> bool:
        """Whether a run's folder holds data besides records. Its protocol can then no longer be revised."""
        return False

    def summary(self, protocol: Protocol, folder: Path) -> Summary:
        """What to record of a run besides its records, from the files that the executor left in its folder."""
        return Summary([], None)

    def without_trials(self, folder: Path, trials: set[int], target: Path) -> None:
        """For an erasure: writes each of a run's files besides its records into `target`, without these trials.

        If it leaves one out, the erasure is refused.
        """

    def verify(self, job: Job, close: Close) -> Iterator[tuple[str, str]]:
        """A code and a problem for each way in which a closed run's files disagree. It runs no study code."""
        yield from ()

    def caveats(self, protocol: Protocol, close: Close) -> list[Caveat]:
        """What a reader must know beside each verdict on these records."""
        return []

    @property
    def identity(self) -> Any:
        """JSON values that say what its trials call. Protocols with the same are checked for the same trials."""
        return self.own

    def is_deterministic(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> bool:
        """Whether a cell is meant to give the same records every time. Running it again is then no fresh test."""
        return self.ignores_seed(lambda: pinned)

    def settled_questions(self, protocol: Protocol, folder: Path) -> set[str]:
        """A digest of each thing that a run asked, and whose answer chance does not move."""
        return set()

    def replies(self, protocol: Protocol, folder: Path) -> list[dict[str, Any]]:
        """For a tryout to show: what was asked and answered, from the files that the executor left."""
        return []

    def describe(self, protocol: Protocol) -> str:
        """How the records come about, in a sentence or two for a methods section."""
        raise NotImplementedError

    @property
    def only_asks_items(self) -> bool:
        """Whether no study code could copy an item's fields into the records."""
        return False

    @property
    def study_type(self) -> str | None:
        """For a registry's form, if the source can tell."""
        return None

    @property
    def selection(self) -> dict[str, Any]:
        """The keys by which it leaves out rows before they become records."""
        return {}

    @property
    def disclosed(self) -> dict[str, Any]:
        """What a blind auditor may see of it."""
        return {}

    def prompts(self, job: Job, count: int) -> list[str]:
        """What the first trials would send to a model. Nothing is sent."""
        problem = f"{job.protocol.id} has no probe, and so no prompts."
        raise InputError("bad-option", problem, "Leave out `--prompts`.")

    def call_prices(self, job: Job) -> list[float] | None:
        """For a rehearsal: the most that one call can cost in each cell, if that is known."""
        return None

    def call_columns(self, drawn: list[str]) -> list[str] | None:
        """For a rehearsal that draws these columns: those that add up to a trial's calls. None if it cannot tell."""
        return None


def source_of(protocol: Protocol) -> Source:
    assert isinstance(protocol.acquire, Source)
    return protocol.acquire


def require_no_scheduler(job: Job) -> None:
    if job.scheduler:
        problem = f"`{job.protocol.acquire.name}` trials are carried out from this machine."
        raise InputError("bad-option", problem, "Leave out `--scheduler`.")
