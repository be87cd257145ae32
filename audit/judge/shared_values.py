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
_BASELINE = "`{}` uses a statistic of other units, which has an error of its own; compare the groups in one endpoint"


def without_shared_values(derive: Mapping[str, str], endpoint: Method, sample: Sample, table: Table) -> Table:
    """Leaves no error, interval or test where several units of the records repeat their group's statistic."""
    columns, rows = sample.source.keys, sample.used
    if endpoint.traits.has_random_effects or endpoint.traits.runs_study_code or not len(rows):
        return table
    compares = bool(endpoint.sides) or not all(item.outcome for item in endpoint.inputs.values())
    for item in (item for item in endpoint.inputs.values() if item.outcome):
        parts = list(_groupings(parse(item.source), derive, columns))
        shared, cause = [part for part in parts if part is not None], _BASELINE
        if None not in parts:
            shared, cause = [[name for part in shared for name in part]] if shared else [], _CAUSE
        elif compares or item.want != "number":
            continue  # a baseline cancels in a comparison, and a rate is that of the threshold which was found
        for by in shared:
            groups, count = group_ids((columns[name].fixed[rows] for name in by), len(rows))
            if not any(constant_within(columns[name].fixed[rows], groups, count) for name in endpoint.cluster):
                table = without_repeats(endpoint, table, sample, Lineage(rows, groups), cause.format(item.source))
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
