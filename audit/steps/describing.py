"""What a study says of itself to its readers: a title, a summary, and labels for protocols that were filed without."""

from collections.abc import Mapping
from pathlib import Path

from audit.display.table import Tabular
from audit.errors import InputError
from audit.steps.noting import LONGEST_NOTE
from audit.store.entries import Description
from audit.store.ledger import Ledger
from audit.store.writer import writing


class Described(Tabular, kw_only=True):
    title: str | None = None
    summary: str | None = None
    labels: dict[str, dict[str, str]] = {}  # by protocol


def description_of(ledger: Ledger) -> Described:
    """The newest words for each thing."""
    found = Described()
    for entry in ledger.entries.values():
        if isinstance(entry, Description):
            found.title, found.summary = entry.title or found.title, entry.summary or found.summary
            for protocol, labels in entry.labels.items():
                found.labels.setdefault(protocol, {}).update(labels)
    return found


def describe(root: Path, title: str | None, summary: str | None, labels: Mapping[str, Mapping[str, str]]) -> Described:
    texts = [text for text in (title, summary) if text is not None]
    texts += [text for own in labels.values() for text in own.values()]
    if not all(text.strip() and len(text) <= LONGEST_NOTE for text in texts):
        raise InputError("bad-option", f"Each text takes 1 to {LONGEST_NOTE:,} characters.", "Give it in words.")
    if title and "\n" in title.strip():
        raise InputError("bad-option", "The title takes one line.", "Move the rest to `--summary`.")
    if not texts:
        return description_of(Ledger.read(root).sound())
    with writing(root) as writer:
        for protocol, own in labels.items():
            _check_labels(writer.ledger, protocol, own)
        given = {protocol: dict(own) for protocol, own in labels.items()}
        writer.append(Description(title=title and title.strip(), summary=summary and summary.strip(), labels=given))
        writer.commit("describe the study")
        return description_of(writer.ledger)


def _check_labels(ledger: Ledger, name: str, labels: Mapping[str, str]) -> None:
    from audit.protocol.labels import Labels, label_findings
    from audit.steps.loading import load_protocol

    if name not in ledger.filings:
        raise ledger.unfiled(name)
    protocol = load_protocol(ledger, ledger.in_force(name))
    for finding in label_findings(protocol, labels):
        raise InputError(finding.code, finding.problem, finding.remedy)
    for key in labels:
        if key in Labels(protocol.labels):
            raise InputError("bad-option", f"{name} was filed with a label for `{key}`, which stands.", "Leave it out.")
