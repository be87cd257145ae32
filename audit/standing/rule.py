"""A run's standing. Records that were known before the filing never get a clean one, however they come back."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from audit.errors import AuditError
from audit.protocol.model import Protocol
from audit.sources.contract import source_of
from audit.standing.old_files import OldFile, old_files
from audit.standing.plans import Kinship, line_of, plan_of, roles_of
from audit.standing.tried import FREE_SHARE, beyond_the_free_share, shown_by_tryouts
from audit.steps.loading import load_protocol
from audit.store.entries import Close, Progress, Standing
from audit.store.ledger import Run

if TYPE_CHECKING:
    from audit.standing.sheets import Sheet


class Derived(NamedTuple):
    standing: Standing
    repeats: str | None  # the start of the earlier run with these records, or the tryout


def derive_standing(run: Run, protocol: Protocol, state: Progress, records: Path | None) -> Derived:
    """`state.sources` must hold the files that the trials handed back."""
    repeats = run.filed.entry.reuses or (state.records and next(_Search(run, protocol, state, records).repeats(), None))
    if repeats:
        return Derived("post-hoc", repeats)
    pinned = not set(state.sources).isdisjoint(run.filed.entry.pins.values())
    if protocol.foreknowledge == "seen" or state.known_to_git or (pinned and not protocol.imported):
        return Derived("retrospective", None)
    return Derived("declared" if protocol.imported or state.sources else "prospective", None)


def files_handed_back(run: Run, protocol: Protocol, records: Path | None) -> list[OldFile]:
    if not (records and source_of(protocol).runs_trials and (files := list(old_files(run)))):
        return []
    from audit.standing.handed_back import handed_back
    from audit.standing.shelf import sheet_of

    plan = plan_of(run)
    return handed_back(sheet_of(protocol, records), files, deterministic=bool(plan and plan.recipe.ignores_seed))


def derive_again(run: Run, protocol: Protocol, close: Close, records: Path | None) -> Derived:
    """For a closed run. An input may be gone by now, so the files that its entry names still count."""
    found = [file.digest for file in files_handed_back(run, protocol, records)]
    return derive_standing(run, protocol, msgspec.structs.replace(close, sources=[*close.sources, *found]), records)


class _Search:
    """NumPy loads only if there is something to compare with."""

    def __init__(self, run: Run, protocol: Protocol, state: Progress, records: Path | None) -> None:
        self._run, self._protocol, self._state, self._records = run, protocol, state, records
        self._ledger = run.ledger
        self._line = line_of(run.ledger, run.filed.entry)

    @cached_property
    def _sheet(self) -> "Sheet":
        from audit.standing.shelf import sheet_of

        return sheet_of(self._protocol, self._records)

    @cached_property
    def _questions(self) -> set[str]:
        return source_of(self._protocol).settled_questions(self._protocol, self._run.readable)

    def repeats(self) -> Iterator[str]:
        ledger, filed = self._ledger, self._run.filed.digest
        earlier = [other for other in ledger.started.values() if ledger.precedes(other.digest, filed)]
        earlier = [other for other in earlier if not other.close or other.close.records or other.erasures]
        if sources := set(self._state.sources):
            yield from (other.digest for other in earlier if other.latest and sources & {*other.latest.sources})
        if earlier:
            yield from self._same_questions(earlier)
            yield from self._same_values(earlier)
        if ledger.tryouts:
            yield from self._tried()

    def _same_questions(self, earlier: Sequence[Run]) -> Iterator[str]:
        run, ours = self._run, self._questions
        asked: set[str] = set()
        for other in (other for other in earlier if ours and other.filed.entry.source == run.filed.entry.source):
            try:
                protocol = load_protocol(self._ledger, other.filed)
                theirs = source_of(protocol).settled_questions(protocol, other.readable)
            except AuditError:
                continue
            asked |= (shared := ours & theirs)
            # Studies may share a control question or two.
            if len(asked) > FREE_SHARE * len(ours) or 2 * len(shared) > len(theirs):
                yield other.digest

    def _same_values(self, earlier: Sequence[Run]) -> Iterator[str]:
        from audit.standing.matching import share_data
        from audit.standing.same_trials import same_trials_agree
        from audit.standing.shelf import shelf_of

        shelf, ours = shelf_of(self._ledger), self._sheet
        # Where the questions are on record and were new, a few equal answers are no repeat.
        plan = None if self._questions else plan_of(self._run)
        others = shelf.shortlist(self._run, ours, earlier)
        recorded = self._ledger.started.get(getattr(self._state, "repeats", None) or "")
        for other in [*([recorded] if recorded in earlier else []), *others]:
            assert other is not None
            theirs, their_plan = shelf.sheet(other), plan_of(other)
            kinship = Kinship.of(plan, their_plan, self._line) if plan and their_plan else None
            if (kinship and same_trials_agree(ours, theirs, kinship)) or share_data(ours, theirs, len(others)):
                yield other.digest

    def _tried(self) -> Iterator[str]:
        design, plan = self._protocol.design, plan_of(self._run)
        items = set()
        if design.items and self._records and self._ledger.tryouts:
            with self._records.open("rb") as lines:
                items = {msgspec.json.decode(line).get("item") for line in lines if line.endswith(b"\n")}
        shown = shown_by_tryouts(self._ledger, self._run.filed.digest, design, plan, self._line, items) if plan else []
        if not (shown := beyond_the_free_share(shown, design)):
            return
        from audit.standing.matching import share_data
        from audit.standing.same_trials import same_trials_agree
        from audit.standing.shelf import read_sheet

        roles = roles_of(self._protocol)._replace(measures=())
        for each in reversed(shown):
            names = list(each.records[0]) if each.records else []
            theirs = read_sheet(msgspec.json.Encoder().encode_lines(each.records), names, roles)
            certain = each.kinship.same_code and each.kinship.ignore_seeds
            if certain or same_trials_agree(self._sheet, theirs, each.kinship) or share_data(self._sheet, theirs):
                yield each.entry
