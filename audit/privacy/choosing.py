"""Which records an erasure's expression picks."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from audit.errors import InputError
from audit.expressions.evaluation import Scope
from audit.expressions.syntax import names_in, parse
from audit.privacy.key import PSEUDONYM, required_key
from audit.protocol.model import Protocol
from audit.protocol.typecheck import condition_findings
from audit.store.git import Repository
from audit.tables.columns import SeenLabels
from audit.tables.records import read_records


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
        table = read_records(records, self._protocol)
        columns = dict(table.keys)
        for name in self._named:
            labels = (self._identifiers.get(str(label), label) for label in columns[name].labels or ())
            columns[name] = replace(columns[name], labels=SeenLabels(labels))
        truth = Scope(self._protocol.constants).leaving_out(self._where, replace(table, keys=columns)).data[0]
        return set(np.flatnonzero(np.broadcast_to(truth, table.size) == 1).tolist())
