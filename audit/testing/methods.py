"""What every method must pass."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from audit import registry
from audit.expressions.results import beside
from audit.judge.context import Context
from audit.lazy import special
from audit.methods.contract import Method
from audit.methods.roles import Roles
from audit.tables.arrays import Array, floats, quiet
from audit.testing.null_world import CELLS, MEASURED, SIZE, Answers, Records, answers, null_records

COPIES = 9  # to a method that ignores units, they triple the evidence
MOST_GAIN = 1.5
MOST_EXCESS = 1.25  # false positives over the nominal rate, besides what chance allows


def check_method(
    method: str | type[Method],
    keys: Mapping[str, Any],
    *,
    earlier: Mapping[str, Mapping[str, Any]] | None = None,
    runs: int = 1000,
    context: Context | None = None,
) -> None:
    """Raises AssertionError, naming the fault, unless a method with these keys behaves as the engine expects.

    The keys may name these columns, none of which depends on another: `y` and `x` (standard normal), `count` (Poisson,
    mean 1), `hit` (a fair coin), `choice` (one of three), `arm` (`a` or `b`), `dose`, `site`, `subject` (one for each
    record, and the default unit) and `pair` (one record from each arm). Each null hypothesis must be true of them.

    Args:
        method: A registered name, or a model, which need not be registered.
        keys: The endpoint's keys, without `method`.
        earlier: Endpoints that it reads, as a protocol writes them.
        runs: The data sets on which false positives are counted.
        context: Pinned files and code, if it needs any.
    """
    model: type[Method] = registry.load("method", method) if isinstance(method, str) else method
    name = method if isinstance(method, str) else method.__name__.lower()
    endpoints = {label: Method.read(dict(own)) for label, own in (earlier or {}).items()}
    endpoints["checked"] = model.model_validate({"method": name, **keys})
    for label, each in endpoints.items():
        if not (each.unit or each.source or each.gathered):
            endpoints[label] = each.model_copy(update={"unit": ["subject"]})
    check = _Check(endpoints, context or Context())
    check.declarations()
    check.missing_values()
    check.empty_and_constant_groups()
    check.row_order()
    check.units()
    check.batches()
    check.false_positives(runs)


def _rows(records: Records, rows: Array | slice) -> Records:
    return {name: values[:, rows] for name, values in records.items()}


class _Check:
    def __init__(self, endpoints: dict[str, Method], context: Context) -> None:
        self.endpoints, self.context, self.method = endpoints, context, endpoints["checked"]
        self.records = null_records()
        self.usual = self.answers(self.records)
        declared = Roles(endpoints).results["checked"]
        self.declared = {name: result for name, result in declared.items() if name in self.usual}
        # A result that rests on random draws need not repeat when the rows change places.
        reseeded = [self.answers(self.records, design={"seed": seed}) for seed in range(3)]
        self.random = {name for own in reseeded for name in own if not self.agree(self.usual[name], own[name])}
        # A descriptive result may be given, as a filed value is, and need no data.
        other = self.answers(null_records(seed=1))
        self.given = {name for name in self.with_role("descriptive") if self.agree(self.usual[name], other[name])}

    def answers(self, records: Records, method: Method | None = None, **keys: Any) -> Answers:
        return answers(self.endpoints | {"checked": method or self.method}, records, self.context, **keys)

    def require(self, holds: Any, fault: str) -> None:
        if not np.all(holds):
            raise AssertionError(f"`{self.method.method}`: {fault}.")

    def agree(self, a: Array, b: Array) -> bool:
        return a.shape == b.shape and np.allclose(a, b, 100 * self.method.tolerance, 1e-9, equal_nan=True)

    def require_same(self, a: Answers, b: Answers, fault: str) -> None:
        for name in (name for name in a if name not in self.random):
            self.require(self.agree(a[name], b[name]), f"`{name}` {fault}")

    def require_in_range(self, found: Answers, data: str) -> None:
        for name, result in self.declared.items():
            outside = (found[name] < result.range.low - 1e-9) | (found[name] > result.range.high + 1e-9)
            self.require(~outside, f"`{name}` leaves its declared range on {data}")

    def require_no_answer(self, found: Answers, fault: str) -> None:
        for name, result in self.declared.items():
            self.require(
                result.role == "count" or name in self.given or np.isnan(found[name]), f"`{name}` has a value {fault}"
            )

    def with_role(self, role: str) -> list[str]:
        return [name for name, result in self.declared.items() if result.role == role]

    def widths(self, found: Answers) -> Answers:
        """Of each interval, under the name of its estimate."""
        return {beside(low, "value"): found[beside(low, "high")] - found[low] for low in self.with_role("low")}

    def declarations(self) -> None:
        self.require(self.declared, "it declares no results")
        for name, result in self.declared.items():
            if result.role in ("estimate", "low", "high"):
                last = "value" if result.role == "estimate" else result.role
                self.require(name == beside(name, last), f"`{name}` must be called `{beside(name, last)}`")
            if result.role in ("low", "high"):
                whole = all(beside(name, other) in self.declared for other in ("value", "low", "high"))
                self.require(whole, f"`{name}` needs a `value`, a `low` and a `high` beside it")
            self.require(not np.isnan(self.usual[name]).all(), f"`{name}` has no value on ordinary data")
        self.require_in_range(self.usual, "ordinary data")

    def missing_values(self) -> None:
        holes = {name: np.where(np.arange(SIZE) < CELLS, np.nan, self.records[name]) for name in MEASURED}
        self.require_no_answer(self.answers(self.records | holes), "though values are missing")
        dropped = self.answers(self.records | holes, missing="drop")
        rest = self.answers(_rows(self.records, slice(CELLS, None)))
        self.require_same(dropped, rest, "differs between dropping missing values and never having had them")

    def empty_and_constant_groups(self) -> None:
        self.require_no_answer(self.answers(_rows(self.records, slice(0))), "without any records")
        if not (self.method.by or self.method.source or self.method.gathered):
            found = self.answers(self.records, self.method.model_copy(update={"by": ["site"]}))
            self.require_no_answer({name: values[:, -1] for name, values in found.items()}, "in an empty group")
        outcomes = [name for name in MEASURED if name != "x"]
        cases = [self.records | dict.fromkeys(outcomes, np.full((1, SIZE), level)) for level in (0, 1)]
        for records in (*cases, _rows(self.records, slice(1))):
            self.require_in_range(found := self.answers(records), "constant data")
            for name, width in self.widths(found).items():
                self.require(~(width <= 1e-9), f"`{name}` has an interval of no width on constant data")

    def row_order(self) -> None:
        shuffled = _rows(self.records, np.random.default_rng(1).permutation(SIZE))
        self.require_same(self.usual, self.answers(shuffled), "depends on the order of the rows")

    @quiet
    def evidence(self, found: Answers) -> Answers:
        """For each error, interval and test, a number that grows with the root of the sample's size."""
        return {
            **{name: 1 / width for name, width in self.widths(found).items()},
            **{name: 1 / found[name] for name in self.with_role("error")},
            **{name: np.abs(found[name]) for name in self.with_role("statistic")},
            # Near 1, a p-value moves for reasons that are no evidence.
            **{name: np.maximum(-special.ndtri(found[name] / 2), 0.7) for name in self.with_role("p")},
        }

    def units(self) -> None:
        records = null_records(sets=5)
        once = self.evidence(self.answers(records))
        for name, copied in self.evidence(self.answers(_rows(records, np.arange(SIZE).repeat(COPIES)))).items():
            gains = copied > MOST_GAIN * once[name] + 1e-9
            self.require(~gains, f"`{name}` gains confidence from copies of each unit's rows, so it ignores units")

    def batches(self) -> None:
        records = null_records(sets=3)
        present = floats(np.random.default_rng(2).random((3, SIZE // 2)) < 0.8).repeat(2, axis=1)
        together = self.answers(records, weight=present)
        for index, own in enumerate(present):
            one = {name: values[[index % len(values)]][:, own > 0] for name, values in records.items()}
            in_batch = {name: values[[index]] for name, values in together.items()}
            self.require_same(self.answers(one), in_batch, "differs between a batch and its data sets one by one")
        model = type(self.method)
        if model.fit is Method.fit or (model.fit_batch, model.fit_groups) == (Method.fit_batch, Method.fit_groups):
            return
        hooks = {"fit_batch": Method.fit_batch, "fit_groups": Method.fit_groups, "__module__": __name__}
        plain: Any = type(model.__name__, (model,), hooks)
        # A bootstrap is what gives rows a weight above 1.
        for draws in [None, 40] if self.method.estimates else [None]:
            keys: dict[str, Any] = dict(self.method) | {"bootstrap": draws, "confidence": 0.9}
            fast, slow = (self.answers(self.records, each.model_construct(**keys)) for each in (model, plain))
            self.require_same(fast, slow, "differs between the batched and the plain fit")

    def false_positives(self, runs: int) -> None:
        found, alpha = self.answers(null_records(runs, seed=3)), 1 - self.method.confidence
        # A test within a margin has another null hypothesis.
        errors = {name: found[name] <= alpha for name in self.with_role("p") if not self.declared[name].one_sided}
        for low in self.with_role("low"):
            truth = np.ma.masked_invalid(found[beside(low, "value")]).mean(axis=0).filled(np.nan)
            errors[low] = (found[low] > truth) | (found[beside(low, "high")] < truth)
        most = MOST_EXCESS * alpha + 3 * np.sqrt(alpha * (1 - alpha) / runs)
        for name, wrong in errors.items():
            rate = wrong.mean(axis=0).max()
            self.require(rate <= most, f"`{name}` gives {rate:.1%} false positives, where {alpha:.1%} are due")
