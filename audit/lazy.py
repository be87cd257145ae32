"""NumPy and SciPy, imported at first use. `check` and `file` read a method's module, and must not wait for them."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

__all__ = ["lazy_module", "np", "special"]


class _LazyModule:
    def __init__(self, find: Callable[[str], Any]) -> None:
        self.__find = find

    def __getattr__(self, name: str) -> Any:
        value = self.__find(name)
        setattr(self, name, value)
        return value


def lazy_module(module: str) -> Any:
    return _LazyModule(lambda name: getattr(import_module(module), name))


@cache
def _compiled_special() -> ModuleType | None:
    """The compiled functions of `scipy.special`, without the package around them, which takes ten times as long.

    They are the very objects that the package exports. An empty package stands in while they load, and no other thread
    may see that.
    """
    if "scipy.special" in sys.modules or threading.active_count() > 1 or not (spec := find_spec("scipy.special")):
        return None
    sys.modules["scipy.special"] = module_from_spec(spec)
    try:
        with suppress(ImportError):
            return import_module("scipy.special._ufuncs")
        return None
    finally:
        for name in [name for name in sys.modules if name.startswith("scipy.special")]:
            del sys.modules[name]


def _special_function(name: str) -> Any:
    return getattr(_compiled_special(), name, None) or getattr(import_module("scipy.special"), name)


if TYPE_CHECKING:
    import numpy as np
    from scipy import special
else:
    np, special = lazy_module("numpy"), _LazyModule(_special_function)
