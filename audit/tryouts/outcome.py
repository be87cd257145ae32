"""What a tryout shows. It has no verdict."""

from typing import Any

from audit.display.table import Table, Tabular
from audit.errors import Problem
from audit.store.judgement import EndpointTable


class TryoutResult(Tabular, kw_only=True):
    id: str
    sha256: str
    entry: str
    blind: bool
    warnings: list[Problem] = []
    # Blind, they have their keys and whether each result was computed, and no value.
    endpoints: dict[str, EndpointTable] = {}
    excluded: dict[str, int] = {}
    uncounted: list[str] = []  # blind, the rules of `exclude` whose counts would tell of an outcome
    errors: list[Problem] = []
    # Of trials.
    trials: int = 0
    planned: int | None = None  # the trials of the full run
    records: list[dict[str, Any]] = []
    replies: list[dict[str, Any]] = []
    calls: dict[str, Any] | None = None
    full_cost: float | None = None  # at this tryout's rate
    full_seconds: float | None = None
    full_plan: str | None = None  # what `run` would say before it starts
    # Of data files.
    size: int | None = None
    sizes: list[dict[str, Any]] = []  # each cell's levels and `records`
    size_problem: str | None = None
    left_out: dict[str, int] = {}
    missing: dict[str, int] = {}

    def table(self) -> Table:
        rows = self.sizes if self.blind else self.records
        return Table(f"Tryout of {self.id}", list(rows[0]) if rows else [], [list(row.values()) for row in rows])
