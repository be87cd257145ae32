"""Models behind OpenAI's and Anthropic's APIs, through the official SDKs."""

import asyncio
import importlib
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import msgspec

from audit.errors import InputError
from audit.sources.probe.journal_file import LONGEST_TEXT, Fault, FaultKind, Reply, Sent
from audit.sources.probe.keys import LanguageModel, Probe
from audit.sources.probe.providers import Provider
from audit.sources.probe.redaction import Redactor, without_folders

_HOMES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
# These come with status 429, like a rate limit, but waiting does not help.
_NO_CREDIT = ("insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit_exceeded")
# These come with status 400 and concern one prompt. Stopping would leave a run that can never finish.
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")


def _at_home(model: LanguageModel) -> bool:
    home = _HOMES[model.provider]
    return urlsplit(model.base_url or home)[:2] == urlsplit(home)[:2]


def key_variable(model: LanguageModel) -> str | None:
    """The provider's usual key goes only to the provider."""
    if model.provider not in _HOMES:
        return None
    return model.api_key_env or (f"{model.provider.upper()}_API_KEY" if _at_home(model) else None)


def _key(model: LanguageModel) -> str | None:
    if not (variable := key_variable(model)):
        return None
    key = os.environ.get(variable, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InputError("no-key", f"The environment variable {variable} holds no key.", "Set it, and run again.")
    return key


class Served(Provider):
    """Posts through the SDK and takes the reply's bytes: its typed objects cost time and drop what they do not know."""

    client_class: str
    path: str

    def __init__(self, model: LanguageModel, probe: Probe, schema: dict[str, Any], redactor: Redactor) -> None:
        self._model, self._schema, self._timeout, self._redactor = model, schema, probe.timeout, redactor
        key = _key(model)
        # The SDKs take addresses, keys, headers and logging from these, and none of that is in the protocol.
        kept = ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID") if _at_home(model) else ()
        ours = {k: v for k, v in os.environ.items() if k in kept or not k.startswith(("OPENAI_", "ANTHROPIC_"))}
        with patch.dict(os.environ, ours, clear=True):
            try:
                self._sdk = importlib.import_module(model.provider)
                # A redirect would carry the key to an address that the protocol does not name.
                transport = self._sdk.DefaultAioHttpClient(follow_redirects=False)
            except (ImportError, RuntimeError):
                problem = f"Provider `{model.provider}` needs its SDK, with aiohttp."
                raise InputError("no-sdk", problem, "Install this package with its `models` extra.") from None
            self._client = getattr(self._sdk, self.client_class)(
                api_key=key or "unused",
                base_url=model.base_url or _HOMES[model.provider],
                max_retries=0,
                timeout=None,
                http_client=transport,
            )
        omitted = {} if key else dict.fromkeys(("Authorization", "X-Api-Key"), self._sdk.Omit())
        self._options = {"headers": {**omitted, **self.headers()}}
        self._aiohttp = importlib.import_module("aiohttp")

    def headers(self) -> dict[str, str]:
        return {}

    def request(self, sent: Sent) -> dict[str, Any]:
        raise NotImplementedError

    def reply(self, body: Any) -> dict[str, Any]:
        """The text, stop reason and usage. May raise whatever indexing a body of another shape raises."""
        raise NotImplementedError

    async def send(self, sent: Sent) -> Reply | Fault:
        given = {"model": self._model.name, "temperature": sent.temperature, **self.request(sent)}
        body = {name: value for name, value in given.items() if value is not None}
        try:
            # The SDK's own limit is on silence, which a server that trickles blank lines never reaches.
            async with asyncio.timeout(self._timeout):
                raw = await self._client.post(self.path, body=body, cast_to=bytes, options=self._options)
        except TimeoutError:
            return Fault(kind="timeout", error=f"No reply within {self._timeout:g} s.")
        except self._sdk.APIStatusError as error:
            return self._refusal(error.status_code, error.body, error.response.headers)
        except (self._sdk.APIConnectionError, self._aiohttp.ClientError) as error:
            return self._lost(error)
        return self._read(raw)

    def _read(self, raw: bytes) -> Reply | Fault:
        if len(raw) > LONGEST_TEXT:
            return Fault(kind="garbled", error=f"The reply is longer than {LONGEST_TEXT >> 20} MB.")
        text = raw.decode(errors="replace")
        try:
            # Written afresh, so that an escape can neither disguise a key nor leave half a character.
            plain = json.dumps(json.loads(text), ensure_ascii=False)
            body = msgspec.json.decode(self._redactor.text(plain).encode(errors="replace"))
            if name := body.get("model"):
                body["model"] = name = without_folders(name)
            reply = msgspec.convert({**self.reply(body), "model": name or None, "body": body}, Reply)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.DecodeError):
            return Fault(kind="garbled", error=self._redactor.error(f"Not a reply of this API: {text}"))
        if reply.stop in ("insufficient_system_resource", "error"):
            return Fault(kind="dropped", error=self._redactor.error(f"Stopped by `{reply.stop}` after: {reply.text}"))
        return reply

    def _refusal(self, status: int, body: Any, headers: Mapping[str, str]) -> Reply | Fault:
        detail = body.get("error", body) if isinstance(body, dict) else body
        parts = detail if isinstance(detail, dict) else {"message": detail}
        codes = " ".join(dict.fromkeys(str(parts[name]) for name in ("type", "code", "details") if parts.get(name)))
        error = self._redactor.error(f"HTTP {status} {codes}".rstrip() + f": {parts.get('message') or ''}")
        if status == 400 and parts.get("code") in _FILTERED:
            return Reply(text="", stop=parts["code"], body={"error": error})
        kind: FaultKind = "refused"
        if status == 429 and not any(code in codes for code in _NO_CREDIT):
            kind = "rate-limit"
        elif status in (408, 409) or status >= 500:
            kind = "server"
        return Fault(kind=kind, error=error, retry_after=retry_after(headers, time.time()))

    def _lost(self, error: BaseException) -> Fault:
        """Names the cause by its type, since its message names hosts."""
        unconnected = self._aiohttp.ClientConnectorError
        while error.__cause__ and not isinstance(error, unconnected):
            error = error.__cause__
        if isinstance(error, unconnected):
            return Fault(kind="unreachable", error=f"No connection to the server ({type(error).__name__}).")
        return Fault(kind="dropped", error=f"The connection was lost ({type(error).__name__}).")

    async def close(self) -> None:
        await self._client.close()


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds to wait. RFC 9110 allows a number or a date, and OpenAI adds a header in milliseconds."""
    for name, scale in (("retry-after-ms", 1e-3), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * scale) < float("inf"):
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - now)
    return None


def _tokens(usage: Any, *names: str) -> bool:
    return isinstance(usage, dict) and all(type(usage.get(name)) is int and usage[name] >= 0 for name in names)


class OpenAI(Served):
    client_class, path = "AsyncOpenAI", "/chat/completions"

    def request(self, sent: Sent) -> dict[str, Any]:
        model = self._model
        system = [] if sent.system is None else [{"role": "system", "content": sent.system}]
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": self._schema}}
        # OpenAI's reasoning models reject the older name, which is the one that compatible servers all know.
        renamed = _at_home(model) or urlsplit(model.base_url or "").netloc.endswith((".openai.com", ".azure.com"))
        return {
            "messages": [*system, {"role": "user", "content": sent.prompt}],
            "max_completion_tokens" if renamed else "max_tokens": model.max_tokens,
            "seed": sent.seed,
            **model.options,
            **({"response_format": shape} if model.structured else {}),
        }

    def reply(self, body: Any) -> dict[str, Any]:
        choice, usage, used = body["choices"][0], body.get("usage"), None
        if _tokens(usage, "prompt_tokens", "completion_tokens"):
            # Some servers count reasoning in the total only.
            beyond = usage["total_tokens"] - usage["prompt_tokens"] if _tokens(usage, "total_tokens") else 0
            used = usage["prompt_tokens"], max(usage["completion_tokens"], beyond)
        text = (choice.get("message") or {}).get("content") or ""
        if isinstance(text, list):
            text = _text_of(text)
        return {"text": text, "stop": choice.get("finish_reason"), "usage": used}


class Anthropic(Served):
    client_class, path = "AsyncAnthropic", "/v1/messages"

    def headers(self) -> dict[str, str]:
        """API version 2026-10-21 removed the sampling parameters, and the one before it still takes them."""
        sampled = self._model.temperature is not None or {"top_p", "top_k"} & self._model.options.keys()
        return {"anthropic-version": "2023-06-01"} if sampled else {}

    def request(self, sent: Sent) -> dict[str, Any]:
        model = self._model
        messages = [{"role": "user", "content": sent.prompt}]
        body: dict[str, Any] = {"messages": messages, "system": sent.system, "max_tokens": model.max_tokens}
        body |= model.options
        if model.structured:
            shape = {"type": "json_schema", "schema": self._schema}
            body["output_config"] = {**body.get("output_config", {}), "format": shape}
        return body

    def reply(self, body: Any) -> dict[str, Any]:
        usage, used = body.get("usage"), None
        if _tokens(usage, "input_tokens", "output_tokens"):
            cached = sum(usage.get(f"cache_{use}_input_tokens") or 0 for use in ("creation", "read"))
            used = usage["input_tokens"] + cached, usage["output_tokens"]
        return {"text": _text_of(body["content"]), "stop": body.get("stop_reason"), "usage": used}


def _text_of(blocks: Any) -> str:
    """Thinking comes in blocks of its own, and is no answer."""
    return "".join(block["text"] for block in blocks if block["type"] == "text")
