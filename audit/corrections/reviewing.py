"""Judges a run again with today's code. None of the study's code runs."""

from audit.corrections import errata, newer_rules
from audit.corrections.comparing import Comparison, Difference
from audit.corrections.components import require_installed
from audit.corrections.marks import collecting_marks
from audit.corrections.review import Review
from audit.privacy.withholding import public
from audit.protocol.model import Protocol
from audit.steps.judging import judge_run, played_back
from audit.store.entries import Adjudication
from audit.store.judgement import Judgement
from audit.store.ledger import Run


def review(run: Run, protocol: Protocol) -> Review:
    """The run is adjudicated, and its files have their hashes."""
    ledger, first, last = run.ledger, run.adjudication, run.last_judged
    assert first is not None
    assert last is not None
    require_installed(run.protocol, last.components)
    with collecting_marks() as marks:
        today = judge_run(run, protocol, played_back(run))
    if run.erased_since_judged:
        return _after_erasure(run, protocol, public(today))

    def since(entry: Adjudication) -> list[Difference]:
        newer = [
            each for each in errata.since(run.filed.entry, entry.components) if each.id in marks or not each.marked
        ]
        # Format 1 withheld nothing.
        now = today if entry.format == 1 else public(today)
        return list(Comparison(protocol, ledger.judgement(entry), now, newer).differences(f"Run {run.name}"))

    from_first = since(first)
    from_last = from_first if last is first else since(last)
    caveats = newer_rules.caveats(run, protocol)
    for name, prediction in today.predictions.items():
        recorded = {caveat.code for caveat in last.predictions[name].caveats} if name in last.predictions else set()
        caveats[name] += [caveat for caveat in prediction.caveats if caveat.code not in recorded]
    unexplained = (words for each in (*from_first, *from_last) if not each.errata for words in each.found)
    return Review(
        today=public(today) if from_last else None,
        errata=sorted({erratum for each in from_first for erratum in each.errata}),
        by_prediction={each.prediction: each.errata for each in from_first if each.prediction},
        unexplained=list(dict.fromkeys(unexplained)),
        caveats={name: own for name, own in caveats.items() if own},
    )


def _after_erasure(run: Run, protocol: Protocol, today: Judgement) -> Review:
    """The ledger holds only the verdicts on the records that remain."""
    erasure = run.erasures[-1]
    newer = [each.id for each in errata.since(run.filed.entry, erasure.components)]
    changed = [name for name, each in today.predictions.items() if each.verdict != erasure.after.get(name)]
    unexplained = [
        f"Run {run.name}, {name}: its erasure records another verdict than the rest give" for name in changed
    ]
    return Review(
        today=today,
        errata=newer if changed else [],
        by_prediction=dict.fromkeys(changed, newer),
        unexplained=[] if newer else unexplained,
        caveats={name: own for name, own in newer_rules.caveats(run, protocol).items() if own},
    )
