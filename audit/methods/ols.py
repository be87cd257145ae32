"""Least squares."""

from typing import Literal

from pydantic import Field

from audit.expressions.results import COUNT, DESCRIPTIVE, SHARE, Result
from audit.lazy import np
from audit.methods.numerics.least_squares import Fit, ols, robust_ratios
from audit.methods.regression import Regression
from audit.methods.samples import Batch
from audit.tables.arrays import Array

MOST_UNDERSTATED = 1.5


class Ols(Regression):
    """Least squares, with Student's t. Errors are clustered on the unit (CR2) where a unit has several rows."""

    errors: Literal["classical", "robust"] = Field(
        "classical", description="`robust` (HC2) also allows for rows of unequal variance."
    )

    gives = {"r2": DESCRIPTIVE.within(SHARE), "n": COUNT, "fit": Result("text", labels=("least squares",))}

    @property
    def line(self) -> tuple[str, str, str] | None:
        return (*next(iter(self.terms.items())), self.of) if len(self.terms) == 1 else None

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        design, tested = self.design_matrix(batch.items), not batch.setting.estimate_only
        # Clusters of one row each give HC2.
        clustered = tested and (self.errors == "robust" or batch.items.shares_units)
        found = ols(design, batch["of"], batch.weights, batch.units if clustered else None)
        one_table = batch.sample.batch == 1 and batch.weights is None
        if tested and not clustered and one_table and self._understates_errors(found, design, batch["of"][0]):
            batch.caveat("unequal-spread", ratio=MOST_UNDERSTATED)
        return self.results_of(found, batch)

    def _understates_errors(self, found: Fit, design: Array, values: Array) -> bool:
        one = found._replace(coefficients=found.coefficients[0], root=found.root[0], df=found.df[0])
        ratios = robust_ratios(one, design, values, np.stack(list(self.combinations().values())))
        return bool((ratios > MOST_UNDERSTATED).any())
