"""What custom endpoints returned. The study's code can return anything, so under `hashed` it stays with the records."""

import secrets
from typing import Any

import msgspec

from audit.corrections.components import UnavailableError
from audit.errors import RefusalError
from audit.store import layout
from audit.store.ledger import Run
from audit.store.writer import Writer

FILE = "custom.json"


def keep_private(writer: Writer, run: Run, returned: list[Any]) -> str | None:
    """Replaces any earlier results, and returns the salted digest."""
    data = msgspec.json.encode({"salt": secrets.token_hex(16), "returned": returned}) if returned else None
    writer.put(f"{run.path}/{FILE}", data, private=True)
    return layout.sha256(data) if data else None


def recorded_results(run: Run) -> list[Any]:
    """For the records as they now are."""
    assert run.adjudication is not None
    digest = run.erasures[-1].private if run.erased_since_judged else run.adjudication.private
    if not digest:
        stored = None if run.erased_since_judged else run.adjudication.custom
        return msgspec.json.decode(run.ledger.read_object(stored), type=list) if stored else []
    path = f"{run.path}/{FILE}"
    if (data := layout.read_file(run.ledger.root, path)) is None:
        problem = f"{path} is kept out of git, and is not here."
        raise UnavailableError("records-absent", problem, "Get the run's whole folder from the study's authors.")
    if layout.sha256(data) != digest:
        raise RefusalError("records-changed", f"{path} is not as it was recorded.", "Get it again from the authors.")
    return list(msgspec.json.decode(data)["returned"])
