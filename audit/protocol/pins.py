"""The files that a protocol names, directly or through imports."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from audit.errors import suggest
from audit.protocol.base import (
    Finding,
    PinnedCommand,
    PinnedFunction,
    PinnedNotebook,
    PinnedPath,
    Place,
    inside_study,
    walk,
)
from audit.protocol.imports import import_roots, imported_files, module_files, top_level_names
from audit.protocol.model import Protocol
from audit.scripts import notebooks
from audit.scripts.placeholders import filled, named_in
from audit.store.layout import portable_name

LARGEST_PIN = 20 << 20
MOST_FILES = 10_000
SCRIPTS = (".py", ".r", ".sh", ".jl", ".js", ".m", ".do", ".rb", ".pl", ".ps1", ".nlogo")
_SECRET = re.compile(
    r"(\.(env|envrc|netrc|renviron|pgpass|pypirc|npmrc|pem|key|p12|pfx)|id_(rsa|dsa|ecdsa|ed25519)|credentials\.json)$"
    r"|^\.env\.(?!example|sample|template)"
)


class Pins:
    """`files` holds the bytes to freeze and `inputs` the paths to hash, by their path in the study."""

    def __init__(self, study: Path, protocol: Protocol) -> None:
        self._study = study.resolve()
        self._protocol = protocol
        self._trees: dict[str, ast.Module | None] = {}
        self._scanned: set[tuple[Path, ...]] = set()
        self.files: dict[str, bytes] = {}
        self.findings: list[Finding] = []
        self.inputs = [
            path for index, named in enumerate(protocol.inputs) for path in self._expand(("inputs", index), named)
        ]
        if (items := protocol.design.items) and not protocol.origin and items.file not in self.inputs:
            self.inputs += self._expand(("design", "items", "file"), items.file)
        for at, value in walk(protocol):
            if isinstance(value, PinnedFunction):
                self._function(at, value)
            elif isinstance(value, PinnedCommand):
                for index, argument in enumerate(value):
                    for word in self._spellings(argument) if at == ("acquire", "command") else [argument]:
                        self._argument((*at, index), word, value[index - 1] if index else None)
            elif isinstance(value, PinnedNotebook):
                self._notebook(at, value)
            elif isinstance(value, PinnedPath):
                for path in self._expand(at, value):
                    self._code(at, path)

    def _spellings(self, argument: str) -> set[str]:
        """An argument of the trials' command in each cell, unless it names a file that they write."""
        keys, protocol = dict(self._protocol.acquire.members()), self._protocol
        if argument in (keys["read"], *keys["artefacts"]):
            return set()
        if not (keys["placeholders"] and named_in(argument)):
            return {argument}
        words = {filled(argument, protocol.constants | cell) for cell in protocol.design.cells}
        return {word for word in words if " " in word or not named_in(word)}

    def _notebook(self, at: Place, path: str) -> None:
        if (self._study / path).is_dir():
            return self._mistake(at, "missing-file", f"`{path}` is a folder.", "Name the notebook in it.")
        if not list(self._expand(at, path)):
            return
        try:
            code = self.files[path] = notebooks.code_only((self._study / path).read_bytes())
        except ValueError as error:
            return self._mistake(at, "bad-code", f"`{path}` is not a Python notebook: {error}.", "Use `command`.")
        file, roots = self._study / path, import_roots(self._study, path)
        imported = [module for _, tree in notebooks.cells_of(code) for module in imported_files(tree, file, roots)]
        for module in [*imported, *(file.parent / script for script in notebooks.scripts_run(code))]:
            if module.resolve().is_relative_to(self._study) and module.is_file():
                self._code(at, module.resolve().relative_to(self._study).as_posix(), roots)

    def _mistake(self, at: Place, code: str, problem: str, remedy: str) -> None:
        if (finding := Finding(at, code, problem, remedy)) not in self.findings:
            self.findings.append(finding)

    def _outside(self, at: Place, path: str) -> None:
        self._mistake(
            at,
            "outside-study",
            f"`{path}` leads outside the study, or around its private copy.",
            "Keep the file in the study, and give its path from the study's folder.",
        )

    def _expand(self, at: Place, path: str) -> Iterator[str]:
        target = self._study / path
        if not target.resolve().is_relative_to(self._study):
            self._outside(at, path)
        elif target.is_file():
            yield str(path)
        elif target.is_dir():
            count = 0
            for folder, folders, names in os.walk(target):
                folders[:] = sorted(name for name in folders if name[0] != "." and name != "__pycache__")
                for name in sorted(name for name in names if name[0] != "."):
                    if (count := count + 1) > MOST_FILES:
                        self._mistake(at, "too-large", f"`{path}` holds over {MOST_FILES} files.", "Name fewer.")
                        return
                    found = Path(folder, name).relative_to(self._study).as_posix()
                    yield from self._expand(at, portable_name(self._study, found))
        else:
            beside = [file.name for file in target.parent.iterdir()] if target.parent.is_dir() else []
            near = suggest(target.name, beside)
            hint = f" {near}" if near.startswith("Did") else ""
            self._mistake(
                at, "missing-file", f"The study has no `{path}`.", f"Paths start at the study's folder.{hint}"
            )

    def _code(self, at: Place, path: str, roots: list[Path] | None = None) -> None:
        """Pin a file and, if it is Python, what it imports."""
        if path in self.inputs:
            return
        file = self._study / path
        if _SECRET.search(file.name.lower()):
            remedy = "List it under `inputs`, which are only hashed, or pass the secret in the environment."
            return self._mistake(at, "secret", f"`{path}` looks like a secret, and pins go into git.", remedy)
        if file.stat().st_size > LARGEST_PIN:
            return self._mistake(at, "too-large", f"`{path}` is over 20 MB.", "List it under `inputs`.")
        if path not in self.files:
            self.files[path] = file.read_bytes()
            if file.suffix != ".py" and file.name.lower().endswith(SCRIPTS):
                self._absolute_paths(at, self.files[path].decode(errors="replace"), f"`{path}`")
        roots = roots or import_roots(self._study, path)
        if file.suffix != ".py" or (file, *roots) in self._scanned or not (tree := self._parse(at, path)):
            return
        self._scanned.add((file, *roots))
        packages = module_files(self._study, ".".join(Path(path).parent.parts))
        for module in [*(init for init in packages if init.stem == "__init__"), *imported_files(tree, file, roots)]:
            if module.is_relative_to(self._study):
                for found in self._expand(at, module.relative_to(self._study).as_posix()):
                    self._code(at, found, roots)

    def _absolute_paths(self, at: Place, code: str, holder: str) -> None:
        """Only Python is watched while it runs, so other code is read for ways around the private copy."""
        for named in re.findall(re.escape(self._study.as_posix()) + r"(?![\w.-])[^\s'\"),;]*", code.replace("\\", "/")):
            if named.lower().endswith(SCRIPTS):
                self._outside(at, named)
            elif not Path(named).is_relative_to(sys.prefix):
                problem = f"{holder} names {named}, so what it reads there is not the frozen copy."
                self.findings.append(Finding(at, "absolute-path", problem, "Use a relative path.", warning=True))

    def _parse(self, at: Place, path: str) -> ast.Module | None:
        if path not in self._trees:
            try:
                self._trees[path] = ast.parse(self.files[path], path)
            except (SyntaxError, ValueError, RecursionError) as error:
                self._trees[path] = None
                self._mistake(at, "bad-code", f"`{path}` is not valid Python: {error}.", "Mend it.")
        return self._trees[path]

    def _function(self, at: Place, function: PinnedFunction) -> None:
        for path in self._expand(at, function.path):
            self._code(at, path)
        if not (tree := self._trees.get(function.path)):
            return
        names = top_level_names(tree)
        found = names.get(function.name)
        if not found and "*" not in names:
            defined = [name for name, node in names.items() if isinstance(node, ast.FunctionDef)]
            problem = f"`{function.path}` has no function `{function.name}`."
            self._mistake(at, "missing-function", problem, suggest(function.name, defined))
        elif at == ("acquire", "python") and isinstance(found, ast.FunctionDef) and not found.decorator_list:
            self._signature(at, found)

    def _signature(self, at: Place, function: ast.FunctionDef) -> None:
        given = [*self._protocol.design.crossed, *self._protocol.constants, "seed"]
        takes = function.args
        named = [argument.arg for argument in (*takes.args, *takes.kwonlyargs)]
        required = [argument.arg for argument in takes.args[: len(takes.args) - len(takes.defaults)]]
        required += [arg.arg for arg, default in zip(takes.kwonlyargs, takes.kw_defaults, strict=True) if not default]
        remedy = f"It is called with exactly: {', '.join(given)}."
        if not takes.kwarg and (unwanted := [name for name in given if name not in named]):
            self._mistake(at, "bad-signature", f"`{function.name}` does not take `{unwanted[0]}`.", remedy)
        elif absent := [name for name in required if name not in given]:
            self._mistake(at, "bad-signature", f"`{function.name}` needs `{absent[0]}`, which nothing gives.", remedy)

    def _argument(self, at: Place, argument: str, previous: str | None) -> None:
        """Pin an argument of a command if it names a file of the study."""
        if previous in ("-c", "-e") and " " in argument:
            self._absolute_paths(at, argument, "This command")
            for word in re.findall(r"[\w./-]+", argument):
                if not word.startswith(("/", "..")) and (self._study / word[:250]).is_file():
                    self._argument(at, word, None)
            return
        if previous == "-m" and all(part.isidentifier() for part in argument.split(".")):
            for file in module_files(self._study, f"{argument}.__main__"):
                self._code(at, file.relative_to(self._study).as_posix())
            return
        named = argument.partition("=")[2] if argument.startswith("-") else argument
        if not named or len(named) > 250 or not named.isprintable():
            return
        target = self._study / named
        is_script = named.lower().endswith(SCRIPTS) and (target.is_file() or " " not in named)
        if Path(named).is_absolute() or PureWindowsPath(named).drive:
            in_study = target.is_relative_to(self._study) and not target.is_relative_to(sys.prefix)
            if is_script or (in_study and target.is_file()):
                self._outside(at, named)
        elif is_script or target.is_file():
            try:
                path = inside_study(named)
            except ValueError:
                return self._outside(at, named)
            for found in self._expand(at, path):
                self._code(at, found)
