"""The protocol: what will be measured, when it stops, and what counts as being wrong."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, PrivateAttr, model_validator
from pydantic.json_schema import SkipJsonSchema

from audit import registry
from audit.methods.contract import Drop, Method, Missing, Names
from audit.protocol.base import (
    ColumnPattern,
    ColumnType,
    Expression,
    Label,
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
from audit.protocol.parts import SectionKeys, SourceKeys, installed_sections, take_sections
from audit.protocol.weak import WeakRule
from audit.rehearsal.keys import Rehearsal
from audit.stopping.keys import Stopping

CONDITIONS = ("requires", "inconclusive_if", "criteria", "alternatives")
# No document has this key. Sections' keys stand among the protocol's own, and are gathered under it.
_SECTIONS = "(sections)"


def _source(keys: Any) -> SourceKeys:
    return SourceKeys.read({"external": {}} if keys in ("external", {"external": None}) else keys)


def _sections(given: dict[str, Any]) -> dict[str, SectionKeys]:
    return {name: registry.load("section", name).model_validate(keys) for name, keys in given.items()}


def _held_as(columns: dict[str, ColumnType]) -> dict[str, ColumnType]:
    """An identifier is read as text, and its pseudonym is text too."""
    return {name: "str" if kind == "id" else kind for name, kind in columns.items()}


class Prediction(Model):
    claim: Text = Field(description="The prediction, in words.")
    criteria: dict[Label, Expression] = Field(min_length=1, description="It holds if every one of these passes.")
    requires: dict[Label, Expression] = Field({}, description="Controls: it is invalid unless all pass.")
    inconclusive_if: dict[Label, Expression] = Field({}, description="It is inconclusive unless all of these fail.")
    after: list[Label] = Field([], description="Earlier predictions that must hold first.")
    alternatives: dict[Label, Expression] = Field({}, description="Readings of a failure; the first to pass is named.")
    despite: dict[WeakRule, Text] = Field({}, description="Files a weak rule anyway, with a reason and a caveat.")


class Amends(Model):
    id: ProtocolId = Field(description="The id of the filed protocol.")
    reason: Text = Field(description="What changed, and why.")


class Environment(Model):
    packages: dict[Text, Text] = Field(
        {}, description="Versions of packages, or of `python`, that `run` insists on. `numpy: 2.1` admits 2.1.3."
    )


class Protocol(Model):
    format: Literal[1, 2] = Field(description="The version of the protocol's format. Both mean the same.")
    id: ProtocolId = Field(description="Names the protocol and its first run: up to 64 letters, digits, `-` and `_`.")
    title: Text = Field(description="What the protocol is about, in one line.")
    foreknowledge: Literal["none", "related", "unseen", "seen"] = Field(
        description="What you know at filing: `none`; the results of `related` studies or pilots; that the data "
        "exist, still `unseen`; or data that you have `seen`."
    )
    design: Design = Field(default_factory=lambda: Design.model_validate({}), description="The trials to run.")
    acquire: Annotated[SourceKeys, PlainValidator(_source)] = Field(description="Where the records come from.")
    columns: dict[
        ColumnPattern,
        Literal["float", "int", "bool", "str", "datetime", "id"] | Annotated[list[Scalar], Field(min_length=1)],
    ] = Field(
        {},
        description="What a record holds besides its factors, `replicate` and `seed`. Each is `float`, `int`, `bool`, "
        "`str`, `datetime`, `id`, or a list of allowed values.",
    )
    records: Literal["stored", "hashed"] = Field("stored", description="`hashed` keeps the records out of git.")
    derive: dict[Name, Expression] = Field({}, description="New columns, computed from the others.")
    exclude: dict[Label, Expression] = Field({}, description="Rules that leave records out of every endpoint.")
    unit: Names = Field([], description="The columns that name an independent unit, or `record` for each row.")
    cluster: Names = Field([], description="The columns within whose groups units may depend on each other.")
    missing: Missing = Field(
        "undetermined",
        description="`drop` leaves out missing values, unless they are many or fall unevenly. `{drop: 0.4}` files the "
        "share that any group may lose.",
    )
    stopping: Stopping = Field(
        default_factory=lambda: Stopping.model_validate({}), description="The size, caps and sequential rules."
    )
    endpoints: dict[Name, Annotated[Method, PlainValidator(Method.read)]] = Field(
        min_length=1, description="Tables computed from the records."
    )
    predictions: dict[Label, Prediction] = Field(
        {}, description="Claims, and the rules that judge them. With none, the protocol is exploratory."
    )
    rehearsal: Rehearsal | None = Field(None, description="Scenarios for `audit rehearse`.")
    amends: Amends | None = Field(None, description="The filed protocol that this one follows from.")
    pins: list[Pin] = Field([], description="More files to freeze, or folders without their hidden files.")
    inputs: list[StudyPath] = Field([], description="Large files or folders that trials read: hashed, not stored.")
    environment: Environment | None = Field(None, description="Installed packages that the run needs.")
    labels: dict[Text, Text] = Field(
        {}, description="Words and units for readers, such as `rt: Time (ms)`, `arm=B: Binned` or `fit.dose: Dose`."
    )
    notes: Text | None = Field(None, description="Free text for readers.")
    sections: SkipJsonSchema[Annotated[dict[str, SectionKeys], PlainValidator(_sections)]] = Field(
        {}, alias="(sections)"
    )

    _digest: str = PrivateAttr("0" * 64)
    _linked: dict[Place, str] = PrivateAttr({})
    _origin: "Protocol | None" = PrivateAttr(None)
    _with_patterns: dict[str, Any] = PrivateAttr({})
    _open_patterns: dict[str, ColumnType] = PrivateAttr({})
    _stand_ins: list[str] = PrivateAttr([])

    @model_validator(mode="before")
    @classmethod
    def _gather_sections(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = data["predictions"] if isinstance(data.get("predictions"), dict) else {}
        predictions = {name: dict(keys) for name, keys in given.items() if isinstance(keys, dict)}
        plain = all(keys.keys() <= Prediction.model_fields.keys() for keys in predictions.values())
        if plain and data.keys() <= cls.model_fields.keys():
            return data  # so that no section is loaded
        rest = {**data, "predictions": given | predictions} if given else dict(data)
        rest[_SECTIONS] = take_sections(rest, predictions)
        return rest

    @model_validator(mode="after")
    def _hand_down_units(self) -> Self:
        if self.acquire.default_unit and "unit" not in self.model_fields_set:
            self.unit.append(self.acquire.default_unit)
        for name, endpoint in self.endpoints.items():
            keys = {key: getattr(self, key) for key in {"unit", "cluster"} - endpoint.model_fields_set}
            if any(keys.values()) and not (endpoint.source or endpoint.gathered):
                self.endpoints[name] = endpoint.model_copy(update=keys)
        return self

    def drops(self, endpoint: Method | None = None) -> bool:
        """Whether missing values are left out."""
        rule = (endpoint and endpoint.missing) or self.missing
        return rule == "drop" or isinstance(rule, Drop)

    def accepted_loss(self, endpoint: Method) -> float | None:
        rule = endpoint.missing or self.missing
        return rule.drop if isinstance(rule, Drop) else None

    def members(self) -> Iterator[tuple[str, Any]]:
        yield from ((key, self._with_patterns.get(key, value)) for key, value in super().members() if key != _SECTIONS)
        for section in self.sections.values():
            yield from section.members()

    @classmethod
    def companions(cls) -> list[type[Model]]:
        return list(installed_sections().values())

    @property
    def formulas(self) -> dict[tuple[str, ...], str | None]:
        return {name: source for section in self.sections.values() for name, source in section.formulas.items()}

    @property
    def conditions(self) -> dict[Place, str]:
        """Every condition of a prediction or a section, by its place."""
        found: dict[Place, str] = {
            ("predictions", name, group, label): rule
            for name, prediction in self.predictions.items()
            for group in CONDITIONS
            for label, rule in getattr(prediction, group).items()
        }
        return found | {at: rule for section in self.sections.values() for at, rule in section.conditions.items()}

    def level_of(self, prediction: str) -> int | None:
        return next(filter(None, (section.level_of(prediction) for section in self.sections.values())), None)

    @property
    def root_seed(self) -> int:
        """Under `seed: beacon` this serves only for resampling, and the trials' root is in the run's start."""
        return self.design.seed if isinstance(self.design.seed, int) else int(self._digest[:12], 16)

    @property
    def linked(self) -> dict[Place, str]:
        """Where a link stood, and the run that its value came from. Loading puts the value in the link's place."""
        return self._linked

    @property
    def with_patterns(self) -> dict[str, Any]:
        """`columns`, `derive` and `exclude` as they are written, if patterns in them have been written out."""
        return self._with_patterns

    @property
    def sought_columns(self) -> dict[str, ColumnType]:
        """`columns` for an import: with the patterns that no data have settled yet, and without their stand-ins."""
        named = {name: kind for name, kind in self.columns.items() if name not in self._stand_ins}
        return _held_as(named | self._open_patterns)

    @property
    def origin(self) -> "Protocol | None":
        """The protocol of the run that this one reuses."""
        return self._origin

    @property
    def acquirer(self) -> "Protocol":
        """The protocol under which the records were acquired: this one, unless it reuses a run."""
        return self._origin.acquirer if self._origin else self

    @property
    def imported(self) -> bool:
        """Whether each record is a trial of its own. If not, its factors and `replicate` name its trial."""
        return self.acquirer.acquire.imported

    @property
    def hashed(self) -> bool:
        return self.records == "hashed" or self.acquire.hashed

    @property
    def private(self) -> bool:
        """Whether its records stay out of git, by its own keys or by those of the run that it reuses."""
        return self.hashed or bool(self._origin and self._origin.private)

    @property
    def identifiers(self) -> list[str]:
        """The columns that hold pseudonyms."""
        own = [name for name, kind in self.columns.items() if kind == "id" and name in self.record_columns]
        return list(dict.fromkeys([*(self._origin.identifiers if self._origin else ()), *own]))

    @property
    def constants(self) -> dict[str, Any]:
        return self.design.constants

    @property
    def added_columns(self) -> dict[str, ColumnType]:
        """The source's own. A name that the protocol uses for something else, such as `cost`, stays the protocol's."""
        taken = {*self.design.names, *self.design.item_columns, *self.constants, *self.derive, *self.columns}
        return {name: kind for name, kind in self.acquire.added_columns.items() if name not in taken}

    @property
    def sparse_columns(self) -> list[str]:
        return [name for name in self.acquire.sparse_columns if name in self.added_columns]

    @cached_property
    def record_columns(self) -> dict[str, ColumnType]:
        """Everything that a record holds, in order. A factor's type is the list of its levels."""
        added = {**({} if self.imported else {"replicate": "int", "seed": "int"}), **self.design.item_columns}
        columns: dict[str, ColumnType] = {**self.design.levels, **added, **self.columns, **self.added_columns}
        return _held_as({name: kind for name, kind in columns.items() if name not in self.acquire.withheld_columns})
