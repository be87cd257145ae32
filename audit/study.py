"""The Python API: one method per command. Each loads only what it uses."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from audit.options import require_choice
from audit.store.layout import find_study

if TYPE_CHECKING:
    from audit.corrections.listing import Errata
    from audit.demo import Demo
    from audit.display.table import Format, Table
    from audit.formats.cells import Notation
    from audit.formats.frames import Frame
    from audit.privacy.erasing import Erased
    from audit.rehearsal.summary import RehearsalSummary
    from audit.report.bundle import Bundled
    from audit.report.failures import FailureLedger
    from audit.report.forms import Form, FormName
    from audit.report.page.writing import Reported
    from audit.report.paper import Style, TableKind
    from audit.report.story import Story
    from audit.report.values import Language
    from audit.runner.sitting import Observer
    from audit.scale.explaining import Explanation
    from audit.scale.forecast import Forecast
    from audit.scale.retrodiction import Brief
    from audit.seals.sealing import Sealed
    from audit.steps.describing import Described
    from audit.steps.filing import Checked, Receipt
    from audit.steps.importing import Imported
    from audit.steps.noting import Noted
    from audit.steps.reading import Records
    from audit.steps.repairing import Repaired
    from audit.steps.replaying import Replayed
    from audit.steps.starting import Drafted, Started, Template
    from audit.steps.status import RunStatus, Status
    from audit.steps.verdicts import Verdicts
    from audit.store.entries import NoteKind
    from audit.store.ledger import Ledger
    from audit.tryouts.outcome import TryoutResult
    from audit.verify.checksums.manifest import ManifestCheck
    from audit.verify.verifying import Verification
    from audit.verify.witnessing import Checkpoint, Witnessed

File = str | Path
DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]


def _notation(**options: Any) -> Notation:
    from audit.formats.cells import Notation

    require_choice("decimal", options.get("decimal"), DecimalMark)
    require_choice("dates", options.get("dates"), DateOrder)
    return Notation(**options)


class Study:
    """The study that holds a folder, or the folder itself if none does.

    A relative file is looked for in the current folder if that is inside the study, and otherwise in the study.
    Methods raise `InputError`, `RefusalError` or `BrokenOffError`, and print nothing.
    """

    def __init__(self, folder: File = ".", *, search: bool = True) -> None:
        self.root = find_study(Path(folder)) if search else Path(folder).resolve()

    def __repr__(self) -> str:
        return f"Study({str(self.root)!r})"

    def _path(self, file: File) -> Path:
        return self._new(file) if self._new(file).exists() else Path(file)

    def _optional(self, file: File | None) -> Path | None:
        return self._path(file) if file else None

    def _new(self, file: File) -> Path:
        return Path(file) if Path.cwd().resolve().is_relative_to(self.root) else self.root / file

    def _ledger(self, *, verified_next: bool = False) -> Ledger:
        from audit.steps.reverted import require_nothing_reverted
        from audit.store.ledger import Ledger

        ledger = Ledger.read(self.root).sound()
        if not verified_next:
            require_nothing_reverted(self.root)
        return ledger

    def init(self, example: str | None = None) -> Started:
        """Make the study, and a git repository if there is none."""
        from audit.steps.starting import start_study

        return start_study(self.root, example)

    def new(
        self, protocol: str, *, template: Template = "simulation", like: File | None = None, **notation: Any
    ) -> Drafted:
        """Write a draft and its code from a commented template, or a draft with the columns of the file `like`.

        That file takes the options of `import_`.
        """
        from audit.steps.starting import new_protocol

        pilot = (self._path(like), _notation(**notation)) if like else None
        return new_protocol(self.root, protocol, template, pilot)

    def check(self, file: File, *, prompts: int = 0) -> Checked:
        """Validate a draft, and draw `prompts` of a probe's prompts. Nothing is recorded."""
        from audit.steps.filing import check_draft

        return check_draft(self.root, self._path(file), prompts)

    def try_(
        self, file: File, *data: File, limit: int | None = None, observer: Observer | None = None, **notation: Any
    ) -> TryoutResult:
        """Test a draft on `limit` trials, or blind on data files, which take the options of `import_`."""
        from audit.tryouts.trying import try_draft

        return try_draft(self.root, self._path(file), [*map(self._path, data)], limit, _notation(**notation), observer)

    def rehearse(
        self,
        file: File,
        scenarios: File | None = None,
        runs: int | None = None,
        power: float | None = None,
        seed: int = 0,
        observer: Observer | None = None,
    ) -> RehearsalSummary:
        """Simulate a draft in imagined worlds. Nothing is acquired or recorded."""
        from audit.rehearsal.rehearsing import rehearse

        return rehearse(self.root, self._path(file), self._optional(scenarios), runs, power, seed, observer)

    def checklist(self, code: str | None = None, *, name: str = "scale-v1") -> Explanation:
        from audit.scale.explaining import explain_checklist

        return explain_checklist(self.root, name, code)

    def forecast(
        self, file: File, *, at: float | None = None, sizes: Sequence[float] = (), plot: File | None = None
    ) -> Forecast:
        """Compute a draft's path table over the population size, and save a figure as `plot`."""
        from audit.scale.forecast import forecast

        result = forecast(self.root, self._path(file), at, sizes)
        if plot:
            from audit.scale.forecast_plot import save_forecast

            save_forecast(result, self._new(plot))
        return result

    def brief(self, file: File, *, methods: File | None = None) -> Brief:
        """A protocol's methods with its results masked, for a retrodiction."""
        from audit.scale.retrodiction import write_brief

        return write_brief(self.root, self._path(file), self._optional(methods))

    def contamination(self, about: str, statement: str, *, recognised: bool, brief: File | None = None) -> Noted:
        """Record a blind auditor's statement. If they recognised the model, it voids the case."""
        from audit.scale.retrodiction import record_contamination

        return record_contamination(self.root, about, statement, recognised, self._optional(brief))

    def seal(
        self, name: str, file: File, *, looks: int = 1, holdout: float | None = None, by: str | None = None
    ) -> Sealed:
        """Let only `looks` protocols read a file; or split it, whole groups of `by` at a time, and seal one share."""
        from audit.seals.sealing import seal

        return seal(self.root, name, self._path(file), looks=looks, holdout=holdout, by=by)

    def file(self, file: File, *, amend: str | None = None, rationale: File | None = None) -> Receipt:
        """Freeze a protocol and commit it. `amend` is the reason for a new revision."""
        from audit.steps.filing import file_protocol

        return file_protocol(self.root, self._path(file), amend, self._optional(rationale))

    def run(
        self,
        protocol: str,
        *,
        workers: int | None = None,
        as_filed: bool = False,
        again: str | None = None,
        scheduler: str | None = None,
        devices: Sequence[int | str] = (),
        observer: Observer | None = None,
    ) -> RunStatus:
        """Acquire a filed protocol's data, or resume. `again` is the reason for a repeat."""
        from audit.steps.running import run_protocol

        return run_protocol(
            self.root,
            protocol,
            workers=workers,
            as_filed=as_filed,
            again=again,
            scheduler=scheduler,
            devices=tuple(map(str, devices)),
            observer=observer,
        )

    def import_(
        self,
        protocol: str,
        *files: File | Frame,
        deviation: str | None = None,
        again: str | None = None,
        encoding: str = "utf-8",
        sheet: str | None = None,
        decimal: DecimalMark | None = None,
        dates: DateOrder | None = None,
        observer: Observer | None = None,
    ) -> Imported:
        """Take in data gathered elsewhere: files, folders, or data frames of pandas or polars."""
        from audit.formats.frames import is_frame
        from audit.steps.importing import import_files

        inputs = [file if is_frame(file) else self._path(file) for file in files]
        notation = _notation(encoding=encoding, sheet=sheet, decimal=decimal, dates=dates)
        return import_files(self.root, protocol, inputs, notation, deviation=deviation, again=again, observer=observer)

    def abandon(self, run: str, reason: str) -> RunStatus:
        """Close an unfinished run. Its records stay."""
        from audit.steps.closing import abandon

        return abandon(self.root, run, reason)

    def erase(self, run: str, *, where: str, reason: str) -> Erased:
        """Remove the records that meet `where` from a `hashed` run, and from every run that reused it."""
        from audit.privacy.erasing import erase

        return erase(self.root, run, where, reason)

    def adjudicate(self, run: str) -> Verdicts:
        """Record a run's verdicts, or return those in force, recording any correction."""
        from audit.steps.adjudicating import adjudicate

        return adjudicate(self.root, run)

    def note(
        self,
        about: str,
        text: str,
        *,
        kind: NoteKind = "followed",
        prediction: str | None = None,
        criterion: str | None = None,
        codes: Sequence[str] = (),
        fields: Mapping[str, str] | None = None,
    ) -> Noted:
        """Append a note on a run or a protocol. A deviation's `fields` are type, reason, original and effect."""
        from audit.steps.noting import add_note

        return add_note(
            self.root, about, text, kind=kind, prediction=prediction, criterion=criterion, codes=codes, fields=fields
        )

    def describe(
        self,
        *,
        title: str | None = None,
        summary: str | None = None,
        labels: Mapping[str, Mapping[str, str]] | None = None,
    ) -> Described:
        """Record what heads the report. `labels` are by protocol, for names that its filing left bare."""
        from audit.steps.describing import describe

        return describe(self.root, title, summary, labels or {})

    def status(self) -> Status:
        from audit.steps.status import status

        return status(self.root)

    def log(self, protocol: str | None = None) -> Story:
        from audit.report.story import story

        return story(self._ledger(), protocol)

    def failures(self) -> FailureLedger:
        from audit.report.failures import failure_ledger

        return failure_ledger(self._ledger())

    def errata(self) -> Errata:
        """The corrections to this tool and its plug-ins, and the verdicts here that each touches."""
        from audit.corrections.listing import list_errata

        return list_errata(self._ledger())

    def records(self, run: str) -> Records:
        from audit.steps.reading import Records

        return Records(self.root, run)

    def report(
        self,
        output: File = "report.html",
        *,
        title: str | None = None,
        plots: File | None = None,
        plot_format: Literal["svg", "pdf", "png"] = "svg",
        checkpoint: File | None = None,
        roots: Sequence[File] = (),
    ) -> Reported:
        """Write the study as one HTML page, and each plot into the folder `plots`."""
        from audit.report.page.writing import recheck, write_report

        ledger = self._ledger(verified_next=True)
        verification = recheck(ledger, self._optional(checkpoint), [*map(self._path, roots)])
        return write_report(
            ledger, verification, self._new(output), title, self._new(plots) if plots else None, plot_format
        )

    def table(
        self, kind: TableKind, *, run: str | None = None, endpoint: str | None = None, style: Style = "plain"
    ) -> Table:
        from audit.report.paper import table

        return table(self._ledger(), kind, run, endpoint, style)

    def macros(self, run: str | None = None, *, format: Language = "latex") -> str:
        """Every value by name, for LaTeX, Quarto or R Markdown."""
        from audit.report.values import macros

        return macros(self._ledger(), run, format)

    def methods(self, run: str | None = None, *, format: Format | None = None, style: Style = "plain") -> str:
        """A methods paragraph for each run."""
        from audit.report.paper import methods

        return methods(self._ledger(), run, format, style)

    def export(self, protocol: File, *, form: FormName = "aspredicted") -> Form:
        """A filed protocol or a draft, as a registry's form."""
        from audit.report.forms import fill_in

        return fill_in(self._ledger(), str(protocol), self._path(protocol), form)

    def bundle(self, output: File = "study.zip", *, identified: bool = False) -> Bundled:
        from audit.report.bundle import bundle

        return bundle(self._ledger(verified_next=True), self._new(output), identified=identified)

    def verify(
        self,
        *,
        checkpoint: File | None = None,
        roots: Sequence[File] = (),
        run: str | None = None,
        hashes_only: bool = False,
        strict: bool = False,
    ) -> Verification:
        """Check the study without running its code. `roots` are the timestamp authorities' certificates."""
        from audit.verify.verifying import verify

        return verify(
            self.root,
            checkpoint=self._optional(checkpoint),
            roots=[self._path(root) for root in roots],
            run=run,
            hashes_only=hashes_only,
            strict=strict,
        )

    def replay(
        self, run: str, *, sample: int | None = None, workers: int | None = None, observer: Observer | None = None
    ) -> Replayed:
        """Execute a run's frozen code again, and compare."""
        from audit.steps.replaying import replay

        return replay(self.root, run, sample=sample, workers=workers, observer=observer)

    def checkpoint(self) -> Checkpoint:
        from audit.verify.witnessing import checkpoint

        return checkpoint(self.root)

    def witness(self, url: str) -> Witnessed:
        """Send one hash to an RFC 3161 authority, and store its timestamp."""
        from audit.verify.witnessing import witness

        return witness(self.root, url)

    def manifest(self, folder: File) -> str:
        """Checksum lines for every file of a folder."""
        from audit.verify.checksums.manifest import make_manifest, manifest_bytes

        return manifest_bytes(make_manifest(self._path(folder))).decode(errors="surrogateescape")

    def check_manifest(self, manifest: File, *, base: File | None = None, extra: bool = False) -> ManifestCheck:
        """What `audit verify MANIFEST` does."""
        from audit.verify.checksums.manifest import check_manifest

        return check_manifest(self._path(manifest), base=self._optional(base), extra=extra)

    def repair(self) -> Repaired:
        from audit.steps.repairing import repair

        return repair(self.root)

    @staticmethod
    def schema() -> dict[str, Any]:
        from audit.protocol.schema import protocol_schema

        return protocol_schema()

    @staticmethod
    def demo(folder: File | None = None, *, show: Callable[[str, Any], None] | None = None) -> Demo:
        """Take the demonstration's protocols through every step, in a new study."""
        from audit.demo import demonstrate

        return demonstrate(Path(folder) if folder else None, show)
