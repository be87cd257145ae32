"""Draws the records of imagined runs, a batch at a time."""

from dataclasses import replace
from itertools import accumulate, cycle, islice

import numpy as np

from audit.errors import InputError
from audit.expressions.evaluation import Scope
from audit.judge.expected import factor_columns
from audit.lazy import special
from audit.protocol.base import ColumnType, Level
from audit.protocol.model import Protocol
from audit.rehearsal.checks import choices
from audit.rehearsal.keys import Draw, Scenario
from audit.stopping.schedule import counted_unit, counts_records, grouping_of, largest_size
from audit.tables.arrays import Array, floats, quiet
from audit.tables.columns import Column, SeenLabels, Table, VariesError, column_of, decoded, group_ids, numeric
from audit.tables.streams import Stream

# Runs share a stream in blocks of this many, row by row, so a larger design only adds to each run's records.
BLOCK = 25
_KINDS = {"float": "number", "int": "integer", "bool": "truth", "datetime": "time"}


def trial_count(protocol: Protocol) -> int:
    return largest_size(protocol) * (
        1 if counts_records(protocol) else protocol.design.cell_count * protocol.design.item_count
    )


def record_count(protocol: Protocol, scenario: Scenario) -> int:
    unit = counted_unit(protocol)
    return (len(_dealt(protocol, unit, scenario.within)[0]) if unit else trial_count(protocol)) * scenario.records


def _dealt(protocol: Protocol, unit: str, within: list[str]) -> tuple[Array, Array]:
    """Each trial's unit and cell. Units go in turn to the groups that the other factors make."""
    cells, per = protocol.design.cells, grouping_of(protocol, unit)
    groups: dict[tuple[Level, ...], list[int]] = {}
    for index, cell in enumerate(cells):
        groups.setdefault(tuple(level for name, level in cell.items() if name not in within), []).append(index)
    count = largest_size(protocol) * len({tuple(cell[name] for name in per if name not in within) for cell in cells})
    seen = list(islice(cycle(groups.values()), count))
    return np.repeat(np.arange(count), [len(own) for own in seen]), np.concatenate(seen)


def _frame(protocol: Protocol, scenario: Scenario) -> Table:
    """What is the same in every run."""
    trials, record = np.divmod(np.arange(record_count(protocol, scenario)), scenario.records)
    replicate, cells = np.divmod(trials, protocol.design.cell_count)
    if unit := counted_unit(protocol):
        replicate, cells = (each[trials] for each in _dealt(protocol, unit, scenario.within))
    counters = {"replicate": replicate, "record": record}
    if protocol.design.items:
        counters["item"], counters["replicate"] = np.divmod(replicate, protocol.design.replicates or 1)
    keys = {name: Column(floats(own)[None], "integer") for name, own in counters.items()}
    keys |= {name: column.take(cells) for name, column in factor_columns(protocol).items()}
    if not protocol.imported:
        keys["seed"] = Column(floats(trials)[None], "integer")
    if unit:
        keys[unit] = _as_declared(keys["replicate"], "str" if protocol.record_columns.get(unit) == "str" else "int")
    return Table(len(trials), keys)


def _quantile(draw: Draw, u: Array, given: list[Array], declared: ColumnType | None) -> Column:
    """Raises ValueError for parameters that the distribution cannot have."""

    def require(*conditions: Array, rule: str) -> None:
        unknown = np.isnan(sum(given, np.zeros(1)))
        if not all((condition | unknown).all() for condition in conditions):
            raise ValueError(f"needs {rule}")

    a, b = given[0], given[-1]
    match draw.distribution:
        case "normal" | "lognormal":
            require(b >= 0, rule="an `sd` of 0 or more")
            normal = a + b * special.ndtri(u)
            return Column(normal if draw.normal else np.exp(normal))
        case "uniform":
            require(a <= b, rule="`low` at most `high`")
            return Column(a + (b - a) * u)
        case "bernoulli":
            require(a >= 0, a <= 1, rule="a chance between 0 and 1")
            return Column((u < a) + 0 * a, "truth")
        case "choice":
            total = sum(given, np.zeros(1))
            require(*(weight >= 0 for weight in given), total > 0, rule="weights of 0 or more, and not all 0")
            picks = np.zeros(u.shape, np.intp)
            for reached in accumulate(given[:-1]):
                picks += reached / total <= u
            values = column_of(choices(draw, declared))
            return replace(values, data=values.data[0].take(picks) + 0 * total)
    from scipy import stats

    if draw.binomial:
        require(a >= 0, a % 1 == 0, b >= 0, b <= 1, rule="a whole `n`, and a `p` between 0 and 1")
        return Column(floats(stats.binom.ppf(u, a, b)), "integer")
    require(a >= 0, rule="a mean of 0 or more")
    return Column(floats(stats.poisson.ppf(u, a)), "integer")


def _as_declared(column: Column, declared: ColumnType) -> Column:
    """Raises ValueError for a value that the protocol would not accept."""
    if declared in ("float", "datetime") and column.labels is None:
        return Column(column.data, _KINDS[str(declared)])
    present = ~np.isnan(column.data)
    if declared in ("int", "bool") and column.labels is None:
        values = column.data[present]
        if ((values != np.rint(values)) if declared == "int" else (values != 0) & (values != 1)).any():
            raise ValueError(f"gives values that are not of the type `{declared}`")
        return Column(column.data, _KINDS[str(declared)])
    if isinstance(declared, str) and declared != "str":
        raise ValueError(f"gives text, and the column is of the type `{declared}`")
    if column.labels is None:
        distinct = np.unique(column.data[present])
        column = Column(
            np.where(present, np.searchsorted(distinct, column.data), np.nan), labels=tuple(distinct.tolist())
        )
    labels = column.labels or ()
    if isinstance(declared, str):
        return Column(column.data, "text", SeenLabels(x if isinstance(x, str) else f"{x:.15g}" for x in labels))
    if strays := [label for label in labels if label not in declared]:
        raise ValueError(f"gives {strays[0]!r}, which is not one of {declared}")
    meanings = column_of(labels, declared)
    if (meanings.data[0] == np.arange(len(labels))).all():
        return replace(meanings, data=column.data)
    return Column(decoded(column.data, meanings.data[0].tolist()), meanings.kind, meanings.labels)


class World:
    def __init__(self, protocol: Protocol, name: str, scenario: Scenario, seed: int) -> None:
        self.protocol, self.name, self.scenario, self.seed = protocol, name, scenario, seed
        self.frame = _frame(protocol, scenario)

    def _luck(self, runs: range, rows: int, *names: str) -> Array:
        """Uniform numbers, as (runs, rows). Scenarios share them, which makes their differences more precise."""
        blocks = range(runs.start // BLOCK, -(-runs.stop // BLOCK))
        drawn = [Stream(self.seed, *names, str(block)).uniform((rows, BLOCK)).T for block in blocks]
        return np.concatenate(drawn)[runs.start % BLOCK :][: len(runs)]

    def _column(self, name: str, draw: Draw, table: Table, runs: range) -> Column:
        def evaluated(source: str) -> Column:
            column = Scope(self.protocol.constants).rows(source, table)
            if column.faults:
                raise ValueError(f"has no value where {next(iter(column.faults))}")
            return column

        def luck(*names: str) -> Array:
            if not draw.per:
                return self._luck(runs, table.size, name, *names)
            keys = [table.keys[key].data for key in draw.per]
            ids = [
                group_ids((key[run % len(key)] for key in keys), table.size)[0] for run in range(max(map(len, keys)))
            ]
            return np.take_along_axis(self._luck(runs, int(np.max(ids)) + 1, name, *names), np.array(ids), axis=1)

        declared = self.protocol.record_columns.get(name)
        given = [evaluated(source) for _, source in draw.parameters]
        column = given[0] if draw.value else _quantile(draw, luck(), [numeric(own).data for own in given], declared)
        if draw.missing:
            gone = _quantile(
                Draw.model_validate({"bernoulli": 0}), luck("missing"), [evaluated(draw.missing).data], None
            )
            column = replace(column, data=np.where(gone.data == 1, np.nan, column.data))
        return column if declared is None else _as_declared(column, declared)

    @quiet
    def records(self, runs: range) -> Table:
        table = self.frame
        for name, draw in self.scenario.columns.items():
            try:
                table = Table(table.size, {**table.keys, name: self._column(name, draw, table, runs)})
            except (ValueError, VariesError) as error:
                problem = f"In the scenario `{self.name}`, `{name}` {error}."
                raise InputError("bad-scenario", problem, "Correct its distribution.") from None
        unused = Column(np.zeros((1, table.size)))
        keys = {name: table.keys.get(name, unused) for name in self.protocol.record_columns}
        # The weights give the batch its size, even if no column is left to chance.
        random = any(len(column.data) == len(runs) for column in keys.values())
        return Table(table.size, keys, weight=None if random else np.ones((len(runs), table.size)))
