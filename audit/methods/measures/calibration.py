"""How far stated confidence is from accuracy."""

from typing import Annotated

from pydantic import Field

from audit.lazy import np
from audit.methods.measures.base import AgainstTruth, Measurement, NoMeasureError
from audit.methods.samples import Data
from audit.tables.arrays import ROUNDING, Array
from audit.tables.columns import group_ids, members


class Ece(AgainstTruth):
    """Expected calibration error of the probability `of`. Noise alone gives about `floor`, which `low` allows for. See
    [evaluation measures](measures.md)."""

    inflated = True

    bins: Annotated[int, Field(ge=1, le=1000)] = Field(10, description="Equally wide, each with its upper edge.")

    def measure(self, data: Data, rows: Array) -> Measurement:
        stated, right = data["of"][rows], data["against"][rows]
        if stated.min() < 0 or stated.max() > 1:
            raise NoMeasureError(f"`{self.of}` is not a probability from 0 to 1")
        place = np.ceil(stated * self.bins - ROUNDING).clip(1, None).astype(np.intp)
        misses = (right - stated) / len(rows)
        gaps = np.bincount(place, misses)
        value = float(np.abs(gaps).sum())
        cell, cells = group_ids([place, data.units[rows]], len(rows))
        squares = np.bincount(place[members(cell, cells)], np.square(np.bincount(cell, misses)))
        noise = np.sqrt(np.maximum(squares - np.square(gaps) / len(np.unique(data.units[rows])), 0))
        pulls = np.where(gaps[place] < 0, -misses, misses) - value / len(rows)
        return Measurement(min(value, 1), pulls, np.ones(len(rows), bool), float(noise.sum() * np.sqrt(2 / np.pi)))
