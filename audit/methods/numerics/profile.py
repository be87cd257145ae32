"""Profile-likelihood inference for a logistic fit whose estimate is too skewed for Wald's.

The likelihood is the plain one, so an end is infinite where separation leaves it so. Outcomes are whole, and with few
events that matters: for each end, up to half of one outcome is first handed to the other side.
"""

from typing import NamedTuple

from audit.lazy import np, special
from audit.methods.numerics.inference import Estimate, Side, critical, opened, sided, tail
from audit.methods.numerics.least_squares import information, predicted, projected
from audit.methods.numerics.logit import LONGEST_STEP, Counts, log_likelihood, variance_at
from audit.tables.arrays import Array, floats

MOST_SKEW = 0.18  # that of a count of 30, beyond which Wald's ends err over 1.5 times as often as they should
FARTHEST = 30  # standard errors. An end beyond this is given as infinite.
MOST_STEPS = 100


def climb(design: Array, odds: Array, hits: Array, trials: Array) -> tuple[Array, Array]:
    """The highest likelihood that these terms can add to the log odds, attained or not, and the log odds there."""
    odds, height = odds.copy(), log_likelihood(odds, hits, trials)
    sets, identity = np.arange(len(odds)), np.eye(design.shape[-1])
    for _ in range(MOST_STEPS if design.shape[-1] else 0):
        rows, now, own_hits, own_trials = design[sets], odds[sets], hits[sets], trials[sets]
        slope = projected(rows, _residuals(now, own_hits, own_trials))
        matrix = information(rows, own_trials * variance_at(now))
        matrix += identity * (1e-13 * matrix.max(axis=(1, 2), keepdims=True) + 1e-30)
        step = np.linalg.solve(matrix, slope[..., None])[..., 0]
        moves = predicted(rows, step)
        moves *= np.fmin(1, np.maximum(LONGEST_STEP, np.abs(now).max(axis=-1)) / np.abs(moves).max(axis=-1))[:, None]
        reached = log_likelihood(now + moves, own_hits, own_trials)
        going = (step * slope).sum(axis=-1) > 1e-11
        for _ in range(40):
            if not len(fell := np.flatnonzero(going & (reached < height[sets] - 1e-12 * np.abs(reached)))):
                break
            moves[fell] /= 2
            reached[fell] = log_likelihood(now[fell] + moves[fell], own_hits[fell], own_trials[fell])
        odds[sets], height[sets] = now + moves, reached
        if not len(sets := sets[going]):
            break
    return height, odds


def _residuals(odds: Array, hits: Array, trials: Array) -> Array:
    return floats(hits * special.expit(-odds) - (trials - hits) * special.expit(odds))


class _UpperSide:
    """The evidence that the truth is below the estimate plus so many of its standard errors."""

    def __init__(self, counts: Counts, influence: Array, others: Array, handed: Array) -> None:
        hits, trials, sets = counts.hits.copy(), counts.trials, np.arange(len(influence))
        # Of the outcomes whose change would raise the estimate, the one that bears most of its variance.
        spare = np.where(influence > 0, trials - hits, hits)
        row = np.argmax(_untied(influence**2 * variance_at(counts.odds) * (spare > 1e-9)), axis=-1)
        hits[sets, row] += np.sign(influence[sets, row]) * np.minimum(handed, spare[sets, row])
        self.counts, self.influence, self.others = counts._replace(hits=hits), influence, others
        self.peak = climb(counts.design, counts.odds, hits, trials)[0]

    def root(self, at: Array, sets: Array) -> tuple[Array, Array]:
        """The signed root of the likelihood ratio, and its slope."""
        hits, trials, influence = self.counts.hits[sets], self.counts.trials[sets], self.influence[sets]
        height, odds = climb(self.others[sets], self.counts.odds[sets] + at[:, None] * influence, hits, trials)
        fall = -(_residuals(odds, hits, trials) * influence).sum(axis=-1)
        drop = self.peak[sets] - height
        root = np.sign(fall) * np.sqrt(2 * np.where(drop > 1e-8, drop, 0))
        return root, np.where(root == 0, np.nan, fall / root)

    def end(self, bar: Array) -> Array:
        """Where the root reaches the bar, by Newton's method within a bracket."""
        below, above = np.full(bar.shape, -float(FARTHEST)), np.full(bar.shape, float(FARTHEST))
        at, sets = np.minimum(bar, FARTHEST / 2), np.arange(len(bar))
        for _ in range(MOST_STEPS):
            now = at[sets]
            root, slope = self.root(now, sets)
            short = root < bar[sets]
            below[sets], above[sets] = np.where(short, now, below[sets]), np.where(short, above[sets], now)
            newton = now + (bar[sets] - root) / slope
            fallback = np.where(above[sets] == FARTHEST, FARTHEST, (below[sets] + above[sets]) / 2)
            at[sets] = np.where((newton >= below[sets]) & (newton <= above[sets]), newton, fallback)
            if not len(sets := sets[np.abs(at[sets] - now) > 1e-7]):
                break
        return np.where(at >= FARTHEST, np.inf, np.maximum(at, 0))


def _untied(scores: Array) -> Array:
    """So that rounding does not choose among rows that are alike by symmetry."""
    return floats(scores >= (1 - 1e-7) * scores.max(axis=-1, keepdims=True))


class Term(NamedTuple):
    """One term or contrast of a batch of fits."""

    counts: Counts
    direction: Array  # (sets, k): the term, in the coordinates of the counts' design

    @property
    def se(self) -> Array:
        return floats(np.linalg.norm(self.direction, axis=-1))

    @property
    def influence(self) -> Array:
        """How many standard errors one more event in each row would add to the estimate."""
        return predicted(self.counts.design, self.direction / self.se[:, None])

    def is_skewed(self, design_effect: Array) -> Array:
        odds, influence = self.counts.odds, self.influence
        skew = (influence**2 * influence * self.counts.trials * variance_at(odds) * np.tanh(odds / 2)).sum(axis=-1)
        return np.asarray(skew**2 * design_effect > MOST_SKEW**2)

    def take(self, sets: Array) -> "Term":
        return Term(self.counts.take(sets), self.direction[sets])

    def profiled(self, wald: Estimate, design_effect: Array, *, confidence: float, side: Side) -> Estimate:
        """All counts are divided by the design effect, so that no unit's weight changes against another's."""
        scale, (_, hits, trials, odds) = np.sqrt(design_effect), self.counts
        counts = Counts(self.counts.design, hits / design_effect[:, None], trials / design_effect[:, None], odds)
        influence, se = self.influence * scale[:, None], self.se * scale
        others = self.counts.design @ np.linalg.qr(self.direction[..., None], mode="complete")[0][..., 1:]
        # This is one over the number of events on which the term rests.
        grain = (np.abs(influence) ** 3 * counts.trials * variance_at(odds)).sum(axis=-1) ** 2
        upper, lower = (_UpperSide(counts, sign * influence, others, np.minimum(grain, 0.5)) for sign in (1, -1))
        bar, sets = critical(wald.df, tail(confidence, side)), np.arange(len(se))
        low, high = opened(wald.value - se * lower.end(bar), wald.value + se * upper.end(bar), side)
        above, below = lower.root(wald.value / se, sets)[0], upper.root(-wald.value / se, sets)[0]
        above, below = (np.minimum(root, 37) for root in (above, below))
        p = sided(special.stdtr(wald.df, -above), special.stdtr(wald.df, -below), side)
        return wald._replace(se=se, z=above.clip(0) - below.clip(0), low=low, high=high, p=p)
