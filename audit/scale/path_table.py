"""What a protocol's path table comes to in each cell, before any record exists."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from audit.expressions.bounds import value_at
from audit.expressions.syntax import Node, names_in, parse, references
from audit.protocol.base import Level
from audit.protocol.design import Cell
from audit.protocol.model import Protocol
from audit.scale.keys import Check, ScaleClaim, audit_of


class Accounting(NamedTuple):
    """The aggregate in one cell. None is a value that is not known."""

    q: dict[str, float | None]  # of the active paths
    path_sum: float | None
    interactions: float | None

    @property
    def predicted(self) -> float | None:
        return None if self.path_sum is None or self.interactions is None else self.path_sum + self.interactions


def finite(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


class PathTable:
    """Its expressions must have passed the type check."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.audit = audit_of(protocol)
        self.paths = self.audit.paths
        self.inlined = lru_cache(maxsize=None)(self._inlined)
        self._cells: dict[tuple[str, ...], list[Cell]] = {}

    @property
    def applies(self) -> bool:
        """Whether the protocol makes a scale audit at all."""
        levels = (prediction.level for prediction in self.audit.predictions.values())
        return bool(self.audit.checklist or self.paths) or 2 in levels

    @cached_property
    def size(self) -> str:
        return next((claim.size for claim in self.audit.predictions.values() if claim.size), "N")

    def _inlined(self, source: str) -> str:
        """The expression with each `paths.NAME.q` and `paths.NAME.gain` written out."""
        if "paths" not in names_in(source):
            return source
        for node in sorted(parse(source).walk(), key=lambda node: -node.offset):
            match node.op, node.value, node.keys:
                case "name", ("paths", name, "q" | "gain" as part), () if name in self.paths:
                    if text := self.paths[name].q if part == "q" else self.paths[name].known_gain:
                        source = f"{source[: node.offset]}({text}){source[node.offset + len(node.text) :]}"
        return source

    def value(self, source: str, cell: Mapping[str, Level]) -> Any:
        return value_at(self.inlined(source), {**self.protocol.constants, **cell})

    def factors(self, sources: Iterable[str | None]) -> list[str]:
        used: set[str] = set()
        for source in filter(None, sources):
            used.update([source] if source.isidentifier() else names_in(self.inlined(source)))
        return [name for name in self.protocol.design.names if name in used]

    @cached_property
    def keys(self) -> list[str]:
        """The factors on which the table depends, and the size."""
        sources = [source for path in self.paths.values() for source in (path.active, path.q, path.known_gain)]
        return self.factors([*sources, self.audit.interaction_term, self.size])

    def cells(self, keys: list[str]) -> list[Cell]:
        """The design's distinct cells, as far as these factors tell them apart."""
        if (view := tuple(keys)) not in self._cells:
            distinct = dict.fromkeys(tuple(cell[key] for key in keys) for cell in self.protocol.design.cells)
            self._cells[view] = [dict(zip(keys, levels, strict=True)) for levels in distinct]
        return self._cells[view]

    def is_active(self, name: str, cell: Cell) -> bool:
        """A condition with no answer counts as active, so that it can never excuse an unknown gain."""
        answer = self.value(self.paths[name].active, cell)
        return answer is None or bool(answer)

    def activity(self, name: str) -> set[bool]:
        return {self.is_active(name, cell) for cell in self.cells(self.factors([self.paths[name].active]))}

    @cached_property
    def active(self) -> list[str]:
        """The paths that are active somewhere in the design."""
        return [name for name in self.paths if True in self.activity(name)]

    @cached_property
    def obstacles(self) -> list[str]:
        """Why the aggregate is not identified. Empty if it is."""
        if self.audit.only_checks:
            return []
        found = [] if self.active else ["no path is active" if self.paths else "there is no path table"]
        for name in self.active:
            if (gain := self.paths[name].known_gain) is None:
                found.append(f"the gain of `{name}` is unknown")
            elif not self.paths[name].stable:
                found.append(f"the gain of `{name}` is not declared stable")
            elif any(
                self.is_active(name, cell) and finite(self.value(gain, cell)) is None
                for cell in self.cells(self.factors([gain, self.paths[name].active]))
            ):
                found.append(f"the gain of `{name}` has no value in some cells")
        return found if self.audit.interaction_term else [*found, "the interactions are not specified"]

    def account(self, cell: Cell, measured: Mapping[str, float | None] | None = None) -> Accounting:
        """The path sum in a cell. `measured` exposures take the place of the filed ones."""
        filed = {name: finite(self.value(path.q, cell)) for name, path in self.paths.items()}
        q = {name: value for name, value in {**filed, **(measured or {})}.items() if self.is_active(name, cell)}
        if self.obstacles:
            return Accounting(q, None, None)
        total: float | None = 0.0
        for name, exposure in q.items():
            gain = self.gain(name, cell)
            total = None if total is None or exposure is None or gain is None else finite(total + exposure * gain)
        return Accounting(q, total, finite(self.value(self.audit.interaction_term or "0", cell)))

    def gain(self, name: str, cell: Cell) -> float | None:
        source = self.paths[name].known_gain
        return finite(self.value(source, cell)) if source else None

    def covers(self, claim: ScaleClaim, cell: Cell) -> bool:
        """Whether a prediction is about this cell. A key that the cell lacks rules nothing out."""
        if not claim.in_range(cell):
            return False
        if claim.where is None or not set(self.factors([claim.where])) <= cell.keys():
            return True
        answer = self.value(claim.where, cell)
        return answer is None or bool(answer)

    def covered(self, claim: ScaleClaim, sources: Iterable[str | None] = ()) -> list[Cell]:
        """The cells that a prediction is about, told apart by its own keys and the factors in `sources`."""
        cells = self.cells(self.factors([*claim.range, claim.where, *sources]))
        return [cell for cell in cells if self.covers(claim, cell)]

    def planned_sizes(self, claim: ScaleClaim) -> list[float]:
        """Those of the cells that pass its `where`. Empty if only the records will tell."""
        size, cells = claim.size or "", self.covered(claim.at_any_size, claim.range)
        sizes = {cell.get(size, self.protocol.constants.get(size)) for cell in cells}
        return [float(each) for each in sizes if each is not None]

    def paths_of(self, claim: ScaleClaim) -> list[str]:
        """The path that a prediction names, or those active in its cells."""
        if claim.path:
            return [claim.path]
        cells = self.covered(claim, [path.active for path in self.paths.values()])
        return [name for name in self.paths if any(self.is_active(name, cell) for cell in cells)]

    def diagnosed(self, claim: ScaleClaim, code: str, parallel: bool) -> list[str]:
        """The paths whose diagnostics back a prediction's use of a code. A parallel path need not be its own."""
        own = [name for name in self.paths_of(claim) if code in self.paths[name].diagnostics]
        return own or [name for name in self.active if parallel and code in self.paths[name].diagnostics]

    def too_small(self, check: Check, claim: ScaleClaim) -> list[tuple[float, float | None]]:
        """Each size in a prediction's cells that is below 2rT, with that bound."""
        bound = f"2 * ({check.radius}) * ({check.horizon})"
        size = self.size
        pairs = {
            (float(self.value(size, cell)), finite(self.value(bound, cell)))
            for cell in self.covered(claim, [bound, size])
        }
        return sorted((pair for pair in pairs if pair[1] is None or pair[0] < pair[1]), key=lambda pair: pair[0])

    def references(self, sources: Iterable[str | None]) -> Iterator[Node]:
        """The names in these expressions, and in those of every endpoint that they lead to."""
        waiting, seen = [source for source in sources if source], set[str]()
        while waiting:
            for node in references(waiting.pop()):
                yield node
                if (endpoint := self.protocol.endpoints.get(node.value[0])) and node.value[0] not in seen:
                    seen.add(node.value[0])
                    waiting += [*endpoint.expressions, *([endpoint.source] if endpoint.source else [])]

    def endpoints_of(self, prediction: str) -> list[str]:
        """The endpoints on which a prediction's criteria rest."""
        rules = [*self.protocol.predictions[prediction].criteria.values(), self.audit.claim(prediction).observed]
        used = {node.value[0] for node in self.references(rules)}
        return [name for name in self.protocol.endpoints if name in used]

    @cached_property
    def untested(self) -> dict[str, list[str]]:
        """For each path, which of its declared `q` and `gain` no criterion uses."""
        claims, predictions = self.audit.predictions.values(), self.protocol.predictions.values()
        rules = [rule for each in predictions for rule in (*each.criteria.values(), *each.requires.values())]
        rules += [claim.switch for claim in claims if claim.switch and claim.observed]
        rules += [rule for path in self.paths.values() for rule in path.diagnostics.values()]
        used = {node.value for node in self.references(rules)}
        return {
            name: [part for part in (["q", "gain"] if path.known_gain else ["q"]) if ("paths", name, part) not in used]
            for name, path in self.paths.items()
        }
