"""A rule that stops early takes power from everything else. Only data that speak against a criterion then fail it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from audit.expressions.results import beside
from audit.judge.estimator import Estimator
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.model import Prediction
from audit.stopping.schedule import look_sizes
from audit.tables.arrays import Array, quiet
from audit.tables.columns import Table


def cut_short(engine: Estimator, prediction: Prediction, look: int, significant: Array | bool) -> Mapping[str, Array]:
    """For each criterion, the data sets in which more data could well have made it pass.

    `significant` says where the rule's own test was met. Any other stop, for futility or precision, is the last word
    on the endpoint that the rule watches.
    """
    protocol, rule = engine.protocol, engine.protocol.acquirer.stopping
    if not rule.watch or not 0 < look < len(look_sizes(protocol.acquirer)):
        return {}
    name = rule.watch.name
    watched = {name} if protocol.endpoints.get(name) == protocol.acquirer.endpoints[name] else set()
    watched |= {
        other for other, own in protocol.endpoints.items() if own.source and watched & endpoints_behind(protocol, other)
    }
    tested = np.asarray(significant) & bool(rule.test or (rule.anytime and rule.anytime.against is not None))

    def could_pass(criterion: str, settled: set[str]) -> Array:
        tables = {key: table if key in settled else _at_best(table) for key, table in engine.tables.items()}
        return np.asarray(replace(engine.scope, endpoints=tables).series(criterion).column.data[:, 0] == 1)

    return {
        label: np.where(tested, could_pass(criterion, set()), could_pass(criterion, watched))
        for label, criterion in prediction.criteria.items()
    }


@quiet
def _at_best(table: Table) -> Table:
    """What endless data could come to: each end anywhere within today's interval, and every test decisive."""
    results = dict(table.results)
    for name, declared in table.declared.items():
        column = table.results[name]
        if declared.role in ("p", "error") and column.labels is None:
            results[name] = replace(column, data=column.data * 0)
        elif declared.role in ("low", "high"):
            other, value = (table.results.get(beside(name, x)) for x in (_OTHER[declared.role], "value"))
            if other and value:
                mirrored = 2 * value.data - column.data  # for an open end
                results[name] = replace(column, data=np.where(np.isinf(other.data), mirrored, other.data))
    return replace(table, results=results)


_OTHER = {"low": "high", "high": "low"}
