"""Reads each error's code, problem and remedy from the source, without running it.

An error is a call of anything that has a parameter `code`, or a tuple or a table's row that is a code and a sentence.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

GAP = "…"
_CODE = re.compile(rf"(?=.*[a-z])[a-z{GAP}][a-z0-9{GAP}]*(-[a-z0-9{GAP}]+)*")
_NO_ERRORS = {"Caveat", "caveat", "of"}
Message = tuple[str, str, str]


def find_messages(package: Path) -> Iterator[Message]:
    modules = [_Module(file) for file in sorted(package.rglob("*.py"))]
    takers: dict[str, list[str]] = {}
    for module in modules:
        takers |= module.takers
    bases = dict(pair for module in modules for pair in module.bases)
    while heirs := {name: takers[base] for name, base in bases.items() if base in takers and name not in takers}:
        takers |= heirs
    for module in modules:
        yield from module.messages(takers | module.takers)


def _name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


class _Module:
    def __init__(self, file: Path) -> None:
        tree = ast.parse(file.read_text(encoding="utf-8"))
        self.nodes = list(ast.walk(tree))
        self.takers: dict[str, list[str]] = {}  # the parameters of whatever takes a code
        self.bases: list[tuple[str, str]] = []
        self.assigned: dict[str, list[ast.expr]] = defaultdict(list)
        self.scope: dict[ast.AST, ast.AST] = {}
        for node in self.nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self.scope |= {inner: node for inner in ast.walk(node) if inner not in self.scope}
                self._note_taker(node.name, node)
            elif isinstance(node, ast.ClassDef):
                self.bases += [(node.name, _name(base)) for base in node.bases]
                self._note_taker(node.name, next((f for f in node.body if getattr(f, "name", "") == "__init__"), node))
            elif isinstance(node, ast.Assign):
                self._note_value(node.targets[0], node.value)

    def _note_taker(self, name: str, node: ast.AST) -> None:
        if isinstance(node, ast.ClassDef):
            parameters = [_name(field.target) for field in node.body if isinstance(field, ast.AnnAssign)]
        else:
            parameters = [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
        if "code" in parameters and name not in _NO_ERRORS:
            self.takers[name] = parameters

    def _note_value(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts, strict=False):
                self._note_value(*pair)
        elif isinstance(target, ast.Name):
            self.assigned[target.id].append(value)

    def _earlier(self, name: ast.Name) -> list[ast.expr]:
        """What the name was given above, in its own function or in the module, the nearest last."""
        scopes = (self.scope.get(name), None)
        values = (each for each in self.assigned[name.id] if self.scope.get(each) in scopes)
        return sorted((each for each in values if each.end_lineno < name.lineno), key=lambda each: each.lineno)

    def _texts(self, node: ast.expr | None) -> list[str]:
        """What an expression can say."""
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.JoinedStr(values=parts):
                return ["".join(part.value if isinstance(part, ast.Constant) else GAP for part in parts)]
            case ast.IfExp(body=one, orelse=other):
                return self._texts(one) + self._texts(other)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return [self._texts(left)[0] + self._texts(right)[0]]
            case ast.Name() if earlier := self._earlier(node):
                return self._texts(earlier[-1])
        return [GAP]

    def _worded(self, code: ast.expr | None, problem: ast.expr | None, remedy: ast.expr | None) -> Iterator[Message]:
        columns = [self._texts(node) for node in (code, problem, remedy)]
        # Alternatives that are equal in number hang on one condition, and go together.
        count = max(map(len, columns))
        rows = zip(*(each * count if len(each) == 1 else each for each in columns), strict=True)
        for row in rows if all(len(each) in (1, count) for each in columns) else product(*columns):
            if _CODE.fullmatch(row[0]):
                yield row

    def _row(self, cells: list[ast.expr | None]) -> Iterator[Message]:
        for code, problem, remedy in self._worded(*[*cells, None, None][:3]):
            if re.fullmatch(rf"[A-Z`{GAP}].* .*[.{GAP}]", problem, re.S) and ("-" in code or remedy.endswith(".")):
                yield code, problem, remedy

    def messages(self, takers: dict[str, list[str]]) -> Iterator[Message]:
        for node in self.nodes:
            if isinstance(node, ast.Call) and (parameters := takers.get(_name(node.func))):
                given = dict(zip(parameters, node.args, strict=False)) | {k.arg: k.value for k in node.keywords}
                after = [*parameters[parameters.index("code") + 1 :], ""][0]
                yield from self._worded(given.get("code"), given.get("problem", given.get(after)), given.get("remedy"))
            elif isinstance(node, ast.Tuple) and len(node.elts) > 1:
                yield from self._row(node.elts)
            elif isinstance(node, ast.Dict):
                for key, value in zip(node.keys, node.values, strict=True):
                    if isinstance(value, ast.Tuple):
                        yield from self._row([key, *value.elts])
