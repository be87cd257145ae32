"""Two-stage least squares, with intervals that hold however weak the instruments are."""

from dataclasses import replace

from audit.lazy import np
from audit.methods.numerics.inference import Estimate, critical, opened, student, tail
from audit.methods.numerics.least_squares import ols
from audit.methods.regression.absorbing import demeaned
from audit.methods.regression.aliasing import aliasing
from audit.methods.regression.errors import wider
from audit.methods.regression.linear import least_squares
from audit.methods.regression.problem import ROBUST, NoFitError, Problem, Solution
from audit.tables.arrays import Array

WEAK = 10  # Staiger and Stock's bar for the first stage's F
KIND = "two-stage least squares"


def fit_two_stage(problem: Problem) -> Solution:
    assert problem.instruments is not None
    roots = np.ones((1, 1)) if problem.weights is None else np.sqrt(problem.weights)[:, None]
    outcome = problem.outcome - problem.shift
    outcome = (demeaned(outcome[:, None], problem.absorbed, problem.weights) * roots)[:, 0]
    design, instruments = problem.design * roots, problem.instruments * roots
    first = ols(instruments, design.T)
    fitted = instruments @ first.coefficients.T
    if not (np.isfinite(fitted).all() and aliasing(fitted, np.linalg.norm(design, axis=0)).kept.all()):
        raise NoFitError("the instruments are too few, or do not move the terms that they stand for")
    second = ols(fitted, outcome)
    working = outcome - (design - fitted) @ second.coefficients
    solution = replace(least_squares(problem, fitted, working[None], KIND), facts={})
    if not problem.tested:
        return solution
    robust = problem.options.errors in ROBUST
    plain = replace(problem, options=problem.options._replace(errors="robust")) if robust else problem
    strength = _first_stage_f(plain, design, instruments, np.asarray(first.root.any(axis=(1, 2))))
    caveats = [*solution.caveats, *(() if strength >= WEAK else ["weak-instruments"])]
    solution = replace(solution, facts={"first_stage_f": strength}, caveats=caveats)

    def infer(weights: Array) -> Estimate:
        direction = second.root @ (weights @ second.root)
        moved = (design - fitted) @ direction / (weights @ direction)
        wald = solution.infer(weights)
        if not np.isfinite(wald.p).all():
            return wald
        each = (least_squares(plain, fitted, (working + sign * wald.se * moved)[None], KIND) for sign in (-1, 0, 1))
        return wider(wald, _anderson_rubin(problem, wald, [own.infer(weights).se ** 2 for own in each]))

    return replace(solution, infer=infer) if robust else solution


def _anderson_rubin(problem: Problem, wald: Estimate, variances: list[Array]) -> Estimate:
    """Each value is tested with the residuals that it would leave, so the variance is a parabola in it.

    `variances` are at one error above the estimate, at the estimate, and at one error below it.
    """
    group, (above, middle, below) = problem.group, variances
    slope, bend = (below - above) / (2 * wald.se), (above + below - 2 * middle) / (2 * wald.se**2)
    bar = critical(wald.df, tail(group.confidence, group.side)) ** 2
    room = 1 - bar * bend
    centre, reach = bar * slope / (2 * room), np.sqrt((bar * slope) ** 2 + 4 * room * bar * middle) / (2 * room)
    low, high = (np.where(room > 0, wald.value - centre + sign * reach, sign * np.inf) for sign in (-1, 1))
    low, high = opened(low, high, group.side)
    # The first stage's own t bounds the evidence, so that `p` agrees with an interval that has no ends.
    at_zero = np.sqrt(np.maximum(middle + slope * wald.value + bend * wald.value**2, bend * wald.value**2))
    return student(wald.value, at_zero, wald.df, wald.n, group.confidence, group.side, 0)._replace(low=low, high=high)


def _first_stage_f(problem: Problem, design: Array, instruments: Array, own: Array) -> float:
    """The least F of the excluded instruments. `own` marks the columns of the design that are not instruments too."""
    stacked = np.column_stack([design[:, ~own], instruments])
    stacked = stacked[:, aliasing(stacked, np.linalg.norm(stacked, axis=0)).kept]
    excluded = np.eye(stacked.shape[1])[(~own).sum() :]
    stages = (least_squares(problem, stacked, column[None], KIND) for column in design.T[own])
    return float(np.min([stage.test(excluded)[0][0] for stage in stages], initial=np.inf))
