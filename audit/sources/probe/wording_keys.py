"""The keys that word a request: templates, functions, turns and examples."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, TypeAdapter, WithJsonSchema, model_validator

from audit.protocol.base import Count, Function, Model, Pin, PinnedPath, Text, inside_study

_ROLES = ("system", "user", "assistant")
_NO_PATH = re.compile(r"\{[{%]|\n|\s.*[.?!:]\Z")
_NAMES_A_FILE = re.compile(r"[^\s{]+\.(jinja2?|j2|txt|md|py:\w+)")


class InlineTemplate(str):
    """A template that stands in the protocol itself."""


def _wording(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("Expected a template, its file, or a function such as `prompts.py:write`.")
    if _NO_PATH.search(value):
        return InlineTemplate(value)
    if ".py:" in value or value.endswith(".py"):
        return TypeAdapter[str](Function).validate_python(value)
    return PinnedPath(inside_study(value))


def _content(value: object) -> str:
    """A turn is most often its own text, and may be one word."""
    text = TypeAdapter[str](Text).validate_python(value)
    return _wording(text) if _NAMES_A_FILE.fullmatch(text) else InlineTemplate(text)


Wording = Annotated[str, PlainValidator(_wording), WithJsonSchema({"type": "string"})]
Content = Annotated[str, PlainValidator(_content), WithJsonSchema({"type": ["string", "number"]})]


class Turn(Model):
    role: Literal["system", "user", "assistant"] = Field(description="Who speaks.")
    content: Content = Field(description="A template, its file, or a function.")

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and len(keys) == 1 and (role := next(iter(keys))) in _ROLES:
            return {"role": role, "content": keys[role]}
        return keys


def _system_first(turns: Any) -> Any:
    roles = [turn.get("role", next(iter(turn), "")) for turn in turns if isinstance(turn, dict)] if turns else []
    if "system" in roles[1:] or (roles and "user" not in roles):
        raise ValueError("`messages` needs a turn of the `user`, and only the first may be the `system`'s.")
    return turns


Turns = Annotated[list[Turn], BeforeValidator(lambda turns: _system_first(turns) if isinstance(turns, list) else turns)]


class Example(Model):
    user: Content = Field(description="A question.")
    assistant: Content = Field(description="Its answer.")


class ExampleFile(Model):
    file: Pin = Field(description="JSON Lines. Each line takes the place of `item` in `prompt`.")
    reply: Content = Field(description="The template of an example's answer, such as `{{ item.gold }}`.")
    count: Count | None = Field(None, description="How many to draw for each trial. The default is all, in order.")
