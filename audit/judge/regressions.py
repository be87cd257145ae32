"""What the regression methods share: the design matrix, clusters, terms and contrasts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from audit.expressions.syntax import parse
from audit.judge.samples import Items, Results, Sample, Setting
from audit.methods.endpoints import TERM_RESULTS, Ols, Regression
from audit.methods.regression import Fit, robust_ratios
from audit.protocol.typecheck import contrast_weights
from audit.tables.arrays import Array, codes_of, group_sums
from audit.tables.columns import Column

FIRTH = "Firth"
MOST_UNDERSTATED = 1.5
UNEQUAL_SPREAD = f"Robust errors are over {MOST_UNDERSTATED} times these, so consider `errors: robust`."


def _one_observation_each(units: Array, weights: Array | None, chosen: Array) -> Array:
    """In the chosen data sets, shares out each unit's weight among its rows."""
    codes, count = codes_of(units)
    weights = np.ones((1, len(units))) if weights is None else weights
    return np.where(chosen[:, None], weights / np.maximum(group_sums(weights > 0, codes, count), 1)[:, codes], weights)


def fitted(
    endpoint: Regression,
    sample: Sample,
    setting: Setting,
    kernel: Callable[..., Fit],
    label: str,
    models_units: bool = False,
) -> Results:
    terms = ["intercept", *endpoint.terms]
    sums = {term: {term: 1.0} for term in terms}
    sums |= {name: contrast_weights(parse(source), terms) for name, source in endpoint.contrasts.items()}
    combinations = {name: np.array([weights.get(term, 0) for term in terms]) for name, weights in sums.items()}

    robust = isinstance(endpoint, Ols) and endpoint.errors == "robust"

    def fit(_: int, items: Items) -> dict[str, Any]:
        columns = [np.ones((1, len(items.rows))), *(items.inputs[f"terms.{term}"] for term in endpoint.terms)]
        design = np.stack(np.broadcast_arrays(*columns), axis=-1)
        clustered = models_units or (not setting.estimate_only and (robust or items.shares_units))
        design, clusters = design[0] if len(design) == 1 else design, items.units if clustered else None
        found = kernel(design, items.values, items.weights, clusters)
        if reweighted := found.firth.any() and items.shares_units:
            # Separated rows leave no residuals to show that they repeat each other.
            trials = items.units if endpoint.unit or sample.source.trials is None else sample.source.trials[items.rows]
            weights = _one_observation_each(trials, items.weights, found.firth)
            found = kernel(design, items.values, weights, clusters)._replace(n=found.n)
        classical = isinstance(endpoint, Ols) and not (clustered or setting.estimate_only)
        understated = False
        if classical and sample.batch == 1 and items.weights is None:
            one = found._replace(coefficients=found.coefficients[0], root=found.root[0], df=found.df[0])
            ratios = robust_ratios(one, design, items.values[0], np.stack(list(combinations.values())))
            understated = bool((ratios > MOST_UNDERSTATED).any())
        solved = ~np.isnan(found.coefficients).any(axis=-1)
        results = {"n": found.n, "r2": found.r2, "fit": np.where(solved, found.firth, np.nan)}
        results |= zip(("unit_sd", "residual_sd"), found.spreads or (), strict=False)
        for name, combination in combinations.items():
            results[f"{name}.value"] = found.coefficients @ combination
            if not setting.estimate_only:
                estimate = found.estimate(combination, **setting.options)
                results |= {f"{name}.{result}": getattr(estimate, result) for result in TERM_RESULTS}
        for applies, note in (
            (clustered and items.shares_units, "Errors are clustered on units: CR2, with Satterthwaite's t."),
            (understated, UNEQUAL_SPREAD),
            (found.firth.any(), "The data are separated, so the fit is Firth's."),
            (reweighted, "In Firth's fit the records of a unit weigh as one observation."),
            (not solved.all(), "There is no fit where terms are collinear or rows are too few."),
        ):
            sample.notes.extend([note] if applies else [])
        return results

    results = sample.per_data_set(fit) if models_units else sample.per_group(fit)
    return {
        **results,
        "fit": Column(results.get("fit", np.full((1, sample.groups.size), np.nan)), "text", (label, FIRTH)),
    }
