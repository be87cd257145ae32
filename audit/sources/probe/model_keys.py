"""The block that names a model."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, model_validator

from audit.protocol.base import Command, Count, Flag, Function, Link, Model, Name, Text, walk

_HOMES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
# A token holds at least a byte. This covers what a server adds: role markers, a default system prompt, a schema.
_FRAMING_TOKENS = 100
_SCHEMA_TOKENS = 500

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
_RESERVED = {"model", "messages", "system", "stream", "n", "tools", "temperature", "seed", "prompt", "max_tokens"}
_CREDENTIAL = re.compile(r"(api.?(key|token|secret)|(access|auth|bearer).?token|authorization|password)$", re.I)
_KEY = re.compile(r"(sk-|AIza|hf_|gsk_|xai-|Bearer )[\w.-]{20,}")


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


Amount = Annotated[float, Field(ge=0)]


class Prices(Model):
    input: Amount = Field(0, description="The price of a million tokens of prompt.")
    output: Amount = Field(0, description="The price of a million tokens of reply, reasoning included.")
    call: Amount = Field(0, description="The price of each call.")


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
    temperature: Amount | Name | None = Field(
        None, description="A number, or the factor or constant that holds one. The default is the provider's."
    )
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
        limit = self.options.get("max_completion_tokens")
        usable = self.provider == "openai" and type(limit) is int and limit > 0 and self.max_tokens in (None, limit)
        if "max_completion_tokens" in self.options and not usable:
            raise ValueError("`max_completion_tokens` is a count for provider `openai`, in the place of `max_tokens`.")
        if self.prices and self.prices.output and not self.longest_reply:
            raise ValueError("A price for output needs `max_tokens`, or a call's cost has no bound.")
        return self

    @property
    def longest_reply(self) -> int | None:
        limit = self.options.get("max_completion_tokens")
        return limit if isinstance(limit, int) else self.max_tokens

    @property
    def served(self) -> bool:
        return self.provider in _HOMES

    @property
    def address(self) -> str:
        return self.base_url or _HOMES[self.provider]

    @property
    def at_home(self) -> bool:
        return self.served and urlsplit(self.address)[:2] == urlsplit(_HOMES[self.provider])[:2]

    @property
    def key_variable(self) -> str | None:
        """The provider's usual key goes only to the provider."""
        return self.api_key_env or (f"{self.provider.upper()}_API_KEY" if self.at_home else None)

    @property
    def priced(self) -> bool:
        """Whether costs can be known. A scripted model with no prices is free."""
        return bool(self.prices or self.provider == "scripted")

    def cost(self, tokens_in: int, tokens_out: int, calls: int = 1) -> float:
        prices = self.prices
        return calls * prices.call + (tokens_in * prices.input + tokens_out * prices.output) / 1e6 if prices else 0

    def worst_cost(self, prompt_bytes: int) -> float:
        return self.cost(prompt_bytes + _FRAMING_TOKENS + _SCHEMA_TOKENS * self.structured, self.longest_reply or 0)
