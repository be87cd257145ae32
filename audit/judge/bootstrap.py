"""The chained percentile bootstrap. A draw is a weight for each unit, carried through every endpoint up the chain."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from audit.caveats import Caveat
from audit.corrections.marks import mark
from audit.expressions import operators
from audit.expressions.results import beside
from audit.expressions.syntax import names_in
from audit.judge.clusters import crossed
from audit.judge.estimator import Estimator
from audit.judge.population import Chain, Population
from audit.methods.contract import Method
from audit.methods.numerics.inference import expansion, percentile_interval, tail
from audit.methods.numerics.redrawing import Redraws
from audit.methods.numerics.skew import stretches
from audit.methods.samples import Sample
from audit.tables.arrays import ROUNDING, Array, floats, group_sums
from audit.tables.columns import (
    Column,
    Table,
    VariesError,
    any_fault,
    as_slice,
    constant_within,
    matches,
    members,
    merged,
    numeric,
)
from audit.tables.streams import Stream

MOST_FAILED = 0.05
FEWEST_UNITS = 4
CHUNK = 1 << 21  # weights in hand at one time
_LONELY = "a cell has a single unit, which a bootstrap cannot vary; name the `unit` that was sampled"
_FEW = f"a bootstrap needs at least {FEWEST_UNITS} units; use the method's own interval, or more units"
_INFLATED = (
    "redrawing inflates a distance, even between equal groups; show a difference with the `p` of a `permutation`"
)
_REGROUPED = "a bootstrap cannot follow groups that depend on results"


class Bootstrap(Chain):
    """The draws for some endpoints in one data set. Intervals are those of the last."""

    @classmethod
    def intervals(cls, engine: Estimator, name: str) -> Table:
        table = engine.tables[name]
        batch = max(table.batch, engine.records.batch)
        found = [cls(engine, [name], index).run() for index in range(batch)]
        results = dict(table.results)
        for result in found[0][0]:
            columns = [ends[result] for ends, _ in found]
            causes = {cause for column in columns for cause in column.faults}
            none = np.zeros((1, table.size), bool)
            faults = {cause: np.concatenate([c.faults.get(cause, none) for c in columns]) for cause in sorted(causes)}
            results[result] = Column(np.concatenate([column.data for column in columns]), faults=faults)
        return replace(table, results=results, caveats=[*table.caveats, found[0][1]])

    def __init__(self, engine: Estimator, names: Sequence[str], index: int) -> None:
        super().__init__(engine, names, index)
        self.layouts: dict[str, _Layout] = {}
        self.widest = 1
        self.inflated = False  # whether the draws vary the rows between which a distance is taken

    def run(self) -> tuple[dict[str, Column], Caveat]:
        ends, caveat = self._ends(None)
        if not (clusters := self.clusters):
            return ends, caveat
        endpoint, table = self.endpoints[self.name], self.tables[self.name]
        drawn = [(ends, caveat), *(self._ends([column]) for column in clusters)]
        own, *ways = (replace(table, results={**table.results, **each}) for each, _ in drawn)
        return dict(crossed(endpoint, own, ways, own, list(ends))), drawn[1][1]

    def _ends(self, unit: list[str] | None) -> tuple[dict[str, Column], Caveat]:
        endpoint, table = self.endpoints[self.name], self.tables[self.name]
        count = endpoint.bootstrap or 0
        population: Population | None
        try:
            draws, faults, caveat = self._draws(population := self.population(unit), count)
        except VariesError:
            draws = {result: np.full((count, table.size), np.nan) for result in endpoint.estimates}
            faults, caveat = {_REGROUPED: np.ones((1, table.size), bool)}, Caveat("bootstrap-regrouped")
            population = None
        ends, most_failed, widened = {}, 0, self._widening(population)
        for result in endpoint.estimates:
            value, failed = numeric(table.results[result]), np.isnan(draws[result]).sum(axis=0)
            known = ~np.isnan(value.data)
            most_failed = max(most_failed, int(failed.max(where=known[0], initial=0)))
            low, high = percentile_interval(draws[result], self.engine.confidence(self.name), endpoint.side)
            if widened:
                ranged, centre = table.declared[result].range, value.data[0]
                low, high = (
                    np.where(times > 1, (centre + times * (end - centre)).clip(*ranged), end)
                    for end, times in zip((low, high), widened(draws[result]), strict=True)
                )
            still = ~(np.abs(draws[result] - value.data) > ROUNDING * np.abs(value.data)).any(axis=0)
            for spread, declared in table.declared.items():
                if endpoint.traits.is_quantile and declared.role == "spread":
                    still &= ~(table.results[spread].data[0] > 0)  # a median of tied values can honestly stand still
            too_many = (failed > MOST_FAILED * count) & ~any_fault(faults)
            doubts = {**faults, f"over 5% of the draws of `{self.name}` failed": too_many}
            for end, bound in ((beside(result, "low"), low), (beside(result, "high"), high)):
                beyond = operators.compare(">" if bound is low else "<", Column(bound[None]), value).data == 1
                inflated = self.inflated and (bound is low or not self._grows_with_distance())
                one_end = {_INFLATED: known} if inflated else {f"the draws of `{self.name}` miss its estimate": beyond}
                # Draws that never vary say nothing of the error. A proportion or an exact shift has its own interval.
                own = table.results[end].data if endpoint.traits.bounds_constant_data else np.nan
                data = np.where(known, np.where(still, own, bound), np.nan)
                if endpoint.traits.limited_by_rare_class:
                    data = (np.minimum if bound is low else np.maximum)(data, own)
                unvaried = {f"every draw of `{self.name}` gave the same value": np.isnan(data) & still & (failed == 0)}
                spoiling = {cause: mask & known for cause, mask in (doubts | unvaried | one_end).items()}
                ends[end] = Column(data).spoiled(merged([value.faults, spoiling]))
        return ends, Caveat.of(caveat.code, draws=count, failed=most_failed, **caveat.facts)

    def _widening(self, population: Population | None) -> Callable[[Array], tuple[Array, Array]] | None:
        """From a result's draws, how many times longer its lower and its upper end must be, in each row."""
        endpoint, size = self.endpoints[self.name], self.tables[self.name].size
        if endpoint.percentiles == "plain" or not population or not population.sizes.any():
            return None
        behind = self._units_behind(self.name, population.owners)
        units = np.bincount(behind.rows, minlength=size) if behind else np.full(size, population.sizes.sum())
        chance = tail(self.engine.confidence(self.name), endpoint.side)
        few = expansion(units, population.sizes.mean(), chance)

        def widened(draws: Array) -> tuple[Array, Array]:
            if not all(item.traits.is_linear for item in self.endpoints.values()):
                return few, few
            left, right = stretches(draws, units, chance)
            if (np.maximum(left, right) > 1).any():
                mark("skewed-draws")
            return few * left, few * right

        return widened

    def _grows_with_distance(self) -> bool:
        """Whether inflated distances can only raise the result, which leaves `high` on the safe side."""
        return all(
            item.traits.is_distance
            or (item.traits.rises_with_input and not item.traits.relays and item.inputs["of"].source == "value")
            for item in self.endpoints.values()
        )

    def redrawn(self, population: Population, count: int) -> Iterator[tuple[int, Mapping[str, Table]]]:
        """The chain's tables in batches of draws, each with its size."""
        owners, sizes, _ = population
        redraws = Redraws(Stream(self.engine.protocol.root_seed, self.name, "bootstrap"), sizes)
        self.layouts, lonely, step = {}, np.repeat(sizes == 1, sizes), 1
        while count and redraws.units:
            weights = redraws.draw(min(step, count))
            yield len(weights), self._redrawn(weights, owners, lonely)
            # The first draw shows how much memory each one takes.
            count, step = count - len(weights), max(1, CHUNK // max(self.widest, redraws.units))

    def _draws(self, population: Population, count: int) -> tuple[dict[str, Array], Mapping[str, Array], Caveat]:
        base, total = self.tables[self.name], int(population.sizes.sum())
        draws = {result: np.full((count, base.size), np.nan) for result in self.endpoints[self.name].estimates}
        faults: dict[str, Array] = {}
        start = 0
        for step, tables in self.redrawn(population, count):
            table = tables[self.name]
            ours, theirs = matches(base.keys, table.keys, (base.size, table.size))
            for result, found in draws.items():
                column = numeric(table.results[result]).take(theirs)
                found[start : start + step, ours] = np.where(np.isfinite(column.data), column.data, np.nan)
                if _LONELY in column.faults:
                    faults[_LONELY] = np.isin(np.arange(base.size), ours[column.faults[_LONELY][0]])[None]
            start += step
        caveat = Caveat.of("bootstrap", units=total, unit=population.what)
        if behind := self._units_behind(self.name, population.owners):
            units = np.bincount(behind.rows, minlength=base.size)
            faults[_FEW] = (units < FEWEST_UNITS)[None] & ~any_fault(faults)
            if 0 < (fewest := units.min(where=units > 0, initial=total)) < total:
                caveat = Caveat.of("bootstrap-of-fewer", fewest=int(fewest), **caveat.facts)
        return draws, faults, caveat

    def _redrawn(self, weights: Array, of_records: Array, lonely: Array) -> dict[str, Table]:
        """An endpoint whose groups each lie inside one unit stays as it is, and passes its units' weights on."""
        engine, tables, changed = self.engine, dict(self.tables), set[str]()
        scope = replace(engine.scope, endpoints=tables)
        passing: dict[str | None, tuple[Table, Array]] = {None: (self.records, of_records)}
        for name, endpoint in self.endpoints.items():
            if name in self.samples and endpoint.source in passing:
                source, owners = passing[endpoint.source]
                fresh = endpoint.source in changed or self._names_endpoints(endpoint, source)
                sample = engine.sample(endpoint, source, scope) if fresh else self.samples[name]
                if fresh or name not in self.layouts:
                    self.layouts[name] = _layout(sample, owners, lonely)
                layout = self.layouts[name]
                if layout.groups is not None and name not in self.names and not endpoint.traits.spans_groups:
                    if fresh or endpoint.settings:
                        tables[name] = engine.estimate(name, sample, scope)
                        changed.add(name)
                    passing[name] = tables[name], layout.groups
                    tables[name] = _weighted(tables[name], weights[:, layout.groups])
                    continue
                if layout.items is None:  # its own units are wider than those drawn
                    sample = engine.sample(endpoint, _weighted(source, weights[:, owners]), scope)
                    self.widest = max(self.widest, source.size)
                else:
                    sample = sample.redrawn(weights[:, layout.items])
                if layout.lonely.any() and layout.lonely.shape[1] == sample.groups.size:
                    sample = replace(sample, faults={**sample.faults, _LONELY: layout.lonely})
                self.widest = max(self.widest, source.size if fresh else len(sample.items.rows))
            else:
                sample = engine.sample(endpoint, engine.source(endpoint, scope), scope)
                self.widest = max(self.widest, sample.source.size)
            self.inflated |= endpoint.traits.is_distance
            tables[name] = engine.estimate(name, sample, scope, name in self.names or not self.in_full)
            changed.add(name)
        return tables

    def _names_endpoints(self, endpoint: Method, source: Table) -> bool:
        """Whether its rows depend on other endpoints, and so on the draw."""
        per_row = [endpoint.where or "True", *(item.source for item in endpoint.inputs.values())]
        return any(word in self.endpoints for text in per_row for word in names_in(text, source.columns))


class _Layout(NamedTuple):
    """How a sample lies among the units that are drawn."""

    items: Array | slice | None  # each item's unit, if each has one
    groups: Array | None  # each group's unit, if each has one
    lonely: Array  # (1, groups): whether it draws on a unit that is alone in its stratum


def _layout(sample: Sample, owners: Array, lonely: Array) -> _Layout:
    owners, group = owners[sample.used], sample.group_of_item[sample.item_of_row]

    def owner_of(ids: Array, count: int) -> Array | None:
        return owners[members(ids, count)] if len(owners) and constant_within(owners, ids, count) else None

    items = owner_of(sample.item_of_row, len(sample.items.rows))
    return _Layout(
        None if items is None else as_slice(items),
        owner_of(group, sample.groups.size) if sample.groups.keys else None,
        group_sums(lonely[owners], group, sample.groups.size)[None] > 0,
    )


def _weighted(table: Table, weights: Array) -> Table:
    return replace(table, weight=floats(weights) if table.weight is None else weights * table.weight)
