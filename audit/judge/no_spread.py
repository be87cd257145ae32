"""The caveat for constant data, which give an estimate but no interval."""

import numpy as np

from audit.caveats import Caveat
from audit.expressions.results import beside
from audit.methods.contract import Method
from audit.methods.samples import Results


def is_no_spread(caveat: Caveat) -> bool:
    return caveat.code.startswith("no-spread")


def no_spread(endpoint: Method, found: Results) -> list[Caveat]:
    """`found` is what the method gave, which may include an `se` that it does not publish."""
    first = next(iter(endpoint.estimates), "value")
    se, low, n = (found.get(name) for name in (beside(first, "se"), beside(first, "low"), "n"))
    if not (isinstance(se, np.ndarray) and isinstance(low, np.ndarray) and isinstance(n, np.ndarray)):
        return []
    counts, code = n[(se == 0) & np.isnan(low)], endpoint.traits.no_spread
    if not len(counts):
        return []
    return [Caveat(f"{code}-in-groups") if endpoint.by else Caveat.of(code, n=int(np.nan_to_num(counts[0])))]
