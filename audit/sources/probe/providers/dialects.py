"""The requests and replies of OpenAI's chat completions and of Anthropic's messages."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

from audit.errors import InputError
from audit.sources.probe.journal_file import Message, Sent
from audit.sources.probe.model_keys import LanguageModel

Json = dict[str, Any]

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"


class Dialect:
    """`error` and `reply` may raise whatever indexing a body of another shape raises."""

    path: str

    def __init__(self, model: LanguageModel, schema: Json | None) -> None:
        self.model, self.schema = model, schema if model.structured else None
        self.key = _key(model.key_variable) if model.key_variable else None

    def headers(self) -> dict[str, str]:
        raise NotImplementedError

    def request(self, sent: Sent) -> Json:
        given = {"model": self.model.name, "temperature": sent.temperature, **self.parameters(sent)}
        return {name: value for name, value in given.items() if value is not None}

    def parameters(self, sent: Sent) -> Json:
        raise NotImplementedError

    def adapts_to(self, request: Json, complaint: bytes) -> bool:
        """Whether the same request, as it will be put from now on, meets the server's complaint."""
        return False

    def error(self, body: Any) -> Any:
        """What went wrong, in a reply whose status said that all was well."""
        return body.get("error")

    def reply(self, body: Any) -> Json:
        raise NotImplementedError


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise InputError("no-key", f"The environment variable {variable} holds no key.", "Set it, and run again.")
    return key


def _counts(usage: Any, *names: str) -> bool:
    return isinstance(usage, dict) and all(type(usage.get(name)) is int and usage[name] >= 0 for name in names)


def _text_of(blocks: Any) -> str:
    """Thinking comes in blocks of its own, and is no answer."""
    return "".join(block["text"] for block in blocks if block["type"] == "text")


class OpenAI(Dialect):
    path = "/chat/completions"

    def __init__(self, model: LanguageModel, schema: Json | None) -> None:
        super().__init__(model, schema)
        address = urlsplit(model.address)
        host = address.hostname or ""
        self._on_azure = host.endswith(_AZURE_HOSTS) or "/openai/deployments/" in address.path
        # OpenAI's reasoning models reject the older name, which is the one that compatible servers all know.
        renamed = self._on_azure or host.endswith(".openai.com") or _NEW_LIMIT in model.options
        self._limit = _NEW_LIMIT if renamed else _OLD_LIMIT

    def headers(self) -> dict[str, str]:
        account = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
        return {name: _key(variable) for name, variable in account.items() if self._may_tell(variable)}

    def _may_tell(self, variable: str) -> bool:
        return self.model.at_home and bool(os.environ.get(variable, "").strip())

    def parameters(self, sent: Sent) -> Json:
        system = [] if sent.system is None else [{"role": "system", "content": sent.system}]
        tools = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in sent.tools]
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": self.schema}}
        return {
            "messages": [*system, *(self._turn(turn, sent.level) for turn in sent.turns)],
            self._limit: self.model.longest_reply,
            "seed": sent.seed,
            "tools": [{"type": "function", "function": tool} for tool in tools] or None,
            **self.model.options,
            **({"response_format": shape} if self.schema and not sent.chat else {}),
        }

    def _turn(self, turn: Message, level: str) -> Json:
        if level in turn.native:
            return dict(turn.native[level])
        written: Json = {"role": turn.role, "content": turn.content}
        if turn.tool_call_id:
            written["tool_call_id"] = turn.tool_call_id
        for call in turn.tool_calls:
            arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
            function = {"name": call.name, "arguments": arguments}
            written.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
        return written

    def adapts_to(self, request: Json, complaint: bytes) -> bool:
        """A gateway to OpenAI's reasoning models passes on their demand for the newer name."""
        if demanded := _OLD_LIMIT in request and _NEW_LIMIT.encode() in complaint and b"support" in complaint:
            self._limit = _NEW_LIMIT
        return demanded

    def error(self, body: Any) -> Any:
        return body.get("error") or body["choices"][0].get("error")

    def reply(self, body: Any) -> Json:
        choice = body["choices"][0]
        message = choice.get("message") or {}
        text = message.get("content") or ""
        calls = [
            {"id": call.get("id") or "", "name": call["function"]["name"], "arguments": arguments_of(call["function"])}
            for call in message.get("tool_calls") or ()
        ]
        return {
            "text": message.get("refusal") or (_text_of(text) if isinstance(text, list) else text),
            "stop": "refusal" if message.get("refusal") else choice.get("finish_reason"),
            "usage": self._usage(body.get("usage")),
            "tool_calls": calls,
            "native": {key: value for key, value in message.items() if value or key == "content"} if calls else None,
            # Only Azure reports its filters, also through a gateway.
            "deployed": self._on_azure or "prompt_filter_results" in body,
        }

    def _usage(self, usage: Any) -> tuple[int, int] | None:
        if not _counts(usage, "prompt_tokens", "completion_tokens"):
            return None
        # Some servers count reasoning in the total only, and some leave cached tokens out of the prompt's.
        prompt, details = usage["prompt_tokens"], usage.get("prompt_tokens_details")
        cached = details["cached_tokens"] if _counts(details, "cached_tokens") else 0
        beyond = usage["total_tokens"] - prompt if _counts(usage, "total_tokens") else 0
        return prompt + cached * (cached > prompt), max(usage["completion_tokens"], beyond)


def arguments_of(function: Json) -> Any:
    given = function.get("arguments") or {}
    try:
        found = json.loads(given) if isinstance(given, str) else given
        json.dumps(found, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return given
    return found if isinstance(found, dict) else given


class Anthropic(Dialect):
    path = "/v1/messages"

    def headers(self) -> dict[str, str]:
        """API version 2026-10-21 removed the sampling parameters, and the one before it still takes them."""
        sampled = self.model.temperature is not None or {"top_p", "top_k"} & self.model.options.keys()
        return {"anthropic-version": "2023-06-01" if sampled else "2026-10-21"}

    def parameters(self, sent: Sent) -> Json:
        tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in sent.tools]
        body: Json = {"messages": self._turns(sent), "system": sent.system, "max_tokens": self.model.max_tokens}
        body |= {"tools": tools or None, **self.model.options}
        if self.schema and not sent.chat:
            shape = {"type": "json_schema", "schema": self.schema}
            body["output_config"] = {**body.get("output_config", {}), "format": shape}
        return body

    def _turns(self, sent: Sent) -> list[Json]:
        turns: list[Json] = []
        previous = None
        for turn in sent.turns:
            if turn.role == "tool":
                # The results of one turn's calls go back together, as the user's.
                if previous != "tool":
                    turns.append({"role": "user", "content": []})
                result = {"type": "tool_result", "tool_use_id": turn.tool_call_id, "content": turn.content}
                turns[-1]["content"].append(result)
            else:
                turns.append({"role": turn.role, "content": turn.native.get(sent.level) or self._content(turn)})
            previous = turn.role
        return turns

    def _content(self, turn: Message) -> str | list[Json]:
        uses = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in turn.tool_calls]
        said = [{"type": "text", "text": turn.content}] if turn.content else []
        # The API rejects an empty turn, which a refusal leaves.
        return [*said, *uses] if uses else turn.content or "(no reply)"

    def reply(self, body: Any) -> Json:
        usage, used, blocks = body.get("usage"), None, body["content"]
        if _counts(usage, "input_tokens", "output_tokens"):
            cached = sum(usage.get(f"cache_{use}_input_tokens") or 0 for use in ("creation", "read"))
            used = usage["input_tokens"] + cached, usage["output_tokens"]
        uses = (block for block in blocks if block["type"] == "tool_use")
        calls = [{"id": use["id"], "name": use["name"], "arguments": use["input"]} for use in uses]
        return {
            "text": _text_of(blocks),
            "stop": body.get("stop_reason"),
            "usage": used,
            "tool_calls": calls,
            "native": blocks if calls else None,
        }


DIALECTS: dict[str, type[Dialect]] = {"openai": OpenAI, "anthropic": Anthropic}
