"""The scale audit's part of a protocol: the path table, the protocol checks, and what a prediction says about scale."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from audit.judge.section import Section
from audit.protocol.base import Expression, Flag, Label, Link, Model, Name, Place, ProtocolId, Text
from audit.protocol.model import Protocol
from audit.scale.checklist import Checklist

Curve = Literal["flat", "decay", "growth", "transition", "non-monotone", "conditional"]
NotNegative = Annotated[float, Field(ge=0)]


def _ordered(ends: list[float]) -> list[float]:
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError("Expected the lowest value and then the highest, such as `[10, 1000]`.")
    return ends


def _statement(value: Any) -> Any:
    return {"statement": value} if isinstance(value, str) else value


Region = dict[Name, Annotated[list[float], AfterValidator(_ordered)]]


class Path(Model):
    active: Expression = Field("True", description="Where the path operates: a condition on factors and constants.")
    input: Label | None = Field(None, description="What the decision reads: an input code, such as `E1`.")
    q: Expression = Field(description="Exposure: how often the path reaches a decision, from factors and constants.")
    q_source: Text | None = Field(None, description="Where `q` comes from, such as `code` or `measured`.")
    measured: Expression | None = Field(None, description="The exposure as observed. The path sum then uses it.")
    gain: Expression | Link = Field(
        "unknown", description="What one exposure changes: a number, an expression, a link to a run, or `unknown`."
    )
    gain_source: Literal["code", "probe", "unknown"] | None = Field(None, description="Where the gain comes from.")
    stable: Flag = Field(False, description="Whether the gain is known to hold over the whole range.")
    codes: list[Label] = Field([], description="The checklist's codes that apply to this path.")
    diagnostics: dict[Label, Expression] = Field({}, description="A criterion for each compensation code.")
    ablation: Text | None = Field(None, description="The experiment that will remove this path, if not this one.")

    @property
    def known_gain(self) -> str | None:
        """The gain's expression, if there is one."""
        if isinstance(self.gain, Link) or "unknown" in (self.gain.strip().lower(), self.gain_source):
            return None
        return self.gain

    @property
    def cited(self) -> list[str]:
        return list(dict.fromkeys([self.input, *self.codes] if self.input else self.codes))


class Check(Model):
    """One protocol check. With only a statement it is shown as declared; the other keys let it be computed."""

    statement: Text | None = Field(None, description="Why the check is met, in words.")
    predictions: list[Label] = Field([], description="The predictions that it guards. The default is all of them.")
    holds: Expression | None = Field(None, description="A criterion of your own that must pass.")
    of: Expression | None = Field(None, description="C1, C2, C5: the series to examine, from endpoints.")
    observable: Literal["intensive", "extensive", "conjunction"] | None = Field(
        None, description="C1: a rate or mean; a total; or a statement about all agents at once."
    )
    null_model: Text | None = Field(None, description="C1: what a total or a conjunction is set against.")
    radius: Expression | None = Field(None, description="C3: how far influence travels in a round.")
    horizon: Expression | None = Field(None, description="C3: the number of rounds over which it accumulates.")
    final: Expression | None = Field(None, description="C4: a condition on columns that marks the final rounds.")
    floor: float | None = Field(None, description="C5: a cell at or below this is saturated.")
    ceiling: float | None = Field(None, description="C5: a cell at or above this is saturated.")

    def guards(self, prediction: str) -> bool:
        return not self.predictions or prediction in self.predictions


class ScaleClaim(Model):
    """Keys of a prediction."""

    level: Literal[1, 2] | None = Field(None, description="1: one path's exposure; 2: the aggregate effect.")
    path: Name | None = Field(None, description="The path that it is about. Level 1 needs one.")
    curve: Curve | None = Field(None, description="The shape that it predicts as the population grows.")
    range: Region = Field({}, description="The sizes that it covers, such as `{N: [10, 1000]}`.")
    where: Expression | None = Field(None, description="The cells that the curve is about, if not all of them.")
    turning: Region = Field({}, description="Where the curve crosses, peaks or changes sign.")
    switch: Expression | None = Field(None, description="The condition under which the effect is positive.")
    codes: list[Label] = Field([], description="The checklist's codes that it rests on.")
    weakest_assumption: Text | None = Field(None, description="The assumption most likely to fail.")
    observed: Expression | None = Field(None, description="The series on which to judge `curve` and `turning`.")
    tolerance: NotNegative | None = Field(None, description="The largest change in `observed` that counts as none.")
    threshold: float | None = Field(None, description="The value that a transition crosses. The default is halfway.")

    @property
    def size(self) -> str | None:
        """What the curve runs along."""
        return next(iter(self.range), None)

    @property
    def at_any_size(self) -> "ScaleClaim":
        return self.model_copy(update={"range": {}})

    def in_range(self, keys: Mapping[str, Any]) -> bool:
        return all(keys.get(key) is None or low <= keys[key] <= high for key, (low, high) in self.range.items())

    def shortfall(self, sizes: Collection[float]) -> str | None:
        """How these sizes fall short of the range, in words."""
        if not (self.size and sizes):
            return None
        low, high = self.range[self.size]
        if min(sizes) <= low and high <= max(sizes):
            return None
        tested = " to ".join(f"{end:.12g}" for end in sorted({max(low, min(sizes)), min(high, max(sizes))}))
        return f"claims {self.size} = {low:.12g} to {high:.12g}, and is tested only at {self.size} = {tested}"


class ScaleAudit(Section):
    """Keys of a protocol."""

    checklist: ProtocolId | None = Field(None, description="`scale-v1`, or a list in the study's checklist folder.")
    paths: dict[Name, Path] = Field({}, description="The routes by which the mechanism reaches a decision.")
    interactions: Expression | None = Field(
        None, description="What the paths add beyond their sum: `negligible`, an expression, or `unknown`."
    )
    effect: Expression | None = Field(None, description="The observed aggregate effect E(N), from endpoints.")
    checks: dict[Label, Annotated[Check, BeforeValidator(_statement, json_schema_input_type=Check | str)]] = Field(
        {}, description="Protocol checks by code: a statement, or the keys that compute one."
    )
    predictions: dict[str, ScaleClaim] = {}

    _read_codes: Callable[[], Checklist] | None = PrivateAttr(None)

    @property
    def codes(self) -> Checklist | None:
        """The frozen list that `checklist` names."""
        return self._read_codes() if self._read_codes else None

    @property
    def only_checks(self) -> bool:
        """Whether it screens a protocol that claims nothing about scale."""
        claims = any(value for claim in self.predictions.values() for _, value in claim.members())
        return bool(self.checks) and not (self.paths or claims)

    def claim(self, prediction: str) -> ScaleClaim:
        return self.predictions.get(prediction) or ScaleClaim.model_construct()

    def level_of(self, prediction: str) -> int | None:
        return self.claim(prediction).level

    @property
    def formulas(self) -> dict[tuple[str, ...], str | None]:
        found: dict[tuple[str, ...], str | None] = {}
        for name, path in self.paths.items():
            found["paths", name, "q"], found["paths", name, "gain"] = path.q, path.known_gain
        return found

    @property
    def conditions(self) -> dict[Place, str]:
        found: dict[Place, str] = {("checks", code, "holds"): c.holds for code, c in self.checks.items() if c.holds}
        for name, path in self.paths.items():
            found |= {("paths", name, "diagnostics", code): rule for code, rule in path.diagnostics.items()}
        return found

    @property
    def series(self) -> list[str]:
        found = [self.effect, *(claim.observed for claim in self.predictions.values())]
        found += [*(path.measured for path in self.paths.values()), *(check.of for check in self.checks.values())]
        return [*filter(None, found), *self.conditions.values()]

    @property
    def interaction_term(self) -> str | None:
        """The interactions as an expression, or None if they are not specified."""
        word = (self.interactions or "unknown").strip().lower()
        return {"negligible": "0", "unknown": None, "unspecified": None}.get(word, self.interactions)


def audit_of(protocol: Protocol) -> ScaleAudit:
    """A protocol without a scale audit has an empty one."""
    found = protocol.sections.get("scale")
    return found if isinstance(found, ScaleAudit) else ScaleAudit.model_construct()
