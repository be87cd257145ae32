"""How firmly a criterion on bare estimates stands: the share of redraws of the units in which it holds.

It is for display, and decides nothing.
"""

from dataclasses import replace

import numpy as np

from audit.expressions.kinds import result_name
from audit.expressions.results import beside
from audit.expressions.syntax import references
from audit.judge.bootstrap import FEWEST_UNITS, Bootstrap
from audit.judge.estimator import Estimator
from audit.lazy import special
from audit.methods.contract import Method
from audit.methods.numerics.inference import tail
from audit.methods.roles import Roles
from audit.store.judgement import Judgement, Outcome
from audit.tables.arrays import quiet
from audit.tables.columns import Column, VariesError, numeric

MOST_DRAWS, FEWEST_DRAWS = 200, 40
MOST_WORK = 2_000_000  # records redrawn, over all endpoints and criteria


def _is_quick(endpoint: Method) -> bool:
    """A method that fits one data set at a time would take as long again for each draw."""
    batched = type(endpoint).fit is Method.fit and not endpoint.redrawn_columns
    return batched and not (endpoint.traits.runs_study_code or endpoint.traits.has_random_effects or endpoint.gathered)


def add_firmness(engine: Estimator, judgement: Judgement) -> None:
    endpoints, roles = engine.protocol.endpoints, Roles(engine.protocol.endpoints)
    bare: dict[tuple[str, ...], list[Outcome]] = {}
    # The criteria that a section adds are no expressions.
    filed = ((name, label) for name, each in engine.protocol.predictions.items() for label in each.criteria)
    for outcome in (judgement.predictions[name].criteria[label] for name, label in filed):
        named = [node for node in references(outcome.rule) if node.value[0] in endpoints]
        if {roles.of(node) for node in named} - {"count"} == {"estimate"} and outcome.result != "undetermined":
            names = tuple(name for name in endpoints if name in {node.value[0] for node in named})
            bare.setdefault(names, []).append(outcome)
    quick = [names for names in bare if all(_is_quick(endpoints[name]) for name in engine.chain(names))]
    work = engine.records.size * sum(len(engine.chain(names)) for names in quick)
    draws = min(MOST_DRAWS, MOST_WORK // max(work, 1))
    for names, outcomes in bare.items():
        redraw = names in quick and draws >= FEWEST_DRAWS
        shares, what = _shares(engine, names, {each.rule for each in outcomes}, draws) if redraw else ({}, "")
        for outcome in outcomes:
            if outcome.rule in shares:
                outcome.holds_in = shares[outcome.rule]
                outcome.explanation += f"; it holds in {outcome.holds_in:.0%} of {draws} redraws of the {what}"
            elif (share := _share_by_interval(engine, outcome.rule)) is not None:
                outcome.holds_in = share
                outcome.explanation += f"; by its interval, it holds in about {share:.0%} of redraws"


@quiet
def _share_by_interval(engine: Estimator, rule: str) -> float | None:
    """Where redrawing would be slow, a lone estimate's interval says as much. How several move together is unknown."""
    named = {node.text: node for node in references(rule) if node.value[0] in engine.tables}
    node, *others = named.values()
    name, table = node.value[0], engine.tables[node.value[0]]
    result = result_name(node.value[1:], table.results) or ""
    if others or engine.scope.evaluate(node).size != 1 or beside(result, "low") not in table.results:
        return None
    value, low, high = (numeric(table.results[beside(result, part)]).data for part in ("value", "low", "high"))
    side = engine.protocol.endpoints[name].side
    se = np.fmin(value - low, high - value) / -special.ndtri(tail(engine.confidence(name), side))
    drawn = Column(value + se * special.ndtri((np.arange(MOST_DRAWS)[:, None] + 0.5) / MOST_DRAWS))
    tables = {**engine.tables, name: replace(table, results={**table.results, result: drawn})}
    truths = replace(engine.scope, endpoints=tables).series(rule).column.data
    return None if np.isnan(truths).any() else float(truths.mean())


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
