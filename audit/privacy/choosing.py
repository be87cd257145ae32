"""Which records an erasure's expression picks."""

import re
from pathlib import Path

import polars as pl

from audit.errors import InputError
from audit.expressions.syntax import names_in, parse
from audit.privacy.key import PSEUDONYM, required_key
from audit.protocol.model import Protocol
from audit.protocol.typecheck import condition_findings
from audit.store.git import Repository
from audit.tables.records import read_frame, row_condition


class Choice:
    """`protocol` acquired the records, and `fingerprint` is of the key behind their pseudonyms."""

    def __init__(self, where: str, protocol: Protocol, repository: Repository, fingerprint: str | None) -> None:
        findings = condition_findings(where, ("where",), protocol.record_columns, protocol.constants)
        for finding in findings:
            if not finding.warning:
                raise InputError(finding.code, f"In `--where`: {finding.problem}", finding.remedy)
        self._where, self._protocol = where, protocol
        literals = (node.value for node in parse(where).walk() if node.op == "literal")
        levels = {level for kind in protocol.record_columns.values() if isinstance(kind, list) for level in kind}
        self._texts = {text for text in literals if isinstance(text, str) and text.strip() and text not in levels}
        self._named = [name for name in protocol.identifiers if name in names_in(where)]
        raw = [text for text in self._texts if not re.fullmatch(PSEUDONYM, text)]
        key = required_key(repository, fingerprint) if self._named and raw and fingerprint else None
        self._identifiers = {key.pseudonym(text): text for text in raw} if key else {}

    def require_unnamed_in(self, reason: str) -> None:
        for text in self._texts:
            if re.search(rf"(?<!\w){re.escape(text)}(?!\w)", reason, re.IGNORECASE):
                problem = f"The reason holds `{text}`, and goes into git for good."
                raise InputError("names-identifier", problem, "Give it without naming anyone.")

    def rows(self, records: Path) -> set[int]:
        """A row for which the expression is undetermined stays."""
        protocol = self._protocol
        frame = read_frame(records, protocol.record_columns)
        if self._identifiers:
            frame = frame.with_columns(pl.col(self._named).replace(self._identifiers))
        truth = row_condition(self._where, frame, protocol.record_columns, protocol.constants)
        return set(range(frame.height) if len(truth) == 1 and truth[0] else truth.arg_true())
