"""The values that an endpoint's results can take, given the method and the size of the design."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from audit.expressions.bounds import ANYTHING, Range, range_of, range_of_value, value_at
from audit.expressions.kinds import fixed_value, result_name
from audit.expressions.results import SHARE
from audit.expressions.syntax import Node, names_in, parse
from audit.methods.contract import Method
from audit.protocol.base import as_list
from audit.protocol.typecheck import Analysis


class Attainable:
    """Every range is wide enough, and may be too wide. The protocol must have passed the type check."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.protocol = analysis, analysis.protocol

    @cached_property
    def planned(self) -> dict[str, int]:
        """How many values the design gives to the columns that it fills, besides its factors."""
        design = self.protocol.design
        counts = {"replicate": design.replicates, "item": design.items and design.item_count}
        return {name: count for name, count in counts.items() if isinstance(count, int)}

    def lookup(self, node: Node) -> Range | list[Range]:
        first, *rest = node.value
        if shape := self.analysis.shapes.get(first):
            return self.result(first, result_name(rest, shape.results) or "")
        return range_of_value(self.protocol.constants.get(first))

    def result(self, name: str, result: str) -> Range:
        endpoint = self.protocol.endpoints[name]
        declared = endpoint.all_results.get(result)
        if declared is None or endpoint.traits.runs_study_code:
            return ANYTHING
        whole = endpoint.attainable(result, _Plan(self, endpoint))
        if (declared.role, endpoint.side) not in (("high", "greater"), ("low", "less")):
            return whole
        open_end = whole.high if declared.role == "high" else whole.low
        return ANYTHING if endpoint.bootstrap else Range(open_end, open_end)

    def rows(self, name: Node, keys: Sequence[str] | None = None) -> float:
        """How many rows an endpoint's name stands for, as told apart by these keys or by all of them."""
        shape, endpoint = self.analysis.shapes[name.value[0]], self.protocol.endpoints[name.value[0]]
        assert shape is not None
        constants, design = self.protocol.constants, self.protocol.design
        chosen = {key: as_list(fixed_value(level, constants)) for key, level in zip(name.keys, name.args, strict=True)}
        keys = list(shape.keys) if keys is None else keys
        count = 1.0
        for key in (key for key in keys if key not in design.names):
            levels = chosen.get(key) or shape.keys[key].levels
            count *= len(levels) if levels else self.planned.get(key, math.inf)
        if factors := [key for key in keys if key in design.names]:
            cells = (cell for cell in design.cells if all(cell[key] in chosen.get(key, [cell[key]]) for key in factors))
            kept = (cell for cell in cells if not endpoint.where or value_at(endpoint.where, constants | cell) != 0)
            count *= len({tuple(cell[key] for key in factors) for cell in kept})
        return max(count, 1)

    def most_units(self, name: str) -> float:
        """Behind one row of an endpoint."""
        return _Plan(self, self.protocol.endpoints[name]).most_units

    def redrawn_units(self, name: str) -> float:
        """The most units that a bootstrap of this endpoint can draw from in one cell."""
        endpoint, replicates = self.protocol.endpoints[name], self.protocol.design.replicates or 1
        while endpoint.source and not endpoint.unit:
            endpoint = self.protocol.endpoints[endpoint.source]
        if endpoint.unit not in ([], ["trial"]):
            return _Plan(self, endpoint).most_units
        if replicates > 1:
            return replicates
        return _Plan(self, endpoint.model_copy(update={"by": self.protocol.endpoints[name].by})).most_rows


class _Plan:
    """One endpoint's `audit.methods.planning.Plan`."""

    def __init__(self, attainable: Attainable, endpoint: Method) -> None:
        self._attainable, self._protocol, self._endpoint = attainable, attainable.protocol, endpoint
        self._source = attainable.analysis.shapes.get(endpoint.source or "")
        self._columns = self._source.columns if self._source else attainable.analysis.columns
        self.design, self.imported = self._protocol.design, self._protocol.imported
        self.limits_records = bool(self._protocol.stopping.records)
        self.of_trials = set(endpoint.unit) <= {*self.design.crossed, "replicate", "seed", "trial"} - set(
            self._protocol.columns
        )

    def range_of(self, expression: str) -> Range:
        return range_of(parse(expression), self._column)

    def _column(self, node: Node) -> Range | list[Range]:
        name = None if node.keys else result_name(node.value, self._columns)
        if name is None:
            return self._attainable.lookup(node)
        column = self._columns[name]
        if column.kind == "number" and column.levels:
            return Range(min(column.levels), max(column.levels))
        if self._endpoint.source and self._source and name not in self._source.keys:
            return self._attainable.result(self._endpoint.source, name)
        return SHARE if column.kind == "truth" else ANYTHING

    def combinations(self, columns: Sequence[str]) -> float:
        counts = {name: len(column.levels) for name, column in self._columns.items() if column.levels}
        counts |= {} if self.imported else self._attainable.planned
        filed = self._protocol.stopping.units.items()
        counts |= {name: units.bounds[1] for name, units in filed if not units.per}
        return math.prod(counts.get(name, math.inf) for name in columns if name not in self._endpoint.by)

    @cached_property
    def most_rows(self) -> float:
        protocol, design, endpoint = self._protocol, self.design, self._endpoint
        if self._source:
            return self.combinations(list(self._source.keys))
        if protocol.imported and protocol.stopping.record_range:
            return protocol.stopping.record_range[1]
        if not (design.replicates or design.items) or design.cell_count > 10_000:
            return math.inf
        cells = design.cells
        if endpoint.where and set(names_in(endpoint.where)) & set(design.names):
            cells = [cell for cell in cells if value_at(endpoint.where, protocol.constants | cell) != 0]
        if endpoint.compared:
            name, levels = endpoint.compared
            cells = [cell for cell in cells if cell.get(name, levels[0]) in levels]
        groups = Counter(tuple(cell.get(name) for name in endpoint.by) for cell in cells)
        return max(groups.values(), default=0) * design.trials_per_cell

    @property
    def most_units(self) -> float:
        named = self.combinations(self._endpoint.unit) if self._endpoint.unit else math.inf
        return min(named, self.most_rows) if self.imported or self._source or self.of_trials else named
