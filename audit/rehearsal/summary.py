"""What a rehearsal found, as `--json` prints it and as a filing keeps it for its sample-size rationale."""

from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from audit.display.table import Table, Tabular
from audit.errors import InputError
from audit.store.layout import sha256

if TYPE_CHECKING:
    from audit.steps.drafting import Draft


class Average(Struct):
    """Over the simulated runs, with its Monte Carlo standard error."""

    value: float
    se: float


class RehearsedPrediction(Struct, kw_only=True):
    verdicts: dict[str, Average]
    criteria: dict[str, dict[str, Average]]  # how often each passes, fails and is undetermined
    requires: dict[str, dict[str, Average]] = {}
    inconclusive_if: dict[str, dict[str, Average]] = {}
    refuted: bool = False  # it is false in this world
    needed: int | None = None  # the size for the target power, if one was set and can be reached


class RehearsedScenario(Struct, kw_only=True):
    world: dict[str, Any]  # the scenario as given
    predictions: dict[str, RehearsedPrediction]
    trials: Average
    calls: Average | None = None
    cost: Average | None = None  # with every reply at `max_tokens`
    stops: dict[str, Average] = {}  # how often a sequential run ends for each reason


class RehearsalSummary(Tabular, kw_only=True):
    protocol: str
    document: str  # the draft's hash
    runs: int
    seed: int
    size: int  # the most that the draft allows
    counted_in: str  # `replicates`, `items`, `records`, or units of a column
    power: float | None = None
    scenarios: dict[str, RehearsedScenario]
    flags: list[str] = []

    def table(self) -> Table:
        rows = [
            [world, name, criterion, outcome, share.value, share.se]
            for world, scenario in self.scenarios.items()
            for name, prediction in scenario.predictions.items()
            for criterion, shares in [(None, prediction.verdicts), *prediction.criteria.items()]
            for outcome, share in shares.items()
            if share.value
        ]
        columns = ["scenario", "prediction", "criterion", "outcome", "share", "se"]
        return Table(f"Rehearsal of {self.protocol}", columns, rows)


def check_rationale(content: bytes, draft: "Draft") -> None:
    """A rationale must be a rehearsal of these very bytes."""
    remedy = "Make one with `audit rehearse FILE --out SUMMARY.json`."
    try:
        summary = msgspec.json.decode(content, type=RehearsalSummary)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError("bad-rationale", f"This is not a rehearsal's summary: {error}.", remedy) from None
    if summary.document != sha256(draft.content):
        problem = f"The rehearsal was of another draft than this one of {draft.protocol.id}."
        raise InputError("stale-rationale", problem, remedy)
