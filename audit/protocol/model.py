"""The protocol: what will be measured, when it stops, and what counts as being wrong."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from audit.methods.endpoints import Endpoint
from audit.protocol.base import (
    Command,
    Count,
    Expression,
    Function,
    Label,
    Level,
    Model,
    Name,
    Pin,
    Place,
    ProtocolId,
    Scalar,
    StudyPath,
    Text,
)
from audit.protocol.design import Design
from audit.rehearsal.keys import Rehearsal
from audit.scale.keys import ScaleAudit, ScaleClaim
from audit.sources.external.keys import External
from audit.sources.probe.keys import Probe
from audit.stopping.keys import Positive, Stopping

ColumnType = str | list[Level]
Source = Literal["python", "command", "probe", "external", "reuse"]
SOURCES: tuple[Source, ...] = get_args(Source)


class Acquire(Model):
    python: Function | None = Field(None, description="Called with the factors, the constants and `seed`.")
    command: Command | None = Field(None, description="Gets them as a JSON object, and prints one per record.")
    probe: Probe | None = Field(None, description="Asks a language model.")
    external: External | None = Field(None, description="Waits for `audit import`.")
    reuse: Text | None = Field(None, description="Analyses this earlier run's records again, as post-hoc.")
    batch: Count | None = Field(None, description="For `command`: how many trials one process gets, a line each.")
    timeout: Positive | None = Field(None, description="Seconds that one trial may take.")
    on_error: Literal["stop", "missing"] = Field("stop", description="`missing` records a failed trial and goes on.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(getattr(self, source) is not None for source in SOURCES) != 1:
            raise ValueError(f"Give exactly one of {', '.join(SOURCES)}.")
        return self

    @property
    def source(self) -> Source:
        return next(source for source in SOURCES if getattr(self, source) is not None)


def _bare_external(value: Any) -> Any:
    return {"external": {}} if value in ("external", {"external": None}) else value


class Prediction(ScaleClaim):
    claim: Text = Field(description="The prediction, in words.")
    criteria: dict[Label, Expression] = Field(min_length=1, description="It holds if every one of these passes.")
    requires: dict[Label, Expression] = Field({}, description="Controls: it is invalid unless all pass.")
    inconclusive_if: dict[Label, Expression] = Field({}, description="It is inconclusive unless all of these fail.")
    after: list[Label] = Field([], description="Earlier predictions that must hold first.")
    alternatives: dict[Label, Expression] = Field({}, description="Readings of a failure; the first to pass is named.")


class Amends(Model):
    id: ProtocolId = Field(description="A filed protocol.")
    reason: Text = Field(description="What changed, and why.")


class Environment(Model):
    packages: dict[Text, Text] = Field({}, description="Versions that `run` insists on, such as `numpy: 2.1`.")


class Protocol(ScaleAudit):
    format: Literal[1] = Field(description="The version of this format.")
    id: ProtocolId = Field(description="The protocol's name, and its first run's.")
    title: Text = Field(description="One line.")
    foreknowledge: Literal["none", "related", "unseen", "seen"] = Field(
        description="`none`; `related`: pilots are known; `unseen`: the data exist, unread; `seen`."
    )
    design: Design = Field(default_factory=lambda: Design.model_validate({}), description="Cells and replicates.")
    acquire: Annotated[
        Acquire, BeforeValidator(_bare_external, json_schema_input_type=Acquire | Literal["external"])
    ] = Field(description="Where the records come from.")
    columns: dict[
        Name, Literal["float", "int", "bool", "str", "datetime"] | Annotated[list[Scalar], Field(min_length=1)]
    ] = Field({}, description="What a record holds besides its factors: a type, or a list of allowed values.")
    records: Literal["stored", "hashed"] = Field("stored", description="`hashed` keeps the records out of git.")
    derive: dict[Name, Expression] = Field({}, description="New columns, computed from the others.")
    exclude: dict[Label, Expression] = Field({}, description="Rules that leave records out of every endpoint.")
    missing: Literal["drop", "undetermined"] = Field(
        "undetermined", description="`drop` leaves out missing values and reports how many."
    )
    stopping: Stopping = Field(default_factory=lambda: Stopping.model_validate({}), description="When the run ends.")
    endpoints: dict[Name, Endpoint] = Field(min_length=1, description="Tables computed from the records.")
    predictions: dict[Label, Prediction] = Field(min_length=1, description="Claims, and the rules that judge them.")
    rehearsal: Rehearsal | None = Field(None, description="Scenarios for `audit rehearse`.")
    amends: Amends | None = Field(None, description="The filed protocol that this one follows from.")
    pins: list[Pin] = Field([], description="More files or folders to freeze.")
    inputs: list[StudyPath] = Field([], description="Large files or folders that trials read: hashed, not stored.")
    environment: Environment | None = Field(None, description="Installed packages that the run needs.")
    notes: Text | None = Field(None, description="Free text.")

    _digest: str = PrivateAttr("0" * 64)
    _linked: dict[Place, str] = PrivateAttr({})
    _origin: "Protocol | None" = PrivateAttr(None)

    @property
    def root_seed(self) -> int:
        return int(self._digest[:12], 16) if self.design.seed is None else self.design.seed

    @property
    def linked(self) -> dict[Place, str]:
        """Where a link stood, and the run that its value came from. Loading puts the value in the link's place."""
        return self._linked

    @property
    def acquirer(self) -> "Protocol":
        """The protocol under which the records were acquired: this one, unless it reuses a run."""
        return self._origin.acquirer if self._origin else self

    @property
    def imported(self) -> bool:
        """Whether each record is a trial of its own. If not, its factors and `replicate` name its trial."""
        return self.acquirer.acquire.external is not None

    @property
    def hashed(self) -> bool:
        return "hashed" in (self.records, self.acquire.external and self.acquire.external.records)

    @property
    def constants(self) -> dict[str, Any]:
        return self.design.constants

    @cached_property
    def record_columns(self) -> dict[str, ColumnType]:
        """Everything that a record holds, in order. A factor's type is the list of its levels."""
        added = {} if self.imported else {"replicate": "int", "seed": "int"}
        probed = self.acquire.probe.columns if self.acquire.probe else {}
        private = self.acquire.external.private if self.acquire.external else ()
        columns: dict[str, ColumnType] = {**self.design.levels, **added, **self.columns, **probed}
        return {name: kind for name, kind in columns.items() if name not in private}
