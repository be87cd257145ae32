"""Runs a scenario's function as a real trial would be run: in workers, from a private copy."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from audit.errors import AuditError, InputError
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.protocol.pins import Pins
from audit.rehearsal.worlds import trial_count
from audit.runner.executor import Job
from audit.runner.private_copy import copy_of
from audit.sources.contract import source_of
from audit.sources.pinned import PythonSource
from audit.tables.columns import Column, Table
from audit.tables.records import read_records


def _stand_in(protocol: Protocol, function: str, replicates: int) -> Protocol:
    """All the runs as one long one."""
    kept = {key: getattr(protocol, key) for key in ("format", "id", "title", "foreknowledge", "inputs", "pins")}
    return Protocol.model_construct(
        **kept,
        design=protocol.design.model_copy(update={"replicates": replicates}),
        acquire=PythonSource.model_validate({"python": function}),
        columns={
            name: protocol.record_columns[name]
            for name in protocol.columns
            if name in protocol.record_columns and name not in ("replicate", "seed")
        },
        endpoints={},
        predictions={},
    )


def _batches(protocol: Protocol, records: Table, replicates: int) -> Iterator[Table]:
    """Splits whole runs apart. Those with the same rows make one batch."""
    run, replicate = np.divmod(records.keys["replicate"].fixed, replicates)
    unused = Column(np.zeros((1, records.size)))
    keys = {**records.keys, "replicate": Column(replicate[None], "integer")}
    keys = {name: keys.get(name, unused) for name in protocol.record_columns}
    runs = np.split(np.arange(records.size), np.flatnonzero(np.diff(run)) + 1)
    if protocol.imported:
        runs = [rows[: trial_count(protocol)] for rows in runs]
    for rows in [np.array(runs)] if len({len(rows) for rows in runs}) == 1 else [rows[None] for rows in runs]:
        columns = {name: (column, column.data[0][rows]) for name, column in keys.items()}
        taken = {
            name: replace(c, data=data[:1] if (data == data[0]).all() else data) for name, (c, data) in columns.items()
        }
        varies = any(len(column.data) == len(rows) for column in taken.values())
        yield Table(rows.shape[1], taken, weight=None if varies else np.ones(rows.shape))


def function_batches(root: Path, protocol: Protocol, function: str, seed: int, chunks: list[range]) -> Iterator[Table]:
    cells = protocol.design.cell_count
    replicates = -(-trial_count(protocol) // cells)
    stand_in = _stand_in(protocol, function, replicates * chunks[-1].stop)
    pins = Pins(root, stand_in)
    if pins.findings:
        raise InputError("bad-scenario", f"`{function}`: {pins.findings[0].problem}", pins.findings[0].remedy)
    with copy_of(root, pins.files, pins.inputs) as copy:
        job = Job(stand_in, Trials(stand_in.design, seed), copy, root, copy)
        with closing(source_of(stand_in).executor(job)) as executor:
            for runs in chunks:
                trials = range(runs.start * replicates * cells, runs.stop * replicates * cells)
                try:
                    if not runs.start:
                        executor.prepare()
                    finished = sorted(trial for some in executor.run(trials) for trial in some)
                except AuditError as error:
                    raise InputError("bad-scenario", error.problem, f"Correct `{function}`.") from None
                records = read_records(b"".join(trial.lines for trial in finished), stand_in)
                yield from _batches(protocol, records, replicates)
