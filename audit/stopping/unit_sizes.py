"""Whether imported records have as many units as were filed."""

from itertools import product

import numpy as np

from audit.display.text import listed
from audit.judge.estimator import Estimator
from audit.privacy.personal import telling_columns
from audit.protocol.base import Level
from audit.protocol.model import Protocol
from audit.protocol.typecheck import Analysis
from audit.stopping.schedule import grouping_of
from audit.tables.arrays import Array
from audit.tables.columns import Table, group_ids, members


def units_problem(protocol: Protocol, records: Table) -> str | None:
    records, problems = Estimator(protocol, records).records, []
    # With `--deviation`, these words go into git.
    telling = telling_columns(protocol, records) if protocol.private else set()
    for name, units in protocol.stopping.units.items():
        per, (least, most) = grouping_of(protocol, name), units.bounds
        left = records.included.data[0] == 1 if units.after_exclusions and records.included else True
        counts = dict.fromkeys(_planned(protocol, per) or _counts(records, name, per, True) or [()], 0)
        counts |= _counts(records, name, per, left)
        wrong = [
            f"{count:,}"
            + "".join(
                f" at one {key}" if key in telling else f" at {key}={level}"
                for key, level in zip(per, levels, strict=False)
            )
            for levels, count in counts.items()
            if not least <= count <= most
        ]
        if wrong:
            plan = f"{' to '.join(f'{end:,}' for end in dict.fromkeys(units.bounds))} units of `{name}`"
            plan += " in each group" * bool(per) + " after exclusions" * units.after_exclusions
            problems.append(f"The protocol plans {plan}, and there are {listed(wrong, 12)}.")
    return " ".join(problems) or None


def _planned(protocol: Protocol, per: list[str]) -> list[tuple[Level, ...]]:
    """The groups that must exist, as far as filing knows them."""
    if set(per) <= set(protocol.design.names):
        return [tuple(cell[name] for name in per) for cell in protocol.design.cells]
    columns = Analysis(protocol).columns
    return list(product(*((False, True) if columns[n].kind == "truth" else columns[n].levels or () for n in per)))


def _counts(records: Table, name: str, per: list[str], left: Array | bool) -> dict[tuple[Level, ...], int]:
    columns = [records.keys[key] for key in (*per, name)]
    rows = np.flatnonzero(~np.isnan([column.fixed for column in columns]).any(axis=0) & left)
    rows = rows[members(*group_ids((column.fixed[rows] for column in columns), len(rows)))]
    ids, count = group_ids((column.fixed[rows] for column in columns[:-1]), len(rows))
    levels = [column.take(rows[members(ids, count)]).values() for column in columns[:-1]]
    return {tuple(own[group] for own in levels): int(size) for group, size in enumerate(np.bincount(ids))}
