"""The keys of `design.items`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator
from pydantic.json_schema import SkipJsonSchema

from audit.protocol.base import ColumnType, Count, Expression, Model, Name, Scalar, StudyPath, Text, as_list

ITEM = "item"
Kind = Literal["float", "int", "bool", "str", "datetime"] | list[Scalar]


class Found(Model):
    """What filing found in the file, so that a run can be judged and verified without it."""

    count: Count
    fields: list[str]
    columns: dict[str, Kind]  # `item` and the kept fields
    filtered: dict[str, Kind]  # the fields that `where` reads
    last_draw: int | None  # the sample is the items whose draw is no higher
    labels: str  # the digest of those columns, for each item in order


class Items(Model):
    file: StudyPath = Field(description="One item a row, in any format that `import` reads. Hashed, not stored.")
    id: Text | None = Field(None, description="The field that names an item. Without it, the row's number from 1.")
    keep: Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=list[Name] | Name)] = Field(
        [], description="Fields that become columns of the records. `columns` can give their types."
    )
    where: Expression | None = Field(None, description="Takes only the items whose fields pass this condition.")
    sample: Count | None = Field(None, description="Takes this many of those, at random.")
    seed: NonNegativeInt | None = Field(None, description="Decides the sample. Without it, `design.seed` or 0.")
    format: Text | None = Field(None, description="The file's format, if its name and content do not tell.")
    encoding: Text | None = Field(None, description="The file's text encoding, if it is not UTF-8.")
    found: SkipJsonSchema[Found | None] = None

    @model_validator(mode="before")
    @classmethod
    def _file_alone(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data

    @property
    def count(self) -> int:
        return self.found.count if self.found else 1

    @property
    def columns(self) -> dict[str, ColumnType]:
        return dict(self.found.columns) if self.found else {}
