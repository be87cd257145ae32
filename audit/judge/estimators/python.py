"""Custom endpoints: the study's own code, called on each group."""

import math
from typing import Any

import numpy as np

from audit.errors import InputError, suggest
from audit.judge.samples import Results, Sample, Setting
from audit.methods.endpoints import Program, Python
from audit.protocol.base import LARGEST_INTEGER, Level, PinnedCommand
from audit.tables.columns import Column, any_fault, column_of


def compute(endpoint: Python | Program, sample: Sample, setting: Setting) -> Results:
    columns = sample.source.columns
    sent = columns if endpoint.columns is None else {name: columns[name] for name in endpoint.columns}
    if endpoint.of:
        sent = {**sent, "of": setting.scope.rows(endpoint.of, sample.source)}
    shape = (
        max(sample.batch, *(len(column.data) for column in sent.values()), len(any_fault(sample.faults))),
        sample.groups.size,
    )
    spoiled = np.broadcast_to(any_fault(sample.faults), shape)
    places, requests = [], []
    for group, items in sample.parts():
        seed = setting.stream(group).seed()
        for index in range(shape[0]):
            rows = items.written_out(index).rows
            if len(rows) and not spoiled[index, group]:
                values = {name: column.data_set(index).take(rows).values() for name, column in sent.items()}
                arguments = {"arguments": endpoint.arguments} if endpoint.arguments else {}
                requests.append({"columns": values, "seed": seed, **arguments})
                places.append(index * shape[1] + group)
    program = endpoint.function if isinstance(endpoint, Python) else PinnedCommand(endpoint.run)
    replies = dict(zip(places, setting.context.call(program, requests) if requests else [], strict=True))
    results = {}
    for name in endpoint.results:
        found = [
            _result(setting.name, replies[place], name) if place in replies else None
            for place in range(math.prod(shape))
        ]
        broken = np.reshape([isinstance(value, float) and not math.isfinite(value) for value in found], shape)
        column = column_of([None if bad else value for value, bad in zip(found, broken.ravel(), strict=True)])
        column = Column(column.data.reshape(shape), column.kind, column.labels)
        results[name] = column.spoiled({f"`{setting.name}.{name}` is not a finite number": broken.astype(bool)})
    return results


def _result(endpoint: str, reply: dict[str, Any], name: str) -> Level | None:
    if name not in reply:
        remedy = f"Return every name under `results`. {suggest(name, reply)}"
        raise InputError("bad-result", f"The endpoint `{endpoint}` returned no `{name}`.", remedy)
    value = reply[name]
    if value is not None and not isinstance(value, Level):
        problem = f"The endpoint `{endpoint}` returned a {type(value).__name__} as `{name}`."
        raise InputError("bad-result", problem, "Return a number, a truth value, text or None.")
    return float(value) if isinstance(value, int) and abs(value) > LARGEST_INTEGER else value
