"""Finding the checklist that a protocol names, and giving its scale audit the frozen one."""

import re
from functools import lru_cache, partial

from audit.errors import suggest
from audit.protocol.base import Finding
from audit.protocol.bundled import BUNDLED
from audit.protocol.model import Protocol
from audit.scale.checklist import Checklist
from audit.scale.keys import audit_of
from audit.store import layout
from audit.store.ledger import Ledger


def find(ledger: Ledger, protocol: Protocol, findings: list[Finding]) -> bytes | None:
    name = audit_of(protocol).checklist
    return checklist_content(ledger, name, findings) if name else None


def attach(protocol: Protocol, content: bytes) -> None:
    audit = audit_of(protocol)
    audit._read_codes = partial(parse_checklist, content, f"checklist/{audit.checklist}.yaml")


@lru_cache(maxsize=8)
def parse_checklist(content: bytes, file: str) -> Checklist:
    from audit.protocol.parsing import parse  # a filed protocol needs no YAML reader otherwise

    return parse(Checklist, content, file)


def checklist_content(ledger: Ledger, name: str, findings: list[Finding]) -> bytes | None:
    """The study's own list of this name, or the bundled one. A name always means the same list."""

    def mistake(code: str, problem: str, remedy: str) -> None:
        findings.append(Finding(("checklist",), code, problem, remedy))

    path = f"checklist/{name}.yaml"
    copies = [layout.read_file(root, path) for root in (ledger.root, BUNDLED)] if re.fullmatch(r"[\w.-]+", name) else []
    versions = {content.replace(b"\r\n", b"\n") for content in copies if content}
    for digest in {filed.entry.checklist for filed in ledger.filings.values()}:
        if digest and (content := ledger.read_object(digest)) not in versions:
            versions |= {content} if parse_checklist(content, layout.object_path(digest)).name == name else set()
    if not versions:
        known = [file.stem for root in (ledger.root, BUNDLED) for file in (root / "checklist").glob("*.yaml")]
        mistake("unknown-checklist", f"There is no checklist `{name}`.", suggest(name, known))
    elif len(versions) > 1:
        mistake("checklist-changed", f"{path} differs from the frozen `{name}`.", "Give your version a new name.")
    elif parse_checklist(content := versions.pop(), path).name != name:
        mistake("checklist-changed", f"{path} has another `name`.", "Make it match the file's.")
    else:
        return content
    return None
