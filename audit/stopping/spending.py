"""Lan and DeMets's group-sequential boundaries.

Everything is one-sided: a two-sided rule spends half of its error on each side.
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from audit.lazy import special
from audit.tables.arrays import Array, floats, quiet

Spending = Literal["obrien-fleming", "pocock"]

FARTHEST = 37.0  # the normal tail beyond this underflows
NEGLIGIBLE = 7.0  # standard deviations


def spent(spending: Spending, tails: Array, fractions: Sequence[float]) -> Array:
    """The error spent up to each look, as (looks, tails)."""
    t = floats(fractions)[:, None]
    if spending == "pocock":
        return floats(tails * np.log1p((math.e - 1) * t))
    return floats(2 * special.ndtr(special.ndtri(tails / 2) / np.sqrt(t)))


def separate_boundaries(spending: Spending, tails: Array, fractions: Sequence[float]) -> Array:
    """Each look tests at what it adds to the spending. That holds for any statistic, by Bonferroni's inequality."""
    return floats(np.minimum(-special.ndtri(np.diff(spent(spending, tails, fractions), axis=0, prepend=0)), FARTHEST))


@quiet
def boundaries(spending: Spending, tails: Array, fractions: Sequence[float]) -> Array:
    """The critical z at each look, as (looks, tails), for a statistic that grows like a sum.

    The density of the sums that have not yet crossed is carried from look to look by quadrature.
    """
    so_far = spent(spending, tails, fractions)
    added, steps = np.diff(so_far, axis=0, prepend=0), np.sqrt(np.diff(fractions, prepend=0))
    found = separate_boundaries(spending, tails, fractions)
    sums, mass = np.zeros((len(tails), 1)), np.ones((len(tails), 1))
    for look in range(1, len(fractions)):
        scale = math.sqrt(fractions[look - 1])
        bottom, top = -NEGLIGIBLE * scale, found[look - 1, :, None] * scale
        nodes, weights = special.roots_legendre(int(2 * (top.max() - bottom) / steps[look - 1 : look + 1].min()) + 16)
        reached = bottom + (top - bottom) * (nodes + 1) / 2
        density = [
            np.exp(-0.5 * np.square((to[:, None] - start) / steps[look - 1])) @ share
            for to, start, share in zip(reached, sums, mass, strict=True)
        ]
        sums, mass = reached, floats(density) * weights * (top - bottom) / (2 * steps[look - 1] * math.sqrt(math.tau))

        scale, z = math.sqrt(fractions[look]), found[look]
        for _ in range(30):  # Newton's method on the logarithm, which is concave, so it closes in from above
            beyond = (sums - z[:, None] * scale) / steps[look]
            logs = np.log(mass) + special.log_ndtr(beyond)
            chance = np.logaddexp.reduce(logs, axis=1)
            slope = np.exp(np.log(mass) - 0.5 * beyond**2 - chance[:, None]).sum(axis=1) * scale
            step = (chance - np.log(added[look])) * steps[look] * math.sqrt(math.tau) / slope
            z = z + step
            if not (np.abs(step) > 1e-11).any():
                break
        # Where almost nothing was spent before, the look stands alone, and the quadrature has nothing to add.
        found[look] = np.where((so_far[look - 1] > 1e-9 * so_far[look]) & (z < found[look]), z, found[look])
    return found


def futility_boundary(power: float, fraction: float, last_boundary: float) -> float:
    """The z below which the chance of passing the last look is less than `power`.

    That is the predictive power, which averages over the effects that the data allow. Projecting the estimate alone
    would give up on many a real effect at the first look.
    """
    return last_boundary * math.sqrt(fraction) + float(special.ndtri(power)) * math.sqrt(1 - fraction)
