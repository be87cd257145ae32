"""An outcome such as `y - baseline` borrows another endpoint's estimate, whose error the method does not see."""

from dataclasses import replace

import numpy as np

from audit.caveats import Caveat
from audit.expressions.kinds import result_name
from audit.expressions.results import beside
from audit.judge.estimator import Estimator
from audit.methods.roles import Roles
from audit.protocol.unit_checks import borrowed_estimates
from audit.tables.arrays import quiet
from audit.tables.columns import Table, matches, numeric


@quiet
def without_borrowed_errors(engine: Estimator, name: str, table: Table) -> Table:
    """Leaves no error, interval or test for an estimate that would move with a borrowed one. A bootstrap carries it."""
    endpoint = engine.protocol.endpoints[name]
    tested = [result for result, declared in endpoint.own_results.items() if declared.inferential]
    borrowed = borrowed_estimates(engine.protocol, Roles(engine.protocol.endpoints), name) if tested else []
    if not borrowed:
        return table
    tables = dict(engine.tables)
    for index, node in enumerate(borrowed):
        lender = tables[node.value[0]]
        if (result := result_name(node.value[1:], lender.results)) is not None:
            column = numeric(lender.results[result])
            # Each row moves by an amount of its own, so that only what truly cancels stands still.
            shift = (np.abs(column.data) + 1) * np.sqrt(np.arange(lender.size) + index + 2)
            moved = replace(column, data=column.data + shift)
            tables[node.value[0]] = replace(lender, results={**lender.results, result: moved})
    scope = replace(engine.scope, endpoints=tables)
    other = engine.fitted(name, engine.sample(endpoint, engine.source(endpoint, scope), scope), scope)
    aligned = len(matches(table.keys, other.keys, (table.size, other.size))[0]) == table.size == other.size
    cause = (
        f"`{borrowed[0].text}` has an error of its own; compare the two in one `difference`, or take `low` and `high` "
        "from a `bootstrap`"
    )
    results, withheld = dict(table.results), False
    for result in tested:
        # Both must stand still: an outcome such as `y > baseline` can keep its estimate and lose its spread.
        parts = [part for part in (result, beside(result, "value")) if part in table.results]
        moves = ~np.isnan(table.results[result].data)
        if aligned:
            same = (np.isclose(table.results[x].data, other.results[x].data, rtol=1e-6, atol=1e-12) for x in parts)
            moves = moves & ~np.all(np.broadcast_arrays(*same), axis=0)
        results[result], withheld = results[result].spoiled({cause: moves}), withheld or bool(moves.any())
    caveats = [Caveat.of("borrowed-estimate", estimate=borrowed[0].text)] * withheld
    own = {result: table.results[result] for result in tested}
    return replace(table, results=results, withheld=own, caveats=[*table.caveats, *caveats])
