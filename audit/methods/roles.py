"""Finds the declared result that a name in an expression stands for."""

from collections.abc import Mapping

from audit.expressions.kinds import result_name
from audit.expressions.results import Result, Role
from audit.expressions.syntax import Node
from audit.methods.contract import Method


class Roles:
    def __init__(self, endpoints: Mapping[str, Method]) -> None:
        self.results: dict[str, Mapping[str, Result]] = {}
        self._keys: dict[str, list[str]] = {}
        for name, endpoint in endpoints.items():
            self.add(name, endpoint)

    def add(self, name: str, endpoint: Method) -> None:
        self.results[name] = endpoint.results_over(self.results.get(endpoint.source or "", {}))
        self._keys[name] = [*endpoint.by, *["term"] * bool(endpoint.term_rows)]

    def result(self, node: Node) -> tuple[str, Result]:
        """The name and the declaration of an endpoint's result."""
        first, *rest = node.value
        name = result_name(rest, self.results[first]) or ""
        return name, self.results[first][name]

    def of(self, node: Node, rows: str | None = None) -> Role | None:
        """In an expression over endpoints, or over the rows of the endpoint `rows`. None if it is no result."""
        first, *rest = node.value
        own = self.results.get(rows or "", {})
        if not node.keys and (name := result_name(node.value, own)):
            return None if name in self._keys[rows or ""] else own[name].role
        results = self.results.get(first, {})
        return results[name].role if (name := result_name(rest, results)) else None
