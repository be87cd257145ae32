"""Logistic regression, with Firth's fit under separation and the profile likelihood where events are few."""

from functools import partial
from typing import NamedTuple

from audit.lazy import np, special
from audit.methods.numerics.inference import Estimate
from audit.methods.numerics.least_squares import Fit, predicted
from audit.methods.numerics.logit import Counts, logistic_with_counts, variance_at
from audit.methods.numerics.profile import Term, climb
from audit.methods.regression.errors import joint_test
from audit.methods.regression.problem import Problem, Solution
from audit.tables.arrays import Array, codes_of, floats, group_sums


def fit_logistic(problem: Problem) -> Solution:
    group, design = problem.group, problem.design
    weights, shared = group.items.weights, group.items.shares_units
    clusters = group.units if shared and problem.tested else None
    found, counts = logistic_with_counts(design, problem.outcomes, weights, clusters)
    caveats = ["firth-fit"] if found.firth.any() else []
    if found.firth.any() and shared:
        # Copies of separated rows would pass for evidence, so all rows weigh less by one and the same factor.
        caveats.append("separated-units")
        n, effect, sets = found.n, np.ones(found.n.shape), np.flatnonzero(found.firth)
        effect[sets] = _Rows(design, problem, None if weights is None else weights > 0).dispersion(found, sets)
        weights = (np.ones(len(group.units)) if weights is None else weights) / effect[:, None]
        found, counts = logistic_with_counts(design, problem.outcomes, weights, clusters)
        found = found._replace(n=n)
    infer = partial(found.estimate, **group.setting.options)
    if problem.options.interval == "profile":
        infer = partial(_profiled, found, counts, _Rows(design, problem, weights))
    caveats += [] if clusters is None else ["clustered-errors"]
    joint = partial(joint_test, found)
    return Solution(
        found.coefficients, infer, joint, "maximum likelihood", {"r2": found.r2}, found.firth, caveats=caveats
    )


class _Rows(NamedTuple):
    design: Array
    problem: Problem
    weights: Array | None

    def dispersion(self, found: Fit, sets: Array, combination: Array | None = None) -> Array:
        """How many rows count as one, for the whole fit or for a term. Rows that are separated do not show it."""
        shape, terms = (len(found.n), len(self.problem.group.units)), self.design.shape[-1]
        weights = np.broadcast_to(floats(1.0 if self.weights is None else self.weights), shape)[sets]
        hits = np.nan_to_num(np.broadcast_to(self.problem.outcomes, shape)[sets]) * weights
        design = np.nan_to_num(np.broadcast_to(self.design, (*shape, terms))[sets])
        white, signs = design @ found.root[sets], np.ones(hits.shape)
        odds = climb(white, predicted(design, found.coefficients[sets]), hits, weights)[1]
        if combination is not None:
            influence = predicted(white, combination @ found.root[sets])
            signs = np.sign(influence) * (np.abs(influence) > 1e-7 * np.abs(influence).max(axis=-1, keepdims=True))
        codes, units = codes_of(self.problem.group.units)
        totals = group_sums(signs * (hits - weights * special.expit(odds)), codes, units)
        expected, sizes = (signs**2 * weights * variance_at(odds)).sum(axis=-1), group_sums(weights, codes, units)
        present = (sizes > 0).sum(axis=-1)
        seen = np.square(totals).sum(axis=-1) / expected * present / np.maximum(present - terms, 1)
        # Under complete separation nothing shows that a unit's rows are more than copies.
        copies = np.square(sizes).sum(axis=-1) / sizes.sum(axis=-1) if combination is None else 1
        return floats(np.maximum(np.where(expected > 1e-4, seen, copies), 1))


def _profiled(found: Fit, counts: Counts, rows: _Rows, combination: Array) -> Estimate:
    options = rows.problem.group.setting.options
    wald, term = found.estimate(combination, **options), Term(counts, combination @ found.root)
    effect = np.maximum(1, (wald.se / term.se) ** 2)
    if not len(sets := np.flatnonzero((found.firth | term.is_skewed(effect)) & ~np.isnan(wald.df))):
        return wald
    rows.problem.group.caveat("profile-likelihood")
    if found.clusters is not None:
        effect[sets] = np.maximum(effect[sets], rows.dispersion(found, sets, combination))
    results = np.array(wald)
    results[:, sets] = term.take(sets).profiled(Estimate(*results[:, sets]), effect[sets], **options)
    return Estimate(*results)
