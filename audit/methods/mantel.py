"""Mantel's test, for measures of pairs."""

import math
from collections.abc import Iterator
from itertools import permutations
from typing import Annotated, Any, Literal

from pydantic import Field

from audit.expressions.results import COUNT, ESTIMATE, P_VALUE, SIGNED_SHARE
from audit.lazy import np
from audit.methods.contract import Input, Measured, Resamples
from audit.methods.numerics.arrangements import chunks
from audit.methods.numerics.ranks import centred_ranks
from audit.methods.planning import Setup
from audit.methods.samples import Data
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding
from audit.tables.arrays import Array, codes_of, floats, group_sums
from audit.tables.streams import CHUNK, shuffles

MOST_INDIVIDUALS = 2000
TIE = 1e-10


class Mantel(Measured):
    """Mantel's test of the correlation between two measures of pairs, which shuffles individuals and not pairs. Each
    row is a pair, in either order. A pair with several rows counts once, by their mean, and `n` counts individuals."""

    against: Expression = Field(description="The second measure of each pair.")
    dyad: Annotated[list[Expression], Field(min_length=2, max_length=2)] = Field(
        description="The two columns that name a pair's members."
    )
    kind: Literal["pearson", "spearman"] = Field("pearson", description="The coefficient.")
    resamples: Resamples = Field(9999, description="Random arrangements, unless there are no more than this in all.")

    treats_units = "cluster"
    gives = {"value": ESTIMATE.within(SIGNED_SHARE), "p": P_VALUE, "n": COUNT}

    @property
    def inputs(self) -> dict[str, Input]:
        members = {f"dyad.{i}": Input(("dyad", i), own, "anything", False) for i, own in enumerate(self.dyad)}
        return super().inputs | {"against": Input(("against",), self.against)} | members

    @property
    def traits(self) -> Traits:
        return Traits(has_random_effects=True)

    def check(self, setup: Setup) -> Iterator[Finding]:
        for key in (key for key in ("bootstrap", "cluster") if getattr(self, key)):
            problem = "Pairs depend on each other through their members, which only the test allows for."
            yield Finding((key,), f"bad-{key}", problem, "Remove it. Keep separate populations apart with `by`.")

    def fit(self, data: Data) -> dict[str, Any]:
        names = [self._members(data, f"dyad.{index}") for index in range(2)]
        codes, n = codes_of(np.concatenate(names))
        first, second = np.sort(codes.reshape(2, -1), axis=0)
        pairs, pair = np.unique((first * n + second)[first != second], return_inverse=True)
        if len(pairs) < 3 or n > MOST_INDIVIDUALS:
            data.undetermined(f"there are under 3 pairs, or over {MOST_INDIVIDUALS:,} individuals")
            return {"n": n}
        x, y = (
            group_sums(data[name][first != second], pair, len(pairs)) / np.bincount(pair) for name in ("of", "against")
        )
        if not (np.ptp(x) and np.ptp(y)):
            data.caveat("no-correlation", of=self.against if np.ptp(x) else self.of)
            return {"n": n}
        if self.kind == "spearman":
            x, y = (centred_ranks(each, np.ones(len(pairs))) for each in (x, y))
        first, second = np.divmod(pairs, n)
        matrix = np.full((n, n), np.nan)
        matrix[first, second] = matrix[second, first] = x - x.mean()
        value = float(_correlations(x[None] - x.mean(), y - y.mean())[0])
        if data.setting.estimate_only:
            return {"value": value, "n": n}
        exact = n < 10 and math.factorial(n) <= self.resamples
        if exact:
            data.caveat("exact-p")
        else:
            data.caveat("sampled-p", arrangements=self.resamples)
        beyond = known = 0 if exact else 1
        for orders in [np.array(list(permutations(range(n))))] if exact else self._orders(data, n, len(pairs)):
            found = _correlations(matrix[orders[:, first], orders[:, second]], y - y.mean())
            excess = {"both": np.abs(found) - abs(value), "greater": found - value, "less": value - found}[data.side]
            beyond, known = beyond + (excess >= -TIE).sum(), known + (~np.isnan(excess)).sum()
        return {"value": value, "p": beyond / known, "n": n}

    def _members(self, data: Data, name: str) -> Array:
        """As text, since each column numbers its own levels."""
        labels = data.levels(name)
        return np.array(labels, str)[data[name].astype(np.intp)] if labels else data[name].astype(str)

    def _orders(self, data: Data, n: int, pairs: int) -> Iterator[Array]:
        stream = data.stream()
        for count in chunks(self.resamples, 8 * CHUNK // pairs):
            yield shuffles(stream, np.arange(n), count).astype(np.intp)


def _correlations(x: Array, y: Array) -> Array:
    """Of each row of `x` with `y`, over the pairs that it has."""
    known, x = floats(~np.isnan(x)), np.nan_to_num(x)
    n, x_sum, y_sum = known.sum(axis=1), x.sum(axis=1), known @ y
    spreads = (np.square(x).sum(axis=1) - x_sum**2 / n) * (known @ y**2 - y_sum**2 / n)
    return floats(((x @ y - x_sum * y_sum / n) / np.sqrt(spreads)).clip(-1, 1))
