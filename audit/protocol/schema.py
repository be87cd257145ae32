"""The JSON Schema of a protocol, from its models and those of every installed component."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from audit import registry
from audit.protocol.base import Label, Model, Name
from audit.protocol.model import Prediction, Protocol
from audit.protocol.parts import installed_sections


def _any_of(kind: registry.Kind) -> Any:
    return reduce(or_, (registry.load(kind, name) for name in registry.names(kind)))


def _method(name: str) -> Any:
    """Its model, with `method` fixed to its registered name."""
    model = registry.load("method", name)
    fixed: Any = Literal[name]
    return create_model(model.__name__, __base__=model, __doc__=model.__doc__, method=(fixed, ...))


def _fields(models: Iterable[type[Model]]) -> dict[str, Any]:
    return {key: (field.annotation, field) for model in models for key, field in model.model_fields.items()}


def protocol_schema() -> dict[str, Any]:
    endpoint: Any = Annotated[reduce(or_, map(_method, registry.names("method"))), Field(discriminator="method")]
    sections = installed_sections().values()
    prediction: Any = create_model("Prediction", __base__=Prediction, **_fields(s.prediction_keys() for s in sections))
    types = {
        "acquire": _any_of("source") | Literal["external"],
        "endpoints": dict[Name, endpoint],
        "predictions": dict[Label, prediction],
    }
    fields = _fields(sections)
    for key, kind in types.items():
        own = Protocol.model_fields[key]
        fields[key] = kind, Field(own.default, description=own.description)
    whole = create_model("Protocol", __base__=Protocol, **fields)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole.model_json_schema()}
