"""A matrix product in twice the working precision (Ogita, Rump and Oishi's Dot2), the same on every processor."""

from audit.lazy import np
from audit.tables.arrays import Array, floats


def _halves(values: Array) -> tuple[Array, Array]:
    """Two parts of 26 bits, whose products need no rounding."""
    scaled = values * (2**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high


def exact_product(left: Array, right: Array) -> Array:
    total, lost = np.zeros(1), np.zeros(1)
    for index in range(left.shape[-1]):
        a, b = left[..., :, index, None], right[..., None, index, :]
        (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
        lost = lost + (a_low * b_low - (((product - a_high * b_high) - a_low * b_high) - a_high * b_low))
        before, total = total, total + product
        added = total - before
        lost += (before - (total - added)) + (product - added)
    return floats(total + lost)
