"""Logistic regression."""

from functools import partial
from typing import Literal, NamedTuple

from pydantic import Field

from audit.expressions.results import COUNT, DESCRIPTIVE, SHARE, Result
from audit.lazy import np, special
from audit.methods.contract import Want
from audit.methods.numerics.inference import Estimate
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
        design, weights, shared = self.design_matrix(batch.items), batch.weights, batch.items.shares_units
        clusters = batch.units if shared and not batch.setting.estimate_only else None
        found, counts = logistic_with_counts(design, batch["of"], weights, clusters)
        if found.firth.any():
            batch.caveat("firth-fit")
        if found.firth.any() and shared:
            # Copies of separated rows would pass for evidence, so all rows weigh less by one and the same factor.
            batch.caveat("separated-units")
            n, effect, sets = found.n, np.ones(found.n.shape), np.flatnonzero(found.firth)
            effect[sets] = _Rows(design, batch, None if weights is None else weights > 0).dispersion(found, sets)
            weights = (np.ones(len(batch.units)) if weights is None else weights) / effect[:, None]
            found, counts = logistic_with_counts(design, batch["of"], weights, clusters)
            found = found._replace(n=n)
        if self.interval == "wald":
            return self.results_of(found, batch)
        return self.results_of(found, batch, partial(_profiled, found, counts, _Rows(design, batch, weights)))


class _Rows(NamedTuple):
    design: Array
    batch: Batch
    weights: Array | None

    def dispersion(self, found: Fit, sets: Array, combination: Array | None = None) -> Array:
        """How many rows count as one, for the whole fit or for a term. Rows that are separated do not show it."""
        shape, terms = (len(found.n), len(self.batch.units)), self.design.shape[-1]
        weights = np.broadcast_to(floats(1.0 if self.weights is None else self.weights), shape)[sets]
        hits = np.nan_to_num(np.broadcast_to(self.batch["of"], shape)[sets]) * weights
        design = np.nan_to_num(np.broadcast_to(self.design, (*shape, terms))[sets])
        white, signs = design @ found.root[sets], np.ones(hits.shape)
        odds = climb(white, predicted(design, found.coefficients[sets]), hits, weights)[1]
        if combination is not None:
            influence = predicted(white, combination @ found.root[sets])
            signs = np.sign(influence) * (np.abs(influence) > 1e-7 * np.abs(influence).max(axis=-1, keepdims=True))
        codes, units = codes_of(self.batch.units)
        totals = group_sums(signs * (hits - weights * special.expit(odds)), codes, units)
        expected, sizes = (signs**2 * weights * variance_at(odds)).sum(axis=-1), group_sums(weights, codes, units)
        present = (sizes > 0).sum(axis=-1)
        seen = np.square(totals).sum(axis=-1) / expected * present / np.maximum(present - terms, 1)
        # Under complete separation nothing shows that a unit's rows are more than copies.
        copies = np.square(sizes).sum(axis=-1) / sizes.sum(axis=-1) if combination is None else 1
        return floats(np.maximum(np.where(expected > 1e-4, seen, copies), 1))


def _profiled(found: Fit, counts: Counts, rows: _Rows, combination: Array) -> Estimate:
    options = rows.batch.setting.options
    wald, term = found.estimate(combination, **options), Term(counts, combination @ found.root)
    effect = np.maximum(1, (wald.se / term.se) ** 2)
    if not len(sets := np.flatnonzero((found.firth | term.is_skewed(effect)) & ~np.isnan(wald.df))):
        return wald
    rows.batch.caveat("profile-likelihood")
    if found.clusters is not None:
        effect[sets] = np.maximum(effect[sets], rows.dispersion(found, sets, combination))
    results = np.array(wald)
    results[:, sets] = term.take(sets).profiled(Estimate(*results[:, sets]), effect[sets], **options)
    return Estimate(*results)
