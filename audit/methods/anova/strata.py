"""Type III tests. Each combination of factors within units is a stratum: a linear model of each unit's contrasts."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from audit.lazy import np, special
from audit.methods.regression.coding import Factor, Layout
from audit.methods.regression.formula import Term, Terms
from audit.methods.regression.problem import MOST_COLUMNS, NoFitError
from audit.tables.arrays import ROUNDING, Array

Sphericity = Literal["greenhouse-geisser", "huynh-feldt", "none"]
CLEAR = 2.5  # standard errors by which a term's own error must exceed the pooled one


class Units(NamedTuple):
    """One row for each unit."""

    cells: Array  # (units, cells): the outcome, with the last factor within units changing fastest
    within: Mapping[str, int]  # the number of levels of each
    factors: Mapping[str, Factor]  # between units
    values: Mapping[str, Array]  # of those factors, as positions, and of the centred covariates


class Test(NamedTuple):
    squares: float
    f: float
    df1: float
    df: float
    p: float
    widened: bool


def _contrasts(levels: int) -> Array:
    """Orthonormal, and each summing to zero."""
    helmert = Factor(tuple(range(levels)), "helmert", 0).matrix(full=False)
    return np.asarray(helmert / np.linalg.norm(helmert, axis=0))


class Stratum:
    def __init__(self, units: Units, within: Term, between: Sequence[Term]) -> None:
        parts = (_contrasts(k) if name in within else np.full((k, 1), k**-0.5) for name, k in units.within.items())
        centred = units.cells - units.cells.mean()
        contrasts: Array = np.ones((1, 1))
        for part in parts:
            contrasts = np.kron(contrasts, part)
        self.outcomes = centred @ contrasts
        layout, rows = Layout(Terms(tuple(between)), units.factors), len(centred)
        if layout.width >= min(rows, MOST_COLUMNS):
            raise NoFitError("there are too few units for the terms")
        design = layout.design({name: values[None] for name, values in units.values.items()}, rows)[0]
        if np.linalg.matrix_rank(design, rtol=1e-9) < layout.width:
            raise NoFitError("a cell of the design is empty, or a covariate adds nothing to the other terms")
        self.terms, self.solver = layout.terms_of_columns(), np.linalg.pinv(design)
        self.free = 1 - np.einsum("ij,ji->i", design, self.solver)  # one less each unit's leverage
        self.residuals = self.outcomes - design @ (self.solver @ self.outcomes)
        self.df, self.width = rows - layout.width, self.outcomes.shape[1]
        self.error = float(np.square(self.residuals).sum())
        if self.error <= np.square(ROUNDING * units.cells).sum():
            self.error = 0

    def epsilon(self, sphericity: Sphericity) -> float:
        if self.width == 1 or sphericity == "none":
            return 1
        box = self.error**2 / self.width / np.square(self.residuals.T @ self.residuals).sum()
        if sphericity == "greenhouse-geisser" or self.df <= self.width * box:
            return float(box)
        # With Lecoutre's correction for several groups.
        return min(float(((self.df + 1) * self.width * box - 2) / self.width / (self.df - self.width * box)), 1)

    def test(self, between: Term, epsilon: float, robust: bool) -> Test:
        basis = np.linalg.qr(self.solver[[term == between for term in self.terms]].T)[0]
        squares, df1 = float(np.square(basis.T @ self.outcomes).sum()), basis.shape[1]
        f, df = squares / df1 / (self.error / self.df), float(self.df)
        excess, own_df = self._excess(np.square(basis).sum(axis=1) / df1) if robust else (1, df)
        f, df, scale = f / excess, min(df, own_df), self.width * epsilon
        return Test(squares, f, df1 * scale, df * scale, special.fdtrc(df1 * scale, df * scale, f), excess > 1)

    def _excess(self, weights: Array) -> tuple[float, float]:
        """The error of the units that carry a term, over the pooled one, if it is clearly larger; and its df.

        In a balanced design every unit carries each term alike, so there is no excess.
        """
        known = self.free > 1e-9
        free = np.where(known, self.free, 1)
        own = np.where(known, np.square(self.residuals).sum(axis=1) / free / (self.error / self.df), 1)
        excess, df = float(weights @ own), 1 / float((weights**2 / free).sum())
        noise = np.sqrt(2 * max(1 / df - 1 / self.df, 0))
        return (excess, df) if excess > 1 + CLEAR * noise + 1e-9 else (1, self.df)
