"""The design: its cells, its trials in order, and their seeds."""

import hashlib
import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PlainValidator

from audit.items.keys import ITEM, Items
from audit.protocol.base import ColumnType, Count, Level, Link, Model, Name, Scalar, as_list

Cell = dict[str, Level]
_SEEDS = 1 << 31
_MIXER = 0x45D9F3B
_UNMIXER = pow(_MIXER, -1, _SEEDS)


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
    items: Annotated[Items, BeforeValidator(lambda keys: keys, json_schema_input_type=Items | str)] | None = Field(
        None, description="A test set. Every cell gets each of its items."
    )
    constants: dict[Name, Scalar | list[Scalar] | Link] = Field(
        {}, description="Values that every trial gets and that expressions can use."
    )
    replicates: Count | None = Field(
        None, description="Trials per cell: 1 by default, and the most under a sequential rule."
    )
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
    def item_count(self) -> int:
        return self.items.count if self.items else 1

    @property
    def item_columns(self) -> dict[str, ColumnType]:
        """`item` and the fields that are kept."""
        return self.items.columns if self.items else {}

    @property
    def crossed(self) -> list[str]:
        """The columns that name a trial, besides `replicate`."""
        return [*self.names, *([ITEM] if self.items else [])]

    @property
    def trials_per_cell(self) -> int:
        return self.item_count * (self.replicates or 1)

    @property
    def trial_count(self) -> int:
        return self.cell_count * self.trials_per_cell


class Trials:
    """The trials of one run. Trial `index` is cell `index % cells` in round `index // cells`.

    So every prefix of whole rounds is balanced, which is what a stopping rule looks at. A round is a replicate. With
    items it is a replicate of one item, and each item has all its replicates before the next begins.
    """

    def __init__(self, design: Design, root_seed: int, attempt: int = 1) -> None:
        self.cells = design.cells
        self.count = design.trial_count
        unpaired = [name for name in design.names if name not in design.paired]
        slots: dict[tuple[Level, ...], int] = {}
        self._slots = [slots.setdefault(tuple(cell[name] for name in unpaired), len(slots)) for cell in self.cells]
        self._width = len(slots)
        self._first = (attempt - 1) * design.trials_per_cell * self._width
        self._names, self._has_items = design.names, bool(design.items)
        self.repeats = design.replicates or 1
        key = hashlib.sha256(str(root_seed).encode()).digest()
        self._factor, self._shift = int.from_bytes(key[:4]) | 1, int.from_bytes(key[4:8])

    def place(self, index: int) -> tuple[int, int, int]:
        """The trial's position in `cells`, its replicate and its seed."""
        turn, cell = divmod(index, len(self.cells))
        # Each step permutes the numbers below 2^31, so different slots never share a seed.
        seed = ((self._first + turn * self._width + self._slots[cell]) * self._factor + self._shift) & 0x7FFFFFFF
        seed = ((seed ^ seed >> 16) * _MIXER) & 0x7FFFFFFF
        return cell, turn % self.repeats if self._has_items else turn, seed ^ seed >> 15

    def item(self, index: int) -> int:
        """The position of the trial's item, in a design that has items."""
        return index // len(self.cells) // self.repeats

    @cached_property
    def _positions(self) -> dict[tuple[Level, ...], int]:
        return {tuple(cell.values()): position for position, cell in enumerate(self.cells)}

    def index_of(self, record: Mapping[str, Any]) -> int | None:
        """The trial that a record names, if there is one."""
        try:
            cell = self._positions[tuple(record[name] for name in self._names)]
            turn = self._turn_of(record["seed"]) if self._has_items else record["replicate"]
            return range(self.count)[turn * len(self.cells) + cell] if turn >= 0 else None
        except (LookupError, TypeError):
            return None

    def _turn_of(self, seed: int) -> int:
        """Undoes `place`. So a record's seed tells its item's position, where the items are not at hand."""
        mixed = (seed ^ seed >> 15 ^ seed >> 30) * _UNMIXER % _SEEDS
        slot = (((mixed ^ mixed >> 16) - self._shift) * pow(self._factor, -1, _SEEDS) - self._first) % _SEEDS
        return slot // self._width

    def label(self, index: int) -> Cell:
        """The trial's factors, `replicate` and `seed`. `Job.label` adds its item."""
        cell, replicate, seed = self.place(index)
        return {**self.cells[cell], "replicate": replicate, "seed": seed}

    def __iter__(self) -> Iterator[Cell]:
        return map(self.label, range(self.count))
