"""Which of a study's modules a Python file imports, found without running it."""

import ast
from collections.abc import Iterator
from pathlib import Path


def import_roots(study: Path, entry: str) -> list[Path]:
    """Where an entry file's imports are looked for: first beside it, or beside the package that holds it."""
    folder = outside = (study / entry).parent
    while outside != study and (outside / "__init__.py").is_file():
        outside = outside.parent
    return list(dict.fromkeys([outside, study, folder]))


def module_files(base: Path, dotted: str) -> list[Path]:
    """The files that importing this name from `base` would run."""
    files = []
    for part in filter(None, dotted.split(".")):
        base = base / part
        if (base / "__init__.py").is_file():
            files.append(base / "__init__.py")
        elif base.with_name(f"{part}.py").is_file():
            return [*files, base.with_name(f"{part}.py")]
    return files


def _imported_names(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Each as (leading dots, dotted name)."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}".strip(".*")) for alias in node.names)
        elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            name = str(node.args[0].value)
            if called in ("import_module", "__import__") and all(part.isidentifier() for part in name.split(".")):
                yield 0, name


def imported_files(tree: ast.Module, file: Path, roots: list[Path]) -> Iterator[Path]:
    for dots, name in _imported_names(tree):
        if dots:
            if dots <= len(file.parents):
                package = file.parents[dots - 1]
                yield from module_files(package.parent, f"{package.name}.{name}") or module_files(package, name)
        # The tool is an installed package, even in its own repository.
        elif name.split(".")[0] != "audit":
            for root in roots:
                yield from module_files(root, name)


def top_level_names(tree: ast.Module) -> dict[str, ast.AST]:
    """What the module defines or imports, with the last statement to do so."""
    names: dict[str, ast.AST] = {}

    def visit(node: ast.AST) -> None:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names[node.name] = node
        elif isinstance(node, ast.alias):
            names[node.asname or node.name] = node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names[node.id] = node
        else:
            for child in ast.iter_child_nodes(node):
                visit(child)

    visit(tree)
    return names
