"""The convention that all methods share.

Values have the shape (..., n): the leading axes are a batch of bootstrap draws or simulated data sets. Weights are
frequencies, and broadcast against the values. A row of weight 0 is absent, whatever its value. NaN means "no answer".
"""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from audit.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Any
Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Numbers this close, relative to their size, differ only by rounding.
ROUNDING = 1e-12


def quiet(kernel: Kernel) -> Kernel:
    """0 / 0 is how a method says that it has no answer, so it is no cause for a warning."""

    @wraps(kernel)
    def quietly(*arguments: Any, **options: Any) -> Any:
        with np.errstate(all="ignore"):
            return kernel(*arguments, **options)

    return cast(Kernel, quietly)


def floats(values: Any) -> Array:
    return np.asarray(values, dtype=float)


def paired_with_weights(values: Array, weights: Array | None) -> tuple[Array, Array]:
    """Both in one shape."""
    both = np.broadcast_arrays(floats(values), floats(1.0 if weights is None else weights))
    return both[0], both[1]


def data_sets(values: Array, weights: Array | None) -> Iterator[tuple[tuple[int, ...], Array, Array]]:
    """Each data set of a batch: its place, its rows with each repeated by its weight, and their values."""
    values, weights = paired_with_weights(values, weights)
    for place in np.ndindex(values.shape[:-1]):
        rows = np.repeat(np.arange(values.shape[-1]), weights[place].astype(np.intp))
        yield place, rows, values[place][rows]


def codes_of(labels: Array) -> tuple[Array, int]:
    """Labels as 0, 1, 2, ..., and how many there are."""
    distinct, codes = np.unique(labels, return_inverse=True)
    return codes.reshape(np.shape(labels)), len(distinct)


def group_sums(values: Array, codes: Array, groups: int) -> Array:
    """Sums over the last axis within groups: (..., n) to (..., groups). Codes may be batched too."""
    values, codes = np.broadcast_arrays(values, codes)
    batch = values.shape[:-1]
    sets = int(np.prod(batch))
    slots = codes + (np.arange(sets) * groups).reshape(*batch, 1)
    return floats(np.bincount(slots.ravel(), values.ravel(), sets * groups)).reshape(*batch, groups)


def rows_by_group(codes: Array) -> list[Array]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
