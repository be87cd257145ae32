"""What a closed-loop trial gets as `model`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import msgspec

from audit.errors import suggest
from audit.sources.probe.journal_file import LONGEST_TEXT, Message, Reply, Sent, Tool, ToolCall
from audit.sources.probe.keys import Probe
from audit.sources.probe.prompts import checked_prompt
from audit.sources.probe.providers.dialects import arguments_of
from audit.sources.probe.reading.endings import stop_word
from audit.sources.probe.reading.reader import final_text
from audit.sources.probe.script import Script, Trial
from audit.sources.probe.tally import Usage

T = TypeVar("T")
# Sends a step's requests at once, and gives the last reply to each.
Exchange = Callable[[list[Sent]], list[Reply]]


class Tokens(NamedTuple):
    tokens_in: int
    tokens_out: int


@dataclass(frozen=True)
class ChatReply:
    text: str  # without reasoning
    tool_calls: list[ToolCall]
    stop: str
    usage: Tokens | None
    cost: float | None
    model: str | None  # as the server named it
    message: dict[str, Any]  # this turn, to append to the conversation


class ModelHandle:
    """`level` is that of the factor `model`, if there is one. Each call may name another of the filed models."""

    def __init__(self, probe: Probe, script: Script, trial: Trial, exchange: Exchange) -> None:
        self._probe, self._script, self._trial, self._exchange = probe, script, trial, exchange
        self.level = trial.level or None

    def ask(self, prompts: Iterable[str], model: str | None = None) -> list[Any]:
        """Ask these at once. An answer is None where every attempt was unreadable, and a mapping for several keys."""
        if isinstance(prompts, str) or not (keys := self._probe.fields):
            raise TypeError("`model.ask` takes a list of prompts, and needs `answer`. For text, use `model.chat`.")
        trial, level = self._trial, self._level(model)
        turns = ([Message("user", checked_prompt(prompt))] for prompt in prompts)
        replies = self._exchange([self._script.request(trial, level, each, system=trial.system) for each in turns])
        answers = [dict(reply.read.values) if reply.read else {} for reply in replies]
        return [answer.get(keys[0]) if len(keys) == 1 else answer or None for answer in answers]

    def chat(
        self,
        messages: str | Iterable[Mapping[str, Any]],
        tools: Iterable[Mapping[str, Any]] | None = None,
        model: str | None = None,
    ) -> ChatReply:
        """The next turn of a conversation. It is asked for once, whatever it says."""
        turns = [Message("user", checked_prompt(messages))] if isinstance(messages, str) else [*map(_turn, messages)]
        system = turns.pop(0).content if turns and turns[0].role == "system" else self._trial.system
        if not turns or any(turn.role == "system" for turn in turns):
            raise TypeError("`model.chat` needs a message of the user's, and only the first may be the system's.")
        if sum(len(turn.content) for turn in turns) > LONGEST_TEXT:
            raise TypeError(f"The conversation is longer than {LONGEST_TEXT >> 20} MB.")
        level, offered = self._level(model), [*map(_tool, tools or ())]
        if offered and self._probe.roster[level].provider == "command":
            raise TypeError("A model of provider `command` cannot be given tools.")
        request = self._script.request(self._trial, level, turns, system=system, tools=offered, chat=True)
        (reply,) = self._exchange([request])
        return self._chat_reply(reply, level)

    def _chat_reply(self, reply: Reply, level: str) -> ChatReply:
        text, usage = final_text(reply), Usage()
        usage.add(reply)
        turn = Message("assistant", text, reply.tool_calls, native={level: reply.native} if reply.native else {})
        return ChatReply(
            text=text,
            tool_calls=reply.tool_calls,
            stop=stop_word(reply.stop),
            usage=Tokens(*reply.usage) if reply.usage else None,
            cost=usage.cost(self._probe.roster[level]),
            model=reply.model,
            message={"content": text, **msgspec.to_builtins(turn)},
        )

    def _level(self, name: str | None) -> str:
        roster = self._probe.roster
        wanted = self._trial.level if name is None else str(name)
        matching = [wanted] if wanted in roster else [level for level, model in roster.items() if model.name == wanted]
        if len(matching) != 1:
            problem = f"No one filed model is called `{name}`." if name else "Say which model to ask, with `model=`."
            raise ValueError(f"{problem} {suggest(wanted, filter(None, roster))}")
        return matching[0]


def _turn(given: Mapping[str, Any] | ChatReply) -> Message:
    """Tool calls may also be in OpenAI's form."""
    keys = given.message if isinstance(given, ChatReply) else msgspec.to_builtins(given)
    if not isinstance(keys, dict):
        raise TypeError(f"A message is a mapping with `role` and `content`. Got {given!r:.60}.")
    calls = [
        {"id": call["id"], "name": call["function"]["name"], "arguments": arguments_of(call["function"])}
        if "function" in call
        else call
        for call in keys.get("tool_calls") or ()
    ]
    return _converted({**keys, "content": keys.get("content") or "", "tool_calls": calls}, Message)


def _tool(given: Mapping[str, Any]) -> Tool:
    """It may also be in OpenAI's or in Anthropic's form."""
    keys = msgspec.to_builtins(given.get("function", given))
    return _converted({key.replace("input_schema", "parameters"): value for key, value in keys.items()}, Tool)


def _converted(keys: dict[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(keys, kind)
    except msgspec.ValidationError as error:
        raise TypeError(f"This is not a {kind.__name__.lower()}: {error}.") from None
