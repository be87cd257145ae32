"""What every way of fitting takes, and what it gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from audit.errors import install
from audit.lazy import np
from audit.methods.numerics.inference import Estimate
from audit.methods.samples import Group
from audit.tables.arrays import Array

Family = Literal["gaussian", "binomial", "poisson", "negative-binomial", "gamma", "ordinal", "cox"]
Link = Literal["identity", "logit", "probit", "cloglog", "log", "inverse"]
Errors = Literal["skew-robust", "robust", "classical", "satterthwaite", "hc0", "hc1", "hc3"]

MOST_COLUMNS = 1000
NEEDS_EXTRA = "Absorbing several effects, or any in a Poisson model, needs pyfixest."
INSTALL = install("fixed-effects")

ROBUST: tuple[Errors, ...] = ("robust", "skew-robust")
# How often each textbook error inflates a residual by its leverage.
TEXTBOOK: dict[Errors, int] = {"hc0": 0, "hc1": 0, "hc3": 2}
ESTIMATED_SCALE: tuple[Family, ...] = ("gaussian", "gamma")  # the others fix their variance by their mean
UNBOUNDED: tuple[Family, ...] = ("gaussian", "poisson", "negative-binomial", "gamma")  # outcomes can have a long tail
# The first is the default.
LINKS: dict[Family, tuple[Link, ...]] = {
    "gaussian": ("identity",),
    "binomial": ("logit", "probit", "cloglog"),
    "poisson": ("log",),
    "negative-binomial": ("log",),
    "gamma": ("log", "inverse"),
    "ordinal": ("logit", "probit"),
    "cox": ("log",),
}


class NoFitError(Exception):
    """Its message completes "Undetermined where ..."."""


class Options(NamedTuple):
    family: Family
    link: Link
    errors: Errors
    interval: Literal["profile", "wald"] = "profile"


class Varying(NamedTuple):
    """One random term."""

    design: Array  # (rows, effects)
    codes: Array  # each row's level of the group
    results: Sequence[str]  # under which each effect's standard deviation is given

    @property
    def intercept(self) -> bool:
        """Whether the first effect is one."""
        return bool((self.design[:, 0] == 1).all())


@dataclass(frozen=True)
class Problem:
    """Only least squares and logistic regression take a batch, and then with none of the parts that have a default."""

    group: Group
    options: Options
    design: Array  # (rows, columns), or (batch, rows, columns)
    outcomes: Array  # (batch or 1, rows)
    weights: Array | None = None  # (rows,): the inverse of a row's variance, or its number of trials
    offset: Array | None = None
    events: Array | None = None
    random: Sequence[Varying] = ()
    absorbed: Sequence[Array] = ()  # each row's level of each effect, which `design` is already free of
    instruments: Array | None = None  # the design of the first stage
    exchangeable: Array | None = None  # each row's group, for GEE

    @property
    def outcome(self) -> Array:
        return np.asarray(self.outcomes[0])

    @property
    def shift(self) -> Array | float:
        """What the offset adds to each row."""
        return 0.0 if self.offset is None else self.offset

    @property
    def tested(self) -> bool:
        return not self.group.setting.estimate_only


@dataclass(frozen=True)
class Solution:
    """Every array has a leading batch axis."""

    coefficients: Array
    infer: Callable[[Array], Estimate]  # for a weighted sum of the coefficients
    joint: Callable[[Array, Callable[[Array], Estimate]], tuple[Array, Array]]  # F and its `df`, given `infer`
    kind: str  # what the result `fit` says
    facts: Mapping[str, Array | float] = field(default_factory=dict)  # more results
    penalised: Array | bool = False  # where the fit is Firth's instead
    singular: bool = False
    caveats: Sequence[str] = ()

    def test(self, sums: Array) -> tuple[Array, Array]:
        """That several sums are all 0."""
        return self.joint(sums, self.infer)


class Mixture(NamedTuple):
    """A fitted mixed model."""

    coefficients: Array
    covariance: Array
    variances: Sequence[Array]  # the covariance of each random term's effects
    dispersion: float
    mean: Array  # of each row, with its random effects
    singular: bool
    df: Callable[[Array], float]  # Satterthwaite's, for (rows, columns) of weights
