"""Looking up the values that a protocol takes from adjudicated runs."""

from typing import Any

import msgspec

from audit.errors import suggest
from audit.protocol.base import Finding, Link, Place
from audit.store import layout
from audit.store.entries import LinkedValue
from audit.store.ledger import Ledger

WAITS = "link-waits"


def look_up(ledger: Ledger, at: Place, link: Link) -> LinkedValue | Finding:
    def mistake(problem: str, remedy: str) -> Finding:
        return Finding(at, "bad-link", problem, remedy)

    run = ledger.runs.get(link.run)
    if not (run and run.close and run.adjudication and run.adjudication_digest):
        if not layout.plain_file(ledger.root, layout.protocol_path(link.run)):
            return mistake(f"There is no protocol `{link.run}`.", suggest(link.run, ledger.filings))
        return Finding(at, WAITS, f"This needs the verdict of `{link.run}`.", "File, run and adjudicate that first.")
    if not run.counts:
        return mistake(f"`{link.run}` is a repeat.", f"Link to the run that counts, `{run.protocol}`.")
    if run.close.ending != "complete" or run.void:
        return mistake(f"`{link.run}` ended outside its rule, or was voided or withdrawn.", "Link to another run.")
    judged = run.adjudication.predictions
    for name in link.after:
        if name not in judged:
            return mistake(f"`{link.run}` has no prediction `{name}`.", suggest(name, judged))
        if judged[name].verdict != "held":
            return mistake(f"`{name}` of `{link.run}` is {judged[name].verdict}.", "Link to a run in which it held.")
    endpoints: dict[str, Any] = msgspec.json.decode(ledger.read_object(run.adjudication.tables))["endpoints"]
    if link.endpoint not in endpoints:
        return mistake(f"`{link.run}` has no endpoint `{link.endpoint}`.", suggest(link.endpoint, endpoints))
    table = endpoints[link.endpoint]
    if unknown := [key for key in link.where if key not in table["by"]]:
        return mistake(f"`{link.endpoint}` is not by `{unknown[0]}`.", suggest(unknown[0], table["by"]))
    rows = [row for row in table["rows"] if all(row[key] == level for key, level in link.where.items())]
    spellings = (f"{link.endpoint}.{link.result}", link.result, f"{link.result}.value")
    result = next((name for name in spellings if rows and name in rows[0]), "")
    if rows and not result:
        return mistake(f"`{link.endpoint}` has no result `{link.result}`.", suggest(link.result, rows[0]))
    values = [row[result] for row in rows]
    if not values or None in values:
        return mistake(f"`{link.endpoint}` of `{link.run}` gave no value there.", "That run needs an amendment.")
    value = values[0] if len(values) == 1 else values
    return LinkedValue(at=list(at), adjudication=run.adjudication_digest, value=value)
