"""Auditing a published model blind: a brief that holds only its methods, and the auditor's statement afterwards."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from audit.errors import InputError
from audit.protocol.base import PinnedPath, walk
from audit.protocol.model import Protocol
from audit.protocol.pins import Pins
from audit.scale.explaining import Explanation, explain_checklist, explained
from audit.scale.keys import audit_of
from audit.sources.contract import source_of
from audit.steps.drafting import read_draft
from audit.steps.noting import Noted, add_note
from audit.store import layout

MASK = "[masked]"
LONGEST_METHODS = 1 << 20


_TASK = """\
Predict how this model behaves as its population grows, from its methods alone. Its results are masked. Do not run
it or look it up.

1. List the paths by which the mechanism reaches a decision. Give each its input, its exposure q(N), its gain and
   its codes. Say `unknown` where the methods do not settle a gain.
2. For each prediction give its level, curve, range, turning region, codes and weakest assumption.
3. Write a contamination statement: do you recognise this model or its authors, or recall any of its results?
   If you do, the case is void."""


class Brief(Struct, kw_only=True):
    text: str  # Markdown
    sha256: str
    withheld: list[str]  # files of the model that are not in the brief


def write_brief(root: Path, path: Path, methods: Path | None = None) -> Brief:
    """Only what is listed here gets in, so that a new key of the protocol is masked until it is added."""
    draft = read_draft(root, path)
    protocol = draft.protocol
    model = Pins(root, protocol.model_copy(update={"endpoints": {}, "pins": []})).files
    wordings = {value for _, value in walk(protocol.acquire) if isinstance(value, PinnedPath)}
    sources = {name: _bare_code(content) for name, content in model.items() if name.endswith(".py")}
    sources |= {name: content.decode(errors="replace") for name, content in model.items() if name in wordings}
    if not (sources or methods):
        remedy = "Describe it in a text file, with results inside [[...]], and give that as `--methods`."
        raise InputError(
            "no-methods", f"{protocol.id} has no Python code or prompt to show how the model works.", remedy
        )
    codes = audit_of(protocol).codes
    checklist = explained(codes) if codes else explain_checklist(root, "scale-v1")
    sections = ["# Methods-only brief", _TASK]
    sections += ["## Methods", _masked_methods(methods)] if methods else []
    sections += ["## Design", _fenced("\n".join(_design_lines(protocol)), "yaml")]
    for name, source in sorted(sources.items()):
        sections += [f"## {name}", _fenced(source, "python" if name.endswith(".py") else "text")]
    text = "\n\n".join([*sections, f"## Checklist {checklist.name}", "\n".join(_code_lines(checklist))]) + "\n"
    return Brief(text=text, sha256=layout.sha256(text.encode()), withheld=sorted(model.keys() - sources.keys()))


def record_contamination(root: Path, about: str, statement: str, recognised: bool, brief: Path | None = None) -> Noted:
    """Record the auditor's statement. If they recognised the model or its results, it voids the case."""
    if not statement.strip():
        raise InputError("bad-note", "The statement is empty.", "Give the auditor's own words.")
    fields = {"contamination": "recognised" if recognised else "not recognised"}
    fields |= {"brief": layout.file_sha256(brief)} if brief else {}
    text = f"Contamination statement ({fields['contamination']}): {statement.strip()}"
    return add_note(root, about, text, kind="void" if recognised else "remark", fields=fields)


def _design_lines(protocol: Protocol) -> Iterator[str]:
    linked = {place[2] for place in protocol.linked if place[:2] == ("design", "constants")}
    shown: dict[str, Any] = {
        **source_of(protocol).disclosed,
        "constants": {name: MASK if name in linked else value for name, value in protocol.constants.items()},
        "replicates": protocol.design.replicates,
        "columns": protocol.columns,
    }
    yield from ["factors:", *(f"  - {json.dumps(block, ensure_ascii=False)}" for block in protocol.design.factors)]
    yield from (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in shown.items() if value)


def _bare_code(content: bytes) -> str:
    """Python without its comments and docstrings, which is where authors mention results."""
    tree = ast.parse(content)
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(body := getattr(node, field, None), list) and body:
                kept = [
                    each for each in body if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
                ]
                setattr(node, field, kept or ([] if isinstance(node, ast.Module) else [ast.Pass()]))
    return ast.unparse(tree)


def _masked_methods(path: Path) -> str:
    if path.stat().st_size > LONGEST_METHODS:
        raise InputError("too-large", f"{path.name} is over 1 MB.", "Give the methods alone.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("bad-encoding", f"{path.name} is not UTF-8 text.", "Save it as UTF-8.") from None
    parts = re.split(r"(\[\[|\]\]+)", text)
    marks = [mark[:2] for mark in parts[1::2]]
    if marks != ["[[", "]]"] * (len(marks) // 2):
        problem = f"The `[[` and `]]` of {path.name} do not pair up, so a result could show."
        raise InputError("bad-mask", problem, "Put each result between one `[[` and one `]]`.")
    return MASK.join(parts[::4]).strip()


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _code_lines(checklist: Explanation) -> Iterator[str]:
    for label, code in checklist.codes.items():
        yield f"- **{label}, {code.name}.** {' '.join(filter(None, [code.rule, code.diagnostic, code.use]))}"
