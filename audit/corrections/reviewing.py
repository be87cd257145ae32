"""Judges a run again with today's code. None of the study's code runs."""

from audit.corrections import errata, newer_rules
from audit.corrections.comparing import Comparison, Difference
from audit.corrections.components import require_installed
from audit.corrections.marks import collecting_marks
from audit.corrections.review import Review
from audit.protocol.model import Protocol
from audit.steps.judging import judge_run, played_back
from audit.store.entries import Adjudication
from audit.store.ledger import Run


def review(run: Run, protocol: Protocol) -> Review:
    """The run is adjudicated, and its files have their hashes."""
    ledger, first, last = run.ledger, run.adjudication, run.last_judged
    assert first is not None
    assert last is not None
    require_installed(run.protocol, last.components)
    with collecting_marks() as marks:
        today = judge_run(run, protocol, played_back(ledger, first))

    def since(entry: Adjudication) -> list[Difference]:
        newer = [
            each for each in errata.since(run.filed.entry, entry.components) if each.id in marks or not each.marked
        ]
        return list(Comparison(protocol, ledger.judgement(entry), today, newer).differences(f"Run {run.name}"))

    from_first = since(first)
    from_last = from_first if last is first else since(last)
    caveats = newer_rules.caveats(run, protocol)
    for name, prediction in today.predictions.items():
        recorded = {caveat.code for caveat in last.predictions[name].caveats} if name in last.predictions else set()
        caveats[name] += [caveat for caveat in prediction.caveats if caveat.code not in recorded]
    unexplained = (words for each in (*from_first, *from_last) if not each.errata for words in each.found)
    return Review(
        today=today if from_last else None,
        errata=sorted({erratum for each in from_first for erratum in each.errata}),
        by_prediction={each.prediction: each.errata for each in from_first if each.prediction},
        unexplained=list(dict.fromkeys(unexplained)),
        caveats={name: own for name, own in caveats.items() if own},
    )
