"""The observed aggregate effect against the sum of its paths."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from audit.expressions.evaluation import Scope
from audit.expressions.syntax import Node, parse
from audit.protocol.base import Level
from audit.protocol.design import Cell
from audit.scale.path_table import Accounting, PathTable, finite
from audit.scale.report import Composition


class Observables(NamedTuple):
    """The expressions for the observed effect, and for the exposures that were measured."""

    effect: str | None
    measured: dict[str, str]


def composition(table: PathTable, scope: Scope) -> tuple[list[Composition], list[str]]:
    """The rows of an identified aggregate, and what a reader should know of them."""
    observables = _observables(table)
    measured = {name: _Lookup(scope, source) for name, source in observables.measured.items()}
    effect = _Lookup(scope, observables.effect) if observables.effect else None
    named = {key for series in (*measured.values(), *([effect] if effect else [])) for key in series.keys}
    cells = table.cells([name for name in table.protocol.design.names if name in named or name in table.keys])
    notes = [f"The path sum uses `{source}` as the q of `{name}`." for name, source in observables.measured.items()]

    def account(cell: Cell) -> Accounting:
        return table.account(cell, {name: series.at(cell) for name, series in measured.items()})

    if not effect:
        rows = [_row(cell, accounting, None) for cell in cells if (accounting := account(cell)).q]
        return rows, [*notes, "There is no composition residual, as the protocol names no observed `effect`."]
    shared = [key for key in effect.keys if key in table.protocol.design.names]
    alike: dict[tuple[Level, ...], list[Cell]] = defaultdict(list)
    for cell in cells:
        alike[tuple(cell[key] for key in shared)].append(cell)
    rows, notes = [], [f"E({table.size}) is `{observables.effect}`. The residual is E less the path sum.", *notes]
    for keys, value in effect.rows:
        found = [account({**cell, **keys}) for cell in alike.get(tuple(keys[key] for key in shared), ())]
        # An effect is a contrast with a baseline, whose cells have no active path.
        found = [each for each in found if each.q] or found
        if found and all(each[1:] == found[0][1:] for each in found):
            rows.append(_row(keys, found[0], value))
        elif found:
            rows.append(Composition(cell=keys, effect=finite(value)))
            lacking = " and ".join(f"`{key}`" for key in cells[0] if key not in keys)
            notes.append(f"The path sum differs by {lacking}, and `effect` does not, so some residuals are missing.")
    return rows, list(dict.fromkeys(notes))


def _row(cell: Cell, accounting: Accounting, observed: object) -> Composition:
    effect, total = finite(observed), accounting.path_sum
    return Composition(
        cell=cell,
        **accounting._asdict(),
        predicted=accounting.predicted,
        effect=effect,
        residual=None if effect is None or total is None else finite(effect - total),
    )


class _Lookup:
    def __init__(self, scope: Scope, source: str) -> None:
        series = scope.series(source)
        self.keys = list(series.keys or ())
        self.rows = [row for row in series.items() if None not in row[0].values()]
        self._values = {tuple(cell.values()): value for cell, value in self.rows}

    def at(self, cell: Cell) -> float | None:
        return finite(self._values.get(tuple(cell.get(key) for key in self.keys)))


def _observables(table: PathTable) -> Observables:
    protocol = table.protocol
    measured = {name: path.measured for name, path in table.paths.items() if path.measured}
    if not table.audit.effect and table.audit.interaction_term == "0":
        claims = [claim for name, claim in protocol.predictions.items() if table.audit.level_of(name) == 2]
        for node in (node for claim in claims for rule in claim.criteria.values() for node in parse(rule).walk()):
            if node.op == "call" and node.value == "abs" and (found := _in_residual(table, node.args[0])):
                return Observables(found.effect, found.measured | measured)
    return Observables(table.audit.effect, measured)


def _in_residual(table: PathTable, residual: Node) -> Observables | None:
    """Reads `EFFECT - paths.A.gain * Q - ...`, with one such term for each active path."""
    rest, exposures = [], dict[str, Node]()
    for sign, term in _terms(residual, "+"):
        gains = [part for part in term.args if part.op == "name" and part.value[::2] == ("paths", "gain")]
        if sign == "-" and term.op == "*" and len(gains) == 1 and gains[0].value[1] not in exposures:
            exposures[gains[0].value[1]] = next(part for part in term.args if part is not gains[0])
        else:
            rest.append(f"{sign} {term.text}" if term.op in ("name", "literal", "call") else f"{sign} ({term.text})")
    effect = " ".join(rest).removeprefix("+ ")
    names = {node.value[0] for node in table.references([effect])}
    if exposures.keys() != set(table.active) or "paths" in names or not names & table.protocol.endpoints.keys():
        return None
    return Observables(effect, {name: q.text for name, q in exposures.items() if q.value != ("paths", name, "q")})


def _terms(node: Node, sign: str) -> Iterator[tuple[str, Node]]:
    if node.op in ("+", "-"):
        yield from _terms(node.args[0], sign)
        yield from _terms(node.args[1], "+" if sign == node.op else "-")
    else:
        yield sign, node
