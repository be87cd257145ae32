"""Finding a checklist by name, to explain it."""

from pathlib import Path

from msgspec import Struct

from audit.errors import InputError
from audit.protocol.base import Finding
from audit.scale.checklist import Checklist
from audit.scale.checklists import checklist_content, parse_checklist
from audit.store.ledger import Ledger


class Explained(Struct, kw_only=True):
    kind: str
    name: str
    rule: str
    diagnostic: str | None
    use: str | None
    enforced: list[str]  # what the tool does about it


class Explanation(Struct, kw_only=True):
    name: str
    title: str | None
    codes: dict[str, Explained]


def explain_checklist(root: Path, name: str, code: str | None = None) -> Explanation:
    findings: list[Finding] = []
    content = checklist_content(Ledger.read(root), name, findings)
    if content is None:
        raise InputError(findings[0].code, findings[0].problem, findings[0].remedy)
    return explained(parse_checklist(content, f"checklist/{name}.yaml"), code)


def explained(checklist: Checklist, code: str | None = None) -> Explanation:
    labels = [label for label in checklist.codes if code is None or label.casefold() == code.casefold()]
    if not labels:
        problem = f"`{code}` is not in the closed list {checklist.name}."
        raise InputError("unknown-code", problem, f"Choose from: {', '.join(checklist.codes)}.")
    codes = {
        label: Explained(
            **checklist.codes[label].model_dump(include={"kind", "name", "rule", "diagnostic", "use"}),
            enforced=_enforced(checklist, label),
        )
        for label in labels
    }
    return Explanation(name=checklist.name, title=checklist.title, codes=codes)


def _enforced(checklist: Checklist, label: str) -> list[str]:
    code = checklist.codes[label]
    applies = {
        f"Declare it under `checks.{label}`. If it is computed and does not pass, predictions are invalid.": (
            code.kind == "check"
        ),
        "Filing refuses a decay or transition that has no other reason.": code.kind == "correction",
        f"Its path needs `diagnostics.{label}`. A prediction that cites it is invalid unless that passes.": (
            code.kind == "compensation"
        ),
        f"Filing refuses it without {' and '.join(code.needs)}.": bool(code.needs),
        f"Filing refuses it with {' or '.join(code.waives)}, or as a waiver of any other code.": bool(code.waives),
        "Filing refuses it unless the path's gain comes from a probe.": code.needs_probe,
        "Filing refuses it unless a path lists it and registers its ablation.": code.needs_ablation,
    }
    return [sentence for sentence, holds in applies.items() if holds]
