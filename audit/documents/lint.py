"""Warnings about rules that mislead."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from audit.documents.base import Finding
from audit.documents.expression import names_in
from audit.documents.typecheck import CONDITIONS

if TYPE_CHECKING:
    from audit.documents.protocol import Protocol


def lint_findings(protocol: "Protocol") -> Iterator[Finding]:
    rules = [
        rule for item in protocol.predictions.values() for key in CONDITIONS for rule in getattr(item, key).values()
    ]
    used = {name for rule in rules for name in names_in(rule)}
    for name, endpoint in reversed(protocol.endpoints.items()):
        if name in used:
            used |= {endpoint.source or "", *(word for source in endpoint.expressions for word in names_in(source))}
        else:
            yield Finding(
                ("endpoints", name), "unused-endpoint", f"No criterion uses `{name}`.", "Use it.", warning=True
            )
