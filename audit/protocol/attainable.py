"""The values that an endpoint's results can take, given the method and the size of the design."""

import math
from collections import Counter
from statistics import NormalDist

from audit.expressions.bounds import ANYTHING, Range, range_of, range_of_value, value_at
from audit.expressions.kinds import Type, result_name
from audit.expressions.syntax import Node, names_in, parse
from audit.methods import endpoints as methods
from audit.protocol.typecheck import Analysis

SHARE, SIGNED_SHARE, NOT_NEGATIVE = Range(0, 1), Range(-1, 1), Range(0, math.inf)
MOST_ARRANGEMENTS = 10**6


class Attainable:
    """Every range is wide enough, and may be too wide. The protocol must have passed the type check."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.protocol = analysis, analysis.protocol

    def lookup(self, node: Node) -> Range | list[Range]:
        first, *rest = node.value
        if shape := self.analysis.shapes.get(first):
            return self.result(first, result_name(rest, shape.results) or "")
        return range_of_value(self.protocol.constants.get(first))

    def result(self, name: str, result: str) -> Range:
        endpoint, last = self.protocol.endpoints[name], result.rpartition(".")[2]
        if isinstance(endpoint, methods.Custom | methods.Select):
            return ANYTHING
        if last == "n":
            return Range(0, self._most_units(endpoint) if type(endpoint) in (methods.Mean, methods.Rate) else math.inf)
        if last == "p" and not isinstance(endpoint, methods.Family):
            return Range(self._least_p(endpoint), 1)
        if last in ("margin_p", "r2") or isinstance(endpoint, methods.Family):
            return SHARE
        if last in ("se", "sd", "unit_sd", "residual_sd"):
            return NOT_NEGATIVE
        whole = self._estimate(endpoint)
        if last in ("low", "high") and getattr(endpoint, "want", None) != "binary":
            whole = ANYTHING  # Student's interval ignores the ends of the range
        if (last, endpoint.side) in (("high", "greater"), ("low", "less")):
            end = (math.inf if endpoint.bootstrap else whole.high) if last == "high" else whole.low
            return Range(end, end) if not endpoint.bootstrap else ANYTHING
        if last in ("low", "high") and type(endpoint) is methods.Rate and self._is_plain_count(endpoint):
            z = NormalDist().inv_cdf(1 - (1 - endpoint.confidence) / (2 if endpoint.side == "both" else 1))
            reach = z**2 / (self._most_units(endpoint) + z**2)  # Wilson's interval for none or all
            return Range(0, 1 - reach) if last == "low" else Range(reach, 1)
        return whole if last in ("value", "low", "high", "q1", "q3", "min", "max") else ANYTHING

    def redrawn_units(self, name: str) -> float:
        """The most units that a bootstrap of this endpoint can draw from in one cell."""
        endpoint, replicates = self.protocol.endpoints[name], self.protocol.design.replicates or 1
        while endpoint.source and not endpoint.unit:
            endpoint = self.protocol.endpoints[endpoint.source]
        if endpoint.unit not in ([], ["trial"]):
            return self._most_units(endpoint)
        if replicates > 1:
            return replicates
        return self._most_rows(endpoint.model_copy(update={"by": self.protocol.endpoints[name].by}))

    def _is_plain_count(self, endpoint: methods.Method) -> bool:
        return self.protocol.imported and not (
            endpoint.unit or endpoint.source or endpoint.bootstrap or self.protocol.design.paired
        )

    def _estimate(self, endpoint: methods.Method) -> Range:
        if isinstance(endpoint, methods.Rate | methods.Distance):
            return SHARE
        if isinstance(endpoint, methods.Spearman):
            return SIGNED_SHARE
        if isinstance(endpoint, methods.Permutation):
            return SHARE if endpoint.statistic == "total-variation" else NOT_NEGATIVE
        if isinstance(endpoint, methods.Difference) and endpoint.want == "binary":
            return SIGNED_SHARE
        if isinstance(endpoint, methods.Mean | methods.Summary | methods.Difference) and endpoint.reduce != "sum":
            rows = range_of(parse(endpoint.of), lambda node: self._column(endpoint, node))
            if isinstance(endpoint, methods.Difference) and endpoint.between:
                return Range(rows.low - rows.high, rows.high - rows.low)
            return rows
        return ANYTHING

    def _columns(self, endpoint: methods.Method) -> dict[str, Type]:
        shape = self.analysis.shapes.get(endpoint.source or "")
        return shape.columns if shape else self.analysis.columns

    def _column(self, endpoint: methods.Method, node: Node) -> Range | list[Range]:
        columns = self._columns(endpoint)
        name = None if node.keys else result_name(node.value, columns)
        if name is None:
            return self.lookup(node)
        column = columns[name]
        if column.kind == "number" and column.levels:
            return Range(min(column.levels), max(column.levels))
        shape = self.analysis.shapes.get(endpoint.source or "")
        if endpoint.source and shape and name not in shape.keys:
            return self.result(endpoint.source, name)
        return SHARE if column.kind == "truth" else ANYTHING

    def _combinations(self, endpoint: methods.Method, names: list[str]) -> float:
        columns, replicates = self._columns(endpoint), self.protocol.design.replicates
        counts = {name: len(column.levels) for name, column in columns.items() if column.levels}
        if replicates and not self.protocol.imported:
            counts["replicate"] = replicates
        return math.prod(counts.get(name, math.inf) for name in names if name not in endpoint.by)

    def _most_rows(self, endpoint: methods.Method) -> float:
        """In one group: rows of the source, or trials."""
        protocol, design = self.protocol, self.protocol.design
        if shape := self.analysis.shapes.get(endpoint.source or ""):
            return self._combinations(endpoint, list(shape.keys))
        if protocol.imported and protocol.stopping.record_range:
            return protocol.stopping.record_range[1]
        if not design.replicates or design.cell_count > 10_000:
            return math.inf
        cells = design.cells
        if endpoint.where and set(names_in(endpoint.where)) & set(design.names):
            cells = [cell for cell in cells if value_at(endpoint.where, protocol.constants | cell) != 0]
        for name, levels in (getattr(endpoint, "between", None) or {}).items():
            cells = [cell for cell in cells if cell.get(name, levels[0]) in levels]
        groups = Counter(tuple(cell.get(name) for name in endpoint.by) for cell in cells)
        return max(groups.values(), default=0) * design.replicates

    def _of_trials(self, endpoint: methods.Method) -> bool:
        """Whether each unit is made of whole trials."""
        return set(endpoint.unit) <= {*self.protocol.design.names, "replicate", "seed", "trial"} - set(
            self.protocol.columns
        )

    def _most_units(self, endpoint: methods.Method) -> float:
        named = self._combinations(endpoint, endpoint.unit) if endpoint.unit else math.inf
        bounded = self.protocol.imported or endpoint.source or self._of_trials(endpoint)
        return min(named, self._most_rows(endpoint)) if bounded else named

    def _least_p(self, endpoint: methods.Method) -> float:
        n, sides = self._most_units(endpoint), 2 if endpoint.side == "both" else 1
        if isinstance(endpoint, methods.Difference) and endpoint.test in ("sign", "sign-flip"):
            by_trial = self._of_trials(endpoint) and set(endpoint.between or ()) <= set(self.protocol.design.names)
            if endpoint.between and (self.protocol.imported or endpoint.source or by_trial):
                n = min(n, self._most_rows(endpoint) // 2)
            return min(1.0, sides * 0.5**n)
        if n > 1000:
            return 0
        if isinstance(endpoint, methods.Binomial):
            ends = {"greater": [endpoint.chance], "less": [1 - endpoint.chance]}
            least = min(ends.get(endpoint.side, [endpoint.chance, 1 - endpoint.chance])) ** n
            return float(min(1, least * (sides if endpoint.chance == 0.5 else 1)))
        if isinstance(endpoint, methods.Difference) and endpoint.test == "fisher" and not endpoint.unit:
            even = not self.protocol.stopping.records and set(endpoint.between or ()) <= set(self.protocol.design.names)
            return (sides if even else 1) / math.comb(int(n), int(n) // 2)
        if isinstance(endpoint, methods.Spearman) and n <= 9:
            return min(1, sides / math.factorial(int(n)))
        if isinstance(endpoint, methods.Permutation) and endpoint.statistic == "between-means":
            return self._least_permutation_p(endpoint)
        return 0

    def _least_permutation_p(self, endpoint: methods.Permutation) -> float:
        """For a full crossed design. Renaming the labels leaves the statistic as it is, so those arrangements tie."""
        labels, rows = self._combinations(endpoint, [endpoint.labels]), self._most_rows(endpoint)
        strata = self._combinations(endpoint, endpoint.within)
        irregular = (
            endpoint.where or endpoint.unit or self.protocol.stopping.records or self.protocol.design.factors[1:]
        )
        planned = {endpoint.labels, *endpoint.within} <= {*self.protocol.design.names, "replicate"}
        if irregular or not planned or math.inf in (rows, strata) or rows > 1000 or rows % (labels * strata):
            return 0
        each = int(rows // (labels * strata))
        count = (math.factorial(each * int(labels)) // math.factorial(each) ** int(labels)) ** int(strata)
        return math.factorial(int(labels)) / count if count <= MOST_ARRANGEMENTS else 1 / (endpoint.resamples + 1)
