"""What an endpoint's result is for. Code asks for a result's role, and never guesses it from the name.

Three names belong to the language: the estimate `x.value` has the interval `x.low` to `x.high`.
"""

import math
from collections.abc import Container, Mapping
from typing import Literal, NamedTuple

from audit.expressions.bounds import ANYTHING, Range

Role = Literal["estimate", "error", "statistic", "low", "high", "p", "count", "spread", "descriptive", "text"]
SHARE, SIGNED_SHARE, NOT_NEGATIVE = Range(0, 1), Range(-1, 1), Range(0, math.inf)
INFERENTIAL: tuple[Role, ...] = ("error", "statistic", "low", "high", "p")


class Result(NamedTuple):
    role: Role
    range: Range = ANYTHING  # whatever the data
    one_sided: bool = False  # a p-value that has one tail whatever `side` says
    adjusted: bool = False  # a p-value that already allows for the other rows of its endpoint
    labels: tuple[str, ...] = ()  # of text. A batched fit gives positions in them.
    yields: bool = False  # in an endpoint that reads these rows, a constant or endpoint of the same name hides it
    odds: bool = False  # a statistic that is 1 without data, and is evidence either way from there

    @property
    def inferential(self) -> bool:
        """Whether it is an error, an interval or a test, and so depends on which rows are independent."""
        return self.role in INFERENTIAL

    def within(self, whole: Range) -> "Result":
        return self._replace(range=whole)


ESTIMATE = Result("estimate")  # the bootstrap can give it an interval
ERROR = Result("error", NOT_NEGATIVE)
STATISTIC = Result("statistic")  # of a test, such as z, t or F. Its size is the evidence.
BAYES_FACTOR = Result("statistic", NOT_NEGATIVE, odds=True)
LOW, HIGH = Result("low"), Result("high")
P_VALUE = Result("p", SHARE)
COUNT = Result("count", NOT_NEGATIVE)  # known even where the other results are undetermined
SPREAD = Result("spread", NOT_NEGATIVE)
DESCRIPTIVE = Result("descriptive")
DEGREES = Result("descriptive", NOT_NEGATIVE)  # of freedom
TEXT = Result("text")


def beside(result: str, name: str) -> str:
    """The name of another result of the same term: `low` beside `dose.value` is `dose.low`."""
    return "".join([*result.rpartition(".")[:2], name])


def hidden(results: Mapping[str, Result], names: Container[str]) -> set[str]:
    """The results that give way to these names."""
    return {name for name, result in results.items() if result.yields and name in names}
