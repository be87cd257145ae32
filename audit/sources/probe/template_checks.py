"""What templates show without being rendered: their mistakes, and what a judge may see."""

from collections.abc import Collection, Iterator, Mapping

from jinja2 import TemplateSyntaxError, meta, nodes

from audit.errors import Problem, suggest
from audit.items.keys import Items
from audit.protocol.base import PinnedFunction, PinnedPath, walk
from audit.protocol.model import Protocol
from audit.sources.probe.checks import cap_below_one_call
from audit.sources.probe.keys import Probe, probe_of
from audit.sources.probe.prompts import Sandbox, read_examples
from audit.sources.probe.score_keys import Score
from audit.sources.probe.wording_keys import ExampleFile, InlineTemplate

_INLINE = "a template in the protocol"


def telling_factors(protocol: Protocol) -> set[str]:
    """Those that would tell a judge which model wrote a reply: `model`, and any whose levels differ between models."""
    cells, models = protocol.design.cells, protocol.design.levels.get("model", [])
    return {"model"} | {
        name
        for name in protocol.design.names
        if len({frozenset(cell[name] for cell in cells if cell["model"] == model) for model in models}) > 1
    }


def _wordings(probe: Probe) -> list[str]:
    """Of the requests to the models under study."""
    keys = [probe.prompt, probe.system, probe.messages, probe.examples if isinstance(probe.examples, list) else []]
    return [value for _, value in walk(keys) if isinstance(value, InlineTemplate | PinnedPath | PinnedFunction)]


def _parsed(wording: str, pinned: Mapping[str, bytes]) -> nodes.Template:
    return Sandbox().parse(wording if isinstance(wording, InlineTemplate) else pinned[wording].decode("utf-8-sig"))


def template_problems(protocol: Protocol, pinned: Mapping[str, bytes]) -> Iterator[Problem]:
    """`pinned` holds the files to be frozen, by path."""
    probe = probe_of(protocol)
    given = {*protocol.design.crossed, *protocol.constants, "draw"}
    fields = items.found.fields if (items := protocol.design.items) and items.found else []
    known = {*given, "seed"}
    problems = [each for wording in _wordings(probe) for each in _problems(wording, known, (), pinned, fields)]
    yield from problems
    if fields and not problems:
        for wording in _wordings(probe):
            yield from _field_problems(wording, fields, pinned)
    if isinstance(probe.examples, ExampleFile):
        yield from _problems(probe.examples.reply, {*given, "seed", "item"}, (), pinned)
        yield from _example_problems(probe.examples, pinned)
    if problems:
        return
    hidden = telling_factors(protocol)
    if len(probe.roster) > 1 and _may_use(
        [probe.prompt, [turn for turn in probe.messages if turn.role == "user"][-1:]], hidden, pinned
    ):
        hidden.add("prompt")
    for score in probe.score.values():
        if score.prompt:
            yield from _rubric_problems(score, given, hidden, protocol.design.items, pinned)
    fixed = sum(_fixed_bytes(wording, pinned) for wording in (probe.prompt, probe.system) if wording)
    if problem := cap_below_one_call(protocol, fixed):
        yield Problem("cap-below-call", problem, "Raise it, or lower `max_tokens`.")


def _may_use(keys: object, names: set[str], pinned: Mapping[str, bytes]) -> bool:
    """A function, or a template that includes another, may use anything."""
    for _, wording in walk(keys):
        if isinstance(wording, PinnedFunction):
            return True
        if isinstance(wording, InlineTemplate | PinnedPath):
            tree = _parsed(wording, pinned)
            if names & meta.find_undeclared_variables(tree) or list(meta.find_referenced_templates(tree)):
                return True
    return False


def _rubric_problems(
    score: Score, given: set[str], hidden: set[str], items: Items | None, pinned: Mapping[str, bytes]
) -> Iterator[Problem]:
    rubric, replies = str(score.prompt), {"a", "b"} if score.pairwise else {"reply"}
    assert score.prompt is not None
    fields = items.found.fields if items and items.found else []
    problems = list(_problems(score.prompt, ({*given, "prompt"} - hidden) | replies, hidden, pinned, fields))
    if fields and not problems:
        problems += _field_problems(score.prompt, fields, pinned)
    yield from problems
    for name in () if problems else sorted(replies):
        if not _may_use(score.prompt, {name}, pinned):
            place = rubric if isinstance(score.prompt, PinnedPath) else _INLINE
            yield Problem("bad-template", "The judge is never shown a reply.", f"Add `{{{{ {name} }}}}`.", place)


def _problems(
    wording: str, known: set[str], hidden: Collection[str], pinned: Mapping[str, bytes], fields: Collection[str] = ()
) -> Iterator[Problem]:
    if isinstance(wording, PinnedFunction):
        return
    place = _INLINE if isinstance(wording, InlineTemplate) else wording
    try:
        tree = _parsed(wording, pinned)
        unknown = meta.find_undeclared_variables(tree) - known - _optional_names(tree)
    except KeyError:
        yield Problem("bad-template", "A template is a file.", "Name the file.", place)
        return
    except TemplateSyntaxError as error:
        yield Problem("bad-template", f"{error.message}", "Correct the template.", place, error.lineno)
        return
    except (UnicodeDecodeError, RecursionError):
        yield Problem("bad-template", "This is not UTF-8 text, or it nests too deeply.", "Correct it.", place)
        return
    for name, line in {node.name: node.lineno for node in tree.find_all(nodes.Name)}.items():
        if name in unknown and name in hidden:
            problem = f"`{name}` could tell the judge which model wrote the reply."
            yield Problem("judge-not-blind", problem, "Leave it out. The item's fields may be shown.", place, line)
        elif name in unknown:
            remedy = f"Write `item.{name}`." if name in fields else suggest(name, sorted(known))
            yield Problem("unknown-name", f"`{name}` is no factor or constant.", remedy, place, line)
    for other in meta.find_referenced_templates(tree):
        if other and other not in pinned:
            remedy = "Give its path from the study's folder, and list it under `pins`."
            yield Problem("unpinned-template", f"The template uses `{other}`, which is not pinned.", remedy, place)


def _field_problems(wording: str, fields: list[str], pinned: Mapping[str, bytes]) -> Iterator[Problem]:
    if isinstance(wording, PinnedFunction):
        return
    tree, place = _parsed(wording, pinned), _INLINE if isinstance(wording, InlineTemplate) else wording
    if tree.find(nodes.Test) or tree.find(nodes.Assign) or "item" not in meta.find_undeclared_variables(tree):
        return  # it may be ready to do without a field, or have an `item` of its own
    guarded = [node.node for node in tree.find_all(nodes.Filter) if node.name in ("default", "d")]
    own_loop = any(name.name == "item" and name.ctx != "load" for name in tree.find_all(nodes.Name))
    for node in () if own_loop else tree.find_all(nodes.Getattr):
        of_item = isinstance(node.node, nodes.Name) and node.node.name == "item" and node not in guarded
        if of_item and node.attr not in fields and not hasattr(dict, node.attr):
            yield Problem("unknown-name", f"No item has `{node.attr}`.", suggest(node.attr, fields), place, node.lineno)


def _optional_names(tree: nodes.Template) -> set[str]:
    """Names that the template sets in some branch, or is ready to do without."""
    guards = (node for node in tree.find_all((nodes.Test, nodes.Filter)) if isinstance(node, nodes.Test | nodes.Filter))
    guarded = (node.node for node in guards if node.name in ("defined", "undefined", "default", "d"))
    assigned = (node for node in tree.find_all(nodes.Name) if node.ctx == "store")
    return {node.name for node in (*guarded, *assigned) if isinstance(node, nodes.Name)}


def _fixed_bytes(wording: str, pinned: Mapping[str, bytes]) -> int:
    """The text that every rendering has."""
    if isinstance(wording, PinnedFunction) or (tree := _parsed(wording, pinned)).find(nodes.Extends):
        return 0
    parts = (part for output in tree.body if isinstance(output, nodes.Output) for part in output.nodes)
    return sum(len(part.data.encode()) for part in parts if isinstance(part, nodes.TemplateData))


def _example_problems(examples: ExampleFile, pinned: Mapping[str, bytes]) -> Iterator[Problem]:
    try:
        count = len(read_examples(pinned.get(examples.file, b"")))
    except ValueError as error:
        yield Problem("bad-examples", f"This is not JSON Lines: {error}.", "Give one object per line.", examples.file)
        return
    if count < (examples.count or 1):
        yield Problem("bad-examples", f"It holds {count} examples, which is too few.", "Add more.", examples.file)
