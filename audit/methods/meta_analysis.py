"""Random-effects meta-analysis and meta-regression."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field

from audit.expressions.results import (
    COUNT,
    DESCRIPTIVE,
    ERROR,
    ESTIMATE,
    HIGH,
    LOW,
    NOT_NEGATIVE,
    P_VALUE,
    SHARE,
    SPREAD,
    STATISTIC,
    Result,
)
from audit.lazy import lazy_module, np, special
from audit.methods.contract import Input, Measured
from audit.methods.numerics.inference import student
from audit.methods.planning import Setup
from audit.methods.samples import Data
from audit.protocol.base import Expression, Finding, Name
from audit.tables.arrays import Array, floats

optimize = lazy_module("scipy.optimize")

EFFECT = {"value": ESTIMATE, "se": ERROR, "low": LOW, "high": HIGH, "p": P_VALUE}


class _Weighted(NamedTuple):
    """Weighted least squares at one variance between studies."""

    weights: Array
    coefficients: Array
    covariance: Array
    residuals: Array
    trace: float  # of the weights, less what the coefficients take up

    @classmethod
    def of(cls, effects: Array, variances: Array, design: Array) -> "_Weighted":
        root = variances**-0.5
        solver = np.linalg.pinv(design * root[:, None])
        coefficients, leverage = solver @ (effects * root), np.einsum("ij,ji->i", design, solver) * root
        trace = float(((1 - leverage) / variances).sum())
        return cls(1 / variances, coefficients, solver @ solver.T, effects - design @ coefficients, trace)

    @property
    def q(self) -> float:
        return float(self.weights @ self.residuals**2)


class MetaAnalysis(Measured):
    """Random-effects meta-analysis of estimates and their standard errors. Each row is a study, often from an
    endpoint `by` site. `tau` is the standard deviation between studies, `i2` its share of the variance, and `q`
    Cochran's statistic, tested by `q_p`. Each moderator has a slope, as in `pooled.age.p`, and `value` is then the
    effect where all are 0."""

    tolerance = 1e-6

    of: Expression = Field("value", description="Each study's estimate.")
    se: Expression = Field("se", description="Its standard error.")
    moderators: dict[Name, Expression] = Field({}, description="Numbers or truth values that may explain the effects.")
    variance: Literal["reml", "dersimonian-laird", "paule-mandel", "none"] = Field(
        "reml", description="How `tau` is estimated. `none` is the common-effect model."
    )
    errors: Literal["robust", "knapp-hartung", "classical"] = Field(
        "robust",
        description="`classical` gives normal intervals. `robust` is Knapp and Hartung's t, with an error that is "
        "never below the classical one.",
    )

    gives = {
        **EFFECT,
        "tau": SPREAD,
        "i2": DESCRIPTIVE.within(SHARE),
        "q": STATISTIC.within(NOT_NEGATIVE),
        "q_p": P_VALUE,
        "n": COUNT,
    }

    @property
    def inputs(self) -> dict[str, Input]:
        others = {"se": Input(("se",), self.se, outcome=False)}
        others |= {f"by.{name}": Input(("moderators", name), x, outcome=False) for name, x in self.moderators.items()}
        return super().inputs | others

    @property
    def own_results(self) -> Mapping[str, Result]:
        return {**self.gives, **{f"{name}.{part}": own for name in self.moderators for part, own in EFFECT.items()}}

    def check(self, setup: Setup) -> Iterator[Finding]:
        for name in self.moderators.keys() & self.gives.keys():
            yield Finding(("moderators", name), "name-clash", f"This analysis already has `{name}`.", "Rename it.")

    def fit(self, data: Data) -> dict[str, Any]:
        effects, variances, n = data["of"], data["se"] ** 2, len(data.units)
        design = np.column_stack([np.ones(n), *(data[f"by.{name}"] for name in self.moderators)])
        df = n - design.shape[1]
        if (data["se"] <= 0).any():
            data.undetermined(f"`{self.se}` is not above 0")
            return {"n": n}
        if df < 1 or np.linalg.matrix_rank(design) < design.shape[1]:
            data.undetermined("there are too few studies, or a moderator adds nothing to the others")
            return {"n": n}
        common = _Weighted.of(effects, variances, design)
        tau2 = self._between(effects, variances, design, common)
        fit = _Weighted.of(effects, variances + tau2, design)
        scale = {"classical": 1, "knapp-hartung": fit.q / df, "robust": max(fit.q / df, 1)}[self.errors]
        se, degrees = np.sqrt(np.diag(fit.covariance) * scale), np.inf if self.errors == "classical" else df
        se = se if scale > 1e-20 else se * 0
        tests = student(fit.coefficients, se, floats(degrees), floats(n), data.confidence, data.side, 0)
        prefixes = ["", *(f"{name}." for name in self.moderators)]
        found = {prefix + part: getattr(tests, part)[index] for index, prefix in enumerate(prefixes) for part in EFFECT}
        typical = df / common.trace
        i2 = max(1 - df / max(common.q, df), 0) if self.variance == "none" else tau2 / (tau2 + typical)
        return found | {"tau": tau2**0.5, "i2": i2, "q": common.q, "q_p": special.chdtrc(df, common.q), "n": n}

    def _between(self, effects: Array, variances: Array, design: Array, common: _Weighted) -> float:
        """The variance between studies."""
        df = len(effects) - design.shape[1]
        if self.variance in ("none", "dersimonian-laird"):
            return 0 if self.variance == "none" else max((common.q - df) / common.trace, 0)

        def score(tau2: float) -> float:
            fit = _Weighted.of(effects, variances + tau2, design)
            if self.variance == "reml":
                return float(np.square(fit.weights * fit.residuals).sum() - fit.trace)
            return float(fit.q - df)

        def deviance(tau2: float) -> float:
            fit = _Weighted.of(effects, variances + tau2, design)
            return float(fit.q - np.log(fit.weights).sum() - np.linalg.slogdet(fit.covariance)[1])

        # With very unequal errors the likelihood can have several peaks, one of them at zero.
        most = 2 * (np.square(common.residuals).sum() + variances.max())
        grid = np.append(0, np.geomspace(variances.min() / 4, most, 12))
        rising = np.array([score(each) > 0 for each in grid])
        peaks = [0.0] * (not rising[0]) + [
            optimize.brentq(score, grid[index], grid[index + 1], xtol=1e-12 * variances.min())
            for index in np.flatnonzero(rising[:-1] & ~rising[1:])
        ]
        return float(min(peaks, key=deviance, default=most))
