"""Models of an order: of categories, or of the times of events. statsmodels fits them."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from audit.lazy import np, special
from audit.methods.numerics.least_squares import predicted
from audit.methods.regression.generalized import DIVERGED, require_settled
from audit.methods.regression.linear import least_squares, with_few_events
from audit.methods.regression.problem import NoFitError, Problem, Solution
from audit.tables.arrays import Array, codes_of, floats, group_sums, rows_by_group
from audit.tables.columns import group_ids

MOST_CATEGORIES = 30


class _Rows(NamedTuple):
    scores: Array
    information: Array
    outcomes: Array  # what each row's own outcome adds to the score


def _maximum(fit: Callable[[], Any]) -> Array:
    with warnings.catch_warnings(action="ignore"):
        try:
            found = floats(fit().params)
        except (ValueError, np.linalg.LinAlgError):
            raise NoFitError(DIVERGED) from None
    if not np.isfinite(found).all():
        raise NoFitError(DIVERGED)
    return found


def _solution(problem: Problem, sizes: Array, estimates: Array, rows: _Rows, kind: str) -> Solution:
    """From each unit's score and information, as least squares on rows that have the same.

    The estimates are of the design over its `sizes`, and then of any thresholds.
    """
    scores, information = (_of_units(part, problem.group.units) for part in rows[:2])
    if not np.isfinite(information).all():
        raise NoFitError(DIVERGED)
    width, own = len(estimates), len(sizes)
    values, axes = np.linalg.eigh(information)
    roots = np.sqrt(np.where(values > 1e-13 * values.max(), values, 0))
    design = (axes * roots[:, None, :]).mT.reshape(-1, width)
    residuals = np.where(roots > 0, predicted(axes.mT, scores) / roots, 0).ravel()
    sizes = np.concatenate([sizes, np.ones(width - own)])
    outcome, units = design @ estimates + residuals, np.arange(len(scores)).repeat(width)
    found = least_squares(replace(problem, absorbed=()), design * sizes, outcome[None], kind, 1.0, units)
    require_settled(problem.design, (found.coefficients[0] - estimates / sizes)[:own])

    def padded(weights: Array) -> Array:
        return np.concatenate([weights, np.zeros((*weights.shape[:-1], width - own))], axis=-1)

    inverse = np.linalg.inv(information.sum(axis=0))

    def skewness(weights: Array) -> tuple[float, float]:
        parts = rows.outcomes @ (direction := inverse @ (padded(weights) / sizes))
        return float(direction @ (padded(weights) / sizes)) ** 0.5, (parts**3).sum() / (parts**2).sum() ** 1.5

    solution = replace(
        found,
        coefficients=found.coefficients[:, :own],
        infer=lambda weights: found.infer(padded(weights)),
        joint=lambda sums, infer: found.joint(padded(sums), lambda weights: infer(weights[:own])),
        facts={},
    )
    return with_few_events(problem, solution, skewness)


def _of_units(values: Array, units: Array) -> Array:
    """Sums over the first axis."""
    return np.moveaxis(group_sums(np.moveaxis(values, 0, -1), *codes_of(units)), -1, 0)


def _outer(a: Array, b: Array) -> Array:
    return floats(a[:, :, None] * b[:, None, :])


def fit_ordinal(problem: Problem) -> Solution:
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    ranks, count = codes_of(problem.outcome)
    if not 1 < count <= MOST_CATEGORIES:
        raise NoFitError("every outcome is the same" if count == 1 else f"there are over {MOST_CATEGORIES} categories")
    sizes, link = problem.design.std(axis=0), problem.options.link
    design, width = problem.design / sizes, len(sizes)
    # How each parameter moves the lower and the upper end of a row's category.
    moves = np.stack([np.column_stack([-design, np.eye(count + 1)[ranks + side, 1:-1]]) for side in (0, 1)])
    model = OrderedModel(ranks, design, offset=problem.offset, distr=link, hasconst=False)

    def pulls_at(parameters: Array) -> tuple[Array, Array]:
        """The slope of each row's log-likelihood in both ends, and that of the log of the density there."""
        cuts = model.transform_threshold_params(parameters)
        ends = cuts[np.stack([ranks, ranks + 1])] - design @ parameters[:width]
        ends -= problem.shift
        if link == "logit":
            below = special.expit(ends)
            density, bend = below * (1 - below), 1 - 2 * below
        else:
            below, density = special.ndtr(ends), np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi)
            bend = -np.nan_to_num(ends, posinf=0, neginf=0)
        return density / (below[1] - below[0]) * [[-1], [1]], bend

    def score(parameters: Array) -> Array:
        """Its thresholds are the first one, and the logs of the steps from there."""
        total = np.einsum("sn,snk->k", pulls_at(parameters)[0], moves)
        steps = np.append(1, np.exp(parameters[width + 1 :]))
        return np.concatenate([total[:width], total[width:][::-1].cumsum()[::-1] * steps])

    # statsmodels' own cumulative distributions and numerical derivatives are far slower.
    model.cdf, model.score = special.expit if link == "logit" else special.ndtr, score
    found = _maximum(lambda: model.fit(method="bfgs", maxiter=2000, gtol=1e-8, disp=False, skip_hessian=True))
    pulls, bend = pulls_at(found)
    scores = np.einsum("sn,snk->nk", pulls, moves)
    information = _outer(scores, scores) - np.einsum("sn,sni,snj->nij", pulls * bend, moves, moves)
    estimates = np.concatenate([found[:width], model.transform_threshold_params(found)[1:-1]])
    return _solution(problem, sizes, estimates, _Rows(scores, information, scores), "maximum likelihood")


def fit_cox(problem: Problem) -> Solution:
    from statsmodels.duration.hazard_regression import PHReg

    events, times = problem.events, problem.outcome
    assert events is not None
    if not events.any():
        raise NoFitError("there are no events")
    if events.all() and not np.ptp(times):
        raise NoFitError("every outcome is the same")
    if (times < 0).any():
        raise NoFitError("a time is negative")
    sizes, strata = problem.design.std(axis=0), group_ids(problem.absorbed, len(times))[0]
    design, offset = problem.design / sizes, np.zeros(len(times)) if problem.offset is None else problem.offset
    found = _maximum(lambda: PHReg(times, design, events, strata=strata, offset=offset, ties="efron").fit())
    risks, width = np.exp(design @ found + offset), len(sizes)
    scores, own = np.zeros((2, *design.shape))
    information = np.zeros((len(design), width, width))
    for rows in rows_by_group(strata):
        if events[rows].any():
            scores[rows], information[rows], own[rows] = _efron(
                times[rows], events[rows] == 1, design[rows], risks[rows]
            )
    solution = _solution(problem, sizes, found, _Rows(scores, information, own), "partial likelihood")
    return replace(solution, facts={"events": events.sum()})


def _efron(times: Array, died: Array, design: Array, risks: Array) -> _Rows:
    """statsmodels' own score residuals ignore how ties are treated."""
    moment, moments = codes_of(times)
    step = np.sort(moment[died])  # each event is one step
    tied = np.bincount(step, minlength=moments)
    gone = (np.arange(len(step)) - np.searchsorted(step, step)) / tied[step]  # the share of its ties before it

    def at_risk(values: Array) -> Array:
        later = group_sums(values, moment, moments)[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return floats(later[..., step] - gone * group_sums(values * died, moment, moments)[..., step])

    def exposure(values: Array) -> Array:
        """Of each row, to values that have the steps on their last axis."""
        until = group_sums(values, step, moments).cumsum(axis=-1)[..., moment]
        own = risks * (until - died * group_sums(values * gone, step, moments)[..., moment])
        return np.moveaxis(floats(own), -1, 0)

    hazards = 1 / at_risk(risks)
    centres = at_risk(design.T * risks) * hazards
    expected, centred = exposure(hazards), exposure(centres * hazards)
    own = (group_sums(centres, step, moments) / np.maximum(tied, 1)).T[moment]
    apart = design * expected[:, None] - centred
    information = _outer(apart, design) - _outer(design, centred) + exposure(centres[:, None] * centres * hazards)
    events = died[:, None] * (design - own)
    return _Rows(events - apart, information, events)
