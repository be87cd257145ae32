"""Least squares."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from audit.expressions.results import COUNT, DESCRIPTIVE, SHARE, Result
from audit.lazy import np
from audit.methods.numerics.inference import Estimate
from audit.methods.numerics.least_squares import Fit, ols, robust_ratios
from audit.methods.numerics.skew import has_heavy_tails, leaning_sum
from audit.methods.regression import Regression
from audit.methods.samples import Batch
from audit.tables.arrays import Array, codes_of

MOST_UNDERSTATED = 1.5


class Ols(Regression):
    """Least squares, with Student's t. Errors are clustered on the unit (CR2) where a unit has several rows."""

    tolerance = 1e-6

    errors: Literal["skew-robust", "robust", "classical"] = Field(
        "skew-robust",
        description="`classical` assumes rows of equal variance, and `robust` (HC2) does not. `skew-robust` is "
        "`robust`, widened where residuals are skewed or have heavy tails.",
    )

    gives = {"r2": DESCRIPTIVE.within(SHARE), "n": COUNT, "fit": Result("text", labels=("least squares",))}

    @property
    def line(self) -> tuple[str, str, str] | None:
        return (*next(iter(self.terms.items())), self.of) if len(self.terms) == 1 else None

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        design, tested = self.design_matrix(batch.items), not batch.setting.estimate_only
        # Clusters of one row each give HC2.
        clustered = tested and (self.errors != "classical" or batch.items.shares_units)
        found = ols(design, batch["of"], batch.weights, batch.units if clustered else None)
        one_table = batch.sample.batch == 1 and batch.weights is None
        if tested and not clustered and one_table and self._understates_errors(found, design, batch["of"][0]):
            batch.caveat("unequal-spread", ratio=MOST_UNDERSTATED)
        widened = tested and self.errors == "skew-robust"
        return self.results_of(found, batch, _skew_robust(found, batch) if widened else None)

    def _understates_errors(self, found: Fit, design: Array, values: Array) -> bool:
        one = found._replace(coefficients=found.coefficients[0], root=found.root[0], df=found.df[0])
        ratios = robust_ratios(one, design, values, np.stack(list(self.combinations().values())))
        return bool((ratios > MOST_UNDERSTATED).any())


def _skew_robust(found: Fit, batch: Batch) -> Callable[[Array], Estimate]:
    linear, parts, weights = found.linear, found.clusters, batch.weights
    assert linear
    assert parts
    heavy, perfect = has_heavy_tails(linear.residuals, weights), ~found.root.any(axis=(-1, -2))
    clusters = codes_of(batch.units)[0] if batch.items.shares_units else None

    def infer(combination: Array) -> Estimate:
        plain, influence = found.estimate(combination), linear.influence(combination)
        se = np.where(heavy & (plain.se > 0), parts.jackknife(combination), plain.se) if heavy.any() else plain.se
        plain = plain._replace(se=np.where(perfect, 0.0, se))
        leaning = leaning_sum(plain, influence, linear.residuals, weights, terms=len(combination), clusters=clusters)
        return leaning.estimate(**batch.setting.options)

    return infer
