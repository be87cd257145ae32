"""Adjusted p-values for a family of tests. A test with no answer still counts as a member."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from audit.errors import suggest
from audit.expressions.results import COUNT, DESCRIPTIVE, P_VALUE, SHARE
from audit.lazy import np
from audit.methods.contract import Input, Method
from audit.methods.planning import Read, Setup, reads_results
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Text
from audit.tables.arrays import Array, floats
from audit.tables.columns import Column, Table, group_ids


class Family(Method):
    """P-values adjusted for multiple tests; `value` and `p` both hold them. With `from`, each row of that endpoint is
    a test and keeps its keys, and `by` separates families. With `tests`, rows have the key `test`. A test without a
    p-value still counts towards its family's size. `where` can name keys and `n`, but no other result."""

    of: Expression = Field("p", description="The p-value on each row of `from`.")
    tests: dict[Text, Expression] = Field({}, description="Instead of `from`: p-values by name, such as `gap.p`.")
    adjust: Literal["holm", "benjamini-hochberg"] = Field("holm", description="The procedure.")

    treats_units = "cluster"
    gives = {
        "value": P_VALUE._replace(adjusted=True),
        "p": P_VALUE._replace(adjusted=True),
        "unadjusted": DESCRIPTIVE.within(SHARE),
        "n": COUNT,
    }

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.source) == bool(self.tests):
            raise ValueError("Give either `from` or `tests`.")
        return self

    @property
    def inputs(self) -> dict[str, Input]:
        return {"of": Input(("of",), self.of)}

    @property
    def gathered(self) -> Mapping[str, str]:
        return self.tests

    @property
    def traits(self) -> Traits:
        return Traits(relays=True, spans_groups=True, rises_with_input=True, tests_a_sum=True)

    def keys_over(self, source_keys: Sequence[str]) -> list[str]:
        return list(source_keys)

    def expected_rows(self, source: Table, read: Read) -> list[Table]:
        return []

    def check(self, setup: Setup) -> Iterator[Finding]:
        keys = setup.source.keys
        if setup.readable and reads_results(self.where, keys, setup.design.constants):
            problem = "This chooses the family's tests by their results, which undoes the adjustment."
            yield Finding(("where",), "chosen-family", problem, "Choose them by their keys, or remove `where`.")
        if stray := [name for name in self.by if name not in keys]:
            yield Finding(("by",), "unknown-key", f"`{stray[0]}` is not a key of the tests.", suggest(stray[0], keys))

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        groups, items = sample.groups, sample.items
        p = np.full((sample.batch, groups.size), np.nan)
        p[:, sample.group_of_item] = (
            items.values if items.weights is None else np.where(items.weights, items.values, np.nan)
        )
        faults = {**sample.faults, f"`{self.of}` is not a p-value": (p < 0) | (p > 1)}
        families, count = group_ids((groups.keys[name].fixed for name in self.by), groups.size)
        adjusted, sizes, shared = p.copy(), np.bincount(families)[families][None], dict[str, Array]()
        for family in range(count):
            own = families == family
            adjusted[:, own] = (holm if self.adjust == "holm" else benjamini_hochberg)(p[:, own])
            for cause, mask in faults.items():
                shared[cause] = shared.get(cause, False) | (mask[:, own].any(axis=1, keepdims=True) & own)
        column = Column(adjusted).spoiled(shared)
        return {"value": column, "p": column, "unadjusted": p, "n": sizes.astype(float)}


def _ascending(p: Array) -> tuple[Array, Array]:
    filled = np.nan_to_num(floats(p), nan=1.0)
    order = np.argsort(filled, axis=-1)
    return np.take_along_axis(filled, order, -1), order


def _restored(adjusted: Array, order: Array, p: Array) -> Array:
    return np.where(np.isnan(p), np.nan, np.take_along_axis(np.minimum(adjusted, 1), np.argsort(order, axis=-1), -1))


def holm(p: Array) -> Array:
    ordered, order = _ascending(p)
    return _restored(np.maximum.accumulate(ordered * np.arange(order.shape[-1], 0, -1), axis=-1), order, p)


def benjamini_hochberg(p: Array) -> Array:
    ordered, order = _ascending(p)
    scaled = ordered * order.shape[-1] / np.arange(1, order.shape[-1] + 1)
    return _restored(np.minimum.accumulate(scaled[..., ::-1], axis=-1)[..., ::-1], order, p)
