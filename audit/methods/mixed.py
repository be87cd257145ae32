"""A linear model with a random intercept for each unit, fitted by statsmodels (REML)."""

import warnings
from collections.abc import Iterator
from typing import Any

from audit.expressions.results import COUNT, SPREAD, TEXT
from audit.lazy import np
from audit.methods.numerics.least_squares import Fit, ols
from audit.methods.planning import Setup
from audit.methods.regression import Regression
from audit.methods.samples import Data
from audit.protocol.base import Finding
from audit.tables.arrays import Array, codes_of, data_sets, floats, group_sums, quiet


class Mixed(Regression):
    """A linear model with a random intercept for each unit, fitted by restricted maximum likelihood. Errors are
    clustered on the unit, so they stay valid where slopes also differ between units."""

    gives = {"unit_sd": SPREAD, "residual_sd": SPREAD, "n": COUNT, "fit": TEXT}

    def check(self, setup: Setup) -> Iterator[Finding]:
        if not self.unit and (self.source or setup.imported):
            yield Finding((), "missing-key", "Nothing says which rows share an intercept.", "Name the `unit`.")
        yield from super().check(setup)

    def fit(self, data: Data) -> dict[str, Any]:
        found = random_intercept(self.design_matrix(data.items), data["of"][None], None, data.units)
        spreads = dict(zip(("unit_sd", "residual_sd"), found.spreads or (), strict=True))
        results = {name: values[0] for name, values in (self.results_of(found, data) | spreads).items()}
        return results | {"fit": None if np.isnan(results["fit"]) else "random intercept"}


def _variances(design: Array, values: Array, clusters: Array) -> tuple[float, float]:
    """Of the intercepts and of the residuals."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a variance of 0 is a result, and is warned of
        try:
            fit = MixedLM(values / values.std(), np.linalg.qr(design)[0], clusters).fit(method=["bfgs", "powell"])
        except (np.linalg.LinAlgError, ValueError):
            return np.nan, np.nan
    unit = values.var() if fit.converged else np.nan
    return float(np.asarray(fit.cov_re)[0, 0] * unit), float(fit.scale * unit)


@quiet
def random_intercept(design: Array, values: Array, weights: Array | None, clusters: Array) -> Fit:
    """Generalised least squares at the fitted variances, with clustered errors.

    The model's own Wald errors ignore that the variances were estimated, and that slopes may differ between clusters.
    `r2` has no single meaning here, and is NaN.
    """
    plain = ols(design, values, weights)
    shape = (*plain.n.shape, len(clusters))
    design, values = np.broadcast_to(design, (*shape, design.shape[-1])), np.broadcast_to(floats(values), shape)
    codes, groups = codes_of(clusters)
    between, within = np.full(plain.n.shape, np.nan), np.full(plain.n.shape, np.nan)
    for place, rows, own in data_sets(values, weights):
        if plain.r2[place] < 1 and 1 < len(np.unique(codes[rows])) < len(rows):
            between[place], within[place] = _variances(design[place][rows], own, codes[rows])
    weights = np.broadcast_to(floats(1.0 if weights is None else weights), shape)
    sizes = group_sums(weights, codes, groups)
    share = (1 - (1 + sizes * (between / within)[..., None]) ** -0.5) / sizes

    def whitened(column: Array) -> Array:
        return floats(
            column - (share * group_sums(np.where(weights > 0, weights * column, 0), codes, groups))[..., codes]
        )

    terms = np.stack([whitened(design[..., term]) for term in range(design.shape[-1])], axis=-1)
    fit = ols(terms, whitened(values), weights, codes)
    return fit._replace(r2=between * np.nan, spreads=(np.sqrt(between), np.sqrt(within)))
