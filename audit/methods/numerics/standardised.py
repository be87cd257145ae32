"""Cohen's d, with what follows from its noncentral t distribution: an interval and a Bayes factor."""

from typing import NamedTuple

from audit.lazy import np, special
from audit.methods.numerics.inference import Side, opened, tail
from audit.methods.numerics.summaries import moments
from audit.tables.arrays import Array, floats, quiet

# Beyond these the noncentral t is as good as normal, and slow or unable to be inverted.
MOST_DF, MOST_T = 1e5, 200
STEP = 0.2  # of the logarithm of the prior's variance


class Standardised(NamedTuple):
    value: Array
    size: Array  # Student's t is `value` times its root
    df: Array

    @classmethod
    @quiet
    def of_one(cls, values: Array, weights: Array | None) -> "Standardised":
        n, mean, variance = moments(values, weights)
        return cls(np.where(variance > 0, mean / np.sqrt(variance), np.nan), n, n - 1)

    @classmethod
    @quiet
    def of_two(cls, a: Array, b: Array, a_weights: Array | None, b_weights: Array | None) -> "Standardised":
        gap, variance, size, df = pooled(a, b, a_weights, b_weights)
        return cls(np.where(variance > 0, gap / np.sqrt(variance), np.nan), size, df)

    @property
    def se(self) -> Array:
        return floats(np.sqrt(1 / self.size + self.value**2 / (2 * self.df)))

    @quiet
    def interval(self, confidence: float, side: Side) -> tuple[Array, Array]:
        root, chance = np.sqrt(self.size), tail(confidence, side)
        t = self.value * root
        t = np.where((self.df <= MOST_DF) & (np.abs(t) <= MOST_T), t, np.nan)

        def end(below: float) -> Array:
            exact = special.nctdtrinc(self.df, below, t) / root
            return np.where(np.isfinite(exact), exact, self.value - special.ndtri(below) * self.se)

        return opened(end(1 - chance), end(chance), side)

    @quiet
    def log_bayes_factor(self, scale: float, side: Side) -> Array:
        """Rouder and others' (2009) JZS factor. The Cauchy prior on d is a mixture of normal ones of variance g."""
        t, size, df = (each[..., None] for each in np.broadcast_arrays(self.value * self.size**0.5, self.size, self.df))
        log_g = np.arange(-8, 70, STEP)
        spread = 1 + size * scale**2 * np.exp(log_g)
        prior = -(np.log(2 * np.pi) + log_g + np.exp(-log_g)) / 2
        likelihood = (np.log1p(t**2 / df) - np.log1p(t**2 / df / spread)) * (df + 1) / 2 - np.log(spread) / 2
        if side != "both":
            # Half the prior has twice the density, and keeps the posterior's share on that side of zero.
            centre = t * np.sqrt((1 - 1 / spread) * (df + 1) / (df + t**2 / spread))
            likelihood = likelihood + np.log(2 * special.stdtr(df + 1, centre if side == "greater" else -centre))
        return floats(special.logsumexp(prior + likelihood, axis=-1) + np.log(STEP))


def pooled(a: Array, b: Array, a_weights: Array | None, b_weights: Array | None) -> tuple[Array, Array, Array, Array]:
    """The difference of the means, the pooled variance, the effective size, and the degrees of freedom."""
    (a_n, a_mean, a_variance), (b_n, b_mean, b_variance) = moments(a, a_weights), moments(b, b_weights)
    squares, df = (a_n - 1) * np.nan_to_num(a_variance) + (b_n - 1) * np.nan_to_num(b_variance), a_n + b_n - 2
    return a_mean - b_mean, squares / df, a_n * b_n / (a_n + b_n), df
