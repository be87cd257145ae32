"""How firmly a criterion on bare estimates stands: the share of redraws of the units in which it holds.

It is for display, and decides nothing.
"""

from dataclasses import replace

import numpy as np

from audit.expressions.syntax import references
from audit.judge.bootstrap import FEWEST_UNITS, Bootstrap
from audit.judge.estimator import Estimator
from audit.methods.contract import Method
from audit.methods.roles import Roles
from audit.store.judgement import Judgement
from audit.tables.arrays import quiet
from audit.tables.columns import VariesError

MOST_DRAWS, FEWEST_DRAWS = 200, 20
MOST_WORK = 4_000_000  # records redrawn, over all endpoints and criteria


def _is_quick(endpoint: Method) -> bool:
    """A method that fits one data set at a time would take as long as all its draws, and so may one that permutes."""
    batched = type(endpoint).fit is Method.fit
    return batched and not (endpoint.traits.runs_study_code or endpoint.gathered)


def add_firmness(engine: Estimator, judgement: Judgement) -> None:
    endpoints, roles = engine.protocol.endpoints, Roles(engine.protocol.endpoints)
    wanted: dict[tuple[str, ...], set[str]] = {}
    outcomes = [outcome for each in judgement.predictions.values() for outcome in each.criteria.values()]
    for outcome in outcomes:
        named = [node for node in references(outcome.rule) if node.value[0] in endpoints]
        names = tuple(name for name in endpoints if name in {node.value[0] for node in named})
        bare = {roles.of(node) for node in named} - {"count"} == {"estimate"}
        if bare and outcome.result != "undetermined" and all(_is_quick(endpoints[n]) for n in engine.chain(names)):
            wanted.setdefault(names, set()).add(outcome.rule)
    work = max(engine.records.size, 1) * sum(len(engine.chain(names)) for names in wanted)
    if not wanted or (draws := min(MOST_DRAWS, MOST_WORK // work)) < FEWEST_DRAWS:
        return
    for names, rules in wanted.items():
        shares, what = _shares(engine, names, rules, draws)
        for outcome in outcomes:
            if outcome.rule in shares:
                outcome.holds_in = shares[outcome.rule]
                outcome.explanation += f"; it holds in {outcome.holds_in:.0%} of {draws} redraws of the {what}"


@quiet
def _shares(engine: Estimator, names: tuple[str, ...], rules: set[str], draws: int) -> tuple[dict[str, float], str]:
    """Nothing where the units are too few to redraw."""
    truths: dict[str, list[float]] = {rule: [] for rule in rules}
    try:
        bootstrap = Bootstrap(engine, names, 0)
        population = bootstrap.population(bootstrap.clusters[:1] or None)
        if population.sizes.sum() < FEWEST_UNITS or (population.sizes == 1).any():
            return {}, ""
        for count, tables in bootstrap.redrawn(population, draws):
            scope = replace(engine.scope, endpoints={**engine.tables, **tables})
            for rule, found in truths.items():
                found += np.broadcast_to(scope.series(rule).column.data[:, 0], count).tolist()
    except VariesError:
        return {}, ""
    return {rule: found.count(1) / draws for rule, found in truths.items()}, population.what
