"""What is said beside a verdict after an erasure."""

from audit.caveats import Caveat
from audit.store.judgement import Verdict
from audit.store.ledger import Run


def erasure_caveats(run: Run, recorded: Verdict, recomputed: Verdict, *, old_figures: bool) -> list[Caveat]:
    reasons = list(dict.fromkeys(erasure.reason.rstrip(".") for erasure in run.erasures))
    caveats = [Caveat.of("erased", records=len(run.erased), reasons=reasons)]
    if recorded != recomputed:
        caveats.append(Caveat.of("changed-by-erasure", recorded=recorded, recomputed=recomputed))
    return caveats + [Caveat("figures-before-erasure")] * old_figures
