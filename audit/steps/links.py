"""Looking up the values that a protocol takes from adjudicated runs."""

from collections.abc import Iterator
from typing import Any

from audit.caveats import Caveat
from audit.corrections.in_force import current_review, judgement_in_force, predictions_in_force
from audit.errors import suggest
from audit.protocol.base import Finding, Link, Place
from audit.protocol.yaml_reader import Document
from audit.store import layout
from audit.store.entries import Filing, LinkedValue
from audit.store.judgement import Judgement
from audit.store.ledger import Ledger, Run
from audit.verify.agreement import differences

WAITS = "link-waits"


def look_up_today(ledger: Ledger, at: Place, link: Link) -> LinkedValue | Finding:
    """A new filing takes no value that an erratum has overtaken."""
    if (run := ledger.runs.get(link.run)) and not run.erased_since_judged and current_review(run).today:
        remedy = f"Record that first, with `audit adjudicate --run {link.run}`."
        return Finding(at, WAITS, f"An erratum corrects the results of `{link.run}`.", remedy)
    return look_up(ledger, at, link)


def look_up(ledger: Ledger, at: Place, link: Link) -> LinkedValue | Finding:
    """By the ledger's own entries."""

    def mistake(problem: str, remedy: str) -> Finding:
        return Finding(at, "bad-link", problem, remedy)

    run = ledger.runs.get(link.run)
    if not (run and run.close and run.last_judged and run.last_judged_digest):
        if not layout.plain_file(ledger.root, layout.protocol_path(link.run)):
            return mistake(f"There is no protocol `{link.run}`.", suggest(link.run, ledger.filings))
        return Finding(at, WAITS, f"This needs the verdict of `{link.run}`.", "File, run and adjudicate that first.")
    if not run.counts:
        return mistake(f"`{link.run}` is a repeat.", f"Link to the run that counts, `{run.protocol}`.")
    if run.close.ending != "complete" or run.void:
        return mistake(f"`{link.run}` ended outside its rule, or was voided or withdrawn.", "Link to another run.")
    judged = run.verdicts
    for name in link.after:
        if name not in judged:
            return mistake(f"`{link.run}` has no prediction `{name}`.", suggest(name, judged))
        if judged[name] != "held":
            return mistake(f"`{name}` of `{link.run}` is {judged[name]}.", "Link to a run in which it held.")
    value = _value(ledger.judgement(run.last_judged), link, at)
    return (
        value
        if isinstance(value, Finding)
        else LinkedValue(at=list(at), adjudication=run.last_judged_digest, value=value)
    )


def _value(judgement: Judgement, link: Link, at: Place) -> Any:
    def mistake(problem: str, remedy: str) -> Finding:
        return Finding(at, "bad-link", problem, remedy)

    if not (table := judgement.endpoints.get(link.endpoint)):
        return mistake(f"`{link.run}` has no endpoint `{link.endpoint}`.", suggest(link.endpoint, judgement.endpoints))
    if table.withheld:
        return mistake(
            f"`{link.endpoint}` tells of single people or items, and is withheld.", "Link to a summary of it."
        )
    if unknown := [key for key in link.where if key not in table.by]:
        return mistake(f"`{link.endpoint}` is not by `{unknown[0]}`.", suggest(unknown[0], table.by))
    rows = [row for row in table.rows if all(row[key] == level for key, level in link.where.items())]
    spellings = (f"{link.endpoint}.{link.result}", link.result, f"{link.result}.value")
    result = next((name for name in spellings if rows and name in rows[0]), "")
    if rows and not result:
        return mistake(f"`{link.endpoint}` has no result `{link.result}`.", suggest(link.result, rows[0]))
    values = [row[result] for row in rows]
    if not values or None in values:
        return mistake(f"`{link.endpoint}` of `{link.run}` gave no value there.", "That run needs an amendment.")
    return values[0] if len(values) == 1 else values


def link_caveats(ledger: Ledger, filing: Filing, linked: LinkedValue, source: Run) -> Iterator[Caveat]:
    """A filed value stays as it is. This tells what has become of the corrected run that it was taken from."""
    written: Any = Document(ledger.read_object(filing.document), filing.protocol).data
    for part in linked.at:
        written = written[part]
    link, about = Link.model_validate(written), {"key": ".".join(map(str, linked.at)), "run": source.name}
    today = _value(judgement_in_force(source), link, ())
    if differences(linked.value, today, ""):
        now, errata = "no value" if isinstance(today, Finding) else today, current_review(source).errata
        yield Caveat.of("link-corrected", **about, filed=linked.value, today=now, errata=errata)
    for name, each in predictions_in_force(source).items():
        if each.verdict != each.recorded:
            yield Caveat.of(
                "link-verdict-corrected", **about, prediction=name, recorded=each.recorded, verdict=each.verdict
            )
