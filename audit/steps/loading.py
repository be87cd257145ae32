"""A filed protocol, from its frozen bytes, with what it takes from earlier runs put in."""

from collections.abc import Sequence
from typing import Any

from audit.protocol.model import Protocol
from audit.protocol.parsing import invalid, salvage
from audit.protocol.yaml_reader import Document, container_of
from audit.scale import checklists
from audit.store import layout
from audit.store.entries import LinkedValue
from audit.store.ledger import Filed, Ledger, Run


def load_protocol(ledger: Ledger, filed: Filed) -> Protocol:
    filing = filed.entry
    document = Document(ledger.read_object(filing.document), layout.protocol_path(filing.protocol))
    reused = ledger.started.get(filing.reuses or "")
    protocol = resolved(ledger, document, filing.document, filing.links, reused)
    if protocol is None:
        raise invalid(document.file, document.problems)
    checklists.attach(protocol, ledger.read_object(filing.checklist) if filing.checklist else None)
    return protocol


def resolved(
    ledger: Ledger, document: Document, digest: str, links: Sequence[LinkedValue], reused: Run | None
) -> Protocol | None:
    """The document's protocol with each link's value in its place, and a reused run's design and columns."""
    for link in links:
        container_of(document.data, tuple(link.at))[link.at[-1]] = link.value
    origin = load_protocol(ledger, reused.filed) if reused else None
    if origin:
        _inherit(document.data, origin)
    if protocol := salvage(Protocol, document):
        protocol._digest = digest
        protocol._linked = {tuple(link.at): ledger.name_of(link.adjudication) for link in links}
        protocol._origin = origin
    return protocol


def _inherit(data: dict[str, Any], origin: Protocol) -> None:
    """The records are the earlier run's, so its cells, pairing and columns are the true ones."""
    own = data.get("design", {})
    inherited = origin.design.model_dump(include={"factors", "replicates", "paired"}, exclude_none=True)
    data["design"] = {**own, **inherited, "constants": {**origin.constants, **own.get("constants", {})}}
    given = {*origin.design.names, *(() if origin.imported else ("replicate", "seed"))}
    data["columns"] = {name: kind for name, kind in origin.record_columns.items() if name not in given}
