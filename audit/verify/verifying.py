"""Checking a study without trusting it: nothing is written, and none of its code is run."""

from collections.abc import Sequence
from pathlib import Path

from audit.beacon.order import BeaconOrder, orders
from audit.display.table import Table, Tabular
from audit.errors import InputError, Problem
from audit.store import layout
from audit.store.ledger import Ledger, Run
from audit.verify.files import check_hashes
from audit.verify.rules import check_graph
from audit.verify.section import Section
from audit.verify.witnesses import WitnessedFiling, Witnesses

_TRIES = 3


class Verification(Tabular, kw_only=True):
    ok: bool
    hashes: Section
    graph: Section
    history: Section
    verdicts: Section
    witnesses: Section
    witnessed: list[WitnessedFiling] = []
    beacons: list[BeaconOrder] = []

    @property
    def sections(self) -> dict[str, Section]:
        return {name: getattr(self, name) for name in ("hashes", "graph", "history", "verdicts", "witnesses")}

    @property
    def faults(self) -> list[Problem]:
        return [fault for section in self.sections.values() for fault in section.faults]

    def table(self) -> Table:
        rows = [
            [
                name,
                section.status,
                " ".join([section.summary, *map(str, section.faults), *section.unchecked, *section.corrected]),
            ]
            for name, section in self.sections.items()
        ]
        return Table("Verification", ["Section", "Status", "Findings"], rows)


def verify(
    root: Path,
    *,
    checkpoint: Path | None = None,
    roots: Sequence[Path] = (),
    run: str | None = None,
    hashes_only: bool = False,
    strict: bool = False,
    ledger: Ledger | None = None,
) -> Verification:
    """`checkpoint` is a file that holds checkpoints or a timestamp. `roots` are PEM files of trusted authorities.

    With `run`, no other run's verdicts are recomputed, but for those that it rests on. The other checks stay whole.
    A `ledger` that has just been read is used, and then knows what was recomputed.
    """
    for _ in range(_TRIES):
        before, given = _last_write(root), ledger is not None
        found = _verify(ledger or Ledger.read(root), checkpoint, roots, run, hashes_only)
        ledger = None
        # Verifying takes no lock, so another command may have written between two of its reads.
        if found.ok or (_last_write(root) == before and not given):
            break
    if strict and any(section.status == "not checked" for section in found.sections.values()):
        # What the caller asked to leave out is no failure.
        asked = ["hashes", "graph", *(["witnesses"] if checkpoint or roots else [])] if hashes_only else found.sections
        found.ok = found.ok and all(found.sections[name].status != "not checked" for name in asked)
    return found


def _with_its_sources(run: Run) -> set[str]:
    return {run.name}.union(*map(_with_its_sources, run.sources))


def _last_write(root: Path) -> tuple[int, bool]:
    manifest = layout.plain_file(root, layout.HASHES)
    return manifest.stat().st_mtime_ns if manifest else 0, (root / layout.PENDING).exists()


def _verify(
    ledger: Ledger, checkpoint: Path | None, roots: Sequence[Path], run: str | None, hashes_only: bool
) -> Verification:
    root = ledger.root
    only = _with_its_sources(ledger.run(run)) if run and not ledger.faults else None
    hashes, graph = check_hashes(ledger), check_graph(ledger)
    history = verdicts = witnesses = Section.skipped("Only hashes were asked for.")
    damaged = {fault.file for fault in hashes.faults}
    witnessed = Witnesses(ledger, roots)
    if checkpoint or roots or not hashes_only:
        witnesses = witnessed.check(checkpoint)
    if not hashes_only:
        from audit.verify.commits import check_history

        history = check_history(ledger, damaged)
    if not (ledger.entries or ledger.faults or history.faults or witnesses.faults or (root / layout.HASHES).exists()):
        raise InputError("no-study", f"{root} holds no ledger.", "Run this in a study, or name a checksum file.")
    if not hashes_only:
        from audit.verify.verdicts import check_verdicts

        verdicts = check_verdicts(ledger, damaged, only)
    ok = not any(section.faults for section in (hashes, graph, history, verdicts, witnesses))
    return Verification(
        ok=ok,
        hashes=hashes,
        graph=graph,
        history=history,
        verdicts=verdicts,
        witnesses=witnesses,
        witnessed=witnessed.filings(),
        beacons=orders(ledger, witnessed.existed_by, sound=ok),
    )
