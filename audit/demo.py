"""The demonstration: the protocols of the `demo` example, taken through every step in a scratch study."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from audit.errors import InputError, RefusalError
from audit.report.failures import failure_ledger
from audit.steps.adjudicating import adjudicate
from audit.steps.filing import file_protocol
from audit.steps.running import run_protocol
from audit.steps.starting import scratch_repository, start_study
from audit.store.ledger import Ledger
from audit.verify.verifying import verify


class Demo(Struct):
    study: str
    steps: list[tuple[str, Any]]  # each command, and its result


def demonstrate(folder: Path | None, show: Callable[[str, Any], None] | None) -> Demo:
    root = (folder or Path(tempfile.mkdtemp(prefix="audit-demo-"))).resolve()
    root.mkdir(parents=True, exist_ok=True)
    if any(root.iterdir()):
        raise InputError("file-exists", f"{folder} is not empty.", "Give a new folder, or none.")
    scratch_repository(root)
    demo = Demo(str(root), [])
    for step in _steps(root, start_study(root, "demo").protocols):
        demo.steps.append(step)
        if show:
            show(*step)
    return demo


def _steps(root: Path, drafts: list[str]) -> Iterator[tuple[str, Any]]:
    try:
        run_protocol(root, first := Path(drafts[0]).stem)
    except RefusalError as refusal:
        yield f"audit run {first}", refusal
    for draft in drafts:
        receipt = file_protocol(root, root / draft)
        yield f"audit file {draft}", receipt
        yield f"audit run {receipt.id}", run_protocol(root, receipt.id)
        yield f"audit adjudicate --run {receipt.id}", adjudicate(root, receipt.id)
    yield "audit verify", verify(root)
    yield "audit failures", failure_ledger(Ledger.read(root))
