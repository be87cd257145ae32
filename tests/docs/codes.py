"""Finds the error codes in the source, without running it.

A code is text that is given to a parameter called `code`, or that stands before a message in a tuple or a table.
"""

import ast
import re
from collections import defaultdict

GAP = "{}"
CODE = re.compile(r"(?=.*[a-z])([a-z]+|\{\})(-([a-z0-9]+|\{\}))*")
SENTENCE = re.compile(r"[A-Z`{].*[ }].*[.}]", re.S)
NO_ERRORS = {"Caveat", "caveat", "of"}


def find_codes(package):
    """`{}` stands for a part of a code that is computed."""
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in sorted(package.rglob("*.py"))]
    places = code_parameters(trees)
    return {text for tree in trees for text in candidates(tree, places) if CODE.fullmatch(text)}


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", "")


def code_parameters(trees):
    """For each function and class that takes a code, its positions among the arguments."""
    places, bases = defaultdict(set), []
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) and node.name not in NO_ERRORS:
            if "code" in (names := parameters(node)):
                places[node.name].add(names.index("code"))
            bases += [(node.name, name_of(base)) for base in getattr(node, "bases", ())]
    while heirs := {name: places[base] for name, base in bases if base in places and name not in places}:
        places |= heirs
    return dict(places)


def parameters(node):
    if not isinstance(node, ast.ClassDef):
        return [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
    if init := next((each for each in node.body if getattr(each, "name", "") == "__init__"), None):
        return parameters(init)
    return [name_of(field.target) for field in node.body if isinstance(field, ast.AnnAssign)]


def candidates(tree, places):
    assigned = defaultdict(list)
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Assign)):
        assigned[name_of(getattr(node.targets[0], "elts", node.targets)[0])].append(node.value)

    def texts(node, follow=True):
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.JoinedStr(values=parts):
                return ["".join(part.value if isinstance(part, ast.Constant) else GAP for part in parts)]
            case ast.IfExp():
                return texts(node.body, follow) + texts(node.orelse, follow)
            case ast.Name() if follow:
                return [text for value in assigned[node.id] for text in texts(value, False)]
        return []

    def before_message(first, second):
        return texts(first, False) if any(map(SENTENCE.fullmatch, texts(second))) else []

    unpacked = {value for values in assigned.values() for value in values} - {*assigned["code"]}
    for node in ast.walk(tree):
        match node:
            case ast.Call() if name_of(node.func) in places:
                given = [node.args[at] for at in places[name_of(node.func)] if at < len(node.args)]
                for value in [*given, *(each.value for each in node.keywords if each.arg == "code")]:
                    yield from texts(value)
            case ast.arguments():
                for each, default in zip(node.args[::-1], node.defaults[::-1], strict=False):
                    yield from texts(default) if each.arg == "code" else ()
            case ast.Tuple(elts=[first, second, *_]) if node not in unpacked:
                yield from before_message(first, second)
            case ast.Dict():
                for key, value in zip(node.keys, node.values, strict=True):
                    if isinstance(value, ast.Tuple) and value.elts:
                        yield from before_message(key, value.elts[0])
                    elif texts(key) == ["code"]:
                        yield from texts(value)
