"""When a run ends."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from audit.expressions.syntax import parse
from audit.protocol.base import Count, Expression, Flag, Label, Model, Name, Positive, ProtocolId, as_list

RULES = ("test", "anytime", "precision", "valid")


class Watch(Model):
    endpoint: Expression = Field(
        description='What to watch, such as `gap`, `fit.dose` or `give(cell="T")`. Several rows must all meet the rule.'
    )

    @cached_property
    def name(self) -> str:
        return str(parse(self.endpoint).value[0])


class GroupSequential(Watch):
    spending: Literal["obrien-fleming", "pocock"] = Field(
        "obrien-fleming", description="How the endpoint's error rate, 1 - `confidence`, is spent over the looks."
    )
    against: float | None = Field(
        None, description="Stop when the interval excludes this value. The default is to go by the endpoint's p-value."
    )
    futility: Annotated[float, Field(gt=0, le=0.5)] | None = Field(
        None, description="Give up when the chance of success at the last look, given the data, is below this."
    )


class Anytime(Watch):
    against: float | None = Field(None, description="Stop when the confidence sequence excludes this value.")
    width: Positive | None = Field(None, description="Stop when the confidence sequence is this narrow.")
    bounds: Annotated[list[float], Field(min_length=2, max_length=2)] | None = Field(
        None, description="For a mean: the least and the greatest value possible."
    )


class Precision(Watch):
    width: Positive = Field(description="Stop when `high - low` is at most this.")


class Valid(Model):
    per_cell: Count = Field(description="How many valid records each cell needs.")
    where: Expression | None = Field(
        None, description="What makes a record valid, unless it is excluded. The default is to have no missing value."
    )


def _per_cell(value: Any) -> Any:
    return {"per_cell": value} if isinstance(value, int) else value


Needed = Annotated[
    list[Label], BeforeValidator(as_list, json_schema_input_type=list[Label] | Label), Field(min_length=1)
]


Size = Count | Annotated[list[Count], Field(min_length=2, max_length=2)]


class Units(Model):
    size: Size = Field(description="How many there must be: a number, or `[least, most]`.")
    per: Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=list[Name] | Name)] = Field(
        [], description="So many for each combination of these columns' levels, or for each `cell` of the design."
    )
    after_exclusions: Flag = Field(False, description="Count only those that `exclude` leaves a record of.")

    @property
    def bounds(self) -> tuple[int, int]:
        return as_list(self.size)[0], as_list(self.size)[-1]


def _sized(value: Any) -> Any:
    return value if isinstance(value, dict | Units) else {"size": value}


class Stopping(Model):
    records: Size | None = Field(None, description="How many records there must be: a total, or `[least, most]`.")
    units: dict[Name, Annotated[Units, BeforeValidator(_sized, json_schema_input_type=Units | Size)]] = Field(
        {}, description="For imported data: how many different values a column must have, such as `{subject: 40}`."
    )
    max_calls: Count | None = Field(None, description="A cap on model calls, retries included.")
    max_cost: Positive | None = Field(None, description="A cap on cost, in the currency of the model's prices.")
    max_seconds: Positive | None = Field(None, description="A cap on running time, over all sittings.")

    test: GroupSequential | None = Field(None, description="A group-sequential test, for a few looks.")
    anytime: Anytime | None = Field(None, description="A confidence sequence for a rate or bounded mean, for many.")
    precision: Precision | None = Field(None, description="Go on until an interval is narrow enough.")
    valid: Annotated[Valid, BeforeValidator(_per_cell, json_schema_input_type=Valid | Count)] | None = Field(
        None, description="Go on until each cell has so many valid records."
    )
    abort: dict[Label, Expression] = Field({}, description="Conditions that end the run at a look, as inconclusive.")
    looks: Count | Annotated[list[Count], Field(min_length=1)] | None = Field(
        None, description="How many evenly spaced looks, or the replicates at each. The default: 5 for `test`, else 20."
    )
    every: Count | None = Field(None, description="Instead of `looks`: look after every so many replicates.")
    least: Count | None = Field(None, description="The replicates at the first look. `precision` needs it.")
    unadjusted: list[Name] = Field(
        [], description="Endpoints unrelated to the watched one, such as controls, that keep their plain results."
    )
    after: dict[ProtocolId, Needed] = Field({}, description="Other protocols' predictions that must have held first.")

    @property
    def sequential(self) -> bool:
        """Whether the data decide when the run ends."""
        return bool(self.watch or self.valid or self.abort)

    @property
    def adjusts(self) -> bool:
        """Whether intervals and p-values must allow for the looks."""
        return bool(self.test or self.anytime)

    @property
    def watch(self) -> Watch | None:
        return self.test or self.anytime or self.precision

    @property
    def stages(self) -> list[tuple[str, str]]:
        return [(protocol, prediction) for protocol, needed in self.after.items() for prediction in needed]

    @property
    def record_range(self) -> tuple[int, int] | None:
        if isinstance(self.records, list):
            return self.records[0], self.records[1]
        return (self.records, self.records) if self.records else None
