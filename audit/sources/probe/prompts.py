"""Prompts from sandboxed templates and from pinned functions."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from audit.protocol.base import PinnedFunction
from audit.runner.frozen_code import load_function
from audit.sources.probe.draws import Draw
from audit.sources.probe.journal_file import LONGEST_TEXT, Message
from audit.sources.probe.keys import Probe
from audit.sources.probe.wording_keys import ExampleFile, InlineTemplate

Writer = Callable[[dict[str, Any], Draw], str]


@pass_context
def _seeded_random(context: Context, items: Sequence[Any]) -> Any:
    return context["draw"].choice(items)


@pass_context
def _printed(context: Context, value: Any) -> Any:
    """A field that an item lacks would stand in the prompt as the word `None`."""
    if value is None and isinstance(context.get("item"), Mapping):
        raise ValueError("The template prints a field that this item lacks. Guard it with `{% if %}`.")
    return value


class Sandbox(ImmutableSandboxedEnvironment):
    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, auto_reload=False, finalize=_printed)
        self.filters["random"] = _seeded_random
        del self.globals["lipsum"]

    def getattr(self, obj: Any, attribute: str) -> Any:
        """An item's field called `items` or `values` comes before the mapping's method."""
        return obj[attribute] if isinstance(obj, Mapping) and attribute in obj else super().getattr(obj, attribute)


def checked_prompt(prompt: object) -> str:
    if not isinstance(prompt, str) or not prompt.strip() or len(prompt) > LONGEST_TEXT:
        raise TypeError(f"A prompt is text, neither blank nor longer than {LONGEST_TEXT >> 20} MB. Got {prompt!r:.60}.")
    return str(prompt)


def load_wording(copy: Path, wording: str) -> Writer:
    """What writes a prompt from the values that it may see. This runs study code."""
    if isinstance(wording, PinnedFunction):
        function = load_function(copy, wording)
        return lambda arguments, _: checked_prompt(function(**arguments))
    sandbox = Sandbox()
    sandbox.loader = FileSystemLoader(copy, encoding="utf-8-sig")
    template = (sandbox.from_string if isinstance(wording, InlineTemplate) else sandbox.get_template)(str(wording))
    return lambda arguments, draw: checked_prompt(template.render(arguments, draw=draw))


def read_examples(content: bytes) -> list[dict[str, Any]]:
    """Raises ValueError unless each line is a JSON object."""
    try:
        return msgspec.json.Decoder(dict[str, Any]).decode_lines(content.removeprefix(b"\xef\xbb\xbf"))
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from None


class Conversation:
    """Writes what a trial opens with: its system prompt, its examples, and its prompt or messages."""

    def __init__(self, probe: Probe, copy: Path) -> None:
        given = [(turn.role, turn.content) for turn in probe.messages]
        system = given.pop(0)[1] if given and given[0][0] == "system" else probe.system
        self._system = load_wording(copy, system) if system else None
        self._file = probe.examples if isinstance(probe.examples, ExampleFile) else None
        if self._file:
            self._pool = read_examples((copy / self._file.file).read_bytes())
            self._answer = load_wording(copy, self._file.reply)
        pairs = probe.examples if isinstance(probe.examples, list) else []
        shown = [turn for pair in pairs for turn in (("user", pair.user), ("assistant", pair.assistant))]
        turns = [*shown, *given, *([("user", probe.prompt)] if probe.prompt else [])]
        self._turns: list[tuple[Any, Writer]] = [(role, load_wording(copy, wording)) for role, wording in turns]

    def write(self, arguments: dict[str, Any]) -> tuple[str | None, list[Message]]:
        draw = Draw(arguments["seed"])
        system = self._system(arguments, draw) if self._system else None
        turns = [Message(role, write(arguments, draw)) for role, write in self._turns]
        return system, [*self._examples(arguments, draw), *turns]

    def _examples(self, arguments: dict[str, Any], draw: Draw) -> list[Message]:
        if not self._file:
            return []
        turns, ask = [], self._turns[-1][1]
        for example in draw.sample(self._pool, self._file.count) if self._file.count else self._pool:
            seen = {**arguments, "item": example}
            turns += [Message("user", ask(seen, draw)), Message("assistant", self._answer(seen, draw))]
        return turns
