"""Logistic regression."""

from functools import partial
from typing import Literal

from pydantic import Field

from audit.expressions.results import COUNT, DESCRIPTIVE, SHARE, Result
from audit.lazy import np, special
from audit.methods.contract import Want
from audit.methods.numerics.inference import Estimate, student
from audit.methods.numerics.least_squares import Fit, predicted
from audit.methods.numerics.logit import Counts, logistic_with_counts, variance_at
from audit.methods.numerics.profile import Term, climb
from audit.methods.regression import Regression
from audit.methods.samples import Batch
from audit.methods.traits import Traits
from audit.tables.arrays import Array, codes_of, floats, group_sums


class Logistic(Regression):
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
    def traits(self) -> Traits:
        return super().traits._replace(bounds_constant_data=True)

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        clusters = batch.units if batch.items.shares_units and not batch.setting.estimate_only else None
        found, counts = logistic_with_counts(self.design_matrix(batch.items), batch["of"], batch.weights, clusters)
        if found.firth.any():
            batch.caveat("firth-fit")
        if found.firth.any() and clusters is not None:
            batch.caveat("separated-units")
        return self.results_of(found, batch, partial(self._estimate, found, counts, batch))

    def _estimate(self, found: Fit, counts: Counts, batch: Batch, combination: Array) -> Estimate:
        wald = found.estimate(combination, **batch.setting.options)
        term, effect = Term(counts, combination @ found.root), np.ones(found.n.shape)
        if found.clusters is not None:
            effect = np.maximum(effect, (wald.se / term.se) ** 2)
        unsafe = found.firth | term.is_skewed(effect) if self.interval == "profile" else found.firth
        if not len(sets := np.flatnonzero(unsafe & ~np.isnan(wald.df))):
            return wald
        term, effect, own = term.take(sets), effect[sets], Estimate(*(part[sets] for part in wald))
        if found.clusters is not None:
            effect = np.maximum(effect, self._dispersion(found, batch, combination, sets))
        if self.interval == "profile":
            batch.caveat("profile-likelihood")
            own = term.profiled(own, effect, **batch.setting.options)
        else:
            own = student(own.value, term.se * np.sqrt(effect), own.df, own.n, batch.confidence, batch.side, 0)
        merged = np.array(wald)
        merged[:, sets] = own
        return Estimate(*merged)

    def _dispersion(self, found: Fit, batch: Batch, combination: Array, sets: Array) -> Array:
        """How many rows count as one. Rows without events leave no residuals, so the other rows must say."""
        shape = (len(found.n), len(batch.units))
        weights = np.broadcast_to(floats(1.0 if batch.weights is None else batch.weights), shape)[sets]
        hits = np.nan_to_num(np.broadcast_to(batch["of"], shape)[sets]) * weights
        design = np.nan_to_num(np.broadcast_to(self.design_matrix(batch.items), (*shape, len(combination)))[sets])
        white = design @ found.root[sets]
        odds = climb(white, predicted(design, found.coefficients[sets]), hits, weights)[1]
        influence = predicted(white, combination @ found.root[sets])
        signs = np.sign(influence) * (np.abs(influence) > 1e-7 * np.abs(influence).max(axis=-1, keepdims=True))
        if not (informed := (signs**2 * weights * variance_at(odds)).sum(axis=-1) > 0.01).all():
            signs[~informed] = 1  # the term's own rows are all separated
        codes, units = codes_of(batch.units)
        totals = group_sums(signs * (hits - weights * special.expit(odds)), codes, units)
        expected, sizes = (signs**2 * weights * variance_at(odds)).sum(axis=-1), group_sums(weights, codes, units)
        present = (sizes > 0).sum(axis=-1)
        seen = np.square(totals).sum(axis=-1) / expected * present / np.maximum(present - len(combination), 1)
        # Under complete separation nothing shows that a unit's rows are more than copies.
        return floats(np.where(expected > 0.01, seen, np.square(sizes).sum(axis=-1) / sizes.sum(axis=-1)))
