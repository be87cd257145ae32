"""Least squares, clustered errors, and what all regressions return."""

from typing import NamedTuple

from audit.corrections.marks import mark
from audit.lazy import np
from audit.methods.numerics.exact_product import exact_product
from audit.methods.numerics.inference import Estimate, Side, student
from audit.methods.numerics.summaries import moments
from audit.tables.arrays import ROUNDING, Array, codes_of, floats, group_sums, paired_with_weights, quiet

# A term is redundant if the others explain it to within this share of its size.
COLLINEAR = 1e-10
# An eigenvalue of the information below this share of the largest is lost in rounding.
SINGULAR = 1e-12
MOST_CANCELLED = 1e5


class Basis(NamedTuple):
    """A problem in orthonormal terms, which keeps years or timestamps as accurate as centred values."""

    design: Array  # (..., n, k)
    back: Array  # (..., k, k): turns coefficients of these terms into those of the given ones
    values: Array
    weights: Array  # all 0 in a data set that has no answer
    n: Array


class Clusters(NamedTuple):
    """The parts of Bell and McCaffrey's bias-reduced (CR2) errors, in terms where the information is the identity."""

    root: Array  # (..., k, k): the model's own covariance is root @ root.T
    information: Array  # (..., clusters, k, k)
    inflation: Array  # (I - information) ** -0.5
    scores: Array  # (..., clusters, k)

    def error(self, combination: Array) -> tuple[Array, Array]:
        """The standard error of a sum of terms, and Satterthwaite's degrees of freedom."""
        direction = combination @ self.root
        inflated = np.einsum("...gij,...j->...gi", self.inflation, direction)
        pulled = np.einsum("...gij,...gj->...gi", self.information, inflated)
        shared = np.square(pulled).sum(axis=-1)
        own = (inflated * pulled).sum(axis=-1) - shared
        return _error(direction, (inflated * self.scores).sum(axis=-1), own, shared, pulled.mT @ pulled)

    def jackknife(self, combination: Array) -> Array:
        """The error from leaving out each cluster (CR3)."""
        inflated = np.einsum("...gij,...j->...gi", self.inflation @ self.inflation, combination @ self.root)
        return floats(np.linalg.norm((inflated * self.scores).sum(axis=-1), axis=-1))


class Rows(NamedTuple):
    """The same where each row is a cluster (HC2 and HC3), which needs no matrix for each."""

    root: Array
    white: Array  # (..., n, k): the design in those terms
    weights: Array
    leverage: Array
    inflation: Array  # (1 - leverage) ** -0.5
    residuals: Array

    def error(self, combination: Array) -> tuple[Array, Array]:
        direction = combination @ self.root
        inflated = predicted(self.white, direction) * self.inflation
        whole = self.weights * inflated**2
        shared, products = whole * self.leverage, information(self.white, whole * self.weights)
        return _error(direction, inflated * self.residuals, whole - shared, shared, products)

    def jackknife(self, combination: Array) -> Array:
        parts = predicted(self.white, combination @ self.root) * self.inflation**2 * self.residuals
        return floats(np.linalg.norm(parts, axis=-1))


def _error(direction: Array, parts: Array, own: Array, shared: Array, products: Array) -> tuple[Array, Array]:
    across = np.square(products).sum(axis=(-1, -2)) - np.square(shared).sum(axis=-1)
    df = own.sum(axis=-1) ** 2 / (np.square(own).sum(axis=-1) + across)
    se, size = np.linalg.norm(parts, axis=-1), np.square(direction).sum(axis=-1)
    se = np.where(se < 1e-8 * np.sqrt(size), 0.0, se)
    # What rests on one cluster alone leaves no trace in the residuals, so its error cannot be estimated.
    return np.where(own.sum(axis=-1) > (1 - 1e-6) * size, se, np.nan), df


class Linear(NamedTuple):
    """How a least-squares fit rests on its rows."""

    design: Array  # in the terms of the basis
    inverse: Array  # (..., k, k): from a combination of the given terms to weights on those
    residuals: Array

    def influence(self, combination: Array) -> Array:
        return predicted(self.design, combination @ self.inverse)


class Fit(NamedTuple):
    coefficients: Array  # (..., k)
    root: Array  # the model's own covariance is root @ root.T
    df: Array
    n: Array
    r2: Array
    firth: Array
    clusters: Clusters | Rows | None = None
    linear: Linear | None = None

    @quiet
    def estimate(
        self, combination: Array, *, confidence: float = 0.95, side: Side = "both", null: float = 0.0
    ) -> Estimate:
        """One term, or a weighted sum of terms."""
        combination = floats(combination)
        se, df = np.linalg.norm(combination @ self.root, axis=-1), self.df
        if self.clusters is not None:
            robust, df = self.clusters.error(combination)
            # Separated rows have almost no residuals, which would pass for precision.
            se = np.where(self.firth, np.maximum(se, robust), robust)
        return student(self.coefficients @ combination, se, df, self.n, confidence, side, null)


@quiet
def basis(design: Array, values: Array, weights: Array | None) -> Basis:
    design = floats(design)
    values, weights = paired_with_weights(values, weights)
    terms = design.shape[-1]
    rows = np.broadcast_shapes(design.shape[:-1], values.shape)
    values, weights = np.broadcast_to(values, rows), np.broadcast_to(weights, rows)
    n = weights.sum(axis=-1)
    known: Array = np.asarray(np.isfinite(design).all(axis=-1))
    if not (known.all() and np.isfinite(values).all()):
        usable = known & np.isfinite(values)
        weights = weights * (usable | (weights == 0)).all(axis=-1, keepdims=True)
        design, values = np.where(known[..., None], design, 0.0), np.where(usable, values, 0.0)
    used = np.asarray(weights.any(axis=tuple(range(weights.ndim - 1))) if design.ndim == 2 else weights > 0)
    design = design * used[..., None]
    padded = np.concatenate([design, np.zeros((*design.shape[:-2], terms, terms))], axis=-2)
    triangle = np.linalg.qr(padded, mode="r")
    regular = (np.abs(np.linalg.diagonal(triangle)) > COLLINEAR * np.linalg.norm(triangle, axis=-2)).all(axis=-1)
    back = np.linalg.inv(np.where(regular[..., None, None], triangle, np.eye(terms)))
    # Terms such as a year and its powers nearly cancel, and each processor would round what is left in its own way.
    cancels = (np.linalg.norm(triangle, axis=-2)[..., None] * np.abs(back) > MOST_CANCELLED)[regular].any()
    if cancels:
        mark("cancelling-terms")
    return Basis(
        exact_product(design, back) if cancels else design @ back,
        back,
        values,
        weights if regular.all() else weights * regular[..., None],
        n,
    )


def information(design: Array, weights: Array) -> Array:
    """X'WX."""
    n, terms = design.shape[-2:]
    if design.ndim == 2 and weights.size > n * terms:
        products = (design[:, :, None] * design[:, None, :]).reshape(n, terms * terms)
        return floats(weights @ products).reshape(*weights.shape[:-1], terms, terms)
    return floats((design * weights[..., None]).mT @ design)


def inverse_root(matrix: Array) -> Array:
    """R with R @ R.T the inverse of a symmetric matrix, or NaN if it is singular."""
    sizes, axes = np.linalg.eigh(np.nan_to_num(matrix, posinf=0, neginf=0))
    sizes = np.where(sizes[..., :1] > SINGULAR * sizes[..., -1:], sizes, np.nan)
    return floats(axes / np.sqrt(sizes)[..., None, :])


def predicted(design: Array, coefficients: Array) -> Array:
    return floats(coefficients @ design.T if design.ndim == 2 else (design @ coefficients[..., None])[..., 0])


def projected(design: Array, rows: Array) -> Array:
    """X'r."""
    return predicted(design.mT, rows)


def solved(root: Array, vector: Array) -> Array:
    return predicted(root, projected(root, vector))


def _inflation(leverage: Array) -> Array:
    return np.where(leverage < 1 - 1e-9, 1 / np.sqrt(1 - leverage), 0.0)


def clustered(
    problem: Basis, root: Array, variances: Array | float, residuals: Array, clusters: Array
) -> Clusters | Rows:
    """`root` is the inverse root of the information, for rows of these variances under the model."""
    codes, groups = codes_of(clusters)
    white = np.nan_to_num(problem.design @ root)
    if groups == len(codes):
        weights = problem.weights * variances
        leverage = np.nan_to_num(weights * np.einsum("...i,...i->...", white, white))
        return Rows(problem.back @ root, white, weights, leverage, _inflation(leverage), problem.weights * residuals)
    white = white.mT  # (..., k, n)
    weighted = white * (problem.weights * variances)[..., None, :]
    terms = range(white.shape[-2])
    parts = np.stack([group_sums(np.nan_to_num(weighted * white[..., [i], :]), codes, groups) for i in terms], axis=-2)
    parts = np.moveaxis(parts, -1, -3)
    scores = group_sums(white * (problem.weights * residuals)[..., None, :], codes, groups).mT
    sizes, axes = np.linalg.eigh(parts)
    inflation = (axes * _inflation(sizes)[..., None, :]) @ axes.mT
    return Clusters(problem.back @ root, parts, inflation, scores)


@quiet
def robust_ratios(fit: Fit, design: Array, values: Array, combinations: Array) -> Array:
    """For one unweighted `ols` fit, each combination's HC2 error over its classical one."""
    squares = np.square(values - design @ fit.coefficients)
    variance = squares.sum() / fit.df
    white, directions = design @ (fit.root / np.sqrt(variance)), combinations @ fit.root
    room = 1 - np.einsum("ij,ij->i", white, white)
    spread = information(white, np.where(room > 1e-9, squares / room, 0) / variance)
    return floats(np.sqrt((directions @ spread * directions).sum(axis=-1) / np.square(directions).sum(axis=-1)))


@quiet
def ols(design: Array, values: Array, weights: Array | None = None, clusters: Array | None = None) -> Fit:
    """The design, (n, k) or (..., n, k), includes the intercept."""
    problem = basis(design, values, weights)
    design, back, values, weights, n = problem
    root = inverse_root(information(design, weights))
    coefficients = solved(root, projected(design, weights * values))
    residuals = values - predicted(design, coefficients)
    correction = solved(root, projected(design, weights * residuals))  # wins back what rounding lost
    coefficients, residuals = coefficients + correction, residuals - predicted(design, correction)
    unexplained = (weights * residuals**2).sum(axis=-1)
    perfect = unexplained <= ROUNDING**2 * (weights * values**2).sum(axis=-1)
    unexplained = np.where(perfect, 0.0, unexplained)
    df = n - design.shape[-1]
    scale = np.sqrt(unexplained / df)
    variance = moments(values, weights)[2]
    r2 = np.where(variance > 0, 1 - unexplained / (variance * (n - 1)), np.nan)
    linear = Linear(design, back @ root @ root.mT, residuals)
    root = root * np.where(scale > 0, scale, 1.0)[..., None, None]
    parts = None
    if clusters is not None:
        precision = np.where(scale > 0, scale**-2, np.nan)[..., None]
        parts = clustered(problem, root, precision, residuals * precision, clusters)
    own = back @ root * np.sign(scale)[..., None, None]
    return Fit(predicted(back, coefficients), own, df, n, r2, np.zeros(n.shape, bool), parts, linear=linear)
