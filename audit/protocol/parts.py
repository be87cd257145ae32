"""What a protocol must know of its source and its sections. `Source` and `Section` add what they do."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, Self, get_args

from audit import registry
from audit.errors import suggest
from audit.protocol.base import ColumnType, Model, Place
from audit.protocol.component import ChoiceError, Component

# Under `refilled`, it stands for each column that the protocol declares.
EVERY_COLUMN = "*"
_USUAL_SOURCES = (
    "For data files write `acquire: external`, and name them later with `audit import`. "
    "For a function write `acquire: {python: FILE.py:NAME}`."
)


class SourceKeys(Component):
    """All that stands under `acquire`. One of the keys is the source's registered name."""

    contract = "source"
    # Its records wait for `audit import`. Each is then a trial of its own, with no `replicate` or `seed`.
    imported: ClassVar[bool] = False
    # The `unit` of a protocol that names none.
    default_unit: ClassVar[str | None] = None

    @classmethod
    def chosen(cls, keys: Any) -> type[Self]:
        if isinstance(keys, str):
            raise ChoiceError("wrong-type", f"`acquire` cannot be `{keys:.40}`.", _USUAL_SOURCES)
        return super().chosen(keys)

    @classmethod
    def name_in(cls, keys: Collection[str]) -> str:
        known = registry.names("source")
        named = [key for key in keys if key in known]
        if keys and not named:
            first = next(iter(keys))
            remedy = f"{suggest(first, known)} {_USUAL_SOURCES}"
            raise ChoiceError("unknown-key", f"There is no source `{first}`.", remedy, (first,))
        if len(named) != 1:
            raise ChoiceError("bad-value", f"`acquire` takes exactly one of {', '.join(known)}.", "")
        return named[0]

    @property
    def name(self) -> str:
        return self.name_in([key for key, _ in self.members()])

    @property
    def own(self) -> Any:
        """What stands under the source's name."""
        return dict(self.members())[self.name]

    @property
    def added_columns(self) -> dict[str, ColumnType]:
        """Columns that it adds to every record, with their types."""
        return {}

    @property
    def withheld_columns(self) -> Collection[str]:
        """Declared columns that it never stores."""
        return ()

    @property
    def sparse_columns(self) -> Collection[str]:
        """Those of `added_columns` that may be empty where nothing was lost, so that custom endpoints still run."""
        return ()

    @property
    def refilled(self) -> Mapping[str, str]:
        """Columns that a later attempt can fill, each with a condition on the records where the first one failed."""
        return {}

    @property
    def can_leave_gaps(self) -> bool:
        """Whether a missing value is to be expected in its records."""
        return True

    def ignores_seed(self, pinned: Callable[[], Mapping[str, bytes]]) -> bool:
        """Whether its pinned files show that every trial of a cell must give the same records."""
        return False

    @property
    def hashed(self) -> bool:
        """Whether its own keys keep the records out of git."""
        return False

    @property
    def reused_run(self) -> str | None:
        """The earlier run whose records it takes."""
        return None


class SectionKeys(Component):
    """Keys at the top of a protocol. Those that it adds to each prediction are in `predictions: dict[Label, Keys]`."""

    contract = "section"

    @classmethod
    def prediction_keys(cls) -> type[Model]:
        field = cls.model_fields.get("predictions")
        keys: type[Model] = get_args(field.annotation)[1] if field else Model
        return keys

    @property
    def formulas(self) -> dict[tuple[str, ...], str | None]:
        """Expressions over factors and constants, by the dotted names that criteria know them by. None is unknown."""
        return {}

    @property
    def conditions(self) -> dict[Place, str]:
        """Criteria of its own, which get the same checks as a prediction's."""
        return {}

    @property
    def series(self) -> list[str]:
        """Every expression of its own that reads endpoints."""
        return list(self.conditions.values())

    def level_of(self, prediction: str) -> int | None:
        return None


def installed_sections() -> dict[str, type[SectionKeys]]:
    return {name: registry.load("section", name) for name in registry.names("section")}


def take_sections(keys: dict[str, Any], predictions: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Moves each section's keys out of a document and its predictions. A section with none is not in use."""
    taken = {}
    for name, section in installed_sections().items():
        own = _take(keys, section.model_fields.keys() - {"predictions"})
        claims = {label: _take(each, section.prediction_keys().model_fields) for label, each in predictions.items()}
        if own or any(claims.values()):
            taken[name] = own | ({"predictions": claims} if "predictions" in section.model_fields else {})
    return taken


def _take(mapping: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: mapping.pop(key) for key in list(mapping) if key in keys}
