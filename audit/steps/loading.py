"""A filed protocol, with the meaning that it had at filing."""

from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from audit.corrections.components import require_installed
from audit.errors import InputError
from audit.protocol.base import written_out
from audit.protocol.design import Trials
from audit.protocol.model import Protocol
from audit.protocol.patterns import with_patterns_written_out
from audit.store import layout
from audit.store.entries import Filing, LinkedValue
from audit.store.ledger import Filed, Ledger, Run

_loaded: WeakKeyDictionary[Ledger, dict[str, tuple[int, Protocol]]] = WeakKeyDictionary()


def load_protocol(ledger: Ledger, filed: Filed) -> Protocol:
    """It is read once, unless the ledger has grown: an import settles its patterns."""
    known = _loaded.setdefault(ledger, {})
    if filed.digest not in known or known[filed.digest][0] != len(ledger.entries):
        known[filed.digest] = len(ledger.entries), _read_protocol(ledger, filed.entry)
    return known[filed.digest][1]


def trials_of(run: Run, protocol: Protocol) -> Trials:
    """With the seeds of this run."""
    return Trials(protocol.design, run.start.seed, run.start.attempt)


def _read_protocol(ledger: Ledger, filing: Filing) -> Protocol:
    require_installed(filing.protocol, filing.components)
    reused = ledger.started.get(filing.reuses or "")
    origin = load_protocol(ledger, reused.filed) if reused else None
    try:
        protocol = Protocol.model_validate(_frozen_keys(ledger, filing, origin))
    except (ValueError, LookupError, TypeError) as error:
        problem = f"What is frozen as {filing.protocol} is not a protocol: {' '.join(str(error).split())[:300]}"
        raise InputError("bad-filing", problem, "See `audit verify`.") from None
    checklist = ledger.read_object(filing.checklist) if filing.checklist else None
    return placed(protocol, ledger, filing.document, filing.links, origin, checklist)


def _frozen_keys(ledger: Ledger, filing: Filing, origin: Protocol | None) -> Any:
    if filing.resolved:
        return msgspec.json.decode(ledger.read_object(filing.resolved))
    from audit.protocol.yaml_reader import Document
    from audit.store.upgrade import upgrade

    keys = Document(ledger.read_object(filing.document), layout.protocol_path(filing.protocol)).data
    upgrade(keys)
    take_from_earlier_runs(keys, filing.links, origin)
    return keys


def placed(
    protocol: Protocol,
    ledger: Ledger,
    digest: str,
    links: list[LinkedValue],
    origin: Protocol | None,
    checklist: bytes | None,
) -> Protocol:
    """The protocol, told what its keys do not say."""
    protocol._digest, protocol._origin = digest, origin
    protocol._linked = {tuple(link.at): ledger.name_of(link.adjudication) for link in links}
    if checklist:
        from audit.scale.checklists import attach

        attach(protocol, checklist)
    imports = (run.latest for run in ledger.runs_of(protocol.id) if run.filed.entry.document == digest)
    return with_patterns_written_out(protocol, next((each.fitted for each in imports if each and each.records), None))


def take_from_earlier_runs(keys: dict[str, Any], links: list[LinkedValue], origin: Protocol | None) -> None:
    """Puts each link's value in its place, and a reused run's design and columns."""
    for link in links:
        holder: Any = keys
        for part in link.at[:-1]:
            holder = holder[part]
        holder[link.at[-1]] = link.value
    if origin:
        _inherit(keys, origin)


def _inherit(data: dict[str, Any], origin: Protocol) -> None:
    """The records are the earlier run's, so its cells, pairing and columns are the true ones."""
    own = data.get("design", {})
    inherited = origin.design.model_dump(include={"factors", "replicates", "paired"}, exclude_none=True)
    inherited |= {"items": written_out(origin.design.items)} if origin.design.items else {}
    data["design"] = {**own, **inherited, "constants": {**origin.constants, **own.get("constants", {})}}
    given = {*origin.design.names, *origin.design.item_columns, *(() if origin.imported else ("replicate", "seed"))}
    scored = {name: kind for name, kind in data.get("columns", {}).items() if name in data["acquire"].get("score", ())}
    # What the import kept private stays so.
    taken = {*origin.record_columns, *origin.acquirer.columns, *origin.acquirer.acquire.withheld_columns}
    added = {name: kind for name, kind in data.get("columns", {}).items() if origin.imported and name not in taken}
    data["columns"] = {name: kind for name, kind in origin.record_columns.items() if name not in given} | scored | added


def inherit_analysis(keys: dict[str, Any], origin: Protocol | None) -> None:
    """Without them, the same records would be analysed with the people whom the earlier run left out.

    A filing of format 1 inherited none of these.
    """
    for key in ("derive", "exclude", "unit", "cluster", "missing") if origin else ():
        keys.setdefault(key, written_out(getattr(origin, key)))
