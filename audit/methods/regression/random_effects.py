"""Mixed models, fitted by glmm."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from audit.corrections.marks import mark
from audit.lazy import np
from audit.methods.numerics.inference import Estimate, student
from audit.methods.numerics.least_squares import ols
from audit.methods.numerics.skew import Leaning, is_skewed, leaning_mean, leaning_sum
from audit.methods.regression.any_slopes import fit_any_slopes
from audit.methods.regression.errors import wider
from audit.methods.regression.generalized import call_glmm, decorrelated, working
from audit.methods.regression.linear import least_squares
from audit.methods.regression.problem import (
    ESTIMATED_SCALE,
    ROBUST,
    Mixture,
    NoFitError,
    Options,
    Problem,
    Solution,
    Varying,
)
from audit.tables.arrays import Array, codes_of, floats
from audit.tables.columns import constant_within

FEW_TRIALS = 5
NODES = 25
MOSTLY_WITHIN = 0.1  # what is left of a term's squared influence when each group's is added up
FAR_FROM_NORMAL = 0.2  # the skewness of an estimate


class _Levels(NamedTuple):
    """What glmm takes for a categorical column."""

    categories: range
    codes: Array


def _needs_quadrature(problem: Problem) -> bool:
    """Laplace's approximation fails on groups of a few binary outcomes. glmm has quadrature for one random term."""
    (first, *others), trials = (
        problem.random,
        len(problem.outcome) if problem.weights is None else problem.weights.sum(),
    )
    small = not others and first.design.shape[1] == 1 and trials < FEW_TRIALS * (first.codes.max() + 1)
    return bool(small) and problem.options.family == "binomial" and problem.options.errors != "classical"


def _fitted(problem: Problem) -> Mixture:
    formula, columns = "", dict[str, _Levels]()
    for index, term in enumerate(problem.random):
        slopes = [np.flatnonzero((own == problem.design.T).all(axis=1)) for own in term.design.T[1:]]
        if not (term.intercept and all(map(len, slopes))):
            if problem.options.family != "gaussian":
                raise NoFitError("a term that has a random slope does not vary")
            return fit_any_slopes(problem)
        columns[f"g{index}"] = _Levels(range(term.codes.max() + 1), term.codes)
        formula += f" + ({' + '.join(['1', *(f'x{own[0]}' for own in slopes)])} | g{index})"
    found = call_glmm(problem, formula, columns, NODES if _needs_quadrature(problem) else 1)
    if not np.isfinite(found.vcov).all():
        raise NoFitError("the fit gives no standard errors")
    parts = {name: found.stddev_corr(index) for index, (name, _) in enumerate(found.re_groups)}
    ordered = (parts[f"g{index}"] for index in range(len(problem.random)))
    variances = [np.nan_to_num(shape) * np.outer(spread, spread) for spread, shape in ordered]
    covariance = floats(found.vcov).reshape(len(found.beta), -1)

    def df(sums: Array) -> float:
        return float(found.contrast_test(sums)["DenDF"][0])

    return Mixture(found.beta, covariance, variances, found.dispersion, found.fitted, found.singular, df)


def _check_groups(problem: Problem) -> None:
    rows = len(problem.outcome)
    for term in problem.random:
        if not term.codes.any():
            raise NoFitError("a random effect has only one level")
        if problem.options.family in ESTIMATED_SCALE and (term.codes.max() + 1) * term.design.shape[1] >= rows:
            raise NoFitError("there are no more rows than random effects, so these cannot be told from the residuals")


def fit_mixed(problem: Problem) -> Solution:
    _check_groups(problem)
    found, group, options = _fitted(problem), problem.group, problem.options
    gaussian = options.family == "gaussian"

    @cache
    def linearised() -> Problem:
        response, weights = working(problem, found.mean, found.dispersion)
        linear = Options("gaussian", "identity", options.errors if options.errors in ROBUST else "robust")
        return replace(problem, options=linear, outcomes=response[None], weights=weights, offset=None)

    # Wald's z ignores that the variances were estimated, and too low. The linear model that the fit ends in does not.
    wald = not gaussian and options.errors == "classical"
    reference = found if gaussian or wald or not problem.tested else _fitted(linearised())

    def spread(sums: Array) -> tuple[Array, float, float]:
        """The sums' covariance, how many times larger it is taken to be, and its degrees of freedom."""
        own, other = (sums @ each.covariance @ sums.T for each in (found, reference))
        return own, max(1, np.trace(np.linalg.solve(own, other)) / len(sums)), np.inf if wald else reference.df(sums)

    def infer(weights: Array) -> Estimate:
        variance, times, df = spread(weights[None])
        value, se, n = floats([weights @ found.coefficients]), np.sqrt(variance[0]), floats([len(problem.outcome)])
        own = student(value, se * np.sqrt(times), floats([df]), n, group.confidence, group.side, 0)
        own = own._replace(se=se, z=value / se)
        return _for_skew(problem, found, weights, own) if gaussian and options.errors == "satterthwaite" else own

    def joint(sums: Array, _: object) -> tuple[Array, Array]:
        values, (covariance, times, df) = sums @ found.coefficients, spread(sums)
        return floats([values @ np.linalg.solve(covariance * times, values) / len(sums)]), floats([df])

    facts = {
        name: np.sqrt(variance)
        for term, variances in zip(problem.random, found.variances, strict=True)
        for name, variance in zip(term.results, np.diagonal(variances), strict=True)
        if name
    }
    facts |= {"residual_sd": np.sqrt(found.dispersion)} if gaussian else {"theta": found.dispersion}
    kind = "restricted maximum likelihood" if gaussian else "quadrature" if _needs_quadrature(problem) else "Laplace"
    solution = Solution(found.coefficients[None], infer, joint, kind, facts, singular=found.singular)
    if not problem.tested or (options.errors not in ROBUST and _holds_units(problem)):
        return solution
    return _clustered(linearised(), found, solution, found.dispersion if options.family in ESTIMATED_SCALE else 1.0)


def _for_skew(problem: Problem, found: Mixture, weights: Array, own: Estimate) -> Estimate:
    """Where skewed residuals are too few for the estimate to be near normal, its interval leans as in `ols`."""
    residuals = problem.outcome - problem.design @ found.coefficients - problem.shift
    influence = np.linalg.lstsq(problem.design.T, weights)[0]
    _, left, right = leaning_sum(own, influence[None], residuals[None], None, terms=len(weights))
    for term in problem.random:
        net, gross = (np.square(np.bincount(term.codes, each)).sum() for each in (influence, np.abs(influence)))
        if net > MOSTLY_WITHIN * gross:
            continue
        # A skewed effect within groups can hide behind the groups' own levels, but shows in what each adds.
        parts = np.bincount(term.codes, influence * residuals)[None]
        groups = leaning_mean(parts)
        if is_skewed(parts - parts.mean(), None).any() and ((groups.left > left) | (groups.right > right)).any():
            mark("skewed-groups")
            left, right = np.maximum(left, groups.left), np.maximum(right, groups.right)
    if max(left.max(), right.max()) < FAR_FROM_NORMAL:
        return own
    problem.group.caveat("skewed-residuals")
    return Leaning(own, left, right).estimate(**problem.group.setting.options)


def _holds_units(problem: Problem) -> bool:
    """Whether each unit is one row, or has a random intercept of its own."""
    units, count = codes_of(problem.group.units)
    shared = (term.codes for term in problem.random if term.intercept and term.codes.max() + 1 == count)
    return count == len(units) or any(constant_within(codes, units, count) for codes in shared)


def _clustered(linear: Problem, found: Mixture, own: Solution, scale: float) -> Solution:
    """Errors that hold whatever else the rows of a unit share."""
    assert linear.weights is not None
    roots, first = np.sqrt(linear.weights), linear.random[0]
    design, outcome = linear.design * roots[:, None], linear.outcome * roots
    one_intercept = len(linear.random) == 1 and first.intercept and first.design.shape[1] == 1
    within_units = constant_within(linear.group.units, first.codes, first.codes.max() + 1)
    if one_intercept and within_units and (roots == 1).all():
        both = decorrelated(np.vstack([outcome, design.T]), first.codes, found.variances[0][0, 0] / scale)
        robust = least_squares(linear, both[1:].T, both[:1], own.kind)
        return replace(own, infer=robust.infer, joint=robust.joint, caveats=robust.caveats)
    # The estimate is that of two-stage least squares, with the design over its covariance as the instruments.
    instruments = _over_covariance(design, linear.random, [each / scale for each in found.variances], roots)
    fitted = instruments @ ols(instruments, design.T).coefficients.T
    robust = least_squares(linear, fitted, (outcome - (design - fitted) @ found.coefficients)[None], own.kind)

    def infer(weights: Array) -> Estimate:
        model, other = own.infer(weights), robust.infer(weights)
        se, df = np.maximum(model.se, other.se), np.minimum(model.df, other.df)
        both = student(model.value, se, df, model.n, linear.group.confidence, linear.group.side, 0)
        return wider(wider(both, model), other)

    def joint(sums: Array, _: object) -> tuple[Array, Array]:
        statistic, df = np.minimum(own.test(sums), robust.test(sums))
        return statistic, df

    return replace(own, infer=infer, joint=joint, caveats=robust.caveats)


def _over_covariance(design: Array, random: Sequence[Varying], variances: Sequence[Array], roots: Array) -> Array:
    """The inverse of I + Z G Z' times the design, by Woodbury's identity."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    blocks = []
    for term, variance in zip(random, variances, strict=True):
        sizes, axes = np.linalg.eigh(variance)
        for effect in (term.design @ (axes * np.sqrt(sizes.clip(0)))).T:
            blocks.append(sparse.csc_array((effect * roots, (np.arange(len(design)), term.codes))))
    effects = sparse.hstack(blocks, format="csc")
    inner = sparse.csc_array(effects.T @ effects + sparse.eye_array(effects.shape[1]))
    return floats(design - effects @ splu(inner).solve(effects.T @ design))
