"""The difference between two means or proportions, paired or not."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from audit.expressions.bounds import Range
from audit.expressions.kinds import check_level
from audit.expressions.results import COUNT, ESTIMATE, HIGH, LOW, P_VALUE, SIGNED_SHARE, Result
from audit.expressions.syntax import ExpressionError, Node
from audit.lazy import np
from audit.methods.contract import Reducing, Resamples, Want
from audit.methods.numerics.inference import Estimate, margin_p, opened, tail
from audit.methods.numerics.means import mean, welch
from audit.methods.numerics.rates import fisher, newcombe
from audit.methods.numerics.redrawing import means_and_counts
from audit.methods.numerics.signs import sign, sign_flip
from audit.methods.numerics.summaries import count, total
from audit.methods.planning import Plan, Setup
from audit.methods.samples import Batch, Items, Results, Sample, Setting, each_batch
from audit.methods.traits import Traits
from audit.protocol.base import Finding, Level, Name, Place, Scalar
from audit.tables.arrays import Array
from audit.tables.columns import Column, close

Between = Annotated[
    dict[Name, Annotated[list[Scalar], Field(min_length=2, max_length=2)]], Field(min_length=1, max_length=1)
]
SMALL_P = 0.1
_OPPOSED = "most differences have the opposite sign to their mean; give `side`, or test the mean with `sign-flip`"


class Difference(Reducing):
    """The mean of a minus the mean of b, with a test. Paired tests pair by `unit`, or by `design.paired`, and `n` then
    counts pairs. Without `between` they test `of` itself against zero. `newcombe` and `fisher` compare proportions and
    give Newcombe's interval. `sign` and `sign-flip` give the paired t interval. A two-sided `sign` test has no `p` if
    it would be 0.1 or less while most differences have the opposite sign to their mean. If values that all differ are
    shifted by exactly the same amount, in enough pairs for the sign test to reach `confidence`, the interval is that
    point and `paired-t` gives the sign test's p."""

    between: Between | None = Field(None, description="A column and two of its levels: `{column: [a, b]}`.")
    test: Literal["welch", "paired-t", "sign", "sign-flip", "newcombe", "fisher"] = Field(description="The test.")
    margin: Annotated[float, Field(gt=0)] | None = Field(
        None,
        description="Adds `margin_p`, which tests equivalence within this margin by two one-sided tests. With "
        "`side: greater` it tests non-inferiority, a > b - margin; with `less`, a < b + margin.",
    )
    resamples: Resamples = Field(9999, description="Random sign flips, where there are too many to list.")

    gives = {"value": ESTIMATE, "low": LOW, "high": HIGH, "p": P_VALUE, "n": COUNT}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.between and not self.paired:
            raise ValueError(f"`{self.test}` compares two groups. Give `between: {{column: [a, b]}}`.")
        if self.margin and self.test == "fisher":
            raise ValueError("Fisher's test takes no margin. Use `test: newcombe`.")
        return self

    @property
    def paired(self) -> bool:
        return self.test in ("paired-t", "sign", "sign-flip")

    @property
    def want(self) -> Want:
        return "binary" if self.test in ("newcombe", "fisher") else "number"

    @property
    def counts_trials(self) -> bool:
        return not (self.between and self.paired)

    @property
    def splits(self) -> dict[Place, str]:
        return {("between", name): name for name in self.between or ()}

    @property
    def compared(self) -> tuple[str, Sequence[Level]] | None:
        return next(iter(self.between.items())) if self.between else None

    @property
    def own_results(self) -> Mapping[str, Result]:
        return {**self.gives, "margin_p": P_VALUE._replace(one_sided=True)} if self.margin else self.gives

    @property
    def traits(self) -> Traits:
        no_spread = "no-spread" if not self.between else "no-spread-of-pairs" if self.paired else "no-spread-of-sides"
        return Traits(tests_a_sum=True, bounds_constant_data=True, no_spread=no_spread)

    def check(self, setup: Setup) -> Iterator[Finding]:
        columns = setup.columns
        for name, levels in (self.between or {}).items():
            for index, level in enumerate(levels):
                try:
                    check_level(Node("literal", str(level), 0), name, columns[name], level)
                except ExpressionError as error:
                    yield Finding(("between", name, index), error.code, error.problem, error.remedy)
            if levels[0] == levels[1]:
                yield Finding(("between", name), "same-level", "Both levels are the same.", "Name two levels.")
            by_design = name in setup.design.paired and not self.source and "replicate" in columns
            unnamed = self.unit in ([], ["record"], ["trial"]) and not set(self.unit) & set(columns)
            if self.paired and (name in self.unit or (unnamed and not by_design)):
                remedy = f"Set `unit` to the column that both levels of `{name}` share, such as `replicate`."
                yield Finding(("test",), "no-pairs", f"`{self.test}` needs to know the pairs.", remedy)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result == "p":
            return Range(self._least_p(plan), 1)
        if self.want == "binary" and result in ("value", "low", "high"):
            return SIGNED_SHARE
        if result == "value":
            one = self.range_of_units(plan)
            return Range(one.low - one.high, one.high - one.low) if self.between else one
        return super().attainable(result, plan)

    def _least_p(self, plan: Plan) -> float:
        n, tails = plan.most_units, 2 if self.side == "both" else 1
        of_factor = set(self.between or ()) <= set(plan.design.names)
        if self.test in ("sign", "sign-flip"):
            if self.between and (plan.imported or self.source or (plan.of_trials and of_factor)):
                n = min(n, plan.most_rows // 2)
            return min(1.0, tails * 0.5**n)
        if self.test == "fisher" and not self.unit and n <= 1000:
            even = of_factor and not plan.limits_records
            return (tails if even else 1) / math.comb(int(n), int(n) // 2)
        return 0

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        # Newcombe's interval stays on the safe side when a pair's share counts as one observation.
        if self.want == "binary" and not (sample.of_pairs and self.test == "newcombe"):
            sample.require_binary_units()
        results = each_batch(self.fit_batch, sample, setting)
        if "opposed" not in results:
            return results
        # Beside `value`, a small p would read as evidence for the direction that it speaks against.
        misleading = (results["opposed"] == 1) & (results["p"] <= max(SMALL_P, 1 - self.confidence))
        return {**results, "p": Column(results["p"]).spoiled({_OPPOSED: misleading})}

    def fit_batch(self, batch: Batch) -> dict[str, Any]:
        items, setting, group = batch.items, batch.setting, batch.number
        if batch.sample.side_of_row is None:
            return _paired(self, items.values, items.weights, setting, group)
        first = batch.sample.side_of_row[items.rows] == 0
        a, b = items.take(np.flatnonzero(first)), items.take(np.flatnonzero(~first))
        if not self.paired:
            return _unpaired(self, a, b, setting)
        values, weights = _differences(a, b, batch.sample, group)
        results = _paired(self, values, weights, setting, group)
        if setting.estimate_only or not (shifted := _is_exact_shift(results, a, setting)).any():
            return results
        batch.caveat("exact-shift")
        by_signs = self.model_copy(update={"test": "sign"}) if self.test == "paired-t" else self
        exact = _paired(by_signs, values, weights, setting, group)
        exact["low"], exact["high"] = opened(results["value"], results["value"], setting.side)
        return {name: np.where(shifted, exact[name], own) for name, own in results.items()}


def _is_exact_shift(results: dict[str, Any], a: Items, setting: Setting) -> Array:
    """Differences that are constant while the values vary are no accident of a coarse measure."""
    enough = 0.5 ** results["n"] <= tail(setting.confidence, setting.side)
    constant = (results["se"] == 0) & (results["value"] != 0) & enough
    if not constant.any():
        return np.asarray(constant)
    ordered = np.sort(a.values if a.weights is None else np.where(a.weights > 0, a.values, np.nan))
    return np.asarray(constant & ~close(ordered[:, 1:], ordered[:, :-1]).any(axis=-1))


def _margins(endpoint: Difference) -> tuple[float, float]:
    margin = endpoint.margin or 0
    return -np.inf if endpoint.side == "less" else -margin, np.inf if endpoint.side == "greater" else margin


def _unpaired(endpoint: Difference, a: Items, b: Items, setting: Setting) -> dict[str, Any]:
    if setting.estimate_only:
        ours, theirs = (means_and_counts(side.values, side.weights) for side in (a, b))
        return {"value": ours["value"] - theirs["value"], "n": ours["n"] + theirs["n"]}
    data = a.values, b.values, a.weights, b.weights
    estimate = (welch if endpoint.test == "welch" else fisher if endpoint.test == "fisher" else newcombe)(
        *data, **setting.options
    )
    results = estimate._asdict()
    if endpoint.margin and endpoint.test == "welch":
        results["margin_p"] = margin_p(estimate, *_margins(endpoint))
    elif endpoint.margin:
        results["margin_p"] = newcombe(*data, margin=_margins(endpoint)).p
    return results


def _differences(a: Items, b: Items, sample: Sample, group: int) -> tuple[Array, Array | None]:
    """A unit that lacks one side has a missing difference."""
    _, ours, theirs = np.intersect1d(a.units, b.units, assume_unique=True, return_indices=True)
    present = count(a.values, a.weights) + count(b.values, b.weights)
    a, b = a.take(ours), b.take(theirs)
    weights = None if a.weights is None or b.weights is None else np.minimum(a.weights, b.weights)
    single = present - 2 * count(a.values, weights)
    if not sample.drop:
        sample.spoil("a unit has only one side of its pair, and there is no `missing: drop`", group, single > 0)
    elif single[0]:
        sample.dropped.append(int(single[0]))
    # Sides that differ only by rounding are a tie.
    return np.where(close(a.values, b.values), 0.0, a.values - b.values), weights


def _paired(endpoint: Difference, values: Array, weights: Array | None, setting: Setting, group: int) -> dict[str, Any]:
    if setting.estimate_only:
        return means_and_counts(values, weights)

    def tested(values: Array, **options: Any) -> Estimate:
        if endpoint.test == "sign-flip":
            return sign_flip(values, weights, stream=setting.stream(group), resamples=endpoint.resamples, **options)
        return (sign if endpoint.test == "sign" else mean)(values, weights, **options)

    results = tested(values, **setting.options)._asdict()
    if endpoint.test == "sign" and setting.side == "both":
        results["opposed"] = total(np.sign(values), weights) * results["value"] < 0
    if endpoint.margin:
        ends = zip(_margins(endpoint), ("greater", "less"), strict=True)
        shifted = [
            (np.where(close(values, np.array(end)), 0, values - end), side) for end, side in ends if np.isfinite(end)
        ]
        results["margin_p"] = np.max([tested(moved, side=side).p for moved, side in shifted], axis=0)
    return results
