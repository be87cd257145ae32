"""Notebooks at filing. Only the code of their cells is pinned, so outputs and prose may change afterwards."""

import ast
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from audit.errors import Problem

PARAMETERS = "parameters"
_MAGIC = re.compile(r"^([ \t]*)(?:\w+\s*=\s*)?[%!](?!=).*$", re.M)


def code_only(content: bytes) -> bytes:
    """The notebook as it is pinned. Raises ValueError."""
    try:
        notebook = json.loads(content)
        cells = [_cell(cell) for cell in notebook["cells"] if cell["cell_type"] == "code"]
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it has no list of cells") from None
    if language != "python":
        raise ValueError(f"it is in {language}")
    bare = {"cells": [cell for cell in cells if cell["source"]], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(bare, indent=1).encode() + b"\n"


def _cell(cell: dict[str, Any]) -> dict[str, Any]:
    tags = {"tags": [PARAMETERS]} if PARAMETERS in cell.get("metadata", {}).get("tags", ()) else {}
    lines = "".join(cell["source"]).replace("\r\n", "\n").strip("\n").splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": None, "metadata": tags, "outputs": [], "source": lines}


def has_same_code(frozen: bytes, now: bytes) -> bool:
    with suppress(ValueError):
        return frozen.startswith(b'{\n "cells"') and frozen == code_only(now)
    return False


def cells_of(pinned: bytes) -> Iterator[tuple[bool, ast.Module]]:
    """Whether each cell is tagged, and its Python without IPython's own lines. A cell in another language has none."""
    for cell in json.loads(pinned)["cells"]:
        tree = ast.Module([], [])
        with suppress(SyntaxError, ValueError, RecursionError):
            tree = ast.parse(_MAGIC.sub(r"\1pass", "".join(cell["source"])))
        yield bool(cell["metadata"]), tree


def scripts_run(pinned: bytes) -> list[str]:
    """The files that `%run` and `!python` name."""
    code = "\n".join("".join(cell["source"]) for cell in json.loads(pinned)["cells"])
    return re.findall(r"^\s*(?:%run|!\s*python3?)\s+(?:-\w+\s+)*([\w./-]+\.py)\b", code, re.M)


def _names(tree: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def _fixed(tree: ast.Module) -> set[str]:
    """Names that a cell sets without regard to any variable, as in `lr = 0.1`."""
    settings = (node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign) and node.value)
    return {
        name for node in settings if node.value and not _names(node.value, ast.Load) for name in _names(node, ast.Store)
    }


def parameter_problems(path: str, pinned: bytes, given: Collection[str]) -> Iterator[Problem]:
    """A trial's values are set after the tagged cell, or else first of all. Nothing may use or hide others."""
    cells = list(cells_of(pinned))
    last = max((number for number, (tagged, _) in enumerate(cells) if tagged), default=-1)
    for number, (_, tree) in enumerate(cells):
        for name in sorted(set(given) & (_names(tree, ast.Load) if number <= last else _fixed(tree))):
            if number <= last:
                problem = f"Code cell {number + 1} uses `{name}` before the trial's value is set."
                remedy = f"Move that line below the cell tagged `{PARAMETERS}`."
            else:
                problem = f"Code cell {number + 1} sets `{name}`, over the trial's value."
                remedy = f"Set it in a cell of its own, and give that cell the tag `{PARAMETERS}`."
            yield Problem("bad-parameters", problem, remedy, path)
