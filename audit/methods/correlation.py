"""Pearson's, Spearman's and Kendall's correlations."""

from typing import Any, Literal

from pydantic import Field

from audit.corrections.marks import mark
from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ESTIMATE, HIGH, LOW, P_VALUE, SIGNED_SHARE
from audit.lazy import lazy_module, np, special
from audit.methods.numerics.inference import Estimate, Side, critical, opened, sided, tail
from audit.methods.numerics.ranks import centred_ranks
from audit.methods.numerics.skew import UNDERSTATED, Leaning, is_skewed, skewness_of_sum
from audit.methods.numerics.summaries import count, degrees_of_spread, moments, total
from audit.methods.planning import Plan
from audit.methods.samples import Batch
from audit.methods.spearman import Spearman, spearman
from audit.tables.arrays import ROUNDING, Array, data_sets, floats, paired_with_weights

stats = lazy_module("scipy.stats")

MOST_EXACT_KENDALL = 49
FEWEST_PROBES = 400
MOST_PAIRS = 1 << 22  # compared at once, to estimate the variance of tau


class Correlation(Spearman):
    """The correlation of two measures over units, with Fisher's interval. For ranks its variance is Bonett and
    Wright's. Kendall's is tau-b, and its p is exact for under 50 units without ties. Spearman's p is that of
    `spearman`."""

    revision = 2

    kind: Literal["pearson", "spearman", "kendall"] = Field("pearson", description="The coefficient.")
    errors: Literal["robust", "classical"] = Field(
        "robust",
        description="`robust` is `classical`, but wider where one measure's spread clearly goes with the other, "
        "and for Pearson's where the residuals are skewed.",
    )

    gives = {"value": ESTIMATE.within(SIGNED_SHARE), "low": LOW, "high": HIGH, "p": P_VALUE, "n": COUNT}

    def attainable(self, result: str, plan: Plan) -> Range:
        return self.all_results[result].range if self.kind == "pearson" else super().attainable(result, plan)

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        self.explain_constants(batch)
        x, y = np.broadcast_arrays(batch["of"], batch["against"])
        (x, weights), (y, _) = paired_with_weights(x, batch.weights), paired_with_weights(y, batch.weights)
        if self.kind != "pearson":
            x, y = centred_ranks(x, weights), centred_ranks(y, weights)
        standard = _standardised(x, weights), _standardised(y, weights)
        n, value = count(x, weights), (total(standard[0] * standard[1], weights) / count(x, weights)).clip(-1, 1)
        value = np.where(1 - np.abs(value) < ROUNDING, np.sign(value), value)
        ties: Array | float = 1
        if self.kind == "kendall":
            value, p, ties = _kendall(x, y, weights, batch.side)
        if batch.setting.estimate_only:
            return {"value": value, "n": n}
        if self.kind == "spearman":
            p = spearman(x, y, weights, side=batch.side).p
        elif self.kind == "pearson":
            p = _student_p(value * np.sqrt((n - 2) / (1 - value**2)), n - 2, batch.side)
        scale = {"pearson": 1, "spearman": 1 + value**2 / 2, "kendall": 0.437 * ties}[self.kind]
        variance = scale / (n - (4 if self.kind == "kendall" else 3))
        se = np.sqrt(np.where(np.isfinite(variance) & (np.abs(value) < 1), variance, np.nan))
        chance = tail(batch.confidence, batch.side)
        reach = -special.ndtri(chance) * se
        if self.errors == "robust":
            if self.kind == "kendall":
                excess, df = _excess_of_tau(x, y, weights, np.square(se * (1 - value**2))), n - 2
            else:
                excess, df = _excess_variance(*standard, value, weights, ranks=self.kind == "spearman")
            if (wider := (excess > 1) & ~np.isnan(se)).any():
                batch.caveat("uneven-spread")
                se = se * np.sqrt(excess)
                reach = np.where(wider, critical(df, chance) * se, reach)
                p = np.where(wider, np.maximum(p, _student_p(np.arctanh(value) / se, df, batch.side)), p)
        low, high = np.arctanh(value) - reach, np.arctanh(value) + reach
        if self.errors == "robust" and self.kind == "pearson":
            ends = _leaning(*standard, value, weights).estimate(**batch.setting.options)
            lower, higher, weaker = ends.low < low, ends.high > high, ends.p > p
            if (lower | higher | weaker).any():
                mark("skewed-correlation")
            low, high, p = np.where([lower, higher, weaker], [ends.low, ends.high, ends.p], [low, high, p])
        low, high = opened(np.tanh(low), np.tanh(high), batch.side, (-1, 1))
        return {"value": value, "low": low, "high": high, "p": p, "n": n}


def _standardised(values: Array, weights: Array) -> Array:
    n, mean, variance = moments(values, weights)
    spread = np.sqrt(np.where(variance > 0, variance, np.nan) * (n - 1) / n)
    return floats((values - mean[..., None]) / spread[..., None])


def _student_p(t: Array, df: Array, side: Side) -> Array:
    return sided(special.stdtr(df, -t), special.stdtr(df, t), side)


def _kendall(x: Array, y: Array, weights: Array, side: Side) -> tuple[Array, Array, Array]:
    """Tau-b, its p, and the factor by which ties raise its variance."""
    tau, p, ties = np.full((3, len(x)), np.nan)
    for place, rows, own in data_sets(x, weights):
        shares = [np.unique(each, return_counts=True)[1] / len(rows) for each in (own, y[place][rows])]
        if (distinct := min(map(len, shares))) > 1:
            untied = 1 + 1 / len(rows)
            ties[place] = np.prod([(1 - (each**3).sum()) / (1 - (each**2).sum()) / untied for each in shares])
            exact = distinct == len(rows) <= MOST_EXACT_KENDALL
            options: dict[str, Any] = {"alternative": "two-sided" if side == "both" else side}
            tau[place], p[place] = stats.kendalltau(
                own, y[place][rows], method="exact" if exact else "asymptotic", **options
            )
    return tau, p, ties


def _excess_of_tau(x: Array, y: Array, weights: Array, assumed: Array) -> Array:
    """The variance that the units' own shares of concordant pairs show, over the assumed one, if it is clearly more."""
    found = np.full(len(x), np.nan)
    for place, rows, a in data_sets(x, weights):
        b, n = y[place][rows], len(rows)
        if n > 2:
            probes = np.lexsort((b, a))[:: max(1, n // max(MOST_PAIRS // n, FEWEST_PROBES))]
            parts = np.array_split(probes, -(-len(probes) * n // MOST_PAIRS))
            shares = [(np.sign(a[own, None] - a) * np.sign(b[own, None] - b)).mean(axis=1) for own in parts]
            untied = [1 - np.square(np.unique(each, return_counts=True)[1] / n).sum() for each in (a, b)]
            found[place] = 4 / n * np.concatenate(shares).var() / np.prod(untied)
    return np.where(found / assumed > 1 + 2 / np.sqrt(count(x, weights)), found / assumed, 1)


def _excess_variance(x: Array, y: Array, r: Array, weights: Array, ranks: bool) -> tuple[Array, Array]:
    """The jackknife's variance of Fisher's z over that of normal data, and its degrees of freedom.

    It is 1 unless the units' influences exceed those of normal data by two standard errors.
    """
    n, r = count(x, weights)[..., None], r[..., None]
    influence = (x * y - r * (x * x + y * y) / 2) / (1 - r**2)
    size = n[..., 0]
    # Unrelated ranks have short tails, so an excess shows sooner.
    noise = (0.8 / (1 - r[..., 0] ** 2) if ranks else 2) / np.sqrt(size)
    clear = total(influence**2, weights) / size > 1 + 2 * noise
    variance, df = _jackknife(x, y, r[..., 0], weights)
    return np.where(clear, variance * (size - 3), 1), df


def _jackknife(x: Array, y: Array, r: Array, weights: Array) -> tuple[Array, Array]:
    """The variance of Fisher's z, and its degrees of freedom."""
    size = count(x, weights)
    n, r = size[..., None], r[..., None]
    without = (r * (n - 1) - x * y) / np.sqrt((n - 1 - x * x) * (n - 1 - y * y))
    # Where one unit holds all the spread, leaving it out leaves no correlation.
    pulls = np.square(np.arctanh(r) - np.arctanh(np.nan_to_num(without).clip(ROUNDING - 1, 1 - ROUNDING)))
    return total(pulls, weights) * (size - 1) / size, np.minimum(degrees_of_spread(pulls, weights), size - 2)


def _leaning(x: Array, y: Array, r: Array, weights: Array) -> Leaning:
    """Fisher's z, leaning as the slope of the measure with heavier tails would. NaN unless its residuals are skewed."""
    swap = (total(np.square(x * x), weights) > total(np.square(y * y), weights))[..., None]
    x, y = np.where(swap, y, x), np.where(swap, x, y)
    residuals = y - r[..., None] * x
    se = np.where(is_skewed(residuals, weights) & (np.abs(r) < 1), np.sqrt(_jackknife(x, y, r, weights)[0]), np.nan)
    skew = UNDERSTATED * skewness_of_sum(x * residuals, weights)
    return Leaning(Estimate.of(value=np.arctanh(r), se=se, df=count(x, weights) - 2), (-skew).clip(0), skew.clip(0))
