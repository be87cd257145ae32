"""Errors and joint tests of a least-squares fit. Every family comes down to one, on its working response."""

from collections.abc import Callable

from audit.lazy import np
from audit.methods.numerics.inference import Estimate
from audit.methods.numerics.least_squares import Clusters, Fit, Rows, predicted
from audit.methods.regression.problem import TEXTBOOK, Errors
from audit.tables.arrays import Array, floats


def _contributions(clusters: Clusters | Rows, sums: Array, inflations: int) -> Array:
    """What each cluster adds to the error of each sum, as (batch, clusters, sums)."""
    directions = (sums @ clusters.root).mT
    if isinstance(clusters, Rows):
        return floats(clusters.white @ directions * (clusters.inflation**inflations * clusters.residuals)[..., None])
    scores = clusters.scores
    for _ in range(inflations):
        scores = predicted(clusters.inflation, scores)
    return floats(scores @ directions)


def textbook(found: Fit, errors: Errors, rows: Array, units: Array, normal: bool) -> Fit:
    """The sandwich of R's package of that name, with Stata's factor and degrees of freedom for `hc1`."""
    assert found.clusters is not None
    parts = _contributions(found.clusters, np.eye(found.root.shape[-1]), TEXTBOOK[errors])
    factor = units / (units - 1) * (rows - 1) / found.df if errors == "hc1" else np.ones(rows.shape)
    root = floats(np.linalg.qr(np.concatenate([parts, np.zeros(found.root.shape)], axis=-2), mode="r")).mT
    df = np.where(units < rows, units - 1, np.inf if normal else found.df)
    return found._replace(root=root * np.sqrt(factor)[:, None, None], df=df, clusters=None)


def wider(own: Estimate, other: Estimate) -> Estimate:
    """The first, with the wider interval and the weaker test of the two."""
    z = np.sign(own.z) * np.minimum(np.abs(own.z), np.abs(other.z))
    low, high = np.minimum(own.low, other.low), np.maximum(own.high, other.high)
    return own._replace(z=z, low=low, high=high, p=np.maximum(own.p, other.p))


def _inverse_root(matrices: Array) -> Array:
    """The inverse of each Cholesky factor, or NaN. Unlike eigenvectors, it is the same on every machine."""
    scale = np.sqrt(np.linalg.diagonal(matrices))
    shaped = np.nan_to_num(matrices / scale[..., None] / scale[..., None, :], posinf=0, neginf=0)
    regular = (np.linalg.eigvalsh(shaped)[..., 0] > 1e-10)[..., None, None]
    inverse = np.linalg.inv(np.linalg.cholesky(np.where(regular, shaped, np.eye(shaped.shape[-1]))))
    return np.where(regular, inverse / scale[..., None, :], np.nan)


def joint_test(found: Fit, sums: Array, infer: Callable[[Array], Estimate]) -> tuple[Array, Array]:
    """Wald's F. A sandwich is itself an estimate of a whole matrix, which Hotelling's distribution allows for."""
    count, spread = len(sums), sums @ found.root
    if count == 1:
        only = infer(sums[0])
        return only.z**2, only.df
    if found.clusters is None:
        scores = predicted(_inverse_root(spread @ spread.mT), found.coefficients @ sums.T)
        return np.where(found.firth, np.nan, np.square(scores).mean(axis=-1)), found.df
    parts = _contributions(found.clusters, sums, 1)
    each = [infer(row) for row in sums]
    # What weakens the tests of the single sums, such as skew, weakens this one as much.
    plain = found.coefficients @ sums.T / np.linalg.norm(parts, axis=-2)
    kept = np.sum([own.z**2 for own in each], axis=0) / np.square(plain).sum(axis=-1)
    scores = predicted(_inverse_root(parts.mT @ parts), found.coefficients @ sums.T)
    df = count / np.sum([1 / own.df for own in each], axis=0)
    left = df - count + 1
    statistic = np.square(scores).mean(axis=-1) * left / df * np.minimum(kept, 1)
    return np.where((left > 0) & ~found.firth, statistic, np.nan), left
