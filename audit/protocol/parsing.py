"""From a YAML document to a model, with pydantic's complaints put in a protocol writer's terms."""

import reprlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from audit.errors import InputError, Problem, suggest
from audit.protocol.base import Finding, Model, Place
from audit.protocol.component import ChoiceError, Component
from audit.protocol.yaml_reader import Document, container_of

M = TypeVar("M", bound=BaseModel)

_EXPECTED = {
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "model_attributes_type": "keys and values",
    "list_type": "a list, such as [a, b]",
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
}
_REFERENCE = "`audit schema` describes every key."


def invalid(file: str, problems: list[Problem]) -> InputError:
    problems = sorted(dict.fromkeys(problems), key=lambda problem: (problem.line or 0, problem.column or 0))
    count = f"{len(problems)} problems" if len(problems) > 1 else "a problem"
    return InputError(problems[0].code, f"{file} has {count}.", "Nothing was recorded.", problems)


def parse(model: type[M], content: bytes, file: str) -> M:
    """A whole document, or an InputError with every problem."""
    document = Document(content, file)
    parsed = salvage(model, document)
    if parsed is None or document.problems:
        raise invalid(file, document.problems)
    return parsed


def salvage(model: type[M], document: Document) -> M | None:
    """Adds each problem to the document's. Misspelt keys are read as meant, so that later checks can still run."""
    while True:
        try:
            return model.model_validate(document.data)
        except ValidationError as error:
            errors = error.errors(include_url=False)
        unknown = [error for error in errors if error["type"] == "extra_forbidden"]
        mended = [_mend_key(model, document, error) for error in unknown]
        if not any(mended):
            document.problems += _problems(model, document, errors)
            return None


def _place(data: Any, error: ErrorDetails) -> Place:
    """The error's path, without the names that pydantic gives to the members of a union."""
    place: list[str | int] = []
    for part in error["loc"]:
        in_list = isinstance(data, list) and isinstance(part, int) and part < len(data)
        if in_list or (isinstance(data, dict) and part in data):
            data = data[part]
            place.append(part)
    return tuple(place)


def _alternatives(annotation: Any, data: Any) -> Iterator[Any]:
    """The models, mappings and lists that may have read this value."""
    origin = get_origin(annotation)
    if isinstance(annotation, type) and issubclass(annotation, Component):
        with suppress(ChoiceError):
            annotation = annotation.chosen(data)
        yield annotation
    elif isinstance(annotation, type) and issubclass(annotation, Model):
        yield from (annotation, *annotation.companions())
    elif origin is dict or (origin is list and isinstance(data, list)):
        yield annotation
    else:  # a union, or one value in place of a list
        for argument in get_args(annotation):
            yield from _alternatives(argument, data)


def _keys(model: Any) -> dict[str, FieldInfo]:
    fields = getattr(model, "model_fields", {})
    return {field.alias or name: field for name, field in fields.items()}


def _known_keys(model: type[BaseModel], data: Any, at: Place) -> dict[str, FieldInfo]:
    """The keys that the mapping at this place can have."""
    kinds = list(_alternatives(model, data))
    for part in at:
        data = data[part]
        inner = [get_args(kind)[-1] for kind in kinds if get_origin(kind)]
        inner += [field.annotation for kind in kinds if (field := _keys(kind).get(str(part)))]
        kinds = [found for kind in inner for found in _alternatives(kind, data)]
    return {key: field for kind in kinds for key, field in _keys(kind).items() if key.isidentifier()}


def _how_to_add(field: FieldInfo | None) -> str:
    if field and get_origin(field.annotation) is Literal:
        return f"Add it, as one of: {', '.join(map(str, get_args(field.annotation)))}."
    return f"Add it. {field.description}" if field and field.description else "Add it."


def _meaning(model: type[BaseModel], data: Any, at: Place) -> str:
    """The description of the key at this place, if it has one."""
    field = _known_keys(model, data, at[:-1]).get(str(at[-1])) if at else None
    return (field and field.description) or ""


def _how_to_write(kinds: list[str], keys: dict[str, FieldInfo], meaning: str) -> str:
    remedy = f"Give {' or '.join(dict.fromkeys(kinds))}."
    if _EXPECTED["dict_type"] not in kinds:
        return f"{remedy} {meaning}".strip()
    if keys:
        return f"{remedy} Its keys are: {', '.join(keys)}."
    return f"{remedy} {meaning if '{' in meaning else 'Name each entry, as in `NAME: VALUE`.'}"


def _mend_key(model: type[BaseModel], document: Document, error: ErrorDetails) -> bool:
    at = _place(document.data, error)
    if not at or at[-1] != error["loc"][-1]:
        return False
    holder = container_of(document.data, at)
    remedy = suggest(at[-1], [key for key in _known_keys(model, document.data, at[:-1]) if key != at[-1]])
    finding = Finding(at, "unknown-key", f"Unknown key `{at[-1]}`.", remedy)
    document.problems.append(document.locate(finding, at_key=True))
    value = holder.pop(at[-1])
    if remedy.startswith("Did") and len(document.problems) < 100:
        holder.setdefault(remedy.split("`")[1], value)
    return True


def _problems(model: type[BaseModel], document: Document, errors: list[ErrorDetails]) -> Iterator[Problem]:
    by_place: dict[Place, list[ErrorDetails]] = {}
    for error in errors:
        by_place.setdefault(_place(document.data, error), []).append(error)
    for at, found in list(by_place.items())[:100]:
        name = next((f"`{part}`" for part in reversed(at) if isinstance(part, str)), "The document")
        for error in (error for error in found if error["type"] == "missing"):
            key = str(error["loc"][-1])
            remedy = _how_to_add(_known_keys(model, document.data, at).get(key))
            finding = Finding(at, "missing-key", f"{name} needs the key `{key}`.", remedy)
            yield document.locate(finding, at_key=True)
        specific = [error for error in found if error["type"] not in (*_EXPECTED, "missing")]
        deeper = any(other[: len(at)] == at != other for other in by_place)
        meaning = _meaning(model, document.data, at)
        if specific and not (deeper and _of_another_form(specific[0], at)):
            finding = _finding(at, name, specific[0], meaning)
            yield document.locate(finding, at_key=specific[0]["loc"][-1:] == ("[key]",))
        elif not deeper and (kinds := [_EXPECTED[error["type"]] for error in found if error["type"] in _EXPECTED]):
            value = found[0]["input"]
            given = "is empty" if value is None else f"is {reprlib.repr(value)}"
            remedy = _how_to_write(kinds, _known_keys(model, document.data, at), meaning)
            if isinstance(value, dict) and list(value.values()) == [None] and _EXPECTED["string_type"] in kinds:
                remedy = f'YAML reads braces as keys and values. Put them in quotes: "{{{next(iter(value))}}}".'
            yield document.locate(Finding(at, "wrong-type", f"{name} {given}.", remedy))


def _of_another_form(error: ErrorDetails, at: Place) -> bool:
    """Whether it only says that a value which may be written in several forms is not in one of the others."""
    return error["loc"][-1] != "[key]" and (len(error["loc"]) > len(at) + 1 or error["type"] == "literal_error")


def _finding(at: Place, name: str, error: ErrorDetails, meaning: str) -> Finding:
    context, kind = error.get("ctx", {}), error["type"]
    if isinstance(choice := context.get("error"), ChoiceError):
        return Finding((*at, *choice.at), choice.code, choice.problem, choice.remedy)
    if kind == "value_error":
        said = str(context["error"])
        problem = said if said.startswith(name) else f"{name}: {said}"
        return Finding(at, "outside-study" if "outside the study" in said else "bad-value", problem, "")
    if kind == "literal_error":
        given = error["input"]
        choices = [choice.strip(" '") for choice in context["expected"].replace(" or ", ",").split(",")]
        if isinstance(given, str) and given in choices:
            return Finding(at, "wrong-type", f"{name} is text.", "Remove the quotes.")
        return Finding(at, "bad-value", f"{name} cannot be `{given!s:.40}`.", suggest(given, choices))
    if kind == "too_short":
        return Finding(at, "bad-value", f"{name} needs at least {context['min_length']}.", "Add to it.")
    if context.get("lt", context.get("le")) == 1 and 1 < error["input"] < 100:
        meaning = f"For {error['input']:g}%, write {error['input'] / 100:g}."
    return Finding(at, "bad-value", f"{name}: {error['msg'].replace('Input', 'the value')}.", meaning or _REFERENCE)
