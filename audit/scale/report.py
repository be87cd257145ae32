"""The scale audit's part of a judgement."""

from typing import Literal

from msgspec import Struct

Keys = dict[str, bool | int | float | str]
CheckStatus = Literal["pass", "fail", "undetermined", "declared", "not declared"]


class PathStatus(Struct, kw_only=True, omit_defaults=True):
    """One row of the path table."""

    active: bool
    codes: list[str] = []
    q: str
    q_source: str | None = None
    gain: str | None = None
    gain_source: str | None = None
    linked: str | None = None  # the run that the gain was taken from
    stable: bool = False
    untested: list[str] = []  # `q` and `gain`, where declared and used by no criterion
    diagnostics: dict[str, str] = {}  # the result under each code


class CheckResult(Struct, kw_only=True):
    name: str
    status: CheckStatus
    statement: str | None = None
    explanation: str = ""


class Composition(Struct, kw_only=True):
    """The accounting in one cell. None is a value that is not known."""

    cell: Keys
    q: dict[str, float | None] = {}  # of the active paths
    path_sum: float | None = None
    interactions: float | None = None
    predicted: float | None = None  # the path sum plus the interactions
    effect: float | None = None  # as observed
    residual: float | None = None  # the effect less the path sum


class ScaleReport(Struct, kw_only=True):
    checklist: str | None = None
    identified: bool
    notes: list[str] = []  # such as why the aggregate is not identified
    paths: dict[str, PathStatus] = {}
    checks: dict[str, CheckResult] = {}
    composition: list[Composition] = []
