"""Preregistration that runs: file predictions in git, then let the filed rules judge them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from audit.errors import AuditError, BrokenOffError, InputError, RefusalError
    from audit.study import Study

__all__ = ["AuditError", "BrokenOffError", "InputError", "RefusalError", "Study"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    # On first use, since every command and every worker process imports this package.
    if name not in __all__:
        raise AttributeError(f"module 'audit' has no attribute {name!r}")
    return getattr(import_module("audit.study" if name == "Study" else "audit.errors"), name)
