"""Least squares, with weights and absorbed effects, and the errors of every fit that comes down to it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from audit.lazy import np
from audit.methods.numerics.inference import Estimate, student
from audit.methods.numerics.least_squares import Fit, ols, predicted, robust_ratios
from audit.methods.numerics.skew import Leaning, has_heavy_tails, leaning_sum
from audit.methods.regression.absorbing import degrees_used, demeaned
from audit.methods.regression.errors import joint_test, textbook, wider
from audit.methods.regression.problem import ROBUST, TEXTBOOK, Problem, Solution
from audit.tables.arrays import Array, codes_of, floats, group_sums

MOST_UNDERSTATED = 1.5
FEW_EVENTS = 10


def fit_linear(problem: Problem) -> Solution:
    outcomes = problem.outcomes if problem.offset is None else problem.outcomes - problem.offset
    scale = 1.0 if problem.weights is None else np.sqrt(problem.weights)
    design = problem.design if problem.weights is None else problem.design * floats(scale)[:, None]
    within = demeaned(outcomes.T, problem.absorbed, problem.weights).T * scale
    solution = least_squares(problem, design, within, "least squares")
    if problem.weights is None or problem.absorbed:
        return solution
    unexplained = np.square(within - predicted(design, solution.coefficients)).sum()
    spread = problem.weights @ np.square(outcomes[0] - np.average(outcomes[0], weights=problem.weights))
    return replace(solution, facts={"r2": 1 - unexplained / spread} if np.ptp(outcomes) else {})


def least_squares(
    problem: Problem, design: Array, outcomes: Array, kind: str, scale: float | None = None, units: Array | None = None
) -> Solution:
    """With the errors that the problem asks for.

    Args:
        scale: The residuals' standard deviation, if the model fixes it.
        units: Those of the rows, if these are not the rows of the data.
    """
    group, errors = problem.group, problem.options.errors
    shared, frequencies = group.items.shares_units, group.items.weights
    robust = problem.tested and (errors != "classical" or shared)
    found = ols(design, outcomes, frequencies, (group.units if units is None else units) if robust else None)
    caveats = ["clustered-errors"] if robust and shared and errors not in TEXTBOOK else []
    used = 0 if scale and not robust else degrees_used(problem.absorbed, group.units if robust and shared else None)
    if used and robust and shared and errors not in TEXTBOOK:
        used -= 1
    left = np.where(found.df > used, 1 - used / found.df, np.nan)  # the share of the residuals' freedom
    if robust and errors in TEXTBOOK:
        codes, count = codes_of(group.units)
        present = np.ones((1, len(codes))) if frequencies is None else frequencies
        rows, clusters = (
            np.broadcast_to(part, found.n.shape)
            for part in (present.sum(axis=-1), (group_sums(present, codes, count) > 0).sum(axis=-1))
        )
        found = textbook(found._replace(df=rows - design.shape[-1] - used), errors, rows, clusters, bool(scale))
    elif scale and not robust:
        root = np.linalg.inv(np.linalg.qr(design, mode="r"))[None] * scale
        found = found._replace(root=root, df=np.full(found.n.shape, np.inf))
    elif not robust:
        found = found._replace(root=found.root / np.sqrt(left)[:, None, None], df=found.df * left)
        one_table = group.sample.batch == 1 and frequencies is None and not used
        if problem.tested and one_table and _understates_errors(found, design, outcomes[0]):
            group.caveat("unequal-spread", ratio=MOST_UNDERSTATED)

    def plain(weights: Array) -> Estimate:
        own = found.estimate(weights, **group.setting.options)
        return own if found.clusters is None or not used else _stretched(problem, own, left)

    widened = robust and errors == "skew-robust"
    infer = _skew_robust(problem, found, plain) if widened else plain
    return Solution(found.coefficients, infer, partial(joint_test, found), kind, {"r2": found.r2}, caveats=caveats)


def with_few_events(problem: Problem, solution: Solution, skewness: Callable[[Array], tuple[float, float]]) -> Solution:
    """Wald's interval is too short on one side where a term rests on few events, and so is their sandwich.

    `skewness` gives the model's own error of a sum, and the skewness of its score. Half of that moves Wald's end to
    about the likelihood's.
    """
    if problem.options.errors not in ROBUST:
        return solution

    def infer(weights: Array) -> Estimate:
        plain, (se, own) = solution.infer(weights), skewness(weights)
        skew = floats(own * np.maximum(plain.se / se, 1) / 2)
        floored = plain._replace(se=np.maximum(plain.se, se * (np.abs(skew) > FEW_EVENTS**-0.5 / 2)))
        return wider(Leaning(floored, skew.clip(0), (-skew).clip(0)).estimate(**problem.group.setting.options), plain)

    return replace(solution, infer=infer)


def _stretched(problem: Problem, own: Estimate, left: Array) -> Estimate:
    """The leverages of the design know nothing of the effects that were absorbed."""
    group = problem.group
    return student(own.value, own.se / np.sqrt(left), own.df * left, own.n, group.confidence, group.side, 0)


def _understates_errors(found: Fit, design: Array, values: Array) -> bool:
    one = found._replace(coefficients=found.coefficients[0], root=found.root[0], df=found.df[0])
    return bool((robust_ratios(one, design, values, np.eye(design.shape[-1])) > MOST_UNDERSTATED).any())


def _skew_robust(problem: Problem, found: Fit, robust: Callable[[Array], Estimate]) -> Callable[[Array], Estimate]:
    group, linear, parts = problem.group, found.linear, found.clusters
    assert linear
    assert parts
    weights = group.items.weights
    heavy, perfect = has_heavy_tails(linear.residuals, weights), ~found.root.any(axis=(-1, -2))
    clusters = codes_of(group.units)[0] if group.items.shares_units else None

    def infer(combination: Array) -> Estimate:
        plain, influence = robust(combination), linear.influence(combination)
        if heavy.any():
            wider = np.maximum(parts.jackknife(combination), plain.se if problem.absorbed else 0)
            plain = plain._replace(se=np.where(heavy & (plain.se > 0), wider, plain.se))
        plain = plain._replace(se=np.where(perfect, 0.0, plain.se))
        leaning = leaning_sum(plain, influence, linear.residuals, weights, terms=len(combination), clusters=clusters)
        return leaning.estimate(**group.setting.options)

    return infer
