"""Binomial, count and gamma models, fitted by glmm, and estimating equations, solved by statsmodels."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from audit.lazy import np, special
from audit.methods.regression.absorbing import demeaned, pyfixest
from audit.methods.regression.linear import least_squares, with_few_events
from audit.methods.regression.problem import ESTIMATED_SCALE, Family, Link, NoFitError, Problem, Solution
from audit.tables.arrays import Array, floats, group_sums

SETTLED = 1e-3  # the most that one more step may move a converged fit, on the scale of the link
OVERDISPERSED = 1.5
DIVERGED = "the fit does not converge, as when a term separates the outcomes or a group has no events"
_CAUSES = {
    "constant_response": "every outcome is the same",
    "too_few_rows": "there are too few rows for the terms",
    "glm_diverged": DIVERGED,
}


class Working(NamedTuple):
    """The linear model that a fit ends in."""

    response: Array  # without the offset
    weights: Array


def check_outcomes(problem: Problem) -> None:
    outcome, family = problem.outcome, problem.options.family
    if family == "binomial" and ((outcome < 0) | (outcome > 1)).any():
        raise NoFitError("an outcome is not a share between 0 and 1")
    if family in ("poisson", "negative-binomial") and (outcome < 0).any():
        raise NoFitError("a count is negative")
    if family == "gamma" and (outcome <= 0).any():
        raise NoFitError("an outcome is not positive, as the gamma family needs")


def call_glmm(problem: Problem, random: str = "", more: Mapping[str, Any] | None = None, nodes: int = 1) -> Any:
    """The formula that glmm gets holds only names that are made up here."""
    import glmm

    columns = {f"x{index}": np.ascontiguousarray(column) for index, column in enumerate(problem.design.T)}
    data, family = {"y": problem.outcome, **columns, **(more or {})}, problem.options.family.replace("-", "")
    keys = {"link": problem.options.link, "weights": problem.weights, "offset": problem.offset, "nagq": nodes}
    with warnings.catch_warnings(action="ignore"):  # the fit keeps them
        try:
            found = glmm.fit(
                data,
                f"y ~ 0 + {' + '.join(columns)}{random}",
                family,
                **keys,
                satterthwaite=problem.tested,
                anova_test="Wald",
            )
        except ValueError as error:
            raise NoFitError(f"the model cannot be fitted: {error!s:.200}") from None
    if not found.converged or found.aliased.any():
        causes = (_CAUSES[each["kind"]] for each in found.warnings if each["kind"] in _CAUSES)
        raise NoFitError(next(causes, "the fit does not converge"))
    return found


def _linked(link: Link, mean: Array) -> tuple[Array, Array]:
    """The linear predictor, and the slope of the mean along it."""
    match link:
        case "logit":
            return special.logit(mean), mean * (1 - mean)
        case "probit":
            return (score := special.ndtri(mean)), np.exp(-(score**2) / 2) / np.sqrt(2 * np.pi)
        case "cloglog":
            return np.log(hazard := -np.log1p(-mean)), hazard * (1 - mean)
        case "log":
            return np.log(mean), mean
        case "inverse":
            return 1 / mean, -(mean**2)
    return mean, np.ones(mean.shape)


def _variance(family: Family, mean: Array, dispersion: float) -> Array | float:
    binomial, spread = mean * (1 - mean), mean + mean**2 / dispersion
    known: dict[Family, Array] = {"binomial": binomial, "poisson": mean, "negative-binomial": spread, "gamma": mean**2}
    return known.get(family, 1.0)


def working(problem: Problem, mean: Array, dispersion: float) -> Working:
    family = problem.options.family
    if family == "binomial":
        mean = mean.clip(1e-12, 1 - 1e-12)
    predictor, slope = _linked(problem.options.link, mean)
    weights = slope**2 / _variance(family, mean, dispersion) * (1.0 if problem.weights is None else problem.weights)
    return Working(predictor - problem.shift + (problem.outcome - mean) / slope, weights)


def decorrelated(columns: Array, codes: Array, ratio: float) -> Array:
    """(columns, rows) whose groups share `ratio` times the variance that each row has alone, made independent."""
    sizes = np.bincount(codes)
    share = (1 - (1 + sizes * ratio) ** -0.5) / sizes
    return floats(columns - (share * group_sums(columns, codes, len(sizes)))[..., codes])


def fit_generalized(problem: Problem) -> Solution:
    family, kind, facts = problem.options.family, "maximum likelihood", {}
    if problem.exchangeable is not None:
        coefficients, mean, facts["correlation"] = _estimating_equations(problem)
        kind, dispersion = "GEE", 1.0
    elif problem.absorbed:
        (coefficients, mean), dispersion = _absorbing_poisson(problem), 1.0
    else:
        found = call_glmm(problem)
        coefficients, mean, dispersion = found.beta, found.fitted, found.dispersion
        facts = {"theta": dispersion} if family == "negative-binomial" else {}
    response, weights = working(problem, mean, dispersion)
    both = demeaned(np.column_stack([response, problem.design]), problem.absorbed, weights).T * np.sqrt(weights)
    if problem.exchangeable is not None:
        both = decorrelated(both, problem.exchangeable, facts["correlation"] / (1 - facts["correlation"]))
    if not np.isfinite(both).all():
        raise NoFitError(DIVERGED)
    design, free_scale = both[1:].T, family in ESTIMATED_SCALE
    if problem.options.errors == "skew-robust" and not free_scale and _like_poisson(problem.outcome, mean):
        problem = replace(problem, options=problem.options._replace(errors="robust"))
    solution = least_squares(problem, design, both[:1], kind, None if free_scale else 1.0)
    require_settled(problem.design, solution.coefficients[0] - coefficients, free_scale)
    solution = replace(solution, facts=facts)
    return solution if free_scale else _allowing_for_few_events(problem, solution, design, mean, dispersion)


def _allowing_for_few_events(
    problem: Problem, solution: Solution, design: Array, mean: Array, dispersion: float
) -> Solution:
    family, (axes, triangle) = problem.options.family, np.linalg.qr(design)
    # The skewness of each row's outcome.
    shapes = {"binomial": 1 - 2 * mean, "poisson": 1, "negative-binomial": 1 + 2 * mean / dispersion}[family]
    shapes = shapes / np.sqrt(_variance(family, mean, dispersion) * (1 if problem.weights is None else problem.weights))

    def skewness(combination: Array) -> tuple[float, float]:
        influence = axes @ np.linalg.solve(triangle.T, combination)
        se = float(np.linalg.norm(influence))
        return se, float(np.nansum((influence / se) ** 3 * shapes))

    return with_few_events(problem, solution, skewness)


def _like_poisson(counts: Array, mean: Array) -> bool:
    """Whether their skew is that of few events, which is allowed for already."""
    return not (counts % 1).any() and bool(np.square(counts - mean).sum() < OVERDISPERSED * mean.sum())


def require_settled(design: Array, step: Array, has_maximum: bool = False) -> None:
    """Where the likelihood has no maximum, a library stops once it is flat, and the next step is as long as ever."""
    if not (np.abs(design @ step).max() < (np.inf if has_maximum else SETTLED)):
        raise NoFitError(DIVERGED)


def _estimating_equations(problem: Problem) -> tuple[Array, Array, float]:
    from statsmodels.genmod import cov_struct, families
    from statsmodels.genmod.generalized_estimating_equations import GEE

    names = {"cloglog": "CLogLog", "inverse": "InversePower"}
    link = getattr(families.links, names.get(problem.options.link, problem.options.link.title()))()
    family, structure = getattr(families, problem.options.family.title())(link), cov_struct.Exchangeable()
    with warnings.catch_warnings(action="ignore"):
        try:
            model = GEE(
                problem.outcome, problem.design, problem.exchangeable, None, family, structure, offset=problem.offset
            )
            found = model.fit(maxiter=200, ctol=1e-8)
        except (ValueError, np.linalg.LinAlgError):
            found = None
    if found is None or not found.converged:
        raise NoFitError(DIVERGED)
    correlation = float(structure.dep_params)
    assert problem.exchangeable is not None
    if not correlation * (np.bincount(problem.exchangeable).max() - 1) > -1 or not correlation < 1:
        raise NoFitError("the rows of a unit have no possible common correlation")
    return found.params, found.fittedvalues, correlation


def _absorbing_poisson(problem: Problem) -> tuple[Array, Array]:
    library = pyfixest()
    import pandas

    slopes = {f"x{index}": column for index, column in enumerate(problem.design.T)}
    effects = {f"g{index}": codes for index, codes in enumerate(problem.absorbed)}
    more = {key: own for key, own in (("weights", problem.weights), ("offset", problem.offset)) if own is not None}
    data = pandas.DataFrame({"y": problem.outcome, **slopes, **effects, **more})
    with warnings.catch_warnings(action="ignore"):
        try:
            found = library.fepois(
                f"y ~ {' + '.join(slopes)} | {' + '.join(effects)}",
                data,
                "iid",
                fixef_rm="none",
                iwls_tol=1e-12,
                iwls_maxiter=100,
                demeaner=library.estimation.MapDemeaner(fixef_tol=1e-10),
                **{key: key for key in more},
            )
        except Exception:  # it has many kinds, with no common base
            raise NoFitError(DIVERGED) from None
    if len(coefficients := found.coef().to_numpy()) < len(slopes):
        raise NoFitError(DIVERGED)
    # It leaves out the levels that have no count, whose rows then weigh nothing.
    mean = np.full(len(data), 1e-100)
    mean[found._data.index] = found.predict(type="response")
    return coefficients, mean
