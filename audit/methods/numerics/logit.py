"""Logistic regression by maximum likelihood, or by Firth's penalty where separation leaves no maximum."""

from typing import NamedTuple

from audit.lazy import np, special
from audit.methods.numerics.least_squares import Fit, basis, clustered, information, inverse_root, predicted, projected
from audit.tables.arrays import Array, floats, group_sums, quiet

CONVERGED = 1e-9
PLAIN_STEPS = 12  # Newton's method needs fewer unless the data are separated, or nearly so
MOST_STEPS = 500
LONGEST_STEP = 5.0  # in log odds


class Counts(NamedTuple):
    """The data of a batch of fits, with like rows joined. Each is (sets, rows)."""

    design: Array  # and k terms, in coordinates where the fit's information is the identity
    hits: Array
    trials: Array
    odds: Array  # the fitted log odds

    def take(self, sets: Array) -> "Counts":
        return Counts(*(part[sets] for part in self))


def _rows(design: Array, sets: Array) -> Array:
    return design if design.ndim == 2 else design[sets]


def log_likelihood(odds: Array, hits: Array, trials: Array) -> Array:
    shortfall = np.maximum(odds, 0) * (trials - hits) + np.maximum(-odds, 0) * hits
    return floats(-(shortfall + trials * np.log1p(np.exp(-np.abs(odds)))).sum(axis=-1))


def variance_at(odds: Array) -> Array:
    small = np.exp(-np.abs(odds))
    return floats(small / (1 + small) ** 2)


def _objective(design: Array, odds: Array, hits: Array, trials: Array, firth: bool) -> Array:
    penalty = np.linalg.slogdet(information(design, trials * variance_at(odds)))[1] / 2 if firth else 0.0
    return floats(log_likelihood(odds, hits, trials) + penalty)


def _maximise(design: Array, hits: Array, trials: Array, firth: bool, steps: int) -> Array:
    """Newton's method from zero, for (sets, rows) of counts. NaN where it has not converged."""
    found = np.full((len(hits), design.shape[-1]), np.nan)
    sets, coefficients = np.arange(len(hits)), np.zeros(found.shape)
    odds = np.zeros(hits.shape)
    height = _objective(design, odds, hits, trials, firth)
    for _ in range(steps):
        chance, variance = special.expit(odds), variance_at(odds)
        residuals = hits * special.expit(-odds) - (trials - hits) * chance
        matrix = information(design, trials * variance)
        if firth:
            leverage = trials * variance * np.square(design @ inverse_root(matrix)).sum(axis=-1)
            residuals += leverage * (0.5 - chance)
            matrix = information(design, (trials + leverage) * variance)
        regular = np.linalg.slogdet(matrix)[1] > -np.inf
        matrix[~regular] = np.eye(matrix.shape[-1])
        step = np.linalg.solve(matrix, projected(design, residuals)[..., None])[..., 0]
        moves = np.abs(predicted(design, step) * (trials > 0))
        length = moves.max(axis=-1, initial=0)
        done = regular & (moves <= CONVERGED * (1 + np.abs(odds))).all(axis=-1)
        found[sets[done]] = (coefficients + step)[done]
        going = regular & ~done & np.isfinite(length)
        if not going.any():
            break
        step *= np.minimum(1, np.maximum(LONGEST_STEP, np.abs(odds).max(axis=-1)) / length)[:, None]
        design = _rows(design, going)
        sets, coefficients, step, hits, trials, height = (
            part[going] for part in (sets, coefficients, step, hits, trials, height)
        )
        for _ in range(30):
            odds = predicted(design, coefficients + step)
            reached = _objective(design, odds, hits, trials, firth)
            fell = ~(reached >= height - 1e-9 * (1 + np.abs(height)))
            if not fell.any():
                break
            step[fell] /= 2
        coefficients, height = coefficients + step, reached
    return found


def separated(design: Array, hits: Array, trials: Array) -> bool:
    """Whether some direction raises the likelihood for ever, completely or but for ties (Konis's linear program)."""
    from scipy.optimize import linprog

    signed = np.concatenate([design[hits > 0], -design[hits < trials]])
    signed = signed / np.linalg.norm(signed, axis=-1, keepdims=True).clip(1e-300)
    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(signed)), bounds=(-1, 1))
    return best.fun is not None and -best.fun > 1e-6


def _fit(design: Array, hits: Array, trials: Array) -> tuple[Array, Array]:
    """The coefficients, and where they are Firth's."""
    regular = ~np.isnan(inverse_root(information(design, trials))[:, 0, 0])
    coefficients, firth = np.full((len(hits), design.shape[-1]), np.nan), np.zeros(len(hits), bool)

    def refit(sets: Array, penalised: bool, steps: int) -> None:
        if sets.any():
            coefficients[sets] = _maximise(_rows(design, sets), hits[sets], trials[sets], penalised, steps)

    # Along a separating direction Newton's steps never shrink, so convergence proves that there is none.
    refit(regular, False, PLAIN_STEPS)
    doubtful = regular & np.isnan(coefficients[:, 0])
    known: dict[bytes, bool] = {}
    for index in np.flatnonzero(doubtful):
        rows = design if design.ndim == 2 else design[index]
        pattern = rows.tobytes() + (hits[index] > 0).tobytes() + (hits[index] < trials[index]).tobytes()
        if pattern not in known:
            known[pattern] = separated(rows, hits[index], trials[index])
        firth[index] = known[pattern]
    refit(doubtful & ~firth, False, MOST_STEPS)
    refit(firth, True, MOST_STEPS)
    return coefficients, firth


def _distinct_rows(design: Array) -> tuple[Array, Array]:
    """One row of each kind, and each row's kind. Faster than `np.unique` along an axis."""
    order = np.lexsort(design.T)
    fresh = np.ones(len(design), bool)
    fresh[1:] = (design[order[1:]] != design[order[:-1]]).any(axis=-1)
    kinds = np.empty(len(design), np.intp)
    kinds[order] = fresh.cumsum() - 1
    return design[order[fresh]], kinds


@quiet
def logistic_with_counts(
    design: Array, values: Array, weights: Array | None, clusters: Array | None
) -> tuple[Fit, Counts]:
    """Values are 0 or 1, and the design includes the intercept. `r2` is McFadden's."""
    problem = basis(design, values, weights)
    batch, terms = problem.n.shape, problem.design.shape[-1]
    shape = (problem.n.size, problem.values.shape[-1])
    hits, trials = (problem.weights * problem.values).reshape(shape), problem.weights.reshape(shape)
    if problem.design.ndim == 2:
        rows, kinds = _distinct_rows(problem.design)
        hits, trials = group_sums(hits, kinds, len(rows)), group_sums(trials, kinds, len(rows))
    else:
        rows = problem.design.reshape(*shape, terms)
    coefficients, firth = _fit(rows, hits, trials)
    odds = predicted(rows, coefficients)
    root = inverse_root(information(rows, trials * variance_at(odds)))
    all_hits, n = hits.sum(axis=-1), trials.sum(axis=-1)
    baseline = special.xlogy(all_hits, all_hits / n) + special.xlogy(n - all_hits, 1 - all_hits / n)
    r2 = np.where(baseline < 0, 1 - log_likelihood(odds, hits, trials) / baseline, np.nan).reshape(batch)
    counts, root = Counts(rows @ root, hits, trials, odds), root.reshape(*batch, terms, terms)
    coefficients, firth = coefficients.reshape(*batch, terms), firth.reshape(batch)
    parts = None
    if clusters is not None:
        odds = predicted(problem.design, coefficients)
        parts = clustered(problem, root, variance_at(odds), problem.values - special.expit(odds), clusters)
    df = np.full(batch, np.inf)
    return Fit(predicted(problem.back, coefficients), problem.back @ root, df, problem.n, r2, firth, parts), counts
