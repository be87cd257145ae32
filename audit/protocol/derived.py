"""What stands behind the columns that `derive` makes."""

from collections.abc import Iterable

from audit.expressions.syntax import names_in
from audit.protocol.model import Protocol


def stored_behind(protocol: Protocol, names: Iterable[str]) -> set[str]:
    """These names, and the columns from which they are derived."""
    found = set(names)
    for name, source in reversed(protocol.derive.items()):
        found.update(names_in(source) if name in found else ())
    return found
