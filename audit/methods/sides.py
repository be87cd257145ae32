"""The key `between`, which names the two sides of a comparison."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from pydantic import Field

from audit.expressions.kinds import check_level
from audit.expressions.syntax import ExpressionError, Node
from audit.methods.planning import Setup
from audit.protocol.base import Finding, Level, Name, Scalar

Between = Annotated[
    dict[Name, Annotated[list[Scalar], Field(min_length=2, max_length=2)]], Field(min_length=1, max_length=1)
]


def side_findings(between: Mapping[str, Sequence[Level]] | None, setup: Setup) -> Iterator[Finding]:
    for name, levels in (between or {}).items():
        for index, level in enumerate(levels):
            try:
                check_level(Node("literal", str(level), 0), name, setup.columns[name], level)
            except ExpressionError as error:
                yield Finding(("between", name, index), error.code, error.problem, error.remedy)
        if levels[0] == levels[1]:
            yield Finding(("between", name), "same-level", "Both levels are the same.", "Name two levels.")
