"""Generators that outlive a trial are seeded afresh for each, so that no record depends on its worker's history."""

import random
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

# Keeps these streams apart from each other, and from one that the trial makes with the same seed.
_APART = 1 << 31
_QUICK_TRIAL = 50e-6


def seed_shared_generators(seed: int) -> None:
    random.seed(seed + _APART)
    if "numpy" in sys.modules:
        import_module("numpy.random").seed(seed + _APART)


def _is_generator(value: object) -> bool:
    kind = type(value)
    from_numpy = kind.__module__.startswith("numpy.random") and kind.__name__ in ("Generator", "RandomState")
    return from_numpy or kind is random.Random


def _reseed(generator: Any, seed: int) -> None:
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif hasattr(generator, "bit_generator"):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(divmod(seed, _APART))


def _state(generator: Any) -> Any:
    if type(generator).__name__ == "Generator":
        return generator.bit_generator.state
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state()


class SeededCalls:
    """Calls trials with the shared generators seeded, and those that the study's modules hold as globals.

    Seeding takes as long as the quickest trials do. While such trials leave `random` alone, which a twin generator
    shows, it is skipped; one that then draws from it after all is called again. `always` rules that out.
    """

    def __init__(self, copy: str, *, always: bool = False) -> None:
        own = [
            module for _, module in sorted(sys.modules.items()) if str(vars(module).get("__file__")).startswith(copy)
        ]
        held = [value for module in own for value in vars(module).values() if _is_generator(value)]
        self._generators = list({id(generator): generator for generator in held}.values())
        self._twin: random.Random | None = None
        self._needed = always or bool(held)

    def _all_generators(self) -> list[Any]:
        return [random, *([import_module("numpy.random")] if "numpy" in sys.modules else []), *self._generators]

    def states(self) -> list[tuple[Any, Any]]:
        """Of every generator that it seeds, for a trial that must let others run."""
        return [(generator, _state(generator)) for generator in self._all_generators()]

    def restore(self, states: list[tuple[Any, Any]]) -> None:
        for generator, state in states:
            if type(generator).__name__ == "Generator":
                generator.bit_generator.state = state
            else:
                (generator.setstate if hasattr(generator, "setstate") else generator.set_state)(state)

    def __call__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        if self._twin:
            returned = function(**arguments)
            if random.random() == self._twin.random() and "numpy" not in sys.modules:
                return returned
            self._twin, self._needed = None, True
        seed_shared_generators(seed := arguments["seed"])
        for number, generator in enumerate(self._generators, 2):
            _reseed(generator, seed + number * _APART)
        began = time.perf_counter()
        returned = function(**arguments)
        if not self._needed and time.perf_counter() - began < _QUICK_TRIAL:
            twin = random.Random(seed + _APART)
            self._needed = random.random() != twin.random() or "numpy" in sys.modules
            self._twin = None if self._needed else twin
        return returned
