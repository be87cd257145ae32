"""The scale audit's part of a protocol: the path table, and what a prediction says about scale."""

from typing import Literal

from pydantic import Field

from audit.documents.base import Expression, Flag, Link, Model, Name, Text


class Path(Model):
    active: Expression = "True"
    input: Text | None = None
    q: Expression
    q_source: Text
    gain: Expression | Link
    gain_source: Literal["code", "probe"] | None = None
    stable: Flag = False
    codes: list[Text] = Field([])
    diagnostics: dict[Text, Expression] = Field({})


class ScaleClaim(Model):
    """Keys of a prediction."""

    level: Literal[1, 2] | None = None
    path: Name | None = None
    curve: Literal["flat", "decay", "growth", "transition", "non-monotone", "conditional"] | None = None
    range: dict[Name, list[float]] = Field({})
    turning: dict[Name, list[float]] = Field({})
    codes: list[Text] = Field([])
    weakest_assumption: Text | None = None


class ScaleAudit(Model):
    """Keys of a protocol."""

    checklist: Text | None = None
    paths: dict[Name, Path] = Field({})
    interactions: Expression | None = None
