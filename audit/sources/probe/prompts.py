"""Prompts from sandboxed templates, with draws that depend only on the trial's seed."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, TemplateSyntaxError, meta, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from audit.errors import Problem, suggest
from audit.protocol.base import PinnedFunction, PinnedPath
from audit.protocol.model import Protocol
from audit.runner.frozen_code import load_function
from audit.sources.probe.keys import probe_of


class Draw:
    """Built on `random()` alone, the one stream that Python promises to keep from version to version."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def uniform(self, least: float, greatest: float) -> float:
        return least + self._random() * (greatest - least)

    def integer(self, least: int, greatest: int) -> int:
        if greatest < least:
            raise ValueError(f"There is no whole number from {least} to {greatest}.")
        return least + int(self._random() * (greatest - least + 1))

    def choice(self, items: Sequence[Any]) -> Any:
        return items[self.integer(0, len(items) - 1)]

    def sample(self, items: Sequence[Any] | int, count: int) -> list[Any]:
        """Distinct items in random order. A number stands for the whole numbers below it."""
        pool = range(items) if isinstance(items, int) else items
        if count > len(pool):
            raise ValueError(f"{count} distinct items cannot be drawn from {len(pool)}.")
        places: dict[int, None] = {}
        while len(places) < count:
            places[self.integer(0, len(pool) - 1)] = None
        return [pool[place] for place in places]

    def shuffle(self, items: Sequence[Any]) -> list[Any]:
        return self.sample(items, len(items))


@pass_context
def _seeded_random(context: Context, items: Sequence[Any]) -> Any:
    return context["draw"].choice(items)


def _sandbox() -> ImmutableSandboxedEnvironment:
    sandbox = ImmutableSandboxedEnvironment(undefined=StrictUndefined, auto_reload=False)
    sandbox.filters["random"] = _seeded_random
    del sandbox.globals["lipsum"]
    return sandbox


def load_wording(copy: Path, wording: str) -> Callable[[dict[str, Any], Draw], object]:
    """What writes a prompt from a trial's factors, constants and seed. This runs study code."""
    if isinstance(wording, PinnedFunction):
        function = load_function(copy, wording)
        return lambda arguments, _: function(**arguments)
    sandbox = _sandbox()
    sandbox.loader = FileSystemLoader(copy, encoding="utf-8-sig")
    template = sandbox.get_template(str(wording))
    return lambda arguments, draw: template.render(arguments, draw=draw)


def template_problems(protocol: Protocol, pinned: Mapping[str, bytes]) -> Iterator[Problem]:
    """Mistakes that show without rendering. `pinned` holds the files to be frozen, by path."""
    probe = probe_of(protocol)
    known = {*protocol.design.names, *protocol.constants, "seed", "draw"}
    for path in (probe.prompt, probe.system):
        if not isinstance(path, PinnedPath):
            continue
        if path not in pinned:
            yield Problem("bad-template", "A template is a file.", "Name the file.", path)
            continue
        try:
            tree = _sandbox().parse(pinned[path].decode("utf-8-sig"))
            unknown = meta.find_undeclared_variables(tree) - known - _optional_names(tree)
        except TemplateSyntaxError as error:
            yield Problem("bad-template", f"{error.message}", "Correct the template.", path, error.lineno)
            continue
        except (UnicodeDecodeError, RecursionError):
            yield Problem("bad-template", "This is not UTF-8 text, or it nests too deeply.", "Correct it.", path)
            continue
        for name, line in {node.name: node.lineno for node in tree.find_all(nodes.Name)}.items():
            if name in unknown:
                yield Problem("unknown-name", f"`{name}` is no factor or constant.", suggest(name, known), path, line)
        for other in meta.find_referenced_templates(tree):
            if other and other not in pinned:
                remedy = "Give its path from the study's folder, and list it under `pins`."
                yield Problem("unpinned-template", f"The template uses `{other}`, which is not pinned.", remedy, path)


def _optional_names(tree: nodes.Template) -> set[str]:
    """Names that the template sets in some branch, or is ready to do without."""
    guards = (node for node in tree.find_all((nodes.Test, nodes.Filter)) if isinstance(node, nodes.Test | nodes.Filter))
    guarded = (node.node for node in guards if node.name in ("defined", "undefined", "default", "d"))
    assigned = (node for node in tree.find_all(nodes.Name) if node.ctx == "store")
    return {node.name for node in (*guarded, *assigned) if isinstance(node, nodes.Name)}
