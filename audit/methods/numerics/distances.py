"""How far apart some labels' distributions over categories lie.

Both measures add up over categories, so the `_part` functions take counts as (labels, ...) and keep the other axes.
"""

import itertools

from audit.lazy import np, special
from audit.methods.numerics.summaries import total
from audit.tables.arrays import Array, codes_of, floats, group_sums, paired_with_weights, quiet


def variation_part(counts: Array, sizes: Array) -> Array:
    """A category's part of the mean total variation between pairs of labels. Empty labels are left out."""
    shares, present = counts / np.maximum(sizes, 1), sizes > 0
    pairs = itertools.combinations(range(len(counts)), 2)
    gaps = sum(np.abs(shares[a] - shares[b]) * (present[a] & present[b]) for a, b in pairs)
    labels = present.sum(axis=0)
    return floats(gaps / (labels * (labels - 1)))


def deviance_part(counts: Array, sizes: Array) -> Array:
    """A category's part of G, the likelihood ratio against one distribution for all labels."""
    return floats(2 * special.rel_entr(counts, counts.sum(axis=0) * sizes / sizes.sum(axis=0)).sum(axis=0))


@quiet
def total_variation(categories: Array, labels: Array, weights: Array | None = None) -> Array:
    """Half the summed difference of two labels' shares, averaged over all pairs of labels."""
    (kinds, kind_count), (codes, label_count) = codes_of(categories), codes_of(labels)
    counts = group_sums(
        paired_with_weights(categories, weights)[1], codes * kind_count + kinds, label_count * kind_count
    )
    counts = np.moveaxis(counts.reshape(*counts.shape[:-1], label_count, kind_count), -2, 0)
    distance = variation_part(counts, counts.sum(axis=-1, keepdims=True)).sum(axis=-1)
    return np.where(np.isnan(total(categories, weights)), np.nan, distance)
