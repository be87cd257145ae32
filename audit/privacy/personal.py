"""Which of a `hashed` run's tables tell of single people or items.

Nothing says whether a whole number is a dose or a participant. So imported rows may be told apart only by what the
protocol spells out: factors, lists of values and truth values.
"""

import re

import numpy as np

from audit.caveats import Caveat
from audit.expressions.syntax import names_in
from audit.judge.engine import Engine
from audit.methods.contract import Method
from audit.protocol.model import Protocol
from audit.store.judgement import Judgement
from audit.tables.columns import Table, group_ids

# Of two people, each could work out the other's value.
FEWEST = 3


def mark_personal(engine: Engine, judgement: Judgement) -> None:
    """Marks tables as `withheld`, and takes people's names out of caveats. The engine has computed its endpoints."""
    if not engine.protocol.private:
        return
    units = _units(engine.protocol)
    telling = telling_columns(engine.protocol, engine.records)
    # As a model's term or a group's label has it: `subject[17]`, `subject=17`.
    naming = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, sorted(telling)))})[\[=]")
    # With a term for each person, even the intercept is one person's mean.
    labelling = units | {name for name, column in engine.records.columns.items() if name in telling and column.labels}
    found: set[str] = set()
    for name, endpoint in engine.protocol.endpoints.items():
        table, of_people = engine.tables[name], endpoint.source in found
        keys = telling | set(engine.tables[endpoint.source].results if endpoint.source in found else ())
        words = [*table.results, *(label for column in table.columns.values() for label in column.labels or ())]
        if (
            not keys.isdisjoint(table.keys)
            or any(naming.search(str(word)) for word in words)
            or any(not item.outcome and item.source in labelling for item in endpoint.inputs.values())
            or (endpoint.traits.runs_study_code and any(column.labels for column in table.results.values()))
            or (of_people and endpoint.traits.relays)
            or any(not found.isdisjoint(names_in(test)) for test in endpoint.gathered.values())
            or ((of_people or not (endpoint.source or endpoint.gathered)) and _has_small_group(engine, endpoint, units))
        ):
            found.add(name)
            judgement.endpoints[name].withheld = True
    for stored in judgement.endpoints.values():
        stored.caveats = [_unnamed(caveat, naming) for caveat in stored.caveats]
    for verdict in judgement.predictions.values():
        verdict.caveats = [_unnamed(caveat, naming) for caveat in verdict.caveats]


def _unnamed(caveat: Caveat, naming: re.Pattern[str]) -> Caveat:
    facts = {name: "(withheld)" if naming.search(str(fact)) else fact for name, fact in caveat.facts.items()}
    return Caveat(caveat.code, facts)


def _units(protocol: Protocol) -> set[str]:
    """The columns that the protocol treats as naming people or items, however they are declared."""
    units = {*protocol.identifiers, *protocol.acquirer.stopping.units, *(["item"] if protocol.design.items else [])}
    for endpoint in protocol.endpoints.values():
        units.update(endpoint.unit, endpoint.cluster)
        if endpoint.source and endpoint.treats_units == "reduce" and not (endpoint.axis or endpoint.unit):
            units.update({*protocol.endpoints[endpoint.source].by} - {*endpoint.by, *endpoint.splits.values()})
    return units


def telling_columns(protocol: Protocol, records: Table) -> set[str]:
    """Those whose values may not be published. `records` has its derived columns."""
    kinds = ("str", "datetime", "int", "float") if protocol.imported else ("str", "datetime")
    telling = {name for name, kind in protocol.record_columns.items() if kind in kinds}
    telling |= _units(protocol) | {"replicate", "seed"}
    columns = records.columns
    for name, source in protocol.derive.items():
        used = [columns[each] for each in names_in(source) if each in telling and each in columns]
        # Text that comes from no text column is spelt out in the expression, as in age bands.
        spelt_out = columns[name].kind == "truth" or (columns[name].labels and not any(each.labels for each in used))
        if used and not spelt_out:
            telling.add(name)
    return telling


def _has_small_group(engine: Engine, endpoint: Method, units: set[str]) -> bool:
    """Whether a row of results, or a side of a comparison, rests on very few rows, people or items."""
    scope, source = engine.scope, engine.source(endpoint, engine.scope)
    columns, kept = source.columns, np.ones(source.size, bool)
    for condition in filter(None, [source.included, scope.rows(endpoint.where, source) if endpoint.where else None]):
        kept &= condition.data[0] == 1
    for measured in endpoint.inputs.values():
        kept &= ~np.isnan(scope.rows(measured.source, source).data[0])
    names = [name for name in endpoint.by if name in columns]
    if endpoint.compared and endpoint.compared[0] in columns:
        side, levels = endpoint.compared
        labels = columns[side].labels
        wanted = [labels.index(level) for level in levels if level in labels] if labels else levels
        kept &= np.isin(columns[side].data[0], wanted)
        names.append(side)
    if not (size := int(kept.sum())):
        return False
    groups, count = group_ids([columns[name].data[0][kept] for name in names], size)
    sizes = [np.bincount(groups)]
    for unit in (columns[name].data[0] for name in units & columns.keys()):
        # A column with so few values in all names sites or raters, and not those whose data these are.
        if group_ids([unit], source.size)[1] >= FEWEST:
            pairs = group_ids([groups, unit[kept]], size)[0]
            sizes.append(np.bincount(groups[np.unique(pairs, return_index=True)[1]], minlength=count))
    return any(each.min() < FEWEST for each in sizes)
