"""What a draft's standing will be, where that shows before anything is spent. This loads nothing heavy."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from audit.privacy.key import as_recorded
from audit.protocol.base import Finding
from audit.protocol.design import Design
from audit.protocol.model import Protocol
from audit.sources.contract import source_of
from audit.standing.plans import Kinship, Plan, line_of, plan_of, recipe_of, roles_of
from audit.standing.tried import beyond_the_free_share, shown_by_tryouts
from audit.steps.loading import load_protocol
from audit.store import layout
from audit.store.git import Repository
from audit.store.ledger import Ledger, Run

_CODE = "will-be-post-hoc"
_TABLES = (".csv", ".tsv", ".jsonl", ".json")


def foreseen(ledger: Ledger, protocol: Protocol, pins: Mapping[str, bytes], inputs: Sequence[str]) -> list[Finding]:
    """At most one warning."""
    if not source_of(protocol).runs_trials:
        return []
    found = next(_causes(ledger, protocol, pins, inputs), None)
    return [Finding(("acquire",), *found, warning=True)] if found else []


def _causes(
    ledger: Ledger, protocol: Protocol, pins: Mapping[str, bytes], inputs: Sequence[str]
) -> Iterator[tuple[str, str, str]]:
    runs = [run for run in ledger.runs.values() if run.protocol != protocol.id and run.latest and run.latest.records]
    if runs or ledger.tryouts:
        hashed = {path: layout.file_sha256(ledger.root / path) for path in inputs}
        yield from _data_again(ledger, runs, hashed | {path: layout.sha256(content) for path, content in pins.items()})
        fixed = protocol.design.seed if isinstance(protocol.design.seed, int) else None
        plan = Plan(protocol.id, recipe_of(protocol, pins, hashed), fixed)
        amended = ledger.filings.get(protocol.amends.id) if protocol.amends else None
        line = {protocol.id, *(line_of(ledger, amended.entry) if amended else ())}
        yield from _trials_again(runs, protocol.design, plan, line)
        shown = shown_by_tryouts(ledger, None, protocol.design, plan, line)
        shown = [each for each in shown if each.inputs == set(hashed.values())]
        if plan.recipe.ignores_seed and beyond_the_free_share(shown, protocol.design):
            problem = "Tryouts have shown over a tenth of these trials, and no seed changes them."
            yield _CODE, f"{problem} If they come out the same, the run will be post-hoc.", "Use new cells or items."
    if source_of(protocol).is_deterministic(protocol, pins):
        yield from _outcomes_in_a_file(ledger.root, protocol, [*pins, *inputs])


def _data_again(ledger: Ledger, runs: Sequence[Run], digests: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    taken = {digest: run for run in runs if run.latest for digest in run.latest.sources}
    repository = Repository.find(ledger.root) if taken and digests else None
    recorded = as_recorded(repository, list(digests.values()), taken) if repository else digests.values()
    for path, digest in zip(digests, recorded, strict=True):
        if digest in taken:
            problem = f"`{path}` holds the data of run {taken[digest].name}. Trials that return them are post-hoc."
            yield _CODE, problem, f"To analyse them again, use `acquire: {{reuse: {taken[digest].name}}}`."


def _trials_again(runs: Sequence[Run], design: Design, plan: Plan, line: set[str]) -> Iterator[tuple[str, str, str]]:
    for run in runs if plan.recipe.ignores_seed or plan.seed is not None else ():
        theirs = plan_of(run) if plan.recipe.ignores_seed or run.start.seed == plan.seed else None
        if not (theirs and (kinship := Kinship.of(plan, theirs, line)).related):
            continue
        if (kinship.ignore_seeds or kinship.same_seeds) and _meet(design, load_protocol(run.ledger, run.filed).design):
            why = "and no seed changes them" if kinship.ignore_seeds else "on the same seeds"
            unless = "" if kinship.same_code else ", unless your changes alter the results"
            problem = f"Run {run.name} has some of these trials, {why}. This run will be post-hoc{unless}."
            fresh = "new cells or items" if kinship.ignore_seeds else "another `design.seed`"
            yield _CODE, problem, f"For fresh data use {fresh}. For the old, use `acquire: {{reuse: {run.name}}}`."


def _meet(ours: Design, theirs: Design) -> bool:
    """Only the records can tell whether two different selections of items overlap."""
    labels = [design.items and design.items.found and design.items.found.labels for design in (ours, theirs)]
    if all(labels) and labels[0] != labels[1]:
        return False
    names = [name for name in ours.names if name in theirs.names]
    cells = {tuple(cell[name] for name in names) for cell in theirs.cells}
    return any(tuple(cell[name] for name in names) in cells for cell in ours.cells)


def _outcomes_in_a_file(root: Path, protocol: Protocol, paths: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    for path in [path for path in paths if path.endswith(_TABLES)][:20]:
        with (root / path).open("rb") as stream:
            header = set(re.findall(r"\w+", stream.readline(1 << 14).decode(errors="replace")))
        if measure := next((names for names in roles_of(protocol).measures if header.issuperset(names)), None):
            problem = f"`{path}` already has `{measure[0]}`. If the trials only return it, the run stands as an import."
            yield "old-data", problem, "Data that exist are better taken in with `acquire: external`."
