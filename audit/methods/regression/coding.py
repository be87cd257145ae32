"""From terms to the named columns of a design matrix, by R's rules."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple

from audit.lazy import np
from audit.methods.regression.formula import Term, Terms
from audit.protocol.base import Level
from audit.tables.arrays import Array

Coding = Literal["treatment", "centered", "sum", "helmert", "successive"]
INTERCEPT = "intercept"


def spelled(level: Level) -> str:
    return str(level).lower() if isinstance(level, bool) else str(level)


def default_reference(levels: Sequence[Level], coding: Coding) -> Level:
    return levels[-1 if coding == "sum" else 0]


class Factor(NamedTuple):
    levels: tuple[Level, ...]
    coding: Coding
    reference: int  # the position of the level that has no column

    def columns(self, full: bool) -> list[int]:
        """The level after which each column is named."""
        return [index for index in range(len(self.levels)) if full or index != self.reference]

    def matrix(self, full: bool) -> Array:
        """(levels, columns)"""
        size, own = len(self.levels), self.columns(full)
        dummies = np.eye(size)[:, own]
        if full or self.coding == "treatment":
            return dummies
        rows, columns = np.arange(size)[:, None], np.arange(1, size)
        coded: dict[Coding, Array] = {
            "centered": dummies - 1 / size,
            "sum": dummies - (rows == self.reference),
            "helmert": dummies * columns - (rows < columns),
            "successive": (rows >= columns) - (size - columns) / size,
        }
        return coded[self.coding]


class Block(NamedTuple):
    """The columns of one term. The intercept is the empty term."""

    term: Term
    full: frozenset[str]  # factors with a column for every level, since no earlier term holds their margin


class Layout:
    """A column of the data that is not among `factors` is a slope."""

    def __init__(self, terms: Terms, factors: Mapping[str, Factor]) -> None:
        self.factors = factors
        self.blocks = [Block((), frozenset())] if terms.intercept else []
        spans_intercept = terms.intercept
        for index, term in enumerate(terms.terms):
            own, earlier = [name for name in term if name in factors], terms.terms[:index]
            full = {name for name in own if term[1:] and not any(set(term) - {name} <= set(e) for e in earlier)}
            if own and not spans_intercept:
                full, spans_intercept = full | {own[0]}, True
            self.blocks.append(Block(term, frozenset(full)))

    @property
    def width(self) -> int:
        return sum(math.prod(len(self._labels(block, name)) for name in block.term) for block in self.blocks)

    def _labels(self, block: Block, name: str) -> list[str]:
        if name not in self.factors:
            return [name]
        factor = self.factors[name]
        return [f"{name}[{spelled(factor.levels[index])}]" for index in factor.columns(name in block.full)]

    def names_in(self, block: Block) -> list[str]:
        return [":".join(parts) or INTERCEPT for parts in product(*(self._labels(block, name) for name in block.term))]

    @property
    def names(self) -> list[str]:
        return [name for block in self.blocks for name in self.names_in(block)]

    def terms_of_columns(self) -> list[Term]:
        return [block.term for block in self.blocks for _ in self.names_in(block)]

    def design(self, values: Mapping[str, Array], rows: int) -> Array:
        """(batch or 1, rows, columns), from (batch or 1, rows). A factor's values are positions, or -1 for none."""
        batch = max((len(values[name]) for block in self.blocks for name in block.term), default=1)
        design, start = np.empty((batch, rows, self.width)), 0
        for block in self.blocks:
            found = np.ones((1, 1, 1))
            for name in block.term:
                part = values[name][..., None]
                if name in self.factors:
                    matrix = self.factors[name].matrix(name in block.full)
                    part = np.vstack([matrix, np.full(matrix.shape[1], np.nan)])[values[name]]
                found = found[..., :, None] * part[..., None, :]
                found = found.reshape(*found.shape[:2], -1)
            design[..., start : start + found.shape[-1]] = found
            start += found.shape[-1]
        return design

    def weights(self, probes: Mapping[str, tuple[Array | float, float]]) -> Array:
        """A sum of predictions, as weights on the columns.

        Each variable's probe is its weight on each level, or its value if it is a slope, and the total of the weights:
        1 for a mean and 0 for a difference.
        """
        found = []
        for block in self.blocks:
            weights = np.full(1, math.prod(total for name, (_, total) in probes.items() if name not in block.term))
            for name in block.term:
                factor, probe = self.factors.get(name), probes[name][0]
                weights = np.outer(weights, probe @ factor.matrix(name in block.full) if factor else probe).ravel()
            found.append(weights)
        return np.concatenate(found)
