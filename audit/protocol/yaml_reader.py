"""Reads YAML 1.2 into plain values, remembering where each came from, and refusing what YAML would silently misread."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from audit.errors import InputError, Problem
from audit.protocol.base import Finding, Place, WrittenFloat, WrittenInt

LARGEST_DOCUMENT = 1 << 20
MOST_VALUES = 200_000
DEEPEST = 32

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30}|[1-9][0-9]{0,2}(_[0-9]{3}){1,9})")
_FLOAT = re.compile(
    r"[-+]?((\.[0-9]+|[0-9]{1,30}\.[0-9]*)([eE](-[0-9]{1,3}|\+?[0-9]{1,2}))?"
    r"|[0-9]{1,3}[eE](-[0-9]{1,3}|\+?[0-9]{1,2}))"
)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_QUOTE = "Put the whole value in quotes."


class _Spot(NamedTuple):
    line: int
    column: int
    quote: int = 0
    one_line: bool = False


class _Node(NamedTuple):
    value: Any  # a scalar, a list of nodes, or a mapping from key to (its spot, a node)
    spot: _Spot
    size: int = 1  # with aliases expanded
    depth: int = 0


class Document:
    """`data` is the content. `problems` holds mistakes that did not stop the reading."""

    def __init__(self, content: bytes, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []
        if len(content) > LARGEST_DOCUMENT:
            raise self._fatal("too-large", "The file is over 1 MB.", "Move long tables into pinned files.", None)
        try:
            self._text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            spot = _Spot(content.count(b"\n", 0, error.start) + 1, error.start - content.rfind(b"\n", 0, error.start))
            raise self._fatal("not-utf8", "This is not UTF-8 text.", "Save the file as UTF-8.", spot) from None
        if not self._text.strip():
            raise self._fatal("bad-yaml", "The file is empty.", "See `audit new` for a start.", _Spot(1, 1))
        if space := re.search(r"^ *(?:- )?(?:[\w-]+:)?\N{NO-BREAK SPACE}", self._text, re.MULTILINE):
            spot = _Spot(self._text.count("\n", 0, space.start()) + 1, len(space[0]))
            raise self._fatal("bad-yaml", "This is a no-break space.", "Type an ordinary one in its place.", spot)
        self._anchors: dict[str, _Node] = {}
        try:
            self._root = self._document(YAML(typ="safe", pure=True).parse(self._text))
        except (YAMLError, AssertionError) as error:
            raise self._syntax(error) from None
        self.data: dict[str, Any] = _plain(self._root)

    def _fatal(self, code: str, problem: str, remedy: str, spot: _Spot | None) -> InputError:
        found = [*self.problems, Problem(code, problem, remedy, self.file, *(spot[:2] if spot else ()))]
        return InputError(code, f"{self.file} cannot be read.", "Nothing was recorded.", found)

    def _note(self, code: str, problem: str, remedy: str, spot: _Spot) -> None:
        self.problems.append(Problem(code, problem, remedy, self.file, spot.line, spot.column))

    def _syntax(self, error: Exception) -> InputError:
        mark = getattr(error, "problem_mark", None)
        said = str(getattr(error, "problem", None) or error).splitlines()[0]
        remedy = "Check the indentation and brackets. Quote a value that holds `: `, or starts with a quote or bracket."
        if "\\t" in said:
            remedy = "Indent with spaces, not tabs."
        elif "escape" in said:
            remedy = "Put text with a backslash in single quotes, as in '\\d+'."
        return self._fatal("bad-yaml", f"This is not valid YAML: {said}.", remedy, mark and _spot(mark))

    def _document(self, stream: Iterator[Any]) -> _Node:
        next(stream)
        root = self._node(next(stream), stream, 0) if isinstance(next(stream), events.DocumentStartEvent) else None
        if not root or not isinstance(root.value, dict):
            raise self._fatal("bad-yaml", "Expected keys and values.", "See `audit new` for a start.", _Spot(1, 1))
        for event in stream:
            if isinstance(event, events.CollectionStartEvent) or (
                isinstance(event, events.ScalarEvent) and event.value
            ):
                raise self._fatal("bad-yaml", "A second document starts here.", "Keep one.", _spot(event.start_mark))
        return root

    def _node(self, event: Any, stream: Iterator[Any], depth: int, flow: bool = False) -> _Node:
        spot = _spot(event.start_mark)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._fatal("bad-yaml", f"`*{event.anchor}` names no finished anchor.", _QUOTE, spot)
            return self._anchors[event.anchor]
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._fatal("bad-yaml", "A value that starts with `!` is a YAML tag.", _QUOTE, spot)
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event, spot, flow)
        else:
            node = self._collection(event, stream, depth, spot)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, start: Any, stream: Iterator[Any], depth: int, spot: _Spot) -> _Node:
        items: list[_Node] = []
        size, below = 1, 0
        while depth + below < DEEPEST and not isinstance(event := next(stream), events.CollectionEndEvent):
            items.append(self._node(event, stream, depth + 1, bool(start.flow_style)))
            size, below = size + items[-1].size, max(below, items[-1].depth)
            if size > MOST_VALUES:
                problem = f"With its aliases expanded, this holds over {MOST_VALUES} values."
                raise self._fatal("too-large", problem, "Use fewer aliases.", spot)
        if depth + below >= DEEPEST:
            raise self._fatal("too-deep", f"This is nested over {DEEPEST} deep.", "Check the brackets.", spot)
        value = self._mapping(items) if isinstance(start, events.MappingStartEvent) else items
        return _Node(value, spot, size, below + 1)

    def _mapping(self, items: list[_Node]) -> dict[str, tuple[_Spot, _Node]]:
        own: dict[str, tuple[_Spot, _Node]] = {}
        merged: dict[str, tuple[_Spot, _Node]] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if isinstance(key.value, dict | list):
                raise self._fatal("bad-yaml", "A key must be a word.", _QUOTE, key.spot)
            name = key.value if isinstance(key.value, str) else getattr(key.value, "spelling", json.dumps(key.value))
            sources = value.value if isinstance(value.value, list) else [value]
            if name == "<<" and all(isinstance(source.value, dict) for source in sources):
                for source in reversed(sources):
                    merged.update(source.value)
            elif name in own:
                problem = f"Duplicate key `{name}`: it is already given on line {own[name][0].line}."
                self._note("duplicate-key", problem, "Remove or rename one.", key.spot)
            else:
                own[name] = key.spot, value
        return {**merged, **own}

    def _scalar(self, event: Any, spot: _Spot, flow: bool) -> _Node:
        text, end = event.value, event.end_mark
        spot = spot._replace(quote=int(event.style in ("'", '"')), one_line=end.line == event.start_mark.line)
        if any("\ud800" <= letter <= "\udfff" for letter in text):
            raise self._fatal("bad-yaml", "This escape is half of a character.", "Type the character itself.", spot)
        if event.style or event.tag:
            return _Node(text, spot)
        if flow and text.count("(") > text.count(")") and self._text[end.index :].lstrip(" ").startswith(","):
            raise self._fatal(
                "split-at-comma", f"Inside `{{...}}` or `[...]`, YAML ends `{text}` at the comma.", _QUOTE, spot
            )
        if cut := re.compile(r" (#\d+)").match(self._text, end.index):
            self._note("cut-at-hash", f"YAML takes `{cut[1]}` and all after it as a comment.", _QUOTE, spot)
        if text.lower() in _WORDS:
            return _Node(_WORDS[text.lower()], spot)
        # `0012` and `1234e56` are labels, not numbers.
        kind = WrittenInt if _INTEGER.fullmatch(text) else WrittenFloat if _FLOAT.fullmatch(text) else None
        if not kind:
            return _Node(text, spot)
        number = kind(text)
        number.spelling = text
        return _Node(number, spot)

    def locate(self, finding: Finding, *, at_key: bool = False) -> Problem:
        """The finding with its line and column. A path that leads nowhere points at the last key that exists."""
        node, key_spot, reached = self._root, self._root.spot, True
        for part in finding.at:
            if isinstance(node.value, dict) and part in node.value:
                key_spot, node = node.value[part]
            elif isinstance(node.value, list) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                key_spot = node.spot
            elif not isinstance(part, int):  # a single value may stand for a list of one
                reached = False
                break
        spot = key_spot if at_key or not reached or isinstance(node.value, dict | list | None) else node.spot
        shift = spot.quote + finding.offset if spot is node.spot and spot.one_line and finding.offset else 0
        return Problem(finding.code, finding.problem, finding.remedy, self.file, spot.line, spot.column + shift)


def _spot(mark: Any) -> _Spot:
    return _Spot(mark.line + 1, mark.column + 1)


def _plain(node: _Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(item) for key, (_, item) in node.value.items()}
    return [_plain(item) for item in node.value] if isinstance(node.value, list) else node.value


def container_of(data: Any, at: Place) -> Any:
    """The mapping or list that holds the value at this place."""
    for part in at[:-1]:
        data = data[part]
    return data
