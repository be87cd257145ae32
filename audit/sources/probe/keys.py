"""Acquisition by calls to a language model."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, PlainValidator, TypeAdapter, WithJsonSchema, model_validator

from audit.errors import suggest
from audit.protocol.base import (
    Command,
    Count,
    Finding,
    Flag,
    Function,
    Level,
    Link,
    Model,
    Name,
    PinnedPath,
    Place,
    Positive,
    Scalar,
    Text,
    inside_study,
    walk,
)
from audit.protocol.model import Protocol

HERE = ("acquire", "probe")
COUNTS = ("strict", "rescued", "invalid")

_SERVED = ("base_url", "api_key_env", "structured")
_KEYS_OF = {
    "openai": (*_SERVED, "send_seed", "options"),
    "anthropic": (*_SERVED, "options"),
    "command": ("run",),
    "scripted": ("function", "options"),
}
_NEEDED_BY = {
    "openai": ("name",),
    "anthropic": ("name", "max_tokens"),
    "command": ("name", "run"),
    "scripted": ("function",),
}
# Through `options`, these would change the stimulus or the cost behind the journal's back.
_RESERVED = {"model", "messages", "system", "stream", "n", "tools", "temperature", "seed", "prompt"}
_RESERVED |= {"max_tokens", "max_completion_tokens"}
_CREDENTIAL = re.compile(r"(api.?(key|token|secret)|(access|auth|bearer).?token|authorization|password)$", re.I)
_KEY = re.compile(r"(sk-|AIza|hf_|gsk_|xai-|Bearer )[\w.-]{20,}")


def _wording(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("Expected a template file, or a function such as `prompts.py:write`.")
    if ".py:" in value or value.endswith(".py"):
        return TypeAdapter[str](Function).validate_python(value)
    return PinnedPath(inside_study(value))


def _address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("Expected an address such as `http://127.0.0.1:8080/v1`.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("The protocol is public, so the address takes no password or query. Use `api_key_env`.")
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", text):
        raise ValueError("Give the name of an environment variable, in capitals, and never the key itself.")
    return text


Wording = Annotated[str, PlainValidator(_wording), WithJsonSchema({"type": "string"})]
Amount = Annotated[float, Field(ge=0)]


class Prices(Model):
    input: Amount = Field(0, description="Per million tokens of prompt.")
    output: Amount = Field(0, description="Per million tokens of reply, reasoning included.")
    call: Amount = Field(0, description="Per call.")


class LanguageModel(Model):
    provider: Literal["openai", "anthropic", "command", "scripted"] = Field(
        description="`openai` is any server with OpenAI's chat completions."
    )
    name: Text | None = Field(None, description="The model to ask for.")
    base_url: Annotated[str, AfterValidator(_address)] | None = Field(
        None, description="Another server than the provider's. It gets no key unless `api_key_env` names one."
    )
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = Field(
        None, description="The environment variable that holds the key."
    )
    run: Command | None = Field(None, description="For `command`: gets the prompt on standard input, prints the reply.")
    function: Function | None = Field(None, description="For `scripted`: called as `f(prompt, seed, **options)`.")
    temperature: Amount | Name | None = Field(None, description="A number, or the factor or constant that holds one.")
    max_tokens: Count | None = Field(None, description="The longest reply, reasoning included.")
    send_seed: Flag = Field(False, description="Sends each attempt's seed. Not every server accepts one.")
    structured: Flag = Field(False, description="Asks the server to keep to the reply's JSON schema.")
    options: dict[str, Annotated[Link | JsonValue, Field(union_mode="left_to_right")]] = Field(
        {}, description="More parameters of the request, sent as they are; for `scripted`, keyword arguments."
    )
    prices: Prices | None = Field(None, description="What calls cost, for the estimate and `max_cost`.")

    @model_validator(mode="after")
    def _fits_provider(self) -> Self:
        for key in _NEEDED_BY[self.provider]:
            if getattr(self, key) is None:
                raise ValueError(f"Provider `{self.provider}` needs `{key}`.")
        for key in sorted(set().union(*_KEYS_OF.values()) - set(_KEYS_OF[self.provider])):
            if getattr(self, key):
                raise ValueError(f"Provider `{self.provider}` takes no `{key}`.")
        if self.provider == "command" and self.temperature is not None:
            raise ValueError("Provider `command` cannot set `temperature`. Give it among the program's arguments.")
        if reserved := sorted(_RESERVED & self.options.keys()):
            raise ValueError(f"`options` cannot set `{reserved[0]}`.")
        for place, value in walk(self.options):
            if isinstance(value, str) and (_CREDENTIAL.search(str(place[-1])) or _KEY.fullmatch(value)):
                raise ValueError("The protocol is public, so `options` takes no key or password. Use `api_key_env`.")
        if self.prices and self.prices.output and not self.max_tokens:
            raise ValueError("A price for output needs `max_tokens`, or a call's cost has no bound.")
        return self


class Probe(Model):
    model: LanguageModel | None = Field(None, description="The model that answers.")
    models: dict[Text, LanguageModel] = Field({}, description="One model for each level of the factor `model`.")
    prompt: Wording | None = Field(None, description="One call per trial: a Jinja template, or `path.py:function`.")
    trial: Function | None = Field(None, description="A closed loop: a trial function that is also given `model`.")
    system: Wording | None = Field(None, description="The system prompt: a template or a function.")
    answer: Name = Field(description="The key of the reply's JSON object. With `prompt`, also the column it fills.")
    allowed: Literal["int", "float", "bool"] | Annotated[list[Scalar], Field(min_length=1)] | None = Field(
        None, description="With `trial`: the legal answers. The default is the type of the column named by `answer`."
    )
    range: Annotated[list[float], Field(min_length=2, max_length=2)] | None = Field(
        None, description="The least and the greatest legal number."
    )
    attempts: Count = Field(3, description="How many replies to read before an answer is missing.")
    retries: Annotated[int, Field(ge=0)] = Field(
        6, description="How often to resend after rate limits and server faults, before the run breaks off."
    )
    concurrency: Annotated[int, Field(ge=1, le=1000)] = Field(8, description="Calls in flight at once.")
    timeout: Positive = Field(120, description="Seconds that one call may take.")

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if bool(self.model) == bool(self.models):
            raise ValueError("Give exactly one of `model` and `models`.")
        if bool(self.prompt) == bool(self.trial):
            raise ValueError("Give exactly one of `prompt` and `trial`.")
        if self.prompt and self.allowed:
            raise ValueError("With `prompt`, the legal answers are the column's. Remove `allowed`.")
        return self

    @property
    def columns(self) -> dict[str, str]:
        """Columns that the probe adds to every record, with their types."""
        return {**dict.fromkeys(COUNTS, "int"), "answered_by": "str"}

    @property
    def roster(self) -> dict[str, LanguageModel]:
        """The models by level of the factor `model`. A sole model's level is empty."""
        return {"": self.model} if self.model else self.models

    @property
    def priced(self) -> bool:
        """Whether costs can be known. A scripted model with no prices is free."""
        return all(model.prices or model.provider == "scripted" for model in self.roster.values())

    def least_cost(self, calls: int) -> float:
        return calls * min(model.prices.call if model.prices else 0 for model in self.roster.values())

    def level(self, cell: dict[str, Any]) -> str:
        return "" if self.model else str(cell["model"])

    def legal(self, protocol: Protocol) -> str | list[Level] | None:
        return self.allowed or protocol.columns.get(self.answer)


def probe_of(protocol: Protocol) -> Probe:
    probe: Probe = protocol.acquire.own
    return probe


def probe_findings(protocol: Protocol) -> Iterator[Finding]:
    probe = probe_of(protocol)
    yield from _answer_findings(probe, protocol)
    yield from _name_findings(probe, protocol)
    for level, model in probe.roster.items():
        yield from _model_findings(model, (*HERE, "models", level) if level else (*HERE, "model"), protocol)
    cap, count = protocol.stopping.max_calls, protocol.design.trial_count
    if probe.prompt and cap and cap < count:
        problem = f"The design needs {count} calls, so this cap will end the run outside its rule."
        yield Finding(("stopping", "max_calls"), "cap-below-design", problem, "Raise it.", warning=True)
    most, least = protocol.stopping.max_cost, round(probe.least_cost(count), 12)
    if probe.prompt and most and most < least:
        problem = f"The design's {count} calls cost at least {least:g}, so this cap will end the run outside its rule."
        yield Finding(("stopping", "max_cost"), "cap-below-design", problem, "Raise it.", warning=True)
    if probe.trial and not cap and any(model.provider != "scripted" for model in probe.roster.values()):
        problem = "Nothing bounds how many calls this closed loop makes."
        yield Finding((*HERE, "trial"), "no-cap", problem, "Set `stopping.max_calls`.", warning=True)


def _answer_findings(probe: Probe, protocol: Protocol) -> Iterator[Finding]:
    legal = probe.legal(protocol)
    if legal is None or legal in ("str", "datetime"):
        where = "`allowed`" if probe.trial else f"`columns.{probe.answer}`"
        problem = f"Nothing says which choices or numbers `{probe.answer}` can be."
        yield Finding((*HERE, "answer"), "bad-answer", problem, f"Set {where} to a list, `int`, `float` or `bool`.")
    elif probe.range and (legal not in ("int", "float") or probe.range[0] > probe.range[1]):
        problem = "`range` bounds an answer of type `int` or `float`."
        yield Finding((*HERE, "range"), "bad-range", problem, "Write `[least, greatest]`, or remove it.")
    for name in protocol.columns:
        if probe.prompt and legal and name != probe.answer and name not in probe.columns:
            problem = f"Nothing fills `{name}`: a call gives only `{probe.answer}`."
            yield Finding(("columns", name), "unfilled-column", problem, "Remove it, or compute it under `derive`.")


def _name_findings(probe: Probe, protocol: Protocol) -> Iterator[Finding]:
    design = protocol.design
    given: dict[Place, list[str]] = {("design", "factors"): design.names, ("design", "constants"): [*design.constants]}
    for at, names in {**given, ("columns",): list(protocol.columns)}.items():
        taken = {*probe.columns, *(["draw"] if at in given else [])}
        if probe.trial and at in given and not (probe.models and at[-1] == "factors"):
            taken.add("model")
        for name in sorted(taken.intersection(names)):
            yield Finding((*at, name), "reserved-name", f"A probe uses the name `{name}` itself.", "Rename it.")
    levels = [str(level) for level in design.levels.get("model", ())]
    if probe.models and set(levels) != set(probe.models):
        problem = "The names under `models` must be the levels of the factor `model`."
        remedy = f"Write `model: [{', '.join(probe.models)}]` under `design.factors`."
        yield Finding((*HERE, "models"), "models-mismatch", problem, remedy)
    if probe.model and len(levels) > 1:
        problem = "`model` is a factor, and one model would answer at every level."
        yield Finding((*HERE, "model"), "models-mismatch", problem, "Give each level its block under `models`.")


def _model_findings(model: LanguageModel, at: Place, protocol: Protocol) -> Iterator[Finding]:
    if isinstance(name := model.temperature, str):
        known = {**{key: [value] for key, value in protocol.constants.items()}, **protocol.design.levels}
        if name not in known:
            yield Finding(
                (*at, "temperature"), "unknown-name", f"`{name}` is no factor or constant.", suggest(name, known)
            )
        elif not all(type(value) in (int, float) and value >= 0 for value in known[name]):
            problem = f"`{name}` holds something other than temperatures."
            yield Finding((*at, "temperature"), "bad-temperature", problem, "Use numbers from 0 up.")
    elif len(protocol.design.levels.get("temperature", ())) > 1 and model.provider in ("openai", "anthropic"):
        problem = "`temperature` is a factor, and this model is not told of it."
        yield Finding(at, "unused-factor", problem, "Write `temperature: temperature` in its block.", warning=True)
    if protocol.stopping.max_cost and not model.prices and model.provider != "scripted":
        problem = "`max_cost` cannot be kept without this model's prices."
        yield Finding(at, "no-prices", problem, "Add `prices: {input: ..., output: ...}`, per million tokens.")
