"""What the runner asks of anything that carries out trials."""

from collections.abc import Generator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from audit.errors import BrokenOffError, Problem
from audit.items.keys import ITEM
from audit.items.shelf import Shelf
from audit.protocol.design import Trials
from audit.protocol.model import Protocol


@dataclass(frozen=True)
class Job:
    protocol: Protocol
    trials: Trials
    copy: Path  # the private copy: pinned files and inputs only
    study: Path  # no code may be loaded from here
    folder: Path  # the run's own; its files are hashed whenever a sitting ends, and may only be appended to
    workers: int | None = None  # None: as many as pay
    scheduler: str | None = None  # the address of a Dask cluster
    replaying: bool = False  # the run is closed, and nothing may be asked for or written
    trying: bool = False  # a tryout: only a few trials are asked for, and no others have been
    how_to_change: str = "file the change"  # advice that filing would accept, given what has been recorded
    first_revision: int | None = None  # for `verify`: the source's when the run began, if an erratum has come since
    devices: Sequence[str] = ()  # in place of the filed ones

    @cached_property
    def items(self) -> Shelf | None:
        keys = self.protocol.design.items
        return Shelf(keys, self.protocol.constants, self.copy) if keys else None

    def item(self, index: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """What the trial's item adds to its records, and what it adds to its arguments."""
        if self.items is None:
            return {}, {}
        columns, fields = self.items[self.trials.item(index)]
        return columns, {ITEM: fields}

    def label(self, index: int) -> dict[str, Any]:
        """What each record of the trial starts with."""
        return self.trials.label(index) | self.item(index)[0]

    def arguments(self, index: int) -> dict[str, Any]:
        """The trial's constants, factors, `seed` and `item`, which it may change."""
        cell, _, seed = self.trials.place(index)
        constants = {name: copy(value) for name, value in self.protocol.constants.items()}
        return {**constants, **self.trials.cells[cell], "seed": seed, **self.item(index)[1]}

    def name(self, index: int) -> str:
        """For a message."""
        label, kept = self.label(index), self.protocol.design.item_columns.keys() - {ITEM}
        return ", ".join(f"{name}={level}" for name, level in label.items() if name not in kept)


class TrialCode(NamedTuple):
    """Study code that a worker process runs for each trial: a function, a command or a harness."""

    function: str | None = None
    command: list[str] | None = None
    batch: int | None = None
    timeout: float | None = None
    on_error: str = "stop"
    harness: tuple[str, dict[str, Any]] | None = None  # one of `audit.scripts.harnesses`, and its settings
    placeholders: bool = False  # the command has some
    read: str | None = None
    artefacts: Sequence[str] = ()
    also_kept: Sequence[str] = ()
    workers: int | None = None
    devices: Sequence[str] = ()

    @property
    def as_it_is(self) -> bool:
        """A script that was not written for this tool. It may be heavy, and each trial starts from clean folders."""
        return bool(self.placeholders or self.read or self.artefacts)


class Finished(NamedTuple):
    trial: int
    lines: bytes  # all its records as JSON Lines, from `RecordEncoder`
    failed: bool = False  # recorded as missing under `on_error: missing`


class CapReachedError(Exception):
    """A filed cap ends the run early, and so outside its rule. The message names the cap."""


def interrupted() -> BrokenOffError:
    return BrokenOffError("interrupted", "The run was interrupted.", "")


class Executor:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.notices: list[str] = []  # for the user, while trials run
        self.warnings: list[Problem] = []  # likewise, and a tryout lists them
        self.cost: float | None = None  # of the run so far, if it pays for anything

    def prepare(self) -> None:
        """Load and check what the trials need. An error here leaves no run behind."""

    def plan(self, waiting: Sequence[int]) -> str | None:
        """What the user should know before these trials start, such as their cost."""
        return None

    def run(self, indexes: Sequence[int]) -> Generator[list[Finished], None, None]:
        """Carry out these trials, handing over finished ones in any order, and at least once a second (none will do).

        The runner calls this once per look, and closes the generator to stop early.

        Raises:
            BrokenOffError: The run cannot go on now. Every finished trial has been handed over.
            CapReachedError: Likewise, but for good.
        """
        raise NotImplementedError

    def drain(self) -> list[Finished]:
        """Stop work now, and hand over what has finished. Called before the generator is closed early."""
        return []

    def close(self) -> None:
        """Release workers and connections."""


class Summary(NamedTuple):
    """What a run's folder says of its model calls."""

    labels: list[str]
    calls: dict[str, Any] | None
