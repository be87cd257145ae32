"""An outcome such as `mean(y, by=site)` is one observation of each site, however many units carry it."""

from collections.abc import Collection, Iterator, Mapping

from audit.expressions.functions import FUNCTIONS
from audit.expressions.syntax import Node, names_in, parse
from audit.judge.dependence import Lineage, without_repeats
from audit.judge.exclusion import looks_across_rows
from audit.methods.contract import Method
from audit.methods.samples import Sample
from audit.tables.columns import Table, constant_within, group_ids

_STATISTICS = ("median", "quantile", "sd", "mad", "count", "distinct")  # besides the functions that reduce
_CAUSE = "`{}` is one value for a whole group of units; name the group as the `unit` or the `cluster`"


def without_shared_values(derive: Mapping[str, str], endpoint: Method, sample: Sample, table: Table) -> Table:
    """Leaves no error, interval or test where several units of the records repeat their group's statistic."""
    columns, rows = sample.source.keys, sample.used
    if endpoint.traits.has_random_effects or endpoint.traits.runs_study_code or not len(rows):
        return table
    for source in (item.source for item in endpoint.inputs.values() if item.outcome):
        parts = list(_groupings(parse(source), derive, columns))
        if not parts or None in parts:
            continue
        by = dict.fromkeys(name for part in parts for name in part or ())
        groups, count = group_ids((columns[name].fixed[rows] for name in by), len(rows))
        if not any(constant_within(columns[name].fixed[rows], groups, count) for name in endpoint.cluster):
            table = without_repeats(endpoint, table, sample, Lineage(rows, groups), _CAUSE.format(source))
    return table


def _groupings(node: Node, derive: Mapping[str, str], columns: Collection[str]) -> Iterator[list[str] | None]:
    """For each statistic in an expression, the columns of its `by`. None for a value of the row's own."""
    if node.op == "name" and node.text in derive:
        earlier = {name: derive[name] for name in list(derive)[: list(derive).index(node.text)]}
        yield from _groupings(parse(derive[node.text]), earlier, columns)
    elif node.op == "name" and node.text in columns:
        yield None
    elif looks_across_rows(node, columns):
        by = [name for key in node.options.values() for name in names_in(key.text) if name in columns]
        yield by if FUNCTIONS[node.value].reduces or node.value in _STATISTICS else None
    else:
        for argument in node.args:
            yield from _groupings(argument, derive, columns)
