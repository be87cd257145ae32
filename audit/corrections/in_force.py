"""A run's verdicts in force: as recorded, unless an erratum has come since.

Only then is the run judged again, once: the review is kept beside git's own files. `verify` never reads that.
"""

from functools import reduce
from typing import Any

import msgspec

from audit.caveats import Caveat
from audit.corrections import errata
from audit.corrections.review import Review
from audit.errors import AuditError
from audit.privacy.erased import erasure_caveats
from audit.standing.attempts import attempt_caveats, attempt_mark
from audit.standing.today import standing_caveats
from audit.store.cache import Cached
from audit.store.judgement import WORST_FIRST, Judgement, PredictionVerdict, Verdict, verdict_in_force
from audit.store.ledger import Run


class InForce(PredictionVerdict, kw_only=True):
    """`verdict` is the one in force, and the conditions are as today's code finds them."""

    recorded: Verdict
    recomputed: Verdict
    errata: list[str] = []

    @property
    def other_verdict(self) -> str | None:
        """What must be shown beside `verdict`."""
        if self.recorded == self.recomputed:
            return None
        return f"recorded as {self.recorded}" if self.verdict == self.recomputed else f"recomputed as {self.recomputed}"

    @property
    def marks(self) -> list[str]:
        """The other verdict and the caveats, where there is room only for a few words."""
        codes = (
            _mark(caveat)
            for caveat in self.caveats
            if caveat.code not in ("corrected", "not-awarded", "changed-by-erasure")
        )
        return list(dict.fromkeys(filter(None, [self.other_verdict, *codes])))

    @property
    def qualified(self) -> str:
        return f"{self.verdict} ({', '.join(self.marks)})" if self.marks else self.verdict


def _mark(caveat: Caveat) -> str:
    if caveat.code == "standing-today":
        return f"{caveat.facts['today']} by today's rule"
    return attempt_mark(caveat) if caveat.code == "attempt" else caveat.code


def pending_errata(run: Run) -> list[errata.Erratum]:
    """Those that came after the run's filing, which is the oldest of its steps."""
    return errata.since(run.filed.entry) or errata.since(run.acquired.filed.entry)


def current_review(run: Run) -> Review:
    if not run.review and run.adjudication and (run.erased_since_judged or pending_errata(run)):
        run.review = _kept_or_made(run)
    return run.review or Review()


def _kept_or_made(run: Run) -> Review:
    known = (erratum.id for erratum in errata.known_for(run.filed.entry))
    cached = Cached(run.root, f"review-{run.digest}", run.name, run.last_judged_digest, len(run.erasures), *known)
    if review := cached.recall(Review):
        return review
    try:
        review = _made(run)
    except AuditError as error:
        if not pending_errata(run):
            return Review()
        caveat = Caveat.of("unreviewed", errata=[each.id for each in pending_errata(run)], why=error.problem)
        return Review(caveats={name: [caveat] for name in run.filed.entry.predictions})
    cached.keep(review)
    return review


def _made(run: Run) -> Review:
    from audit.corrections.reviewing import review
    from audit.steps.admission import require_intact
    from audit.steps.loading import load_protocol

    assert run.close is not None
    require_intact(run.ledger.root, run, run.close)
    return review(run, load_protocol(run.ledger, run.filed))


def predictions_in_force(run: Run) -> dict[str, InForce]:
    """Empty until the run is adjudicated."""
    if found := _corrected(run):
        attempts, standing = attempt_caveats(run, _verdicts), standing_caveats(run)
        for name, prediction in found.items():
            prediction.caveats += [*standing, *([attempts[name]] if name in attempts else [])]
    return found


def _verdicts(run: Run) -> dict[str, Verdict]:
    review = current_review(run)
    return {name: each.verdict for name, each in _corrected(run).items()} if review.today else run.verdicts


def _corrected(run: Run) -> dict[str, InForce]:
    if not (run.adjudication and run.last_judged):
        return {}
    review, found = current_review(run), {}
    for name, today in (review.today or run.last_judged).predictions.items():
        history = run.history(name)
        was, now = history[0], today.verdict if review.today else history[-1]
        # Today's finding replaces a recorded correction, and comes after those of erasures.
        verdict = reduce(verdict_in_force, [*history[: len(run.findings)], now])
        now = verdict if now == was else now
        old_figures = run.erased_since_judged and not review.today
        covering = (review.by_prediction or getattr(run.last_judged, "errata", {})).get(name, [])
        claim = run.filed.entry.predictions.get(name)
        caveats = [
            *(erasure_caveats(run, was, now, old_figures=old_figures) if run.erasures else ()),
            *(_correction(was, now, covering) if covering or not run.erasures else ()),
            *[Caveat("unexplained")] * bool(review.unexplained),
            *(Caveat.of(code, reason=reason) for code, reason in (claim.despite if claim else {}).items()),
            *today.caveats,
            *review.caveats.get(name, ()),
        ]
        own: dict[str, Any] = {"verdict": verdict, "caveats": list(dict.fromkeys(caveats))}
        found[name] = InForce(**msgspec.structs.asdict(today) | own, recorded=was, recomputed=now, errata=covering)
    return found


def _correction(recorded: Verdict, recomputed: Verdict, covering: list[str]) -> list[Caveat]:
    if recorded == recomputed:
        return [Caveat.of("figures-corrected", errata=covering)] if covering else []
    code = "not-awarded" if recomputed == "held" else "corrected"
    return [Caveat.of(code, recorded=recorded, recomputed=recomputed, errata=covering or "no erratum")]


def judgement_in_force(run: Run) -> Judgement:
    assert run.last_judged is not None
    today, predictions = current_review(run).today or run.ledger.judgement(run.last_judged), predictions_in_force(run)
    levels = dict(today.levels)
    for level, verdict in today.levels.items():
        # A verdict that a correction could not award holds its level back too.
        kept = {each.verdict for each in predictions.values() if str(each.level) == level and each.other_verdict}
        levels[level] = next((worst for worst in WORST_FIRST if worst in {verdict, *kept}), None)
    return msgspec.structs.replace(today, predictions=dict(predictions), levels=levels)
