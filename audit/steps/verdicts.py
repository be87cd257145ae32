"""A run's verdicts in force, with all that a reader must know beside them."""

import html
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from audit.caveats import Caveat
from audit.corrections.in_force import InForce, current_review, judgement_in_force, predictions_in_force
from audit.display.table import Table
from audit.errors import InputError, suggest
from audit.standing.attempts import earlier_attempts
from audit.standing.today import labels_of
from audit.store.entries import Ending, Standing
from audit.store.judgement import Judgement, Outcome, PredictionVerdict, Verdict
from audit.store.ledger import Ledger, Run
from audit.tryouts.listing import TryoutStatus, in_words, tryouts_of

if TYPE_CHECKING:
    import pandas

# Caveats that only tell of a method working as filed. Any other, a plug-in's included, is a warning.
_ROUTINE = {
    *("rates-of-units", "paired-by-unit", "paired-seeds", "reduced-units", "clusters", "clustered-errors"),
    *("exact-p", "sampled-p", "p-of-winner", "profile-likelihood", "confidence-sequence", "repeated-inference"),
}


class Verdicts(Judgement, kw_only=True):
    predictions: dict[str, InForce]  # type: ignore[assignment]
    run: str
    protocol: str
    title: str
    standing: Standing
    ending: Ending
    reason: str | None
    records: int
    counts: bool  # False for a repeat: the first run's verdicts are the protocol's
    first_run: dict[str, Verdict] | None = None
    repeats: str | None = None  # the earlier run with the same records
    attempt: int = 1  # of its line
    tryouts: list[TryoutStatus] = []
    voided: str | None = None
    failed_trials: int = 0
    left_out: dict[str, int] = {}
    labels: list[str] = []
    calls: dict[str, Any] | None = None
    looks: list[dict[str, Any]] = []

    @property
    def held(self) -> bool:
        return not self.voided and {prediction.verdict for prediction in self.predictions.values()} == {"held"}

    @property
    def qualifiers(self) -> list[str]:
        """The standing, and whatever else keeps a reader from taking this for a plain run."""
        marks = {"outside its rule": self.ending != "complete", "repeat": not self.counts, "void": self.voided}
        marks |= {f"attempt {self.attempt:,}": self.attempt > 1, "exploratory": not self.predictions}
        return [self.standing, *self.labels, *(mark for mark, applies in marks.items() if applies)]

    def caveats(self, *, counts: bool = True) -> Iterator[str]:
        """What every display of these verdicts must show beside them. One that has the flow needs no `counts`."""
        if not self.counts:
            first = ", ".join(f"{name} {verdict}" for name, verdict in (self.first_run or {}).items())
            yield f"This is not the run that counts. That is {self.protocol} ({first or 'no verdict'})."
        if self.ending != "complete":
            ended = "was abandoned" if self.ending == "abandoned" else "ended outside its rule"
            yield f"The run {ended}: {(self.reason or '').rstrip('.')}."
        if self.repeats:
            yield f"These records repeat those of {self.repeats}, which came before this filing."
        if self.tryouts:
            yield f"It had {in_words(self.tryouts)}."
        if not self.predictions:
            yield "It is exploratory: it has tables, and no prediction, verdict or score."
        if self.voided:
            yield f"Voided or withdrawn: {self.voided.rstrip('.')}."
        if self.failed_trials:
            yield f"Trials that failed and are recorded as missing: {self.failed_trials:,}."
        if self.left_out and counts:
            yield f"Rows left out at import: {_numbers(self.left_out)}."
        if self.excluded and counts:
            yield exclusions_in_words(self.excluded)
        if dropped := [f"{each.dropped:,} in {name}" for name, each in self.endpoints.items() if each.dropped]:
            yield f"Missing values dropped: {', '.join(dropped)}."

    def remarks(self) -> list[str]:
        """How the endpoints were computed."""
        return _shared((name, note) for name, endpoint in self.endpoints.items() for note in endpoint.notes)

    def warnings(self) -> list[str]:
        """The remarks that could change how a result is read."""
        caveats = ((name, caveat) for name, endpoint in self.endpoints.items() for caveat in endpoint.caveats)
        return _shared((name, str(caveat)) for name, caveat in caveats if not _is_routine(caveat))

    def table(self, endpoint: str | None = None) -> Table:
        """Each condition with its result, or the rows of one endpoint."""
        title = f"{self.run} ({', '.join(self.qualifiers)})"
        if endpoint is None and not self.predictions:
            endpoint = next(iter(self.endpoints))
        if endpoint is None:
            rows = [
                [name, prediction.qualified, label, outcome.rule, outcome.explanation, outcome.result]
                for name, prediction in self.predictions.items()
                for label, outcome in conditions(prediction)
            ]
            return Table(title, ["Prediction", "Verdict", "Criterion", "Rule", "Observed", "Result"], rows)
        if endpoint not in self.endpoints:
            problem = f"{self.run} has no endpoint `{endpoint}`."
            raise InputError("unknown-endpoint", problem, suggest(endpoint, self.endpoints))
        found = self.endpoints[endpoint]
        columns = list(found.rows[0]) if found.rows else found.by
        return Table(f"{endpoint} of {title}", columns, [list(row.values()) for row in found.rows])

    def to_pandas(self, endpoint: str | None = None) -> "pandas.DataFrame":
        return self.table(endpoint).to_pandas()

    def _repr_html_(self) -> str:
        return self.table()._repr_html_() + "".join(f"<p>{html.escape(caveat)}</p>" for caveat in self.caveats())


def _is_routine(caveat: Caveat) -> bool:
    # A criterion that needs a result which is absent gives the reason itself.
    absent = caveat.code in ("undetermined", "borrowed-estimate") or caveat.code.startswith("no-spread")
    return absent or caveat.code in _ROUTINE or (caveat.code == "bootstrap" and not caveat.facts.get("failed"))


def _shared(notes: Iterable[tuple[str, str]]) -> list[str]:
    """Endpoints of which the same is said share a line."""
    said: dict[str, list[str]] = {}
    for name, note in notes:
        said.setdefault(note, []).append(name)
    return [f"{', '.join(names)}: {note}" for note, names in said.items()]


def conditions(prediction: PredictionVerdict) -> Iterator[tuple[str, Outcome]]:
    """Each condition of a prediction, labelled with its role unless it is a criterion."""
    for role, outcomes in (
        (" (required)", prediction.requires),
        (" (diagnostic)", prediction.diagnostics),
        (" (inconclusive if)", prediction.inconclusive_if),
        ("", prediction.criteria),
        (" (alternative)", prediction.alternatives),
    ):
        yield from ((name + role, outcome) for name, outcome in outcomes.items())


def read_verdicts(ledger: Ledger, run: Run) -> Verdicts:
    close, first = run.close, ledger.runs.get(run.protocol)
    assert close is not None
    earlier = predictions_in_force(first) if first and first is not run else None
    repeated = ledger.name_of(close.repeats or "")
    void = run.void
    shared = ("standing", "ending", "reason", "records", "failed_trials", "left_out", "calls", "looks")
    judgement, linked = judgement_in_force(run), list(_link_caveats(ledger, run))
    old_figures = run.erased_since_judged and not current_review(run).today
    for prediction in judgement.predictions.values():
        prediction.caveats += linked
    for endpoint in judgement.endpoints.values():
        # Format 1 recorded the words themselves.
        endpoint.notes = list(map(str, endpoint.caveats)) or endpoint.notes
    return Verdicts(
        **msgspec.structs.asdict(judgement),
        **{name: getattr(close, name) for name in shared},
        run=run.name,
        protocol=run.protocol,
        title=run.filed.entry.title,
        counts=run.counts,
        labels=labels_of(run) + ["figures from before the erasure"] * old_figures,
        attempt=len(earlier_attempts(run)) + 1,
        tryouts=tryouts_of(ledger, run.filed.entry),
        first_run={name: each.verdict for name, each in earlier.items()} if earlier else None,
        repeats=f"a tryout of {repeated}" if close.repeats in ledger.tryouts else repeated or None,
        voided=void.text if void else None,
    )


def _link_caveats(ledger: Ledger, run: Run) -> Iterator[Caveat]:
    for linked in run.filed.entry.links:
        source = ledger.runs.get(ledger.name_of(linked.adjudication))
        if source and current_review(source).errata:
            from audit.steps.links import link_caveats

            yield from link_caveats(ledger, run.filed.entry, linked, source)


def _numbers(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.items())


def exclusions_in_words(excluded: dict[str, int]) -> str:
    if sum(map(bool, excluded.values())) < 2:
        return f"Records excluded: {_numbers(excluded)}."
    return (
        f"Records that meet each rule of exclusion: {_numbers(excluded)}. One can meet several, so do not add these: "
        "`audit table flow` counts each record once."
    )
