"""Applies `exclude`. A rule that looks across rows sees those that the rules above it left."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from audit.expressions import operators
from audit.expressions.evaluation import Scope
from audit.expressions.functions import FUNCTIONS
from audit.expressions.syntax import Node, names_in, parse
from audit.tables.arrays import Array
from audit.tables.columns import Column, Table, any_fault, merged


def present_in(records: Table) -> Array:
    return np.ones((1, records.size), bool) if records.weight is None else records.weight > 0


class Exclusion:
    """Counts are of the first data set, and a record counts for every rule that it meets."""

    def __init__(self, rules: Mapping[str, str], records: Table, scope: Scope) -> None:
        self.rules: dict[str, Column] = {}
        self.undecided: dict[str, int] = {}
        left = present_in(records)
        for name, source in rules.items():
            rule = replace(scope, present=left).leaving_out(source, records)
            if any(looks_across_rows(node, records.keys) for node in parse(source).walk()):
                faults = merged([{cause: mask & left for cause, mask in rule.faults.items()}])
                rule = replace(rule, data=np.where(left, rule.data, 0.0), faults=faults)
            # A rule excludes only where it is true. A broken computation still leaves its record without an answer.
            blank = np.isnan(rule.data) & ~any_fault(rule.faults)
            self.undecided[name] = int(blank[0].sum())
            self.rules[name] = replace(rule, data=np.where(blank, 0.0, rule.data))
            left = left & (rule.data != 1)

    @property
    def counts(self) -> dict[str, int]:
        return {name: int((rule.data[0] == 1).sum()) for name, rule in self.rules.items()}

    @property
    def included(self) -> Column | None:
        return operators.negate(operators.logical("or", list(self.rules.values()))) if self.rules else None


def looks_across_rows(call: Node, columns: Collection[str]) -> bool:
    if call.op != "call" or "by" not in FUNCTIONS[call.value].options:
        return False
    # `mean(a, b)`, `mean([a, b])` and `max(sizes)` stay within a row.
    alone = len(call.args) == 1 and call.args[0].op != "list"
    of_column = alone and any(name in columns for name in names_in(call.args[0].text))
    return bool(FUNCTIONS[call.value].prepares or call.keys or of_column)
