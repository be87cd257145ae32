"""Mistakes in a draft's use of the type `id`."""

from collections.abc import Iterator

from audit.protocol.base import Finding
from audit.protocol.model import Protocol
from audit.sources.external.keys import mentioned_labels


def identifier_findings(protocol: Protocol) -> Iterator[Finding]:
    if not protocol.identifiers:
        return
    if not protocol.imported:
        problem = "Only an import turns identifiers into pseudonyms, and these records come from trials."
        yield Finding(("columns", protocol.identifiers[0]), "bad-value", problem, "Declare it as `str`.")
        return
    compared = mentioned_labels(protocol, at_import=False)
    for name in filter(compared.get, protocol.identifiers):
        problem = f"`{name}` is stored as a pseudonym, so it never equals the text that it is compared with."
        remedy = "Filing would also put that text into git. Mark such rows in a column of the data, and use that."
        yield Finding(("columns", name), "names-identifier", problem, remedy)
