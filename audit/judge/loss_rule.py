"""A prediction is inconclusive if it loses too many of its records, or loses them unevenly."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from audit.caveats import Caveat
from audit.corrections.marks import mark
from audit.expressions import operators
from audit.expressions.kinds import fixed_value
from audit.expressions.syntax import Node, names_in, references
from audit.judge.absent_rows import with_absent_cells, with_absent_halves
from audit.judge.estimator import Estimator
from audit.judge.left_out import LeftOut, Lifted, left_out
from audit.judge.loss import Counts, Tally, counted, joined
from audit.judge.sampling import Rows, read_rows
from audit.methods.contract import Method
from audit.protocol.derived import stored_behind
from audit.protocol.model import Prediction
from audit.protocol.parts import EVERY_COLUMN
from audit.tables.arrays import Array, group_sums, quiet
from audit.tables.columns import Column, Table, group_ids

MOST_LOST = 0.2
BY_CHANCE = 0.05  # over all the comparisons of one prediction
GROUPS_SHOWN = 8


@dataclass
class _Use:
    """What a prediction does with the rows of one endpoint."""

    kept: set[str] = field(default_factory=set)  # keys for which it has separate results
    compared: set[str] = field(default_factory=set)  # keys whose levels a later endpoint compares
    selections: list[Node] = field(default_factory=list)
    whole: bool = False  # whether something besides those selections reads it


@dataclass
class Loss:
    counts: list[Caveat]  # of the first data set
    reasons: dict[Caveat, Array]  # why it is inconclusive, and in which data sets


def loss_of(engine: Estimator, prediction: Prediction) -> Loss:
    protocol = engine.protocol
    rules = [*prediction.criteria.values(), *prediction.requires.values(), *prediction.inconclusive_if.values()]
    uses = _uses(engine, rules)
    hidden = {name: left_out(engine, protocol.endpoints[name]) for name in uses}
    found = _counted(engine, prediction, uses, hidden, suspects=False)
    loss = Loss([], {})

    def doubt(caveat: Caveat, applies: Array) -> None:
        if applies.any():
            mark("loss-ignored")
        loss.reasons[caveat] = loss.reasons.get(caveat, False) | applies

    for (name, counts), uneven in zip(found, _uneven(found), strict=True):
        if (accepted := protocol.accepted_loss(protocol.endpoints[name])) is not None:
            doubt(Caveat.of("loss-above-filed", endpoint=name, share=accepted), counts.worst_of_groups > accepted)
        else:
            doubt(Caveat.of("heavy-loss", endpoint=name), counts.worst_of_strata > MOST_LOST)
            doubt(Caveat.of("uneven-loss", endpoint=name), uneven)
    if any(own.suspected for own in hidden.values()):
        # A column may exist only for some rows by design, so these count only where they fall unevenly.
        wider = _counted(engine, prediction, uses, hidden, suspects=True)
        for (name, counts), uneven in zip(wider, _uneven(wider), strict=True):
            applies = uneven & (counts.worst_of_groups > (protocol.accepted_loss(protocol.endpoints[name]) or 0))
            doubt(Caveat.of("left-out-unevenly", endpoint=name), applies)
            found = wider if applies[0] else found
    shown = set() if any(applies[0] for applies in loss.reasons.values()) else _counts_required(engine, prediction)
    return replace(loss, counts=_reported([(name, counts) for name, counts in found if name not in shown]))


def _counted(
    engine: Estimator, prediction: Prediction, uses: Mapping[str, _Use], hidden: Mapping[str, LeftOut], suspects: bool
) -> list[tuple[str, Counts]]:
    """Each tally in which something is lost, with its endpoint."""
    lifted = {name: own.suspected if suspects and own.suspected else own.asked for name, own in hidden.items()}
    losing = [name for name in uses if _can_lose(engine, engine.protocol.endpoints[name], any(lifted.values()))]
    tallies = {name: _tallies(engine, name, uses[name], lifted[name]) for name in losing}
    found = [(name, counted(each)) for name, own in tallies.items() for each in own if each.lost.any()]
    judged = _uses(engine, list(prediction.criteria.values()))
    totals = {name: tallies[name][0] for name in judged if name in tallies}
    return [*found, *_across_endpoints(engine, totals, suspects)]


def _uneven(found: Sequence[tuple[str, Counts]]) -> list[Array]:
    """For each, the data sets in which it differs between groups by more than the chance of so many tests."""
    tests = np.maximum(sum((~np.isnan(counts.p)).sum(axis=1) for _, counts in found), 1)
    return [np.fmin.reduce(counts.p, axis=1, initial=1) * tests < BY_CHANCE for _, counts in found]


def _counts_required(engine: Estimator, prediction: Prediction) -> set[str]:
    """Endpoints over earlier results whose number the prediction requires, so that it is shown already."""
    names = (node.value for rule in prediction.requires.values() for node in references(rule))
    endpoints = engine.protocol.endpoints
    return {name[0] for name in names if name[-1] == "n" and name[0] in endpoints and endpoints[name[0]].source}


def _reported(found: Sequence[tuple[str, Counts]]) -> list[Caveat]:
    """For each endpoint, its total and its most uneven comparison. Endpoints that lost alike share a line."""
    lines: dict[tuple[int, int, tuple[str, ...]], list[str]] = {}
    for name in dict.fromkeys(name for name, _ in found):
        total, *comparisons = (counts for other, counts in found if other == name)
        uneven = min(reversed(comparisons), key=lambda own: np.fmin.reduce(own.p[0], initial=2), default=total)
        if lost := int(total.lost[0].sum()):
            groups = tuple(uneven.described(GROUPS_SHOWN)) if uneven.keys else ()
            lines.setdefault((lost, int(total.records[0].sum()), groups), []).append(name)
    return [
        Caveat.of(
            "records-lost", endpoints=names, lost=lost, records=records, groups=list(groups) or "no groups are compared"
        )
        for (lost, records, groups), names in lines.items()
    ]


def _can_lose(engine: Estimator, endpoint: Method, lifted: bool) -> bool:
    refills = not endpoint.source and bool(engine.protocol.acquirer.acquire.refilled)
    return not endpoint.traits.relays and (engine.protocol.drops(endpoint) or refills or lifted)


def _predictors(endpoint: Method) -> set[str]:
    return {name for item in endpoint.inputs.values() if not item.outcome for name in names_in(item.source)}


def _uses(engine: Estimator, rules: Sequence[str]) -> dict[str, _Use]:
    endpoints = engine.protocol.endpoints
    named = [node for rule in rules for node in references(rule) if node.value[0] in endpoints]
    uses = {name: _Use() for name in engine.chain([node.value[0] for node in named])}
    for node in named:
        uses[node.value[0]].selections.append(node)
        uses[node.value[0]].kept.update(engine.tables[node.value[0]].keys)
    for name, use in reversed(uses.items()):
        endpoint = endpoints[name]
        for earlier in engine.uses(name):
            keys = set(engine.tables[earlier].keys)
            uses[earlier].whole = True
            if earlier == endpoint.source:
                uses[earlier].kept |= keys if endpoint.traits.relays else keys & use.kept
                uses[earlier].compared |= keys & {*use.compared, *endpoint.sides, *_predictors(endpoint)}
    return uses


def _selected(engine: Estimator, use: _Use, rows: Rows) -> Array:
    """(1, rows): those behind the results that the prediction names."""

    def among(key: str, argument: Node) -> Array:
        levels = fixed_value(argument, engine.protocol.constants)
        hits = (
            operators.has_level(rows.by[key], x).data != 0 for x in (levels if isinstance(levels, list) else [levels])
        )
        return np.asarray(reduce(np.logical_or, hits))

    everything = np.ones((1, len(rows.places)), bool)
    chosen = (
        reduce(
            np.logical_and,
            (among(*each) for each in zip(n.keys, n.args, strict=True) if each[0] in rows.by),
            everything,
        )
        for n in use.selections
    )
    return everything if use.whole else reduce(np.logical_or, chosen)


def _refilled(engine: Estimator, endpoint: Method, source: Table) -> Array:
    """(batch or 1, rows): where a value that the endpoint reads came only from a later attempt."""
    found = np.zeros((1, source.size), bool)
    if endpoint.source:
        return found
    read = {*endpoint.by, *endpoint.splits.values(), *endpoint.whole_columns(source)}
    read.update(name for expression in endpoint.expressions for name in names_in(expression))
    read = stored_behind(engine.protocol, read)
    for column, condition in engine.protocol.acquirer.acquire.refilled.items():
        if column in read or (column == EVERY_COLUMN and not read.isdisjoint(engine.protocol.columns)):
            found = found | (engine.scope.rows(condition, source).data == 1)
    return found


@quiet
def _tallies(engine: Estimator, name: str, use: _Use, lifted: Lifted | None) -> list[Tally]:
    """First all its records, and then those of each comparison that is made of them."""
    endpoint = engine.protocol.endpoints[name]
    source = engine.source(endpoint, engine.scope)
    endpoint = engine.with_trial_spelt_out(endpoint, source)
    rows = lifted.rows(engine, endpoint, source) if lifted else read_rows(endpoint, source, engine.scope)
    present = rows.possible & _selected(engine, use, rows)
    kept = {key: column for key, column in rows.by.items() if key in use.kept}
    lost = _refilled(engine, endpoint, source)[:, rows.chosen]
    if engine.protocol.drops(endpoint):
        lost = reduce(np.logical_or, (np.isnan(column.data) for column in rows.needed.values()), lost)
    if lifted:
        restored = lifted.restored[:, rows.chosen]
        lost = np.where(restored, lifted.blank[:, rows.chosen], lost)
        # A group that is left out whole has no result for its loss to bias.
        group, groups = group_ids((key.fixed for key in kept.values()), len(rows.places))
        present = present & (group_sums(present & ~restored, group, groups) > 0)[:, group]
    lost = lost & present
    pairs = endpoint.compared and endpoint.treats_units == "reduce" and not endpoint.counts_trials
    pairs = pairs or Caveat("paired-by-unit") in engine.tables[name].caveats
    cells = endpoint.traits.needs_every_cell and endpoint.sides
    if not (lost.any() or pairs or cells):
        return [Tally(present, lost, rows.places, {}, {})]
    units = rows.places if source.units is None or endpoint.unit else source.units[rows.chosen]
    units = group_ids((key.fixed for key in rows.unit.values()), len(units))[0] if rows.unit else units
    clusters = source.columns[endpoint.cluster[0]].fixed[rows.chosen] if endpoint.cluster else units
    every = Tally(present, lost, clusters, kept, {})
    found = [every._replace(strata={}), every]
    if sides := {key: rows.splits[key] for key in endpoint.sides}:
        found.append(every._replace(groups=sides))
    if (pairs or cells) and engine.protocol.drops(endpoint):
        wholes = group_ids([*(key.fixed for key in rows.by.values()), units], len(units))
        if cells:
            unread = lost | lifted.restored[:, rows.chosen] if lifted else lost
            found[-1] = with_absent_cells(found[-1], rows, wholes, np.asarray((present & ~unread).any(axis=0)))
        else:
            found[-1] = with_absent_halves(found[-1], wholes)
    for key, item in endpoint.inputs.items():
        if not item.outcome:
            found.append(_by_predictor(every, item.source, rows.inputs[key]))
    later = {key: column for key, column in rows.by.items() if key in use.compared - use.kept}
    if later or len(found) == 2:
        found.append(every._replace(groups=later) if later else every._replace(strata={}, groups=kept))
    return found


def _by_predictor(tally: Tally, source: str, values: Column) -> Tally:
    """Its levels, or the records on either side of its mean."""
    if values.labels is not None:
        return tally._replace(groups={source: values})
    known = tally.present & ~np.isnan(values.data)
    mean = np.where(known, values.data, 0).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
    halves = [known & (values.data <= mean), known & (values.data > mean)]
    parts = [tally._replace(present=half, lost=tally.lost & half) for half in halves]
    return joined(parts, [f"lower `{source}`", f"higher `{source}`"])


def _across_endpoints(
    engine: Estimator, tallies: dict[str, Tally], even_if_filed: bool
) -> Iterator[tuple[str, Counts]]:
    """Endpoints that measure the same thing on the same source, each under its own `where`, are groups too."""
    alike: dict[tuple[str | None, ...], dict[str | None, str]] = {}
    for name in tallies:
        endpoint = engine.protocol.endpoints[name]
        if endpoint.where and (even_if_filed or engine.protocol.accepted_loss(endpoint) is None):
            alike.setdefault((endpoint.source, *sorted(endpoint.outcomes(()))), {}).setdefault(endpoint.where, name)
    for names in (list(by_where.values()) for by_where in alike.values()):
        if len(names) > 1 and (losing := [name for name in names if tallies[name].lost.any()]):
            yield losing[0], counted(joined([tallies[name] for name in names], [f"`{name}`" for name in names]))
