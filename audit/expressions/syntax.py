"""The expression language's syntax: a subset of Python's, parsed into a small tree and never passed to `eval`."""

import ast
import keyword
import math
import re
import warnings
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from audit.protocol.base import LARGEST_INTEGER

LONGEST = 4000
DEEPEST = 100
# What a word processor makes of plain signs.
_TYPESET = {"\u201c": '"', "\u201d": '"', "\u2264": "<=", "\u2265": ">=", "\u2260": "!=", "\u2212": "-", "\u2013": "-"}

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "negative",
    ast.UAdd: "positive",
}
_INSTEAD: dict[type[ast.AST], str] = {
    ast.BitXor: "Write a power as `a ** b`.",
    ast.BitAnd: "Write `and`.",
    ast.BitOr: "Write `or`.",
    ast.Invert: "Write `not`.",
    ast.Subscript: "Select rows by their keys, such as `give(N=8)`.",
}
_TRUTHS = {"True": True, "true": True, "False": False, "false": False}
_RESERVED = set(keyword.kwlist) - {"and", "or", "not", "in", "if", "else"}
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|[#\s]""")


class ExpressionError(ValueError):
    def __init__(self, code: str, problem: str, remedy: str, offset: int = 0) -> None:
        super().__init__(problem)
        self.code, self.problem, self.remedy, self.offset = code, problem, remedy, offset


class TermName(str):
    """In a name's path, the text of `fit(term="a:b")`, which names a result unless `term` is a key of the rows."""


class Node(NamedTuple):
    """One step of an expression.

    `op` is an operator, or one of these:
        literal   `value` is a number, a truth value or text
        name      `value` is the dotted path; `args` are the levels selected for `keys`
        call      `value` is the function's name; the last `args` are those given for `keys`
        compare   `value` holds the operators between `args`
        if        `args` are the condition and the two branches
        list
    """

    op: str
    text: str
    offset: int
    args: tuple["Node", ...] = ()
    value: Any = None
    keys: tuple[str, ...] = ()

    def selected(self, keys: Container[str]) -> list[tuple[str, "Node"]]:
        """Each key with its level, among rows that have these keys."""
        names_result = "term" not in keys and any(isinstance(part, TermName) for part in self.value)
        return [pair for pair in zip(self.keys, self.args, strict=True) if not (names_result and pair[0] == "term")]

    @property
    def positional(self) -> tuple["Node", ...]:
        return self.args[: len(self.args) - len(self.keys)]

    @property
    def options(self) -> dict[str, "Node"]:
        """A call's arguments that are given by name."""
        return dict(zip(self.keys, self.args[len(self.positional) :], strict=True))

    def walk(self) -> Iterator["Node"]:
        yield self
        for argument in self.args:
            yield from argument.walk()

    def error(self, code: str, problem: str, remedy: str) -> ExpressionError:
        return ExpressionError(code, problem, remedy, self.offset)


@lru_cache(maxsize=4096)
def parse(source: str) -> Node:
    """Raises ExpressionError, with the offset of the mistake in `source`."""
    if len(source) > LONGEST:
        raise ExpressionError("expression-too-large", f"This has over {LONGEST} characters.", "Split it up.")
    parser = _Parser(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(parser.python, mode="eval")
    except (SyntaxError, ValueError) as error:
        offset = min((getattr(error, "offset", None) or len(source) + 1) - 1 + parser.indent, len(source))
        problem = f"This is not an expression: {getattr(error, 'msg', error)}."
        raise ExpressionError("bad-expression", problem, _syntax_remedy(source), offset) from None
    except (RecursionError, MemoryError):
        raise _too_deep(0) from None
    return parser.convert(tree.body, 0)


def references(source: str) -> list[Node]:
    return [node for node in parse(source).walk() if node.op == "name"]


def names_in(source: str, hidden: Container[str] = ()) -> list[str]:
    """The first word of each name that an expression uses, but for columns in `hidden`."""
    found = (node.value[0] for node in references(source) if node.keys or ".".join(node.value) not in hidden)
    return list(dict.fromkeys(found))


def _syntax_remedy(source: str) -> str:
    if typeset := [f"`{plain}` for `{sign}`" for sign, plain in _TYPESET.items() if sign in source]:
        return f"Write {', '.join(typeset)}."
    if source.count("(") > source.count(")") or source.count("[") > source.count("]"):
        return "Close the bracket. Inside YAML's `{...}` a comma ends the value, so put such an expression in quotes."
    if re.search(r"(?<![=<>!])=(?!=)", re.sub(r"\(.*\)", "", source)):
        return "Compare with `==`."
    if re.search(r"&&|\|\||!(?!=)", source):
        return "Write `and`, `or` and `not`."
    if re.search(r"\d%(?!\s*[\w(])", source):
        return "Write a percentage as a share, such as 0.6."
    if re.search(r"\.[\w\[\]]+:\w", source):
        return 'Name such a term in quotes, as in `fit(term="a:b").p`.'
    return "Use Python's syntax, such as `share.low > 0.5`."


def _too_deep(offset: int) -> ExpressionError:
    remedy = "Split it up, or write a long sum as `sum([a, b, c])`."
    return ExpressionError("expression-too-large", f"This is nested over {DEEPEST} deep.", remedy, offset)


def _with_term(selection: Node, keys: tuple[str, ...]) -> Node:
    term = dict(zip(keys, selection.args, strict=True)).get("term")
    if term and term.op == "literal" and isinstance(term.value, str) and len(selection.value) == 1:
        selection = selection._replace(value=(*selection.value, TermName(term.value)))
    return selection._replace(keys=keys)


def _mask(token: re.Match[str]) -> str:
    """Lets a factor be called `lambda`. Lengths are kept, so that names can be read back from the source."""
    if token[0] == "#":
        raise ExpressionError("bad-expression", "An expression has no comments.", "Remove this one.", token.start())
    return " " if token[0].isspace() else "_" * len(token[0]) if token[0] in _RESERVED else token[0]


class _Parser:
    def __init__(self, source: str) -> None:
        masked = _TOKEN.sub(_mask, source)
        self.source, self.python = source, masked.lstrip()
        self.indent = len(masked) - len(self.python)

    def span(self, tree: ast.expr | ast.keyword) -> tuple[str, int]:
        encoded = self.python.encode()  # ast counts bytes
        start, end = (self.indent + len(encoded[:at].decode()) for at in (tree.col_offset, tree.end_col_offset))
        return self.source[start:end], start

    def convert(self, tree: ast.expr, depth: int) -> Node:
        text, offset = self.span(tree)
        if depth > DEEPEST:
            raise _too_deep(offset)
        here = Node("", " ".join(text.split()) if "\n" in text else text, offset)

        def made(op: str, *parts: ast.expr, value: Any = None) -> Node:
            return here._replace(op=op, args=tuple(self.convert(part, depth + 1) for part in parts), value=value)

        match tree:
            case ast.Constant(value=str(value)) if "\n" not in text:
                return made("literal", value=value)
            case ast.Constant(value=int(number) | float(number)):
                if abs(number) > (LARGEST_INTEGER if isinstance(number, int) else math.nextafter(math.inf, 0)):
                    raise here.error("bad-expression", "This number is too large.", "Write it like `1e20`.")
                return made("literal", value=number)
            case ast.Name():
                return made("literal", value=_TRUTHS[text]) if text in _TRUTHS else made("name", value=(text,))
            case ast.Attribute(value=inner) if (owner := self.convert(inner, depth + 1)).op == "name":
                return owner._replace(text=here.text, value=(*owner.value, text.rpartition(".")[2].strip()))
            case ast.Call() if all(word.arg for word in tree.keywords):
                owner, given = self.convert(tree.func, depth + 1), [word.value for word in tree.keywords]
                keys = tuple(self.span(word)[0].partition("=")[0].strip() for word in tree.keywords)
                if owner.op == "name" and not owner.keys and len(set(keys)) == len(keys):
                    counts_rows = owner.text == "count" and keys in ((), ("by",))
                    if len(owner.value) == 1 and (tree.args or counts_rows):
                        return made("call", *tree.args, *given, value=owner.value[0])._replace(keys=keys)
                    if keys and not tree.args:
                        return _with_term(made("name", *given, value=owner.value), keys)
            case ast.List() | ast.Tuple():
                return made("list", *tree.elts)
            case ast.IfExp():
                return made("if", tree.test, tree.body, tree.orelse)
            case ast.BoolOp():
                return made(_OPERATORS[type(tree.op)], *tree.values)
            case ast.UnaryOp() if type(tree.op) in _OPERATORS:
                return made(_OPERATORS[type(tree.op)], tree.operand)
            case ast.BinOp() if type(tree.op) in _OPERATORS:
                return made(_OPERATORS[type(tree.op)], tree.left, tree.right)
            case ast.Compare():
                return made("compare", tree.left, *tree.comparators, value=tuple(_OPERATORS[type(o)] for o in tree.ops))
        remedy = "Use names, numbers, operators, functions such as `log(x)` and selections such as `give(N=8)`."
        remedy = _INSTEAD.get(type(getattr(tree, "op", tree)), remedy)
        raise here.error("bad-expression", f"`{text}` is not part of the expression language.", remedy)
