"""Tests of rows that were chosen for their results, on the records that chose them."""

from collections.abc import Iterator
from typing import Any

from audit.expressions.bounds import value_at
from audit.expressions.syntax import Node, names_in, parse, references
from audit.protocol.base import Finding, Place
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.typecheck import Analysis
from audit.weak_rules.evidence import tests_in

_MOST_TRIED = 200


def tested_winner(analysis: Analysis, at: Place, rule: Node) -> Finding | None:
    protocol = analysis.protocol
    for test in tests_in(analysis, rule):
        for name in sorted(endpoints_behind(protocol, test.value[0])):
            for chooser in _choosers(analysis, name):
                if not _on_other_records(analysis, name, chooser):
                    problem = (
                        f"`{name}` tests rows that `{chooser}` chose. On the same records, noise alone would pass."
                    )
                    remedy = "Choose on some records and test on others, or use the `p` of a `select` or a `family`."
                    return Finding(at, "tests-winner", problem, remedy, test.offset)
    return None


def _choosers(analysis: Analysis, name: str) -> Iterator[str]:
    """The endpoints by whose results this one's rows are chosen."""
    endpoints, endpoint = analysis.protocol.endpoints, analysis.protocol.endpoints[name]
    if endpoint.traits.relays:
        return  # it allows for its own choice
    source = analysis.shapes.get(endpoint.source or "")
    columns = source.columns if source else analysis.columns
    for expression in endpoint.expressions:
        for other in names_in(expression, hidden=columns):
            winner = other in endpoints and endpoints[other].traits.picks_winner
            if winner and any(
                _names_a_key(analysis, node) for node in references(expression) if node.value[0] == other
            ):
                yield other
    for comparison in (node for node in parse(endpoint.where or "True").walk() if node.op == "compare"):
        names = [node for node in comparison.walk() if node.op == "name"]
        if any(node.value[0] in _outcomes(analysis, name) for node in names if not source):
            continue  # trimming single records, as of outliers
        for node in names:
            role, own = analysis.roles.of(node, endpoint.source), node.value[0] not in endpoints or node.text in columns
            other = (endpoint.source or "") if own else node.value[0]
            shape = analysis.shapes.get(other)
            if (
                role not in (None, "count")
                and shape
                and shape.keys
                and _outcomes(analysis, other) & _outcomes(analysis, name)
            ):
                yield other


def _names_a_key(analysis: Analysis, node: Node) -> bool:
    return analysis.roles.of(node) is None


def _of_records(analysis: Analysis, name: str) -> list[str]:
    """The endpoint at the start of this one's `from` chain, and those after it."""
    source = analysis.protocol.endpoints[name].source
    return [*_of_records(analysis, source), name] if source else [name]


def _outcomes(analysis: Analysis, name: str) -> set[str]:
    protocol = analysis.protocol
    names = protocol.endpoints[_of_records(analysis, name)[0]].outcomes(analysis.columns)
    for derived, source in reversed(protocol.derive.items()):
        names |= set(names_in(source)) if derived in names else set()
    return names & analysis.columns.keys() - analysis.factors.keys()


def _on_other_records(analysis: Analysis, tested: str, chooser: str) -> bool:
    """Whether some column has no value that both endpoints take."""
    protocol = analysis.protocol
    conditions = [protocol.endpoints[each].where for name in (tested, chooser) for each in _of_records(analysis, name)]
    wheres = [where for where in conditions if where]
    for column in {name for where in wheres for name in names_in(where) if name in analysis.columns}:
        values = analysis.columns[column].levels or _values_to_try(wheres)
        if not any(
            all(value_at(where, {**protocol.constants, column: value}) != 0 for where in wheres) for value in values
        ):
            return True
    return False


def _values_to_try(wheres: list[str]) -> list[Any]:
    """Each value that the conditions mention, with its neighbours, and the first whole numbers."""
    mentioned = [node.value for where in wheres for node in parse(where).walk() if node.op == "literal"]
    numbers = [value for value in mentioned if not isinstance(value, str)]
    near = [sign * value + step for value in numbers for sign in (1, -1) for step in (-1e-6, 0, 1e-6)]
    return [*mentioned, *near, *range(_MOST_TRIED)]
