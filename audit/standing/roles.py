"""What the columns of a table are for."""

from collections.abc import Sequence
from typing import NamedTuple


class Roles(NamedTuple):
    factors: Sequence[str] = ()
    measures: Sequence[Sequence[str]] = ()  # the outcomes behind each criterion
    labels: Sequence[str] = ()  # other columns by which the analysis groups, selects or predicts
    added: Sequence[str] = ()  # by the runner or the source
