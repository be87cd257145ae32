"""NumPy and SciPy, imported at first use. `check` and `file` read a method's module, and must not wait for them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["lazy_module", "np", "special"]


class _LazyModule:
    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(import_module(self.__name), attribute)
        setattr(self, attribute, value)
        return value


def lazy_module(name: str) -> Any:
    return _LazyModule(name)


if TYPE_CHECKING:
    import numpy as np
    from scipy import special
else:
    np, special = lazy_module("numpy"), lazy_module("scipy.special")
