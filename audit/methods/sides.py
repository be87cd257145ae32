"""The key `between`, which names the two sides of a comparison."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from audit.expressions.kinds import check_level
from audit.expressions.syntax import ExpressionError, Node
from audit.lazy import np
from audit.methods.contract import Method
from audit.methods.planning import Setup
from audit.methods.samples import Group, Items
from audit.protocol.base import Finding, Level, Name, Place, Scalar
from audit.tables.arrays import Array

Between = Annotated[
    dict[Name, Annotated[list[Scalar], Field(min_length=2, max_length=2)]], Field(min_length=1, max_length=1)
]


class Comparing(Method):
    """A method that can set one level of a column against another."""

    between: Between | None = Field(None, description="A column and two of its levels: `{column: [a, b]}`.")

    @property
    def splits(self) -> dict[Place, str]:
        return {("between", name): name for name in self.sides}

    @property
    def sides(self) -> list[str]:
        return list(self.between or ())

    @property
    def compared(self) -> tuple[str, Sequence[Level]] | None:
        return next(iter(self.between.items())) if self.between else None

    def check(self, setup: Setup) -> Iterator[Finding]:
        for name, levels in (self.between or {}).items():
            for index, level in enumerate(levels):
                try:
                    check_level(Node("literal", str(level), 0), name, setup.columns[name], level)
                except ExpressionError as error:
                    yield Finding(("between", name, index), error.code, error.problem, error.remedy)
            if levels[0] == levels[1]:
                yield Finding(("between", name), "same-level", "Both levels are the same.", "Name two levels.")


def two_sides(group: Group) -> tuple[Items, Items]:
    assert group.sample.side_of_row is not None
    first = group.sample.side_of_row[group.items.rows] == 0
    return group.items.take(np.flatnonzero(first)), group.items.take(np.flatnonzero(~first))


def pairs_of(a: Items, b: Items) -> tuple[Array, Array, Array | None]:
    """The values of the units that stand on both sides, and how often each such pair occurs."""
    _, ours, theirs = np.intersect1d(a.units, b.units, assume_unique=True, return_indices=True)
    a, b = a.take(ours), b.take(theirs)
    return a.values, b.values, None if a.weights is None or b.weights is None else np.minimum(a.weights, b.weights)
