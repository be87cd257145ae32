"""Acquisition by calls to a language model."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from audit.protocol.base import ColumnType, Count, Flag, Function, Model, Name, Positive, Scalar, Text, as_list
from audit.protocol.model import Protocol
from audit.sources.probe.model_keys import LanguageModel
from audit.sources.probe.score_keys import Bounds, Score, judge_level
from audit.sources.probe.wording_keys import Example, ExampleFile, Turns, Wording

# Raise this whenever any reply would read differently, and add an erratum. The journal keeps each reading with its
# revision, so those of earlier revisions stand without the code that made them.
REVISION = 2

HERE = ("acquire", "probe")
COUNTS = ("strict", "rescued", "invalid")
OWN_COLUMNS: dict[str, ColumnType] = {**dict.fromkeys(COUNTS, "int"), "answered_by": "str"}
USAGE_COLUMNS: dict[str, ColumnType] = {"stop": "str", "tokens_in": "int", "tokens_out": "int", "cost": "float"}


class Probe(Model):
    model: LanguageModel | None = Field(None, description="The model that answers.")
    models: dict[Text, LanguageModel] = Field(
        {}, description="One model for each level of the factor `model`. A closed loop may ask any by name."
    )
    prompt: Wording | None = Field(None, description="One call per trial: a Jinja template, or `path.py:function`.")
    messages: Turns = Field([], description="Instead of `prompt`: turns, each with a `role` and its `content`.")
    trial: Function | None = Field(None, description="A closed loop: a trial function that is also given `model`.")
    system: Wording | None = Field(None, description="The system prompt, written once for each trial.")
    examples: list[Example] | ExampleFile = Field([], description="Questions and answers that come before the prompt.")
    reply: Literal["json", "text"] = Field(
        "json", description="What a reply is. Without `answer`, the default is `text`."
    )
    answer: Name | Annotated[list[Name], Field(min_length=1)] | None = Field(
        None, description="The key or keys of the reply's JSON object. With one call per trial, also their columns."
    )
    allowed: Literal["int", "float", "bool"] | Annotated[list[Scalar], Field(min_length=1)] | None = Field(
        None, description="With `trial`: the legal answers. The default is the type of the column named by `answer`."
    )
    range: Bounds | dict[Name, Bounds] | None = Field(
        None, description="`[least, greatest]` for a number, or a mapping from keys to these."
    )
    rescue: Literal["apart", "anywhere"] = Field(
        "apart",
        description="`apart` reads an object that opens the reply or has lines of its own. `anywhere` reads any.",
    )
    score: dict[Name, Score] = Field({}, description="Columns that are computed from the reply, or judged.")
    attempts: Count = Field(3, description="How many replies to read before an answer is missing. 1 with `score`.")
    usage: Flag = Field(True, description="Adds the columns `stop`, `tokens_in`, `tokens_out` and `cost`.")
    retries: Annotated[int, Field(ge=0)] = Field(
        6, description="How often to resend after rate limits and server faults, before the run breaks off."
    )
    concurrency: Annotated[int, Field(ge=1, le=1000)] = Field(
        8, description="Calls in flight, over all models. Another model that judges has as many again."
    )
    interleave: Flag = Field(True, description="Closed-loop trials take turns while they wait for replies.")
    timeout: Positive = Field(120, description="Seconds that one call may take.")

    @model_validator(mode="before")
    @classmethod
    def _defaults_that_depend(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        once = keys.get("score") or not keys.get("answer")
        return {"reply": "json" if keys.get("answer") else "text", **({"attempts": 1} if once else {}), **keys}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        system_turn = self.messages and self.messages[0].role == "system"
        mistakes = {
            "Give exactly one of `model` and `models`.": not self.roster
            or (self.model and self.models and not self.trial),
            "Give exactly one of `prompt`, `messages` and `trial`.": (
                sum(map(bool, (self.prompt, self.messages, self.trial))) != 1
            ),
            "With `prompt`, the legal answers are the column's. Remove `allowed`.": self.allowed and not self.trial,
            "`allowed` holds the legal answers of one key, which `answer` names.": self.allowed
            and len(self.fields) != 1,
            "`reply: json` needs `answer`, and `reply: text` takes none.": (self.reply == "json") != bool(self.answer),
            "`answer` names a key twice.": len(set(self.fields)) < len(self.fields),
            "Give `answer`, the key of a JSON reply, or `score`.": not (self.trial or self.answer or self.score),
            "A closed loop words and scores its own calls, so it takes no `examples` or `score`.": (
                self.trial and (self.score or self.examples)
            ),
            "A reply that is scored is asked for once. Remove `attempts`.": (
                self.attempts > 1 and (self.score or not self.answer)
            ),
            "`rescue` and `range` are for a JSON reply.": not self.answer and (self.range or self.rescue != "apart"),
            "`messages` already has a system prompt. Remove `system`.": self.system and system_turn,
            "Examples from a file are worded by `prompt`.": isinstance(self.examples, ExampleFile) and not self.prompt,
        }
        for message, made in mistakes.items():
            if made:
                raise ValueError(message)
        return self

    @cached_property
    def fields(self) -> list[str]:
        """The keys of a JSON reply."""
        return as_list(self.answer) if self.answer else []

    @cached_property
    def roster(self) -> dict[str, LanguageModel]:
        """The models under study, by name. That of `model` is empty."""
        return {"": self.model, **self.models} if self.model else self.models

    @cached_property
    def judges(self) -> dict[str, LanguageModel]:
        return {judge_level(name): score.judge for name, score in self.score.items() if score.judge}

    @cached_property
    def callees(self) -> dict[str, LanguageModel]:
        return {**self.roster, **self.judges}

    @cached_property
    def pools(self) -> dict[str, str]:
        """Each model's share of `concurrency`. The models under study have one, and so has each other judge."""
        asked = dict.fromkeys(((model.base_url, model.name) for model in self.roster.values()), "")
        judging = {level: asked.setdefault((judge.base_url, judge.name), level) for level, judge in self.judges.items()}
        return dict.fromkeys(self.roster, "") | judging

    @property
    def priced(self) -> bool:
        return all(model.priced for model in self.callees.values())

    @cached_property
    def judgements(self) -> dict[str, int]:
        """For each judge, its calls per trial."""
        rivals = len(self.roster) - 1
        return {judge_level(name): rivals if s.pairwise else 1 for name, s in self.score.items() if s.judge}

    @property
    def calls_per_trial(self) -> int:
        """With one call per trial, and every first reply readable."""
        return 1 + sum(self.judgements.values())

    def least_cost(self, trials: int) -> float:
        judged = sum(self.judges[level].cost(0, 0, calls) for level, calls in self.judgements.items())
        return trials * (min(model.cost(0, 0) for model in self.roster.values()) + judged)

    def level(self, cell: Mapping[str, Any]) -> str:
        """The model of a trial. A closed loop that must name one at each call has none."""
        if self.models and "model" in cell and str(cell["model"]) in self.models:
            return str(cell["model"])
        return next(iter(self.roster)) if len(self.roster) == 1 else ""

    def legal(self, key: str, columns: Mapping[str, ColumnType]) -> ColumnType | None:
        return self.allowed or columns.get(key)

    def bounds(self, key: str) -> list[float] | None:
        return self.range.get(key) if isinstance(self.range, dict) else self.range

    def account_columns(self, protocol: Protocol) -> list[str]:
        """Those of `columns` that it fills. With one call per trial, the protocol may also declare them."""
        spare = (
            {} if self.trial else {n: k for n, k in protocol.columns.items() if n not in [*self.fields, *self.score]}
        )
        return [
            name for name, kind in self.columns.items() if name in protocol.added_columns or spare.get(name) == kind
        ]

    @property
    def columns(self) -> dict[str, ColumnType]:
        """Those that the probe adds to every record."""
        return OWN_COLUMNS | (USAGE_COLUMNS if self.usage else {})


def probe_of(protocol: Protocol) -> Probe:
    probe: Probe = protocol.acquire.own
    return probe
