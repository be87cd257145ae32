"""The difference between two means or proportions, paired or not."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from audit.caveats import Caveat
from audit.expressions.bounds import Range
from audit.expressions.results import (
    BAYES_FACTOR,
    COUNT,
    DEGREES,
    DESCRIPTIVE,
    ERROR,
    ESTIMATE,
    HIGH,
    LOW,
    NOT_NEGATIVE,
    P_VALUE,
    SIGNED_SHARE,
    STATISTIC,
    Result,
)
from audit.lazy import np
from audit.methods.contract import Reducing, Resamples, Want
from audit.methods.difference_tests import Tests
from audit.methods.numerics.inference import opened, tail
from audit.methods.numerics.summaries import count
from audit.methods.planning import Plan, Setup
from audit.methods.samples import Batch, Items, Results, Sample, Setting, each_batch
from audit.methods.sides import Comparing, pairs_of, two_sides
from audit.methods.traits import Traits
from audit.protocol.base import Finding
from audit.tables.arrays import Array
from audit.tables.columns import Column, close, group_ids

Test = Literal[
    "skew-robust", "paired-skew-robust", "score", "tango",
    "welch", "paired-t", "sign", "sign-flip", "newcombe", "fisher",
    "student", "rank-sum", "signed-rank", "mcnemar",
]  # fmt: skip
# By whether the design pairs the data, and whether they are binary.
DEFAULTS: dict[tuple[bool, bool], Test] = {
    (False, False): "skew-robust",
    (True, False): "paired-skew-robust",
    (False, True): "score",
    (True, True): "tango",
}
BY_T = (None, "skew-robust", "paired-skew-robust", "welch", "student", "paired-t")
WITH_STATISTIC = ("rank-sum", "signed-rank", "mcnemar")
INTERVAL_OF_D = {"d.value": ESTIMATE, "d.se": ERROR, "d.low": LOW, "d.high": HIGH}
SHORT_NAMES = ("se", "t", "df", "d")  # which a protocol may well use for something of its own
MEDIUM_PRIOR = math.sqrt(0.5)
SMALL_P = 0.1
_OPPOSED = "most differences have the opposite sign to their mean; give `side`, or test the mean with `sign-flip`"
_OPPOSED_RANKS = "the ranks and the means differ in opposite directions; give `side`, or test the means"


class Difference(Comparing, Reducing):
    """The mean of a minus the mean of b, with a test. Paired tests pair by `unit`, or by `design.paired`, and `n` then
    counts pairs. Without `between` they test `of` itself against zero. Numbers also get `se` and Cohen's `d`: over the
    pooled standard deviation, or that of the differences. A t test gives `t` and `df`, and Wilcoxon's and McNemar's
    their `statistic`. See [which test](#which-test)."""

    revision = 2

    test: Test | None = Field(None, description="Filing chooses one for the type of `of` and the pairing.")
    margin: Annotated[float, Field(gt=0)] | None = Field(
        None,
        description="Adds `margin_p`, which tests equivalence within this margin by two one-sided tests. With "
        "`side: greater` it tests non-inferiority, a > b - margin; with `less`, a < b + margin.",
    )
    resamples: Resamples = Field(9999, description="Random sign flips, where there are too many to list.")
    d_interval: bool = Field(False, description="Gives `d` an `se`, `low` and `high`. Default: if a rule names `d`.")
    prior: Annotated[float, Field(ge=0.001, le=1000)] | None = Field(
        None,
        description="The scale of a Cauchy prior on d. Adds the JZS Bayes factors `bf10` for an effect and `bf01` for "
        "none. Default: 0.707, if a rule names one.",
    )

    gives = {"value": ESTIMATE, "low": LOW, "high": HIGH, "p": P_VALUE, "n": COUNT}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.test and not self.between and not self.paired:
            raise ValueError(f"`{self.test}` compares two groups. Give `between: {{column: [a, b]}}`.")
        if not self.between and self.test in ("tango", "mcnemar"):
            raise ValueError(f"`{self.test}` compares two rates. Give `between: {{column: [a, b]}}`.")
        if self.margin and self.test == "fisher":
            raise ValueError("Fisher's test takes no margin. Leave out `test`.")
        if self.margin and self.test in WITH_STATISTIC:
            raise ValueError(f"`{self.test}` takes no margin. Leave out `test`.")
        return self

    @property
    def paired(self) -> bool:
        return self.test in ("paired-skew-robust", "tango", "paired-t", "sign", "sign-flip", "signed-rank", "mcnemar")

    @property
    def want(self) -> Want:
        return "binary" if self.test in ("score", "tango", "newcombe", "fisher", "mcnemar") else "number"

    @property
    def counts_trials(self) -> bool:
        return not (self.between and self.paired)

    @property
    def own_results(self) -> Mapping[str, Result]:
        numbers = self.want == "number"
        optional = [
            ({"margin_p": P_VALUE._replace(one_sided=True)}, self.margin),
            ({"se": ERROR}, numbers or self.test in ("score", "tango", "newcombe")),
            ({"t": STATISTIC}, self.test in BY_T),
            ({"df": DEGREES}, self.test in BY_T and not self.cluster),
            ({"statistic": DESCRIPTIVE.within(NOT_NEGATIVE)}, self.test in WITH_STATISTIC),
            (INTERVAL_OF_D if self.d_interval else {"d": DESCRIPTIVE}, numbers),
            (dict.fromkeys(("bf10", "bf01"), BAYES_FACTOR), numbers and self.prior),
        ]
        more = {name: result for results, given in optional if given for name, result in results.items()}
        return {
            **self.gives,
            **{name: own._replace(yields=name in SHORT_NAMES) for name, own in more.items() if name not in self.by},
        }

    @property
    def coefficients(self) -> list[str]:
        """`d` is the same difference on another scale."""
        return []

    @property
    def traits(self) -> Traits:
        no_spread = "no-spread" if not self.between else "no-spread-of-pairs" if self.paired else "no-spread-of-sides"
        return Traits(is_linear=True, tests_a_sum=True, bounds_constant_data=True, no_spread=no_spread)

    def with_defaults(self, setup: Setup) -> Self:
        named = {result.partition(".")[0] for result in setup.used()}
        paired = all(self._has_pairs(name, setup) for name in self.between or ())
        binary = bool(self.between) and _is_binary(setup) and self.reduce != "sum"
        keys: dict[str, Any] = {"test": self.test or DEFAULTS[paired, binary]}
        if not binary or self.test:
            keys["d_interval"] = self.d_interval or "d" in named
            keys["prior"] = self.prior or (MEDIUM_PRIOR if named & {"bf10", "bf01"} else None)
        return self if all(getattr(self, key) == keys[key] for key in keys) else self.model_copy(update=keys)

    def _has_pairs(self, name: str, setup: Setup) -> bool:
        """Whether the design pairs the levels of this column."""
        if setup.design.items and name in setup.design.names and self.unit == ["item"] and not self.source:
            return True
        return name in setup.design.paired and not self.source and "replicate" in setup.columns

    def check(self, setup: Setup) -> Iterator[Finding]:
        yield from super().check(setup)
        for key in (key for key in ("d_interval", "prior") if getattr(self, key) and self.want == "binary"):
            problem = "Cohen's d and its Bayes factor are for numbers, and this test compares rates."
            yield Finding((key,), "wrong-test", problem, "Remove it, or use `ratio`.")
        if self.prior and (self.cluster or set(self.unit[1:]) - set(self.between or ())):
            problem = "A Bayes factor needs independent units."
            yield Finding(("cluster",), "bad-cluster", problem, "Name the one largest group as the `unit`.")
        if self.margin and (self.test == "sign" or (self.test == "sign-flip" and _is_binary(setup))):
            problem = f"A margin is about the mean, and `{self.test}` cannot test one on these values."
            yield Finding(("test",), "wrong-test", problem, "Leave out `test`.")
        if self.margin and self.margin >= 1 and _is_binary(setup) and self.reduce != "sum":
            problem = f"Two shares never differ by more than 1, so a margin of {self.margin:g} rules nothing out."
            yield Finding(("margin",), "bad-value", problem, f"For {self.margin:g}%, write {self.margin / 100:g}.")
        for name in self.sides:
            unnamed = self.unit in ([], ["record"], ["trial"]) and not set(self.unit) & set(setup.columns)
            if self.paired and (name in self.unit or (unnamed and not self._has_pairs(name, setup))):
                example = "replicate" if "replicate" in setup.columns else "participant"
                remedy = f"Set `unit` to the column that both levels of `{name}` share, such as `{example}`."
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
        if self.test in ("fisher", "mcnemar") or (self.test == "newcombe" and not sample.of_pairs):
            sample.require_binary_units()
        paired = self.paired or (self.test in DEFAULTS.values() and _units_on_both_sides(sample))
        if paired and not self.paired:
            sample.caveats.append(Caveat("paired-by-unit"))
        results = each_batch(partial(self._fit_sides, paired), sample, setting)
        if self.margin and self.test == "sign":
            sample.caveats.append(Caveat("margin-of-signs"))
            results.pop("margin_p", None)
        if "opposed" not in results:
            return results
        # Beside `value`, a small p would read as evidence for the direction that it speaks against.
        misleading = (results["opposed"] == 1) & (results["p"] <= max(SMALL_P, 1 - self.confidence))
        return {
            **results,
            "p": Column(results["p"]).spoiled({_OPPOSED if self.test == "sign" else _OPPOSED_RANKS: misleading}),
        }

    def _fit_sides(self, paired: bool, batch: Batch) -> dict[str, Any]:
        items, setting = batch.items, batch.setting
        assert self.test
        tests = Tests(
            self.test, self.want == "binary", self.margin, self.resamples, batch, self.own_results, self.prior
        )
        if batch.sample.side_of_row is None:
            return tests.paired(items.values, items.weights)
        a, b = two_sides(batch)
        if not paired:
            return tests.unpaired(a, b)
        values, weights = _differences(a, b, batch.sample, batch.number)
        results = tests.paired(values, weights)
        if (
            setting.estimate_only
            or self.test in WITH_STATISTIC
            or not (shifted := _is_exact_shift(results, a, setting)).any()
        ):
            return results
        batch.caveat("exact-shift")
        exact = (tests if self.test == "sign-flip" else tests._replace(name="sign")).paired(values, weights)
        exact["low"], exact["high"] = opened(results["value"], results["value"], setting.side)
        return {name: np.where(shifted, exact[name], own) for name, own in results.items()}


def _is_binary(setup: Setup) -> bool:
    kind = setup.inputs.get("of")
    return kind is not None and (kind.kind == "truth" or set(kind.levels or ()) == {0, 1})


def _units_on_both_sides(sample: Sample) -> bool:
    """Whether that is so of most units on the smaller side."""
    assert sample.side_of_row is not None
    first, units = sample.side_of_row[sample.items.rows] == 0, sample.items.units
    units, count = group_ids([sample.group_of_item, units], len(units))
    return bool(2 * (len(units) - count) > min(first.sum(), (~first).sum()))


def _is_exact_shift(results: dict[str, Any], a: Items, setting: Setting) -> Array:
    """Differences that are constant while the values vary are no accident of a coarse measure."""
    enough = 0.5 ** results["n"] <= tail(setting.confidence, setting.side)
    constant = (results["se"] == 0) & (results["value"] != 0) & enough
    if not constant.any():
        return np.asarray(constant)
    ordered = np.sort(a.values if a.weights is None else np.where(a.weights > 0, a.values, np.nan))
    return np.asarray(constant & ~close(ordered[:, 1:], ordered[:, :-1]).any(axis=-1))


def _differences(a: Items, b: Items, sample: Sample, group: int) -> tuple[Array, Array | None]:
    """A unit that lacks one side has a missing difference."""
    ours, theirs, weights = pairs_of(a, b)
    single = count(a.values, a.weights) + count(b.values, b.weights) - 2 * count(ours, weights)
    if not sample.drop:
        sample.spoil("a unit has only one side of its pair, and there is no `missing: drop`", group, single > 0)
    elif single[0]:
        sample.dropped.append(int(single[0]))
    # Sides that differ only by rounding are a tie.
    return np.where(close(ours, theirs), 0.0, ours - theirs), weights
