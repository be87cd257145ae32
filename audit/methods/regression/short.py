"""`ols`, `logistic` and `mixed`: regressions whose terms are expressions, and need no formula."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from audit.expressions.results import COUNT, DESCRIPTIVE, SHARE, SPREAD, TEXT, Result
from audit.expressions.syntax import names_in
from audit.methods.contract import Input, Measured, Want
from audit.methods.planning import Setup
from audit.methods.regression.base import Modelled
from audit.methods.regression.formula import Formula, Random, Term, Terms
from audit.methods.regression.problem import Options
from audit.methods.regression.specification import OUTCOME, Specification, input_of
from audit.methods.samples import Data, Results, Sample, Setting
from audit.protocol.base import Expression, Finding, Name

FEWEST_LEVELS = 5  # a column with fewer holds conditions, and has no variance to speak of


class Short(Modelled, Measured):
    terms: dict[Name, Expression] = Field({}, description="The predictors, by name. `intercept` is added.")

    def specified(self, options: Options, *random: Random) -> Specification:
        formula = Formula("", OUTCOME, Terms(tuple((name,) for name in self.terms)), random)
        return Specification([formula], options, contrasts=self.contrasts)

    @property
    def inputs(self) -> dict[str, Input]:
        terms = {input_of(name): Input(("terms", name), term, outcome=False) for name, term in self.terms.items()}
        return super().inputs | terms

    @property
    def own_results(self) -> Mapping[str, Result]:
        return {name: result for name, result in super().own_results.items() if name != "n"} | {**self.gives}

    def check(self, setup: Setup) -> Iterator[Finding]:
        for name in (name for name in self.terms if name == "intercept" or name in self.gives):
            yield Finding(("terms", name), "name-clash", f"This fit already has `{name}`.", "Rename it.")
        yield from super().check(setup)


class Ols(Short):
    """Least squares, with Student's t. Errors are clustered on the unit (CR2) where a unit has several rows."""

    tolerance = 1e-6

    errors: Literal["skew-robust", "robust", "classical"] = Field(
        "skew-robust",
        description="`classical` assumes rows of equal variance, and `robust` (HC2) does not. `skew-robust` is "
        "`robust`, widened where residuals are skewed or have heavy tails.",
    )

    gives = {"r2": DESCRIPTIVE.within(SHARE), "n": COUNT, "fit": Result("text", labels=("least squares",))}

    @property
    def specification(self) -> Specification:
        return self.specified(Options("gaussian", "identity", self.errors))

    @property
    def line(self) -> tuple[str, str, str] | None:
        return (*next(iter(self.terms.items())), self.of) if len(self.terms) == 1 else None

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        return self.fit_together(sample, setting)


class Logistic(Short):
    """Logistic regression. Under separation the estimate is Firth's, and `fit` says so. Errors are clustered on the
    unit (CR2, with Student's t) where a unit has several rows. `r2` is McFadden's."""

    revision = 2
    tolerance = 1e-6

    interval: Literal["profile", "wald"] = Field(
        "profile",
        description="`profile` takes intervals and tests from the likelihood under separation, and for a term that "
        "rests on few events. An end can then be infinite. `wald` never does.",
    )

    gives = {"r2": DESCRIPTIVE.within(SHARE), "n": COUNT, "fit": Result("text", labels=("maximum likelihood", "Firth"))}

    @property
    def want(self) -> Want:
        return "binary"

    @property
    def specification(self) -> Specification:
        return self.specified(Options("binomial", "logit", "robust", self.interval))

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        return self.fit_together(sample, setting)


class Mixed(Short):
    """A linear model with a random intercept for each unit, fitted by restricted maximum likelihood. Errors are
    clustered on the unit, so they stay valid where slopes also differ between units. Each column of a crossed `unit`
    gets an intercept, and `unit_sd` is that of their sum."""

    revision = 2
    tolerance = 1e-5

    errors: Literal["skew-robust", "robust"] = Field(
        "skew-robust", description="`skew-robust` is `robust`, widened where residuals are skewed or have heavy tails."
    )

    gives = {"unit_sd": SPREAD, "residual_sd": SPREAD, "n": COUNT, "fit": TEXT}

    @property
    def specification(self) -> Specification:
        return self._with_intercepts([()])

    def _with_intercepts(self, groups: Sequence[Term]) -> Specification:
        return self.specified(
            Options("gaussian", "identity", self.errors), *(Random(Terms(), group) for group in groups)
        )

    def check(self, setup: Setup) -> Iterator[Finding]:
        if not self.unit and (self.source or setup.imported):
            yield Finding((), "missing-key", "Nothing says which rows share an intercept.", "Name the `unit`.")
        yield from super().check(setup)

    def fit_one(self, model: Specification, data: Data) -> dict[str, Any]:
        found = super().fit_one(self._with_intercepts(crossed) if (crossed := self._crossed(data))[1:] else model, data)
        spreads = [value for name, value in found.items() if name.endswith(".sd")]
        return found | ({"unit_sd": math.hypot(*spreads), "fit": "random intercept"} if spreads else {})

    def _crossed(self, data: Data) -> list[Term]:
        """The columns of `unit` that were each sampled, unless one of them alone tells the units apart."""
        compared = {*self.by, *(name for term in self.terms.values() for name in names_in(term))}
        if len(names := [name for name in self.unit if name not in compared]) < 2 or "replicate" in names:
            return []
        counts = {name: self.codes(data, (name,)).max() + 1 for name in names}
        nested = max(counts.values()) > self.codes(data, tuple(names)).max()
        return [] if nested else [(name,) for name, count in counts.items() if count >= FEWEST_LEVELS]
