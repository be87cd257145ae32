"""The protocol checks that can be computed from a run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from audit.expressions.syntax import names_in
from audit.judge.engine import Engine
from audit.protocol.design import Cell
from audit.scale.checklist import Computation
from audit.scale.keys import Check, ScaleClaim
from audit.scale.path_table import PathTable
from audit.store.judgement import Outcome, Result
from audit.tables.columns import group_ids

Rows = list[tuple[Cell, Any]]
# A total grows with an exponent of 1. A rate, or the square root of a count, stays well below this.
_EXTENSIVE_EXPONENT = 0.75


def worded(cell: Cell) -> str:
    return ", ".join(f"{name}={level}" for name, level in cell.items())


def curves(rows: Rows, size: str) -> dict[str, Rows]:
    """A series' curves along the size, each in order, under the words for its other keys."""
    found: dict[str, Rows] = defaultdict(list)
    for cell, value in rows:
        found[worded({name: level for name, level in cell.items() if name != size})].append((cell, value))
    return {name: sorted(curve, key=lambda row: row[0].get(size) or 0) for name, curve in found.items()}


def worst(results: list[Result]) -> Result:
    return "fail" if "fail" in results else "undetermined" if "undetermined" in results or not results else "pass"


class ComputedChecks:
    def __init__(self, table: PathTable, engine: Engine) -> None:
        self.table, self.engine = table, engine

    def rows(self, source: str, claim: ScaleClaim) -> Rows:
        """A series, cut to the cells that a prediction is about."""
        series, cells = self.engine.scope.series(source), self.table.covered(claim)
        shared = [key for key in self.table.factors([*claim.range, claim.where]) if key in (series.keys or ())]
        wanted = {tuple(cell[key] for key in shared) for cell in cells}
        rows = [(keys, value) for keys, value in series.items() if tuple(keys[key] for key in shared) in wanted]
        return [(keys, value) for keys, value in rows if claim.in_range(keys)]

    def sizes(self, claim: ScaleClaim) -> tuple[list[float], bool]:
        """The sizes in the records that a prediction could use, and whether any of those records is in its range."""
        records, scope = self.engine.records, self.engine.scope
        kept = np.ones(records.size, bool) if records.included is None else records.included.data[0] != 0
        if claim.where:
            kept = kept & (scope.rows(self.table.inlined(claim.where), records).data[0] != 0)
        values = {key: np.broadcast_to(scope.rows(key, records).data[0], records.size)[kept] for key in claim.range}
        inside = [(low <= values[key]) & (values[key] <= high) for key, (low, high) in claim.range.items()]
        sizes = np.unique(values[claim.size or ""])
        return sizes[~np.isnan(sizes)].tolist(), bool(np.all(inside, axis=0).any())

    def outcomes(self, computation: Computation | None, check: Check, prediction: str) -> Iterator[Outcome]:
        """What can be computed of a check for one prediction. Nothing, if it is only declared."""
        claim = self.table.audit.claim(prediction)
        size = claim.size or self.table.size
        if computation == "comparable" and not check.null_model:
            for source in dict.fromkeys(filter(None, [check.of, claim.observed])):
                yield _comparable(source, self.rows(source, claim), size)
        elif computation == "ignition" and check.of:
            # The reference size may lie outside the prediction's range.
            yield _ignition(check.of, self.rows(check.of, claim.at_any_size), size)
        elif computation == "neighbourhood" and check.radius:
            small = self.table.too_small(check, claim)
            said = f"{size} = {small[-1][0]:g} is below 2rT." if small else "Every size in range is at least 2rT."
            rule = f"{self.table.size} >= 2 * ({check.radius}) * ({check.horizon})"
            yield Outcome(result="fail" if small else "pass", rule=rule, explanation=said)
        elif computation == "endgame" and check.final:
            yield self._endgame(check.final, prediction)
        elif computation == "saturation" and check.of:
            yield _saturation(check, self.rows(check.of, claim))

    def _endgame(self, final: str, prediction: str) -> Outcome:
        rule, engine = f"rows with `{final}` are set apart", self.engine
        used = self.table.endpoints_of(prediction)
        for name in used:
            endpoint = engine.protocol.endpoints[name]
            source = engine.source(endpoint, engine.scope)
            if not set(names_in(final)) <= {*source.columns, *engine.protocol.constants}:
                continue  # its source no longer tells rounds apart, and is examined itself
            sample = engine.sample(endpoint.model_copy(update={"unit": ["record"]}), source, engine.scope)
            late = engine.scope.rows(final, source).data[0][sample.items.rows]
            if np.isnan(late).any():
                return Outcome(result="undetermined", rule=rule, explanation=f"`{final}` is missing in some rows.")
            groups = [sample.group_of_item, *sample.items.splits.values()]
            if group_ids([*groups, late], len(late))[1] > group_ids(groups, len(late))[1]:
                return Outcome(result="fail", rule=rule, explanation=f"`{name}` pools final rounds with earlier ones.")
        return Outcome(result="pass", rule=rule, explanation="No endpoint pools final rounds with earlier ones.")


def _comparable(source: str, rows: Rows, size: str) -> Outcome:
    rule, compared = f"`{source}` is not a total", False
    for curve in curves(rows, size).values():
        points = [(float(cell[size]), abs(value)) for cell, value in curve if cell.get(size) and value is not None]
        compared |= len(points) > 1
        points = [point for point in points if min(point) > 0]
        if len(points) > 1 and points[-1][1] > 1:
            exponent = math.log(points[-1][1] / points[0][1]) / math.log(points[-1][0] / points[0][0])
            if exponent >= _EXTENSIVE_EXPONENT:
                said = f"`{source}` is extensive: it grows as {size}^{exponent:.2f}, and there is no null model."
                return Outcome(result="fail", rule=rule, explanation=said)
    if not compared:
        return Outcome(result="undetermined", rule=rule, explanation=f"`{source}` was not observed at two sizes.")
    return Outcome(result="pass", rule=rule, explanation=f"`{source}` does not grow like a total.")


def _ignition(source: str, rows: Rows, size: str) -> Outcome:
    rule = f"`{source}` is not zero everywhere"
    if not any(value for _, value in rows):
        if rows and all(value is not None for _, value in rows):
            return Outcome(result="fail", rule=rule, explanation="It ignites nowhere, so nothing was tested.")
        return Outcome(result="undetermined", rule=rule, explanation=f"`{source}` is zero or missing everywhere.")
    dead = []
    for curve in curves(rows, size).values():
        last = max((index for index, (_, value) in enumerate(curve) if value), default=len(curve))
        dead += [worded(cell) for cell, value in curve[last + 1 :] if value is not None][:1]
    said = f"It ignites, but not from {'; '.join(dead)} up. That is a result." if dead else "It ignites."
    return Outcome(result="pass", rule=rule, explanation=said)


def _saturation(check: Check, rows: Rows) -> Outcome:
    floor = -math.inf if check.floor is None else check.floor
    ceiling = math.inf if check.ceiling is None else check.ceiling
    rule = f"{floor:g} < {check.of} < {ceiling:g}"
    stuck = [
        f"{value:.4g} at {worded(cell) or 'its only value'}"
        for cell, value in rows
        if value is not None
        and (not floor < value < ceiling or math.isclose(value, floor) or math.isclose(value, ceiling))
    ]
    if stuck:
        more = f" and {len(stuck) - 5} more" if stuck[5:] else ""
        return Outcome(result="fail", rule=rule, explanation=f"At a floor or ceiling: {'; '.join(stuck[:5])}{more}.")
    if not rows or any(value is None for _, value in rows):
        return Outcome(result="undetermined", rule=rule, explanation=f"`{check.of}` is missing in some cells.")
    return Outcome(result="pass", rule=rule, explanation="No cell is at a floor or ceiling.")
