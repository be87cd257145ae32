"""A protocol in the layout of a registry's form. What a protocol cannot say is marked, and never guessed."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from audit.display.table import Table, Tabular, markdown_text
from audit.display.text import shown
from audit.errors import InputError, suggest
from audit.options import require_choice
from audit.protocol.model import Protocol
from audit.report import prose
from audit.report.words import analysis, in_full
from audit.sources.contract import source_of
from audit.standing.today import standing_today
from audit.steps.drafting import read_draft
from audit.steps.loading import load_protocol
from audit.store import layout
from audit.store.ledger import Ledger

FormName = Literal["aspredicted", "osf"]
UNANSWERED = "[Not stated in the protocol: answer this yourself.]"


class Answer(Struct):
    section: str
    question: str
    answer: list[str]  # empty if the protocol cannot answer


class Form(Tabular, kw_only=True):
    form: FormName
    id: str
    title: str
    sha256: str
    filed: str | None  # when, by the writer's clock; None for a draft
    answers: list[Answer]

    def table(self) -> Table:
        rows = [[each.question, " ".join(each.answer) or UNANSWERED] for each in self.answers]
        return Table(self.title, ["Question", "Answer"], rows)

    def markdown(self) -> str:
        state = f"filed on {self.filed[:10]}" if self.filed else "a draft that is not filed"
        lines = [f"# {markdown_text(shown(self.title))}", f"Protocol `{self.id}`, {state}. SHA-256 `{self.sha256}`."]
        section = ""
        for each in self.answers:
            if each.section != section:
                lines.append(f"## {(section := each.section)}")
            lines.append(f"{'###' if section else '##'} {each.question}")
            points = "\n".join(f"- {markdown_text(shown(point))}" for point in each.answer)
            lines.append(points or f"**{UNANSWERED}**")
        return "\n\n".join(lines) + "\n"


def fill_in(ledger: Ledger, name: str, path: Path, form: FormName) -> Form:
    require_choice("form", form, FormName)
    filed = ledger.filings.get(name)
    if filed:
        protocol, digest = load_protocol(ledger, filed), filed.entry.document
    elif path.is_file():
        draft = read_draft(ledger.root, path, ledger)
        protocol, digest = draft.protocol, layout.sha256(draft.content)
        filed = next((each for each in ledger.revisions[protocol.id] if each.entry.document == digest), None)
    else:
        remedy = suggest(name, ledger.filings) if ledger.filings else "Nothing is filed yet, so give the draft's path."
        raise InputError("unknown-protocol", f"`{name}` is no filed id, and no file.", remedy)
    first = ledger.runs.get(protocol.id) if filed else None
    standing = (standing_today(first) or first.close.standing) if first and first.close else None
    found = _answers(protocol, form, filed.entry.rationale if filed else None, standing)
    time = filed.entry.time if filed else None
    return Form(form=form, id=protocol.id, title=protocol.title, sha256=digest, filed=time, answers=found)


def _criteria(protocol: Protocol) -> list[str]:
    said = []
    for name, prediction in protocol.predictions.items():
        parts = [f"Prediction {name} holds if all of these pass: {_rules(prediction.criteria)}."]
        parts += [f"It is invalid unless: {_rules(prediction.requires)}."] if prediction.requires else []
        parts += [f"It is inconclusive if: {_rules(prediction.inconclusive_if)}."] if prediction.inconclusive_if else []
        parts += [f"It depends on {in_full(prediction.after)}."] if prediction.after else []
        parts += [f"A failure is read as: {_rules(prediction.alternatives)}."] if prediction.alternatives else []
        said.append(" ".join(parts))
    return said


def _rules(rules: dict[str, str]) -> str:
    return "; ".join(f"({name}) {rule}" for name, rule in rules.items())


def _answers(protocol: Protocol, form: FormName, rationale: str | None, standing: str | None) -> list[Answer]:
    hypotheses = [f"Prediction {name}: {each.claim}" for name, each in protocol.predictions.items()]
    analyses = [
        analysis(name, endpoint) + f" The unit of analysis is the {' by '.join(endpoint.unit)}." * bool(endpoint.unit)
        for name, endpoint in protocol.endpoints.items()
    ]
    known = [prose.FOREKNOWLEDGE[protocol.foreknowledge]]
    if protocol.acquire.reused_run:
        known = [f"The data existed at filing: they are the records of run {protocol.acquire.reused_run}."]
    known += [f"The first run's standing is {standing}: {prose.STANDINGS[standing]}."] if standing else []
    context = [f"Notes: {protocol.notes}"] if protocol.notes else []
    context += [f"This amends {protocol.amends.id}: {protocol.amends.reason}"] if protocol.amends else []
    reasons = [f"A rehearsal on simulated data is filed with the protocol (SHA-256 {rationale})."] if rationale else []
    source = source_of(protocol)
    kind = [source.study_type] if source.study_type else []
    if form == "aspredicted":
        questions = {
            "Type of study": kind,
            "1. Have any data been collected already?": known,
            "2. Main hypothesis": hypotheses,
            "3. Outcome variables and their measurement": [
                prose.variables(protocol),
                source.describe(protocol),
                prose.derived(protocol),
            ],
            "4. Conditions": [prose.conditions(protocol)],
            "5. Analyses": [*analyses, *_criteria(protocol)],
            "6. Outliers and exclusions": [prose.exclusions(protocol), prose.missing(protocol)],
            "7. Sample size": [prose.sample_size(protocol), prose.stopping(protocol), *reasons],
            "8. Anything else": context,
        }
        return [Answer("", question, answer) for question, answer in questions.items()]
    sections = {
        "Overview": {
            "Hypotheses": hypotheses,
            "Foreknowledge of the data": known,
            "How foreknowledge is managed": [],
        },
        "Design": {
            "Study type": kind,
            "Causal intent": [],
            "Blinding": [],
            "Design": [prose.conditions(protocol)],
            "Randomisation": ["Each trial's seed is derived from the filed protocol."] if source.runs_trials else [],
        },
        "Sampling": {
            "Collection procedure": [source.describe(protocol)] if not source.imported else [],
            "Sample size": [prose.sample_size(protocol)],
            "Sample size rationale": reasons,
            "Starting and stopping rules": [prose.stopping(protocol)],
        },
        "Variables": {
            "Manipulated variables": [
                f"Factor {name}: {in_full(levels)}." for name, levels in protocol.design.levels.items()
            ],
            "Measured variables": [prose.variables(protocol)],
            "Indices": [prose.derived(protocol)],
        },
        "Analysis": {
            "Statistical models": analyses,
            "Transformations": ["Only those written in the endpoints and the derived columns."],
            "Inference criteria": _criteria(protocol),
            "Inclusion and exclusion": [prose.exclusions(protocol)],
            "Missing data": [prose.missing(protocol)],
            "Other planned analyses": [],
        },
        "Other": {"Further context": context},
    }
    return [Answer(section, *pair) for section, questions in sections.items() for pair in questions.items()]
