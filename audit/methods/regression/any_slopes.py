"""Linear mixed models that glmm cannot state: a random slope apart from its intercept, or without a fixed one.

The criterion is lme4's (Bates and others, 2015), and the degrees of freedom are lmerTest's.
"""

from collections.abc import Callable
from typing import NamedTuple

from audit.lazy import np
from audit.methods.regression.problem import Mixture, NoFitError, Problem
from audit.tables.arrays import Array, floats

STEP = 1e-3  # of finite differences, in parameters of size 1
SINGULAR = 1e-4
MOST_INVERTED = 1500  # random effects. Exact slopes need their dense inverse, so more take finite differences.


class _Solved(NamedTuple):
    determinants: float  # the log of both
    squares: float  # of the penalised residuals
    coefficients: Array
    unscaled: Array  # their covariance, over the residual variance
    effects: Array  # what the random effects add to each row, if wanted
    slopes: Array  # of `determinants` and of `squares` along each parameter, if wanted


class _Criterion:
    """Its parameters are the lower triangles of each term's Cholesky factor, relative to the residual."""

    def __init__(self, problem: Problem) -> None:
        from scipy import sparse

        rows = np.arange(len(problem.outcome))
        self.roots = np.ones(len(rows)) if problem.weights is None else np.sqrt(problem.weights)
        outcome = (problem.outcome - problem.shift) * self.roots
        axes, triangle = np.linalg.qr(problem.design * self.roots[:, None])
        self.back, self.plain = np.linalg.inv(triangle), axes.T @ outcome
        both = np.column_stack([axes, outcome - axes @ self.plain])
        self.sizes = [np.sqrt(np.square(term.design * self.roots[:, None]).mean(axis=0)) for term in problem.random]
        self.levels = [int(term.codes.max()) + 1 for term in problem.random]
        if not all(sizes.all() for sizes in self.sizes):
            raise NoFitError("a random slope is of a term that is always 0")
        effects = (
            sparse.csc_array((column * self.roots / size, (rows, term.codes)))
            for term, sizes in zip(problem.random, self.sizes, strict=True)
            for column, size in zip(term.design.T, sizes, strict=True)
        )
        self.effects = sparse.hstack(list(effects), format="csc")
        self.inner, self.across, self.outer = self.effects.T @ self.effects, self.effects.T @ both, both.T @ both
        self.df = len(rows) - len(triangle)
        self.start = np.concatenate([np.eye(len(own))[np.tril_indices(len(own))] for own in self.sizes])
        # Which parameter stands at each place of the whole factor.
        numbered = zip(self.triangles(np.arange(len(self.start)) + 1), self.levels, strict=True)
        self.pattern = sparse.block_diag([sparse.kron(own, sparse.eye_array(count)) for own, count in numbered], "csc")
        self.pattern.eliminate_zeros()
        self.identity = sparse.eye_array(self.pattern.shape[0], format="csc")

    def triangles(self, parameters: Array) -> list[Array]:
        found = [np.zeros((len(own), len(own))) for own in self.sizes]
        for triangle in found:
            places = np.tril_indices(len(triangle))
            triangle[places], parameters = parameters[: len(places[0])], parameters[len(places[0]) :]
        return found

    def solved(self, parameters: Array, rows: bool = False, slopes: bool = False) -> _Solved:
        from scipy.sparse.linalg import splu

        factor = self.pattern.copy()
        factor.data = parameters[factor.data.astype(np.intp) - 1]
        half = self.inner @ factor
        inner = (factor.T @ half + self.identity).tocsc()
        lower, across = splu(inner, "MMD_AT_PLUS_A", 0), factor.T @ self.across
        modes = lower.solve(across)
        rest = self.outer - across.T @ modes
        unscaled = np.linalg.inv(rest[:-1, :-1])
        shift, changes = unscaled @ rest[:-1, -1], np.empty(0)
        if slopes:
            # Along each place of the factor, and then added up over the places that share a parameter.
            places, left, residual = self.pattern.tocoo(), self.across - half @ modes, np.append(-shift, 1)
            ours, theirs = left[places.row], modes[places.col]
            traces = (half @ np.linalg.inv(inner.toarray()))[places.row, places.col]
            traces -= (ours[:, :-1] @ unscaled * theirs[:, :-1]).sum(axis=1)
            each = traces, -(ours @ residual) * (theirs @ residual)
            changes = 2 * floats([np.bincount(places.data.astype(np.intp) - 1, own) for own in each])
        return _Solved(
            np.log(np.abs(lower.U.diagonal())).sum() - np.linalg.slogdet(unscaled)[1],
            rest[-1, -1] - rest[-1, :-1] @ shift,
            self.back @ (self.plain + shift),
            self.back @ unscaled @ self.back.T,
            self.effects @ (factor @ (modes @ np.append(-shift, 1))) / self.roots if rows else shift[:0],
            changes,
        )

    def sloped(self, parameters: Array) -> _Solved:
        if self.pattern.shape[0] <= MOST_INVERTED:
            return self.solved(parameters, slopes=True)
        slopes = _slopes(lambda near: floats(self.solved(near)[:2]), parameters, STEP / 30)
        return self.solved(parameters)._replace(slopes=slopes.T)

    def profiled(self, parameters: Array) -> tuple[float, Array]:
        """With its slopes."""
        found = self.sloped(parameters)
        value = found.determinants + self.df * np.log(found.squares / self.outer[-1, -1])
        return float(value), found.slopes[0] + self.df * found.slopes[1] / found.squares

    def whole_slopes(self, parameters: Array) -> Array:
        """Before the residual variance is profiled out. Its log is the last parameter."""
        found, precision = self.sloped(parameters[:-1]), np.exp(-parameters[-1])
        return np.append(found.slopes[0] + found.slopes[1] * precision, self.df - found.squares * precision)


def _slopes(function: Callable[[Array], Array], at: Array, size: float = STEP) -> Array:
    steps = np.diag(size * np.maximum(np.abs(at), 0.3))
    return floats([(function(at + step) - function(at - step)) / (2 * step.sum()) for step in steps])


def fit_any_slopes(problem: Problem) -> Mixture:
    from scipy.optimize import minimize

    criterion = _Criterion(problem)
    if not criterion.outer[-1, -1] > 1e-20 * np.square(problem.outcome).sum():
        raise NoFitError("the terms leave no error")
    try:
        best = minimize(criterion.profiled, criterion.start, method="BFGS", jac=True, options={"gtol": 1e-5})
        found = criterion.solved(best.x, rows=True)
        variance = found.squares / criterion.df
        at = np.append(best.x, np.log(variance))
        curvature = _slopes(criterion.whole_slopes, at)
        doubt = 4 * np.linalg.pinv(curvature + curvature.T, 1e-8, hermitian=True)
        changes = _slopes(lambda near: criterion.solved(near[:-1]).unscaled * np.exp(near[-1]), at)
    except (RuntimeError, ValueError, np.linalg.LinAlgError):
        raise NoFitError("the fit does not converge") from None
    if not np.abs(best.jac).max() < 1e-2:
        raise NoFitError("the fit does not converge")
    covariance, triangles = found.unscaled * variance, criterion.triangles(best.x * (np.abs(best.x) > SINGULAR))

    def df(sums: Array) -> float:
        sums = np.atleast_2d(sums)
        variances, axes = np.linalg.eigh(sums @ covariance @ sums.T)
        slopes = np.einsum("si,pij,sj->sp", axes.T @ sums, changes, axes.T @ sums)
        each = 2 * variances**2 / np.einsum("sp,pq,sq->s", slopes, doubt, slopes)
        if len(each) == 1 or each.min() <= 2:
            return float(each[0]) if len(each) == 1 else 2.0
        return float(2 / (1 - len(each) / (each / (each - 2)).sum()))

    factors = (own / sizes[:, None] for own, sizes in zip(triangles, criterion.sizes, strict=True))
    mean = problem.design @ found.coefficients + found.effects + problem.shift
    singular = not all(np.diagonal(own).all() for own in triangles)
    return Mixture(
        found.coefficients, covariance, [own @ own.T * variance for own in factors], variance, mean, singular, df
    )
