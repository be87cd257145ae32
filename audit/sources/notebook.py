"""A notebook that is run from top to bottom for each trial."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated

from pydantic import AfterValidator, Field

from audit.errors import Problem
from audit.protocol.base import PinnedNotebook, StudyPath, Text
from audit.protocol.model import Protocol
from audit.runner.executor import TrialCode
from audit.scripts.notebooks import parameter_problems
from audit.sources.chance_in_code import may_vary
from audit.sources.pinned import PinnedTrials
from audit.sources.seed_use import program_ignores_seed


class NotebookSource(PinnedTrials):
    notebook: Annotated[StudyPath, AfterValidator(PinnedNotebook)] = Field(
        description="Gets the factors, constants and `seed` as variables. Only its code is pinned."
    )
    results: Text | None = Field(
        None, alias="read", description="A file of results. Without it, the variables that `columns` names."
    )

    needs = ("notebook", ("nbclient", "ipykernel"))

    def code(self, protocol: Protocol) -> TrialCode:
        settings = {"notebook": str(self.notebook), "columns": [] if self.results else list(protocol.columns)}
        read = self.results or "{out}/results.json"
        return self.running(harness=("notebook", settings), read=read, also_kept=["{out}/executed.ipynb"])

    def check_files(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> Iterator[Problem]:
        given = [*protocol.design.crossed, *protocol.constants, "seed"]
        return parameter_problems(self.notebook, pinned[self.notebook], given) if self.notebook in pinned else iter(())

    def ignores_seed(self, pinned: Callable[[], Mapping[str, bytes]]) -> bool:
        return program_ignores_seed(pinned())

    def is_deterministic(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> bool:
        return not any(may_vary("cells.py", code) for code in pinned.values()) or self.ignores_seed(lambda: pinned)
