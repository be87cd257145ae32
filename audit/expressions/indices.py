"""Summary indices: several outcomes as one, in standard deviations of a control group."""

from collections.abc import Sequence

import numpy as np

from audit.tables.arrays import Array
from audit.tables.columns import Column, close, merged, numeric

_COLLINEAR = "the outcomes of an index are collinear, or too few rows have them all"


def index(items: Sequence[Column], control: Column | None, present: Array, weights: str, least: int) -> Column:
    """Kling, Liebman and Katz's (2007) with equal weights, and Anderson's (2008) with `inverse-covariance`."""
    items = [numeric(item) for item in items]
    reference = present if control is None else present & (control.data == 1)
    *columns, reference, present = np.broadcast_arrays(*(item.data for item in items), reference, present)
    values = np.stack(columns, axis=-1)  # (batch, rows, outcomes)
    known = ~np.isnan(values)
    deviations, spread = _centred(values, known & reference[..., None])
    scores = np.where(known, deviations / spread, 0)
    faults = {"an outcome of an index does not vary among its controls": np.isnan(spread).any(axis=-1)}
    shares = np.ones(spread.shape)
    if weights == "inverse-covariance":
        complete = (known.all(axis=-1) & present)[..., None]
        centred = np.nan_to_num(_centred(scores, complete)[0] * complete, posinf=0, neginf=0)
        products = centred.mT @ centred
        faults[_COLLINEAR] = (np.linalg.matrix_rank(products, rtol=1e-10) < len(items))[:, None]
        shares = np.linalg.pinv(products).sum(axis=-1)[:, None]
    found = np.where(
        known.sum(axis=-1) >= least, (scores * shares).sum(axis=-1) / (known * shares).sum(axis=-1), np.nan
    )
    # A broken value moves the scale of every row.
    for cause, mask in merged(each.faults for each in (*items, *filter(None, [control]))).items():
        faults[cause] = (mask & present).any(axis=1, keepdims=True)
    return Column(found).spoiled({cause: np.broadcast_to(mask, found.shape) for cause, mask in faults.items()})


def _centred(values: Array, counted: Array) -> tuple[Array, Array]:
    """The distances from the mean of the counted rows, and their standard deviation, which is NaN for none."""
    n = counted.sum(axis=1, keepdims=True)
    mean = np.where(counted, values, 0).sum(axis=1, keepdims=True) / n
    spread = np.sqrt(np.where(counted, np.square(values - mean), 0).sum(axis=1, keepdims=True) / (n - 1))
    return values - mean, np.where(close(mean + spread, mean), np.nan, spread)
