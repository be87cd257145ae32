"""What methods, sources and sections have in common: each is a model of its keys, found through the registry."""

from typing import Any, ClassVar, Self

from audit import registry
from audit.protocol.base import Model, Place


class ChoiceError(ValueError):
    """The keys do not say which component they are for. `at` leads from the mapping to the mistake."""

    def __init__(self, code: str, problem: str, remedy: str, at: Place = ()) -> None:
        super().__init__(problem)
        self.code, self.problem, self.remedy, self.at = code, problem, remedy, at


class Component(Model):
    contract: ClassVar[registry.Kind]
    # Goes up by one with each fix that changes a result. The fix also needs an erratum.
    revision: ClassVar[int] = 1

    @classmethod
    def name_in(cls, keys: dict[str, Any]) -> str:
        """The registered name that a document's keys ask for. Raises ChoiceError."""
        raise NotImplementedError

    @classmethod
    def chosen(cls, keys: Any) -> type[Self]:
        """The model for these keys. If they are no mapping, any model will say so."""
        model: type[Self] = registry.load(cls.contract, cls.name_in(keys)) if isinstance(keys, dict) else cls
        return model

    @classmethod
    def read(cls, keys: Any) -> Self:
        """The validator of a field that holds any component of this kind."""
        return keys if isinstance(keys, cls) else cls.chosen(keys).model_validate(keys)
