"""How many records and people each step loses, from the files to each endpoint."""

from contextlib import suppress
from typing import NamedTuple

from audit.display.table import Table
from audit.errors import AuditError
from audit.lazy import np
from audit.protocol.model import Protocol
from audit.steps.admission import require_intact
from audit.steps.judging import context_for, played_back
from audit.steps.loading import load_protocol
from audit.store import layout
from audit.store.ledger import Run
from audit.tables.arrays import Array


class Count(NamedTuple):
    lost: int | None  # None: it is not known
    left: int | None


class Step(NamedTuple):
    stage: str  # `import`, `erasure`, `records`, `exclude` or `endpoint`
    name: str  # the reason, the rule or the endpoint
    records: Count
    units: dict[str, Count]


def unit_columns(protocol: Protocol) -> list[str]:
    own = (name for each in protocol.endpoints.values() if not each.source for name in (*each.unit, *each.cluster))
    named = dict.fromkeys([*protocol.acquirer.stopping.units, *protocol.unit, *protocol.cluster, *own])
    return [name for name in named if name in protocol.columns or name in protocol.derive]


def flow(run: Run, protocol: Protocol) -> list[Step]:
    """A record counts for the first rule that leaves it out, and a unit is lost with its last record.

    Each endpoint starts from what the rules left. The run is adjudicated.
    """
    from audit.judge.engine import Engine
    from audit.stopping.adjustment import adjustment
    from audit.tables.records import read_records

    assert run.close is not None
    require_intact(run.ledger.root, run, run.close)
    records = read_records(run.records if layout.RECORDS in run.close.files else b"", protocol)
    context = context_for(run, played_back(run))
    engine, names = Engine(protocol, records, context, adjustment(protocol, context.looks)), unit_columns(protocol)

    def step(stage: str, name: str, before: Array, after: Array) -> Step:
        def count(values: Array) -> Count:
            had, has = (len(np.unique(values[rows & ~np.isnan(values)])) for rows in (before, after))
            return Count(had - has, has)

        units = {unit: count(engine.records.keys[unit].fixed) for unit in names}
        return Step(stage, name, Count(int((before & ~after).sum()), int(after.sum())), units)

    left, unknown = np.ones(records.size, bool), dict.fromkeys(names, Count(None, None))
    at_import = run.acquired.close.left_out if run.acquired.close else {}
    steps = [Step("import", why, Count(rows, None), unknown) for why, rows in at_import.items()]
    if erased := len(run.acquired.erased):
        steps.append(Step("erasure", "", Count(erased, None), unknown))
    steps.append(step("records", "", left, left))
    for name, rule in engine.exclusion.rules.items():
        steps.append(step("exclude", name, left, left := left & (rule.data[0] != 1)))
    for name, endpoint in protocol.endpoints.items():
        if not (endpoint.source or endpoint.gathered):
            if engine.uses(name):
                engine.compute()  # in order, as the recorded custom results are
            used = np.zeros(records.size, bool)
            used[engine.sample(endpoint, engine.records, engine.scope).used] = True
            steps.append(step("endpoint", name, left, used))
    return steps


def flow_if_here(run: Run, protocol: Protocol) -> list[Step]:
    """Empty if the records are absent, or if nothing could be lost or counted in units."""
    selecting = any(each.where or each.compared or protocol.drops(each) for each in protocol.endpoints.values())
    if selecting or protocol.exclude or protocol.imported or unit_columns(protocol):
        with suppress(AuditError):
            return flow(run, protocol)
    return []


_WORDS = {
    "import": "Left out at import: {}",
    "erasure": "Erased",
    "records": "Records",
    "exclude": "Excluded: {}",
    "endpoint": "Used by {}",
}


def flow_table(run: Run) -> Table:
    protocol = load_protocol(run.ledger, run.filed)
    counted = [f"{name} {what}" for name in ("Records", *unit_columns(protocol)) for what in Count._fields]
    rows = [
        [_WORDS[step.stage].format(step.name), *step.records, *(n for count in step.units.values() for n in count)]
        for step in flow(run, protocol)
    ]
    in_turn = ", each record under the first rule that excludes it" * (len(protocol.exclude) > 1)
    return Table(f"Flow of {run.name}{in_turn}", ["Step", *counted], rows)
