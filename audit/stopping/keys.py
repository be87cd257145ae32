"""When a run ends."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from audit.expressions.syntax import parse
from audit.protocol.base import Count, Expression, Label, Model, Name, ProtocolId, as_list

if TYPE_CHECKING:
    from audit.protocol.model import Protocol

Positive = Annotated[float, Field(gt=0)]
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


class Stopping(Model):
    records: Count | Annotated[list[Count], Field(min_length=2, max_length=2)] | None = Field(
        None, description="How many records there must be: a total, or `[least, most]`."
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


def is_watched(protocol: "Protocol", name: str) -> bool:
    """Whether the rule that stopped the records watched this endpoint. A reuse may give it another name."""
    source = protocol.acquirer
    if not (watch := source.stopping.watch) or source is protocol:
        return bool(watch and watch.name == name)
    ours, theirs = protocol.endpoints[name], source.endpoints[watch.name]
    return ours.model_dump(exclude={"confidence", "side"}) == theirs.model_dump(exclude={"confidence", "side"})


def counts_records(protocol: "Protocol") -> bool:
    """Whether sizes are numbers of records, as for imported data without `design.replicates`."""
    return protocol.imported and not protocol.design.replicates


def largest_size(protocol: "Protocol") -> int:
    """The most replicates, or records, that a run can have."""
    bounds = protocol.stopping.record_range
    return bounds[1] if bounds and counts_records(protocol) else protocol.design.replicates or 1


def look_sizes(protocol: "Protocol") -> list[int]:
    """The size at each planned look. The last is the largest size."""
    rule, most = protocol.stopping, largest_size(protocol)
    if not (rule.watch or rule.abort):
        return [most]
    if isinstance(rule.looks, list):
        return sorted({*rule.looks, most})
    least = rule.least or (rule.records[0] if isinstance(rule.records, list) and counts_records(protocol) else 0)
    if rule.every:
        return [*range(least or rule.every, most, rule.every), most]
    looks = min(rule.looks or (5 if rule.test else 20), most)
    if least * looks > most and looks > 1:
        return sorted({least - (-(most - least) * look // (looks - 1)) for look in range(looks)})
    return [-(-most * look // looks) for look in range(1, looks + 1)]


def stop_condition(protocol: "Protocol") -> str | None:
    """What the rule waits for, as a criterion."""
    watch = protocol.stopping.watch
    if watch is None:
        return None
    endpoint, watched = protocol.endpoints[watch.name], watch.endpoint.strip()
    against, width = getattr(watch, "against", None), getattr(watch, "width", None)
    ways = []
    if against is not None:
        ways.append(f"{watched}.low > {against!r} or {watched}.high < {against!r}")
    if width is not None:
        ways.append(f"{watched}.high - {watched}.low <= {width!r}")
    if not ways:
        p = "margin_p" if getattr(endpoint, "margin", None) else "p"
        ways.append(f"{watched}.{p} < {1 - endpoint.confidence:.12g}")
    return f"all({' or '.join(ways)})"
