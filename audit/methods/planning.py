"""What a method is told at filing, before there are any data. It never sees the protocol itself."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from audit.expressions.bounds import Range
from audit.expressions.kinds import Shape, Type
from audit.expressions.results import Result
from audit.expressions.syntax import references
from audit.protocol.design import Design


class Setup(NamedTuple):
    """The table that an endpoint will read, and the design behind it."""

    source: Shape  # the records have keys alone
    source_results: Mapping[str, Result]
    inputs: Mapping[str, Type]  # of each of the method's inputs that has no mistake
    design: Design
    imported: bool  # whether each record is a trial of its own
    readable: bool  # whether `where` and the inputs are free of mistakes
    used: Callable[[], list[str]] = list  # the results that the rest of the protocol names

    @property
    def columns(self) -> dict[str, Type]:
        return self.source.columns


class Plan(Protocol):
    """How much data one group of an endpoint can have. A size is infinite if nothing limits it."""

    @property
    def design(self) -> Design: ...

    @property
    def imported(self) -> bool: ...

    @property
    def limits_records(self) -> bool:
        """Whether `stopping.records` is given, so that cells may differ in size."""

    @property
    def most_rows(self) -> float:
        """Rows of the source, or trials."""

    @property
    def most_units(self) -> float: ...

    @property
    def of_trials(self) -> bool:
        """Whether each unit is made of whole trials."""

    def combinations(self, columns: Sequence[str]) -> float: ...

    def range_of(self, expression: str) -> Range:
        """On one row."""


Read = Callable[[str], bytes]  # a pinned file's frozen bytes


def reads_results(source: str | None, keys: Mapping[str, Any], constants: Mapping[str, Any]) -> bool:
    """Whether an expression over an endpoint's rows depends on how the data came out. The count `n` does not."""
    names = (node.value for node in references(source or "True"))
    return any(name[0] not in keys and name[0] not in constants and name[-1] != "n" for name in names)
