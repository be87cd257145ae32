"""NumPy and SciPy, imported at first use. `check` and `file` read a method's module, and must not wait for them."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

__all__ = ["lazy_module", "np", "special"]


class _LazyModule:
    def __init__(self, name: str, load: Callable[[str], ModuleType] = import_module) -> None:
        self.__name, self.__load = name, load

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(self.__load(self.__name), attribute)
        setattr(self, attribute, value)
        return value


def lazy_module(name: str) -> Any:
    return _LazyModule(name)


@cache
def _import_scipy(name: str) -> ModuleType:
    """SciPy copies every name of NumPy, which would load its Fortran wrapper and its test tools too."""
    names = vars(import_module("numpy"))
    unused = {part: _LazyModule(f"numpy.{part}") for part in ("f2py", "testing") if part not in names}
    names.update(unused)
    try:
        return import_module(name)
    finally:
        for part, stand_in in unused.items():
            if names.get(part) is stand_in:
                del names[part]


if TYPE_CHECKING:
    import numpy as np
    from scipy import special
else:
    np, special = lazy_module("numpy"), _LazyModule("scipy.special", _import_scipy)
