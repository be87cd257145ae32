"""What all document models share: strictness, the scalar types, and references to files and earlier runs."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

Level = bool | int | float | str
ColumnType = str | list[Level]
Place = tuple[str | int, ...]

# Analysis is in double precision, where larger whole numbers would merge.
LARGEST_INTEGER = 2**53


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    def members(self) -> Iterator[tuple[str, Any]]:
        """Each key as a document spells it, with its value."""
        for name, field in type(self).model_fields.items():
            yield field.alias or name, getattr(self, name)

    @classmethod
    def companions(cls) -> "list[type[Model]]":
        """Other models whose keys stand in the same mapping as this one's."""
        return []


class Finding(NamedTuple):
    """A mistake in a document, at a path of keys such as ("endpoints", "give", "of")."""

    at: Place
    code: str
    problem: str
    remedy: str
    offset: int = 0  # characters into the value, for expressions
    warning: bool = False


class WrittenInt(int):
    """A YAML number that remembers its spelling, for keys that want text."""

    spelling: str


class WrittenFloat(float):
    spelling: str


def _spelling(value: object) -> object:
    return value.spelling if isinstance(value, WrittenInt | WrittenFloat) else value


def as_list(value: Any) -> Any:
    """One value may stand for a list of one."""
    return value if isinstance(value, list) else [value]


def _expression(value: object) -> object:
    return str(value) if isinstance(value, bool | int | float) else value


def _flag(value: object) -> object:
    return {"yes": True, "no": False}.get(value.lower(), value) if isinstance(value, str) else value


def as_level(value: object) -> Level:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int) and abs(value) <= LARGEST_INTEGER:
        return int(value)
    if isinstance(value, float):
        return float(value)
    if value is None:
        raise ValueError("This has no value. A list goes in square brackets, as in [a, b].")
    raise ValueError("Expected a number up to 2^53, text, true or false.")


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"`{text}` is not allowed here: {rule}.")
        return text

    return AfterValidator(check)


def inside_study(text: str) -> str:
    """A path in the one spelling that the ledger uses on every system."""
    path = PurePosixPath(unicodedata.normalize("NFC", text).replace("\\", "/"))
    if path.is_absolute() or PureWindowsPath(text).drive or ".." in path.parts or text.startswith("~"):
        raise ValueError(f"`{text}` is outside the study. Move it in, and give its path from the study's folder.")
    if not path.parts or not text.isprintable() or ".git" in (part.lower() for part in path.parts):
        raise ValueError(f"{text!r} does not name a file or folder of the study.")
    return str(path)


class PinnedPath(str):
    """A file or folder that filing pins, wherever in a protocol it stands."""


class PinnedNotebook(str):
    """Filing pins the code of its cells, and the study's modules that they import."""


class PinnedFunction(str):
    """`path.py:function`. Filing pins the file and the study's modules that it imports."""

    @property
    def path(self) -> str:
        return self.rpartition(":")[0]

    @property
    def name(self) -> str:
        return self.rpartition(":")[2]


class PinnedCommand(list[str]):
    """A program and its arguments. Filing pins those that name files of the study."""


def _function(value: object) -> PinnedFunction:
    path, _, name = str(value).strip().rpartition(":")
    if not (isinstance(value, str) and path.endswith(".py") and name.isidentifier()):
        raise ValueError("Expected a file and a function, such as `model.py:trial`.")
    return PinnedFunction(f"{inside_study(path)}:{name}")


def _schema(*types: str) -> WithJsonSchema:
    return WithJsonSchema({"type": types[0] if len(types) == 1 else list(types)})


Text = Annotated[str, BeforeValidator(_spelling), Field(min_length=1), _schema("string", "number")]
Flag = Annotated[bool, BeforeValidator(_flag)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Scalar = Annotated[Level, PlainValidator(as_level), _schema("string", "number", "boolean")]
Expression = Annotated[str, BeforeValidator(_expression), Field(min_length=1), _schema("string", "number", "boolean")]
Name = Annotated[str, _matching(r"[^\W\d]\w*", "expressions use this name, so it takes letters, digits and `_`")]
ColumnPattern = Annotated[
    str, _matching(r"(?!\d)[\w*]+", "use letters, digits and `_`. `rename` under `external` maps a file's name to it")
]
Label = Annotated[Text, _matching(r"\w[\w.-]{0,99}", "use letters, digits, `-` and `_`")]
ProtocolId = Annotated[
    Text,
    _matching(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}", "use up to 64 letters, digits, `-` and `_`"),
    _matching(r"(?i)(?!(con|prn|aux|nul|com\d|lpt\d)$).*", "Windows reserves this file name"),
]
StudyPath = Annotated[Text, AfterValidator(inside_study)]
Pin = Annotated[StudyPath, AfterValidator(PinnedPath)]
Function = Annotated[PinnedFunction, PlainValidator(_function), _schema("string")]
Command = Annotated[list[Text], Field(min_length=1), AfterValidator(PinnedCommand)]


class Link(Model):
    """A value from an adjudicated run. Filing looks it up, and records it with the hash of that verdict."""

    run: Text = Field(description="The run, such as `pilot`.")
    endpoint: Name = Field(description="One of its endpoints.")
    result: Text = Field("value", description="Which result, such as `value` or `dose.z`.")
    where: dict[Name, Scalar] = Field({}, description="Picks rows by their `by` columns. Several rows give a list.")
    after: list[Label] = Field([], description="Predictions of that run that must have held.")


def walk(value: Any, at: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every value in a model, with the path of keys that leads to it in the document."""
    yield at, value
    if isinstance(value, Model):
        for key, member in value.members():
            yield from walk(member, (*at, key))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from walk(item, (*at, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, (*at, index))


def written_out(value: Any) -> Any:
    """A model as the JSON values of a document that leaves nothing to a default."""
    if isinstance(value, Model):
        document: dict[str, Any] = {}
        for key, member in value.members():
            own = written_out(member)
            # A section adds keys to each prediction.
            document[key] = {name: keys | own[name] for name, keys in document[key].items()} if key in document else own
        return document
    if isinstance(value, dict):
        return {key: written_out(item) for key, item in value.items()}
    if isinstance(value, list):
        return [written_out(item) for item in value]
    plain = next((kind for kind in (bool, int, float, str) if isinstance(value, kind)), None)
    return plain(value) if plain else value
