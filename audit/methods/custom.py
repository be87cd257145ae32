"""`python` and `command`: the study's own code, called on each group. `r` builds on them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from audit.errors import InputError, suggest
from audit.expressions.kinds import Shape, Type
from audit.expressions.results import DESCRIPTIVE, ESTIMATE, HIGH, LOW, STATISTIC, Result
from audit.lazy import np
from audit.methods.contract import Drop, Input, Method, Names
from audit.methods.planning import Setup
from audit.methods.samples import Results, Sample, Setting
from audit.methods.traits import Traits
from audit.protocol.base import (
    LARGEST_INTEGER,
    Command,
    Expression,
    Function,
    Level,
    Link,
    Name,
    PinnedCommand,
    PinnedFunction,
    Place,
    Scalar,
)
from audit.tables.columns import Column, Table, any_fault, column_of

# The code declares only names, so those of the built-in methods mean what they do there.
_ROLES = {
    "value": ESTIMATE,
    "se": Result("error"),
    "z": STATISTIC,
    "low": LOW,
    "high": HIGH,
    "p": Result("p"),
    "margin_p": Result("p", one_sided=True),
    "n": Result("count"),
    "p.value": Result("p"),  # as R's own tests call it
}


class Custom(Method):
    of: Expression | None = Field(None, description="If given, it is sent as one more column, named `of`.")
    missing: Literal["drop", "undetermined", "keep"] | Drop | None = Field(  # type: ignore[assignment]
        None, description="Applies to the columns that are sent. `keep` sends missing values as None or null."
    )
    columns: Names | None = Field(None, description="The columns to send. The default is all of them.")
    arguments: dict[Name, Scalar | list[Scalar] | Link] = Field({}, description="Settings to pass along.")
    results: list[Name] = Field(min_length=1, description="The names that it returns: numbers, truth values or text.")

    treats_units = "cluster"

    @property
    def program(self) -> PinnedFunction | PinnedCommand:
        raise NotImplementedError

    @property
    def inputs(self) -> dict[str, Input]:
        return {"of": Input(("of",), self.of, "anything")} if self.of else {}

    @property
    def named_columns(self) -> dict[Place, str]:
        return {("columns", index): name for index, name in enumerate(self.columns or ())}

    def whole_columns(self, source: Table) -> Sequence[str]:
        if self.missing == "keep":
            return []
        if self.columns is not None or self.of:
            return self.columns or []
        wanted = (name for name in source.columns if name == "value" or not source.results)
        return [name for name in wanted if name not in source.sparse]

    def outcomes(self, columns: Iterable[str]) -> set[str]:
        return {*super().outcomes(columns), *(self.columns or columns)}

    @property
    def own_results(self) -> Mapping[str, Result]:
        adjusted = "unadjusted" in self.results  # as in a family
        roles = {name: _ROLES.get(name) or _ROLES.get(name.rpartition(".")[2], DESCRIPTIVE) for name in self.results}
        return {name: role._replace(adjusted=adjusted) for name, role in roles.items()}

    @property
    def traits(self) -> Traits:
        return Traits(runs_study_code=True, tests_a_sum=True, many_measures=True)

    def shape(self, keys: dict[str, Type], setup: Setup) -> Shape:
        return Shape(keys, super().shape(keys, setup).results | dict.fromkeys(self.results, Type("unknown")))

    def described(self, columns: Mapping[str, Column]) -> dict[str, Any]:
        """What a request says of the columns besides their values."""
        return {}

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        columns = sample.source.columns
        sent = columns if self.columns is None else {name: columns[name] for name in self.columns}
        if self.of:
            sent = {**sent, "of": setting.scope.rows(self.of, sample.source)}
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
                    arguments = {"arguments": self.arguments} if self.arguments else {}
                    requests.append({"columns": values, "seed": seed, **arguments, **self.described(sent)})
                    places.append(index * shape[1] + group)
        replies = dict(zip(places, setting.call(self.program, requests) if requests else [], strict=True))
        results = {}
        for name in self.results:
            found = [
                _result(setting.name, replies[place], name) if place in replies else None
                for place in range(math.prod(shape))
            ]
            broken = np.reshape([isinstance(value, float) and not math.isfinite(value) for value in found], shape)
            column = column_of([None if bad else value for value, bad in zip(found, broken.ravel(), strict=True)])
            column = Column(column.data.reshape(shape), column.kind, column.labels)
            results[name] = column.spoiled({f"`{setting.name}.{name}` is not a finite number": broken.astype(bool)})
        return results


class Python(Custom):
    """Your own analysis, called for each group as `function(columns, seed, **arguments)`. `columns` maps names to
    lists. It returns a mapping of results, in which None is missing."""

    function: Function = Field(description="`path.py:function`, pinned like trial code.")

    @property
    def program(self) -> PinnedFunction:
        return self.function


class Program(Custom):
    """Your own analysis in any language. For each group it gets one JSON object on standard input, with `columns`,
    `seed` and any `arguments`, and prints one JSON object of results."""

    run: Command = Field(description="The program and its arguments. Files of the study among them are pinned.")

    @property
    def program(self) -> PinnedCommand:
        return PinnedCommand(self.run)


def _result(endpoint: str, reply: dict[str, Any], name: str) -> Level | None:
    if name not in reply:
        remedy = f"Return every name under `results`. {suggest(name, reply)}"
        raise InputError("bad-result", f"The endpoint `{endpoint}` returned no `{name}`.", remedy)
    value = reply[name]
    if value is not None and not isinstance(value, Level):
        problem = f"The endpoint `{endpoint}` returned a {type(value).__name__} as `{name}`."
        raise InputError("bad-result", problem, "Return a number, a truth value, text or None.")
    return float(value) if isinstance(value, int) and abs(value) > LARGEST_INTEGER else value
