"""What the page says of each run, and of each protocol that has none."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from audit.corrections.in_force import InForce
from audit.display.table import Table
from audit.errors import AuditError, Problem
from audit.protocol.labels import Labels
from audit.protocol.model import Protocol
from audit.report import paragraph, tables
from audit.report.page.faults import faults_by_name
from audit.report.page.predictions import Shown, shown_predictions
from audit.report.plots.context import Context
from audit.report.plots.scene import Plot
from audit.scale.checklist import Checklist
from audit.scale.keys import audit_of
from audit.standing.today import labels_of
from audit.steps.describing import description_of
from audit.steps.loading import load_protocol
from audit.steps.verdicts import Verdicts, read_verdicts
from audit.store.entries import Note
from audit.store.ledger import Filed, Ledger, Run
from audit.tryouts.listing import in_words, tryouts_of
from audit.verify.verifying import Verification


@dataclass
class Section:
    name: str
    filed: Filed
    run: Run | None
    notes: list[Note]
    faults: list[Problem]
    void: Note | None
    recomputed: bool
    protocol: Protocol | None = None
    verdicts: Verdicts | None = None
    document: str = ""
    methods: str = ""
    cautions: list[str] = field(default_factory=list)
    predictions: list[Shown] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)  # of an exploratory run
    results: list[Table] = field(default_factory=list)
    flow: Table | None = None
    successors: dict[str, str] = field(default_factory=dict)  # later amendments and repeats, each with its reason

    @property
    def state(self) -> str:
        """Of one without verdicts."""
        if self.void:
            return "withdrawn" if self.void.type == "withdrawal" else "void"
        if not self.run:
            return "not yet run"
        if self.run.adjudication:
            return "unreadable"
        if not self.run.close:
            return "running"
        return "abandoned" if self.run.close.ending == "abandoned" else "not yet judged"

    def outcome(self, verdict: InForce | None) -> str:
        """The one word for a prediction. Only `held` is green, so whatever undoes a verdict comes first."""
        if verdict and self.faults:
            return "unverified"
        return verdict.verdict if verdict and not self.void else self.state

    @property
    def outcomes(self) -> list[str]:
        return [each.outcome for each in self.predictions]

    @property
    def qualifiers(self) -> list[str]:
        if self.verdicts or not self.run:
            return self.verdicts.qualifiers if self.verdicts else []
        return [*([self.run.close.standing] if self.run.close else []), *labels_of(self.run)]

    @property
    def checklist(self) -> Checklist | None:
        return audit_of(self.protocol).codes if self.protocol else None


def sections(ledger: Ledger, verification: Verification) -> Iterator[Section]:
    """In the order of filing."""
    faults, recomputed = faults_by_name(ledger, verification), set(verification.verdicts.recomputed)
    described, amendments = description_of(ledger).labels, _amendments(ledger)
    for protocol in ledger.filings:
        runs = ledger.runs_of(protocol)
        unrun = [None] * all(run.false_start for run in runs)
        shared = ledger.notes_on(protocol)
        for position, run in enumerate([*runs, *unrun]):
            name, filed = (run.name, run.filed) if run else (protocol, ledger.filings[protocol])
            notes = [*shared, *(ledger.notes_about(run.digest) if run else ())]
            void = run.void if run else ledger.disowned(filed.digest)
            section = Section(name, filed, run, notes, faults.get(name, []), void, name in recomputed)
            repeats = {later.name: later.start.again for later in runs[position + 1 :] if later.start.again}
            section.successors = repeats | amendments[protocol]
            _fill(section, ledger, described.get(protocol, {}))
            yield section


def _amendments(ledger: Ledger) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, (_, filing) in ledger.filings.items():
        if filing.amends:
            found[ledger.name_of(filing.amends.filing)][name] = filing.amends.reason
    return found


def _fill(section: Section, ledger: Ledger, described: dict[str, str]) -> None:
    """A part that is damaged, or that needs a plug-in, leaves the others standing."""
    run, filing = section.run, section.filed.entry
    try:
        if run and run.adjudication:
            section.verdicts = read_verdicts(ledger, run)
        section.document = ledger.read_object(filing.document).decode("utf-8-sig", errors="replace")
        section.protocol = load_protocol(ledger, section.filed)
    except AuditError as error:
        section.cautions.append(f"Part of this cannot be shown. {error.problem}")
    protocol, verdicts = section.protocol, section.verdicts
    labels = Labels(described | (protocol.labels if protocol else {}))
    context = Context(protocol, verdicts, labels) if protocol and verdicts else None
    section.predictions = list(shown_predictions(filing, protocol, verdicts, context, section.notes, section.outcome))
    if not (run and verdicts):
        section.cautions += _without_verdicts(section, ledger)
        return
    section.cautions += verdicts.caveats()
    section.results = [_labelled(tables.endpoint(verdicts, name), labels, name) for name in verdicts.endpoints]
    if context and protocol:
        section.plots = [] if verdicts.predictions else list(context.plots(None))
        with suppress(AuditError):
            section.methods = paragraph.methods(ledger, protocol, verdicts)
        if section.recomputed and not section.faults and _loses_records(protocol, verdicts):
            from audit.report.flow import flow_table

            with suppress(AuditError):
                section.flow = flow_table(run)


def _without_verdicts(section: Section, ledger: Ledger) -> Iterator[str]:
    if tryouts := tryouts_of(ledger, section.filed.entry):
        yield f"It had {in_words(tryouts)}."
    if section.void:
        yield f"Voided or withdrawn: {section.void.text}"
    if (close := section.run and section.run.close) and close.reason:
        yield f"It ended after {close.records:,} records: {close.reason}"


def _loses_records(protocol: Protocol, verdicts: Verdicts) -> bool:
    narrowed = protocol.imported and any(each.where for each in protocol.endpoints.values())
    dropped = any(each.dropped and not protocol.endpoints[name].source for name, each in verdicts.endpoints.items())
    return bool(narrowed or dropped or verdicts.excluded or verdicts.left_out)


def _labelled(table: Table, labels: Labels, name: str) -> Table:
    def cell(column: str, value: object) -> object:
        return labels.level(column, value) if f"{column}={value}" in labels else value

    table, note = table.with_note()
    rows = [list(map(cell, table.columns, row)) for row in table.rows]
    title = f"{labels.of(name)} ({name})" if name in labels else name
    return Table(f"{title}. {note}" if note else title, list(map(labels.of, table.columns)), rows)
