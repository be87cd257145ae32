"""The keys that turn a reply into a column."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from audit.protocol.base import Flag, Function, Model, Name, Scalar, Text
from audit.sources.probe.model_keys import Amount, LanguageModel
from audit.sources.probe.wording_keys import Wording

# What a pairwise judge may answer, and the share of the win that it gives to the reply shown first.
PREFERENCES = {"A": 1.0, "B": 0.0, "tie": 0.5}

Bounds = Annotated[list[float], Field(min_length=2, max_length=2)]


def judge_level(score: str) -> str:
    """A judge's name among the protocol's models."""
    return f"judge of {score}"


class Score(Model):
    extract: Text | None = Field(None, description="A pattern. The first group of its last match is the answer.")
    match: Literal["exact", "number", "choice", "includes"] | None = Field(
        None, description="How the answer is compared with the target. Without it, the column holds the answer."
    )
    target: Text | None = Field(None, description="The item's field, factor or constant that holds the right answer.")
    of: Name | None = Field(None, description="With a JSON reply: the field to score. The default is the first.")
    ignore_case: Flag = Field(False, description="Ignores letter case. Under `includes` it is on by default.")
    tolerance: Amount = Field(0, description="For `number`: how far from the target is still right.")
    choices: Annotated[list[Scalar], Field(min_length=2)] = Field(
        list("ABCDEFGHIJ"), description="For `choice`: the options' labels."
    )
    range: Bounds | None = Field(None, description="The least and the greatest legal number.")
    function: Function | None = Field(None, description="Called with the reply's text, and returns the score.")
    judge: LanguageModel | None = Field(None, description="A model that grades the reply.")
    prompt: Wording | None = Field(None, description="What the judge is asked.")
    answer: Name | None = Field(None, description="The key of the judge's JSON object. Or give `extract`.")
    pairwise: Flag = Field(False, description="The judge compares the models' replies, in both orders.")

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, keys: Any) -> Any:
        keys = {"match": keys} if isinstance(keys, str) else keys
        if not isinstance(keys, dict):
            return keys
        if ".py" in str(keys.get("match")) and "function" not in keys:
            return {**keys, "match": None, "function": keys["match"]}
        return {"ignore_case": keys.get("match") == "includes", **keys}

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(map(bool, (self.match, self.function, self.judge))) > 1 or not (self.by_rule or self.by_others):
            raise ValueError("Give one of `match`, `function` and `judge`, or `extract` alone.")
        if self.match and not self.target:
            raise ValueError("`match` needs `target`, the field that holds the right answer.")
        if self.judge and not (self.prompt and bool(self.answer) != bool(self.extract)):
            raise ValueError("A judge needs `prompt`, and either `answer` or `extract`.")
        belongs = {
            "target": self.match or self.function,
            "ignore_case": self.match in ("exact", "includes"),
            "tolerance": self.match == "number",
            "choices": self.match == "choice",
            "range": not (self.match or self.function or self.pairwise),
            "of": not self.judge,
            **dict.fromkeys(("prompt", "answer", "pairwise"), self.judge),
        }
        for key, fits in belongs.items():
            if not fits and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"`{key}` has no effect on this kind of score. Remove it.")
        return self

    @property
    def by_others(self) -> bool:
        return bool(self.function or self.judge)

    @property
    def by_rule(self) -> bool:
        return bool(self.match or self.extract) and not self.by_others
