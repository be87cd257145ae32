"""An outcome such as `mean(y, by=site)` is one observation of each site, however many units carry it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from audit.corrections.marks import mark
from audit.expressions.functions import FUNCTIONS
from audit.expressions.syntax import Node, names_in, parse, references
from audit.judge.dependence import Lineage, without_repeats
from audit.judge.exclusion import looks_across_rows
from audit.methods.contract import Method
from audit.methods.roles import Roles
from audit.methods.samples import Sample
from audit.protocol.model import Protocol
from audit.protocol.unit_checks import borrowed_estimates
from audit.tables.columns import Table, constant_within, group_ids

_STATISTICS = ("median", "quantile", "sd", "mad", "count", "distinct")  # besides the functions that reduce
_CAUSE = "`{}` is one value for a whole group of units; name the group as the `unit` or the `cluster`"
_BASELINE = (
    "`{}` uses a baseline or threshold from other units, which has an error of its own; "
    "compare the groups in one endpoint, or file it as a constant"
)


class Step(NamedTuple):
    name: str
    endpoint: Method
    sample: Sample


def without_shared_values(protocol: Protocol, steps: Sequence[Step], table: Table) -> Table:
    """Leaves no error, interval or test where several units repeat their group's statistic.

    `steps` lead from the records to the endpoint whose results are `table`.
    """
    (_, endpoint, sample), records = steps[-1], steps[0].sample.source
    traits, rows = endpoint.traits, sample.used
    if traits.has_random_effects or traits.runs_study_code or traits.relays or not len(rows):
        return table
    # An estimate that the first step borrowed is such a statistic too, though a bootstrap carries its error.
    pools = len(steps) > 1 and not endpoint.bootstrap
    borrowed = borrowed_estimates(protocol, Roles(protocol.endpoints), steps[0].name) if pools else []
    for source, compares in _outcomes(steps):
        parts = list(_groupings(parse(source), protocol.derive, records.keys))
        for node in (node for node in references(source) if node in borrowed):
            parts.append(
                [key for key in protocol.endpoints[node.value[0]].by if key in records.keys and key not in node.keys]
            )
        shared, cause = [part for part in parts if part is not None], _BASELINE
        if None not in parts:
            shared, cause = [[name for part in shared for name in part]] if shared else [], _CAUSE
        elif compares:
            continue  # a baseline or a threshold cancels
        for by in shared:
            lineage = Lineage.of_records(group_ids((records.keys[name].fixed for name in by), records.size)[0])
            for step in steps[:-1]:
                lineage = lineage.through(step.sample).over_terms(step.endpoint)
            own = np.isin(lineage.rows, rows)
            clusters = (sample.source.columns[name].fixed[lineage.rows[own]] for name in endpoint.cluster)
            if not any(constant_within(each, *group_ids([lineage.units[own]], len(each))) for each in clusters):
                checked = without_repeats(endpoint, table, sample, lineage, cause.format(source))
                if any(checked.results[key].faults.keys() - each.faults.keys() for key, each in table.results.items()):
                    mark("shared-statistic")
                table = checked
    return table


def _outcomes(steps: Sequence[Step]) -> Iterator[tuple[str, bool]]:
    """The expressions on the records that the last step measures, and whether a step compares groups on each."""
    *earlier, (_, endpoint, sample) = steps
    compares = bool(endpoint.sides) or not all(item.outcome for item in endpoint.inputs.values())
    own = [item.source for item in endpoint.inputs.values() if item.outcome]
    if not earlier:
        yield from ((source, compares) for source in own)
        return
    names = {name for source in own for name in names_in(source)}
    # A column of the records can also come this far as a key.
    yield from ((name, compares) for name in sample.source.keys if name in names)
    if endpoint.traits.relays or names & {name.partition(".")[0] for name in sample.source.results} - {"n"}:
        yield from ((source, compares or before) for source, before in _outcomes(earlier))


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
        if node.op == "call" and node.value == "index" and "control" in node.options:
            yield []  # the control group's mean is its baseline
        for argument in node.args:
            yield from _groupings(argument, derive, columns)
