"""The caveat for constant data, which give an estimate but no interval."""

from dataclasses import replace

import numpy as np

from audit.caveats import Caveat
from audit.expressions.results import beside
from audit.methods.contract import Method
from audit.methods.samples import Results
from audit.tables.columns import Table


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


def as_the_table_shows(table: Table) -> Table:
    """Words the caveat by the finished table: a test can outlast the interval, and a bootstrap can supply one."""
    low = next((name for name, declared in table.declared.items() if declared.role == "low"), None)
    if low is None or not any(map(is_no_spread, table.caveats)):
        return table
    lacking = np.isnan(table.results[low].data)
    tested = (p := table.results.get(beside(low, "p"))) is not None and (lacking & ~np.isnan(p.data)).any()
    caveats = [
        Caveat.of("no-spread-but-a-test") if tested and is_no_spread(caveat) else caveat
        for caveat in table.caveats
        if lacking.any() or not is_no_spread(caveat)
    ]
    return replace(table, caveats=list(dict.fromkeys(caveats)))
