"""Verdicts: everything that an entry derives from frozen bytes and records is derived again. No study code runs."""

from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager

from audit.beacon.checks import draw_breaches, seed_breaches
from audit.corrections.components import UnavailableError
from audit.corrections.in_force import predictions_in_force
from audit.corrections.old_looks import NeedsStudyCodeError
from audit.corrections.reviewing import review
from audit.display.text import counted
from audit.errors import AuditError, Breach, Problem
from audit.privacy.checks import erasure_gaps, erasure_summary
from audit.protocol.model import Protocol
from audit.standing.today import standing_caveats
from audit.store import gate, hashes, layout
from audit.store.entries import Entry
from audit.store.ledger import Ledger, Run
from audit.verify.filings import as_of, checked_protocol
from audit.verify.rules import NOT_OURS
from audit.verify.runs import close_breaches
from audit.verify.section import Section


def check_verdicts(ledger: Ledger, damaged: Set[str | None], only: Set[str] | None = None) -> Section:
    """`damaged` names the files that do not have their hashes. They are not read. `only` names runs."""
    if ledger.faults:
        return Section.skipped("Entries are damaged.")
    return _Recomputation(ledger, damaged).section(only)


class _Recomputation:
    def __init__(self, ledger: Ledger, damaged: Set[str | None]) -> None:
        self._ledger = ledger
        self._damaged = damaged
        self._faults: list[Problem] = []
        self._unchecked: list[str] = []
        self._corrected: list[str] = []
        self._caveats: list[str] = []
        self._recomputed: list[str] = []
        self._verdicts = self._custom = 0

    def section(self, only: Set[str] | None) -> Section:
        ledger = self._ledger
        for name, revisions in list(ledger.revisions.items()):
            runs = [run for run in ledger.runs_of(name) if only is None or run.name in only]
            for filed in revisions if runs or only is None else ():
                if self._uses_damaged([filed.entry]):
                    self._unchecked.append(f"Protocol {name}, since its frozen files are damaged.")
                    continue
                with self._blaming(filed.digest):
                    protocol, defaults = checked_protocol(ledger, filed)
                    self._add(filed.digest, draw_breaches(ledger, filed, protocol))
                    self._caveats += [f"{name}: {caveat}" for caveat in defaults]
                    for run in runs:
                        if run.filed.digest == filed.digest:
                            self._check_run(run, protocol)
        summary = f"{counted(self._verdicts, 'verdict')} recomputed" + (
            f", of {', '.join(sorted(only))} only" if only else ""
        )
        if self._custom:
            summary += f"; custom endpoints of {counted(self._custom, 'run')} taken as recorded (see `audit replay`)"
        section = Section.of(summary, self._faults, self._unchecked)
        section.corrected, section.caveats, section.recomputed = self._corrected, self._caveats, self._recomputed
        if section.status == "passed" and self._corrected:
            section.status = "corrected"
        return section

    @contextmanager
    def _blaming(self, digest: str) -> Iterator[None]:
        """A stranger's entries and records can break any step in any way, and that is a finding about them."""
        try:
            yield
        except UnavailableError as error:
            self._unchecked.append(f"{error.problem} {error.remedy}")
        except AuditError as error:
            self._add(digest, [(error.code, " ".join([error.problem, *map(str, error.problems[:1])]))])
        except Exception as error:
            self._add(digest, [("not-recomputable", f"It cannot be recomputed: {error!r:.200}.")])

    def _add(self, digest: str, breaches: Iterable[Breach]) -> None:
        for breach in breaches:
            self._faults.append(Problem(*breach, NOT_OURS, layout.entry_path(digest)))

    def _uses_damaged(self, entries: Iterable[Entry | None]) -> bool:
        named = (digest for entry in entries if entry for digest in hashes.objects_of(entry))
        return any(layout.object_path(digest) in self._damaged for digest in named)

    def _check_run(self, run: Run, protocol: Protocol) -> None:
        with self._blaming(run.digest):
            self._add(run.digest, self._start_breaches(run, protocol))
        if not (run.close and run.close_digest):
            return
        inherited = run.origin and run.origin.close and run.origin.close.hashed
        if run.close.hashed and not (protocol.hashed or run.too_large or inherited):
            problem = f"Run {run.name} keeps its records out of git, and its filing does not say so."
            self._add(run.close_digest, [("records-withheld", problem)])
        files = [f"{run.path}/{name}" for name in run.close.files]
        in_folder = run.close.files.keys() - set(run.outdated)
        absent = not all(layout.plain_file(self._ledger.root, f"{run.path}/{name}") for name in in_folder)
        damaged = self._uses_damaged([run.close, run.adjudication, run.last_judged])
        if absent or damaged or not self._damaged.isdisjoint(files):
            self._unchecked.append(f"Run {run.name}, since its files are {'not here' if absent else 'damaged'}.")
            return
        self._unchecked += erasure_gaps(run)
        if run.erasures:
            self._corrected.append(erasure_summary(run))
        with self._blaming(run.close_digest):
            try:
                self._add(run.close_digest, close_breaches(self._ledger, run, run.close, protocol))
            except NeedsStudyCodeError:
                self._unchecked.append(f"The looks of run {run.name}, since they call a custom endpoint.")
            self._caveats += [f"{run.name}: {caveat}" for caveat in standing_caveats(run)]
        if run.adjudication_digest:
            with self._blaming(run.adjudication_digest):
                self._add(run.adjudication_digest, self._verdict_breaches(run, protocol))

    def _start_breaches(self, run: Run, protocol: Protocol) -> Iterator[Breach]:
        if run.filed.entry.beacon:
            yield from seed_breaches(run)
        elif run.start.seed != protocol.root_seed:
            yield "wrong-seed", f"Run {run.name} has the seed {run.start.seed}, and its filing {protocol.root_seed}."
        for needed, prediction in protocol.stopping.stages:
            gate.require_stage(protocol.id, needed, prediction, as_of(self._ledger, run.digest).runs_of(needed))

    def _verdict_breaches(self, run: Run, protocol: Protocol) -> Iterator[Breach]:
        assert run.adjudication is not None
        # Whatever reads this ledger next sees this review, and not one that was kept.
        run.review = found = review(run, protocol)
        self._recomputed.append(run.name)
        self._verdicts += len(protocol.predictions)
        self._custom += bool(run.adjudication.custom or run.adjudication.private)
        if found.unexplained:
            more = f" There are {len(found.unexplained):,} differences in all." if found.unexplained[1:] else ""
            yield "verdict-differs", f"{found.unexplained[0]}.{more}"
            return
        changed = {name: each for name, each in predictions_in_force(run).items() if each.other_verdict}
        for name, each in changed.items():
            self._corrected.append(
                f"{run.name} / {name} is {each.verdict}, {each.other_verdict} ({', '.join(each.errata) or 'erasure'})."
            )
        if found.errata and not changed:
            self._corrected.append(f"Figures of {run.name}, and none of its verdicts ({', '.join(found.errata)}).")
        for caveat in dict.fromkeys(caveat for own in found.caveats.values() for caveat in own):
            names = ", ".join(name for name, own in found.caveats.items() if caveat in own)
            self._caveats.append(f"{run.name} / {names}: {caveat}")
