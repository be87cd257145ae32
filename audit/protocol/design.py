"""The design: its cells, its trials in order, and their seeds."""

import hashlib
import itertools
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PlainValidator

from audit.protocol.base import Count, Level, Link, Model, Name, Scalar, as_list

Cell = dict[str, Level]


Levels = Annotated[list[Scalar], Field(min_length=1)]
Block = dict[Name, Annotated[Levels, BeforeValidator(as_list, json_schema_input_type=Levels | Scalar)]]


def _seed(value: object) -> int | str:
    if value == "beacon":
        return "beacon"
    if isinstance(value, int) and not isinstance(value, bool) and value >= 0:
        return int(value)
    raise ValueError("Expected a whole number of 0 or more, or `beacon`.")


class Design(Model):
    factors: Annotated[list[Block], BeforeValidator(as_list, json_schema_input_type=list[Block] | Block)] = Field(
        [{}], min_length=1, description="Factors and their levels, crossed; or a list of such mappings."
    )
    constants: dict[Name, Scalar | list[Scalar] | Link] = Field(
        {}, description="Values that every trial gets and that expressions can use."
    )
    replicates: Count | None = Field(None, description="Trials per cell; the most, under a sequential rule.")
    seed: (
        Annotated[int | str, PlainValidator(_seed, json_schema_input_type=NonNegativeInt | Literal["beacon"])] | None
    ) = Field(None, description="The root of all seeds, or `beacon`. The default comes from the protocol's hash.")
    beacon_wait: Annotated[int, Field(ge=1, le=366 * 86400)] | None = Field(
        None, description="Seconds from filing to the beacon's round: time to get a timestamp. Without it, a minute."
    )
    paired: list[Name] = Field([], description="Factors across which a replicate keeps its seed.")

    @property
    def names(self) -> list[str]:
        return list(self.factors[0])

    @cached_property
    def levels(self) -> dict[str, list[Level]]:
        """Each factor's levels, in the order of their first mention."""
        return {
            name: list(dict.fromkeys(level for block in self.factors for level in block.get(name, ())))
            for name in self.names
        }

    @property
    def cell_count(self) -> int:
        return sum(math.prod(map(len, block.values())) for block in self.factors)

    @cached_property
    def cells(self) -> list[Cell]:
        """A design with no factors has one empty cell."""
        return [
            dict(zip(self.names, levels, strict=True))
            for block in self.factors
            for levels in itertools.product(*(block[name] for name in self.names))
        ]

    @property
    def trial_count(self) -> int:
        return self.cell_count * (self.replicates or 1)


class Trials:
    """The trials of one run. Trial `index` is cell `index % cells` at replicate `index // cells`.

    So every prefix of whole replicates is balanced, which is what a stopping rule looks at.
    """

    def __init__(self, design: Design, root_seed: int, attempt: int = 1) -> None:
        self.cells = design.cells
        self.count = design.trial_count
        unpaired = [name for name in design.names if name not in design.paired]
        slots: dict[tuple[Level, ...], int] = {}
        self._slots = [slots.setdefault(tuple(cell[name] for name in unpaired), len(slots)) for cell in self.cells]
        self._width = len(slots)
        self._first = (attempt - 1) * (design.replicates or 1) * self._width
        key = hashlib.sha256(str(root_seed).encode()).digest()
        self._factor, self._shift = int.from_bytes(key[:4]) | 1, int.from_bytes(key[4:8])

    def place(self, index: int) -> tuple[int, int, int]:
        """The trial's position in `cells`, its replicate and its seed."""
        replicate, cell = divmod(index, len(self.cells))
        # Each step permutes the numbers below 2^31, so different slots never share a seed.
        seed = ((self._first + replicate * self._width + self._slots[cell]) * self._factor + self._shift) & 0x7FFFFFFF
        seed = ((seed ^ seed >> 16) * 0x45D9F3B) & 0x7FFFFFFF
        return cell, replicate, seed ^ seed >> 15

    def label(self, index: int) -> Cell:
        """What each record of the trial starts with: its factors, `replicate` and `seed`."""
        cell, replicate, seed = self.place(index)
        return {**self.cells[cell], "replicate": replicate, "seed": seed}

    def __iter__(self) -> Iterator[Cell]:
        return map(self.label, range(self.count))
