"""Adjusted p-values for a family of tests. A test with no answer still counts as a member."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from audit.caveats import Caveat
from audit.errors import suggest
from audit.expressions.results import COUNT, DESCRIPTIVE, P_VALUE, SHARE
from audit.lazy import np
from audit.methods.contract import Input, Method, Names, Resamples
from audit.methods.numerics.arrangements import chunks
from audit.methods.planning import Read, Setup, reads_results
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits
from audit.methods.westfall_young import ShuffleError, shuffled, step_down
from audit.protocol.base import Expression, Finding, Name, Place, Text
from audit.tables.arrays import Array, floats
from audit.tables.columns import Column, Table, group_ids, numeric

SHUFFLES = 999
MOST_LABELS = 1 << 20  # shuffled at once


class Family(Method):
    """P-values adjusted for multiple tests; `value` and `p` both hold them. With `from`, each row of that endpoint is
    a test and keeps its keys, and `by` separates families. With `tests`, rows have the key `test`. A test without a
    p-value still counts towards its family's size. `where` can name keys and `n`, but no other result."""

    of: Expression = Field("p", description="The p-value on each row of `from`.")
    tests: dict[Text, Expression] = Field({}, description="Instead of `from`: p-values by name, such as `gap.p`.")
    adjust: Literal["holm", "benjamini-hochberg", "westfall-young"] = Field(
        "holm",
        description="`westfall-young` gains power from correlated tests, by making them all on shuffled records.",
    )
    shuffle: Name | None = Field(
        None, description="For `westfall-young`: the randomised column. Whole units or clusters change labels."
    )
    within: Names = Field([], description="The blocks in which it was randomised.")
    resamples: Resamples | None = Field(None, description="How many shuffles. Default: 999.")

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
        if (self.adjust == "westfall-young") != bool(self.shuffle):
            raise ValueError("`adjust: westfall-young` and `shuffle` need each other.")
        if (self.within or self.resamples) and not self.shuffle:
            raise ValueError("`within` and `resamples` are for `adjust: westfall-young`.")
        return self

    def with_defaults(self, setup: Setup) -> Self:
        return self.model_copy(update={"resamples": SHUFFLES}) if self.shuffle and not self.resamples else self

    @property
    def redrawn_columns(self) -> dict[Place, str]:
        return {("shuffle",): self.shuffle} if self.shuffle else {}

    @property
    def record_columns(self) -> dict[Place, str]:
        return {("within", index): name for index, name in enumerate(self.within)}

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
        try:
            null = self._shuffled_p(sample, setting, p)
        except ShuffleError as error:
            null, faults = None, faults | {str(error): np.ones(p.shape, bool)}
        for family in range(count):
            own = families == family
            if null is None:
                adjusted[:, own] = (benjamini_hochberg if self.adjust == "benjamini-hochberg" else holm)(p[:, own])
            else:
                # A shuffle tests that the labels change nothing at all. A test's own p may allow for more.
                adjusted[:, own] = np.maximum(step_down(p[0, own], null[:, own]), p[:, own])
            for cause, mask in faults.items():
                shared[cause] = shared.get(cause, False) | (mask[:, own].any(axis=1, keepdims=True) & own)
        column = Column(adjusted).spoiled(shared)
        return {"value": column, "p": column, "unadjusted": p, "n": sizes.astype(float)}

    def _shuffled_p(self, sample: Sample, setting: Setting, p: Array) -> Array | None:
        """(resamples, tests), for Westfall and Young's adjustment."""
        if not (self.shuffle and sample.rerun) or np.isnan(p).all():
            return None
        rerun, stream, found = sample.rerun, setting.stream(0), []
        draws = self.resamples or SHUFFLES
        for count in chunks(draws, MOST_LABELS // rerun.records.size):
            labels = shuffled(rerun, self.shuffle, self.within, stream, count)
            for source, scope in rerun.sources({self.shuffle: labels}):
                found.append(sample.aligned(source, numeric(scope.rows(self.of, source)).data))
        null = np.concatenate(found)
        if (np.isclose(null, p, rtol=1e-9, atol=0).all(axis=0) & (p < 1)).any():
            raise ShuffleError(f"a test does not depend on `{self.shuffle}`")
        sample.caveats.append(Caveat.of("sampled-p", arrangements=draws))
        return null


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
