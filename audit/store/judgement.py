"""What adjudication finds, as the ledger stores it and `--json` prints it."""

from typing import Any, Literal

from msgspec import Struct

from audit.caveats import Caveat
from audit.scale.report import ScaleReport

Result = Literal["pass", "fail", "undetermined"]
Verdict = Literal["failed", "invalid", "unidentified", "inconclusive", "held"]
WORST_FIRST: tuple[Verdict, ...] = ("failed", "invalid", "unidentified", "inconclusive", "held")

# The fields of a `PredictionVerdict` that hold its conditions.
GROUPS = ("criteria", "requires", "inconclusive_if", "alternatives", "diagnostics")
# Fields that only put the others into words. Verification passes over them, so that their wording can improve.
PROSE = frozenset({"explanation", "notes"})


def verdict_in_force(recorded: Verdict, recomputed: Verdict) -> Verdict:
    """A correction never awards `held`, so claiming an old revision gains a forger nothing."""
    return recorded if recomputed == "held" else recomputed


class Outcome(Struct, kw_only=True):
    """One condition: a criterion, a control, an alternative or a diagnostic."""

    result: Result
    rule: str
    observed: dict[str, Any] = {}  # each reference in the rule, as written, and its value or series
    explanation: str = ""  # the figures in one line: which bound broke, or why there is no answer
    holds_in: float | None = None  # for a criterion on bare estimates: the share of redraws in which it holds


class PredictionVerdict(Struct, kw_only=True):
    claim: str
    verdict: Verdict
    level: int | None = None
    alternative: str | None = None
    explanation: str = ""
    criteria: dict[str, Outcome] = {}
    requires: dict[str, Outcome] = {}
    inconclusive_if: dict[str, Outcome] = {}
    alternatives: dict[str, Outcome] = {}
    diagnostics: dict[str, Outcome] = {}
    audit_failures: list[str] = []
    caveats: list[Caveat] = []


class EndpointTable(Struct, kw_only=True):
    method: str
    by: list[str] = []
    rows: list[dict[str, Any]] = []  # the `by` columns and the results, such as `value` or `dose.z`; None is missing
    dropped: int = 0  # missing values left out
    withheld: bool = False  # its rows tell of single people or items, and are neither committed nor shown
    notes: list[str] = []
    caveats: list[Caveat] = []


class Judgement(Struct, kw_only=True):
    predictions: dict[str, PredictionVerdict]
    levels: dict[str, Verdict | None]
    endpoints: dict[str, EndpointTable] = {}
    excluded: dict[str, int] = {}
    scale: ScaleReport | None = None
    sections: dict[str, Any] = {}  # the reports of other sections than the scale audit
