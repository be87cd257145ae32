"""Reads a trial's pinned code for any way in which one seed could give another result than the next.

Records cannot tell a trial that ignores its seed from one that always succeeds. The code can, and it is read without
being run, so `verify` comes to the same answer. What it cannot follow counts as using the seed.
"""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import PurePosixPath

Function = ast.FunctionDef | ast.AsyncFunctionDef

_SHARED = ("random", "numpy.random", "torch")  # modules that hold a generator of their own
_GENERATORS = {"default_rng", "RandomState", "Random", "SeedSequence", "PCG64", "MT19937", "Philox", "SFC64", "PRNGKey"}
_SEEDERS = {"seed", "manual_seed"}
_SEED_KEYS = {"seed", "random_state", "rng"}
_OUTSIDE = {"secrets", "uuid", "subprocess", "socket", "urllib", "http", "os.urandom", "random.SystemRandom"}
_CALCULATORS = {"numpy", "scipy", "pandas", *sys.stdlib_module_names}
_SAYING = {"print", "debug", "info", "warning"}
_SEEDING = re.compile(
    r"\b(?:set[._]seed|srand|seed!?|manual_seed|default_rng|RandomState|Random|rng)\s*\(\s*([^\s)]+)|\bRANDOM=(\S+)"
)


def program_ignores_seed(files: Mapping[str, bytes]) -> bool:
    """In any language: it seeds a generator, and only ever with a number."""
    given = [a or b for content in files.values() for a, b in _SEEDING.findall(content.decode(errors="replace"))]
    return bool(given) and all(re.fullmatch(r"(seed=)?\d+L?[,;]?", each) for each in given)


def function_ignores_seed(path: str, name: str, files: Mapping[str, bytes]) -> bool:
    return _ignores_seed(path, name, tuple(file for file in files.items() if file[0].endswith(".py")))


@lru_cache(maxsize=16)  # standing and judging both ask, for every run of the code
def _ignores_seed(path: str, name: str, files: tuple[tuple[str, bytes], ...]) -> bool:
    try:
        modules = {file: ast.parse(content) for file, content in files}
        code = _Code(modules)
        trial = next((f for f in reversed(modules[path].body) if isinstance(f, Function) and f.name == name), None)
        return bool(trial and not trial.decorator_list and not code.takes_in(trial, "seed") and not code.draws())
    except (SyntaxError, ValueError, KeyError, RecursionError):
        return False


class _Code:
    def __init__(self, modules: Mapping[str, ast.Module]) -> None:
        self.nodes = [node for module in modules.values() for node in ast.walk(module)]
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.own = {part.removesuffix(".py") for path in modules for part in PurePosixPath(path).parts}
        self.imported: dict[str, str] = {}
        for node in self.nodes:
            if isinstance(node, ast.Import):
                self.imported |= {each.asname or each.name: each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                self.imported |= {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
        self._followed: set[tuple[Function, str]] = set()
        self._given_the_seed: set[ast.Call] = set()

    def _called(self, call: ast.Call) -> tuple[str, str]:
        """The module or object, and the function."""
        first, dot, rest = ast.unparse(call.func).partition(".")
        owner, _, name = (self.imported.get(first, first) + dot + rest).rpartition(".")
        return owner, name

    def _around(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        while node in self.parents:
            yield node, self.parents[node]
            node = self.parents[node]

    def takes_in(self, function: Function, parameter: str) -> bool:
        """Whether an argument of this name can bear on what the function does."""
        named = {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
        if parameter in named:
            return self._matters(function, parameter, is_parameter=True)
        return function.args.kwarg is None or self._matters(function, function.args.kwarg.arg, is_parameter=True)

    def _matters(self, function: Function, name: str, is_parameter: bool = False) -> bool:
        if (function, name) in self._followed:
            return False
        self._followed.add((function, name))
        for statement in function.body:
            names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            reads = [node for node in names if node.id in (name, "locals") and isinstance(node.ctx, ast.Load)]
            if isinstance(statement, ast.Global) or any(self._has_effect(function, node) for node in reads):
                return True
            if is_parameter and isinstance(statement, ast.Assign) and not reads and any(n.id == name for n in names):
                return False  # it is overwritten
        return False

    def _has_effect(self, function: Function, read: ast.Name) -> bool:
        for node, parent in self._around(read):
            if isinstance(parent, ast.Call) and node is not parent.func:
                owner, called = self._called(parent)
                # Seeding a shared generator matters only if something draws from it, which `draws` finds.
                if called in _SAYING or (called in _SEEDERS and owner in _SHARED[:2]):
                    self._given_the_seed.add(parent)
                    return False
                known = [each for each in self.nodes if isinstance(each, Function) and each.name == called]
                if len(known) == 1 and not known[0].decorator_list and isinstance(self.parents[known[0]], ast.Module):
                    return self._passed(known[0], parent, node)
            if isinstance(parent, ast.Assign) and [type(target) for target in parent.targets] == [ast.Name]:
                return self._matters(function, ast.unparse(parent.targets[0]))
            if isinstance(parent, ast.stmt):
                break
        return True

    def _passed(self, function: Function, call: ast.Call, argument: ast.AST) -> bool:
        if isinstance(argument, ast.keyword):
            return argument.arg is None or self.takes_in(function, argument.arg)
        names = {value: each.arg for value, each in zip(call.args, function.args.args, strict=False)}
        plain = not function.args.posonlyargs and not any(isinstance(each, ast.Starred) for each in call.args)
        return not (plain and argument in names) or self.takes_in(function, names[argument])

    def _is_fixed(self, values: list[ast.expr]) -> bool:
        """Whether a seed is given, and comes neither from a call nor from the trial's own."""
        parts = [part for value in values for part in ast.walk(value)]
        varying = (
            (isinstance(part, ast.Call) and self._called(part)[1] not in _GENERATORS)
            or (isinstance(part, ast.Constant) and part.value is None)
            for part in parts
        )
        return bool(parts) and not any(varying)

    def draws(self) -> bool:
        """Whether it takes randomness from anywhere but a generator that it seeds itself, always alike."""
        drawn, pinned, fixes_any = set[str](), set[str](), False
        for call in (node for node in self.nodes if isinstance(node, ast.Call)):
            owner, name = self._called(call)
            given = [*call.args, *(each.value for each in call.keywords)]
            in_trial = any(isinstance(parent, Function) for _, parent in self._around(call))
            seeded = any(each.arg in _SEED_KEYS and self._is_fixed([each.value]) for each in call.keywords)
            if {owner.partition(".")[0], f"{owner}.{name}"} & _OUTSIDE:
                return True
            if name in _GENERATORS:
                if not (in_trial and self._is_fixed(given)):
                    return True  # the runner seeds a module's own generators afresh for each trial
                fixes_any = True
            elif name in _SEEDERS and owner in _SHARED:
                pinned |= {owner} if in_trial and self._is_fixed(given) and call not in self._given_the_seed else set()
            elif owner in _SHARED and name != "Generator" and (owner != "torch" or "rand" in name):
                drawn.add(owner)
            elif name in ("rvs", "sample") and owner.partition(".")[0] not in ("rng", "generator") and not seeded:
                drawn.add("numpy.random")
            fixes_any |= seeded
        libraries = {module.partition(".")[0] for module in self.imported.values()} - _CALCULATORS - self.own
        return bool(drawn - pinned or (libraries and not (fixes_any or pinned)))
