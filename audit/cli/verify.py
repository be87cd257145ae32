from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from audit.cli.common import existing_file, json_option, print_json, say, say_next
from audit.display.text import counted
from audit.errors import Problem
from audit.store.layout import is_study

if TYPE_CHECKING:
    from audit.verify.checksums.manifest import ManifestCheck
    from audit.verify.verifying import Verification

_MOST_SHOWN = 50
_folder = click.Path(exists=True, file_okay=False, path_type=Path)


def _say_faults(faults: list[Problem], indent: int) -> None:
    shown = faults[:_MOST_SHOWN]
    for fault, following in zip(shown, [*shown[1:], None], strict=False):
        say(f"{fault.place}: {fault.problem} [{fault.code}]", indent=indent)
        if not following or following.remedy != fault.remedy:
            say(fault.remedy, indent=indent + 2)
    if len(faults) > len(shown):
        say(f"And {len(faults) - len(shown):,} more; --json lists them all.", indent=indent)


def say_verification(found: "Verification") -> None:
    for name, section in found.sections.items():
        say(f"{name}: {section.summary}".removesuffix(": "), mark=section.status, width=13)
        _say_faults(section.faults, 2)
        for part in section.unchecked[:_MOST_SHOWN]:
            say(f"Not checked: {part}", indent=13)
        for part in section.corrected:
            say(f"Corrected: {part}", indent=13)
        for part in section.caveats[:_MOST_SHOWN]:
            say(f"Caveat: {part}", indent=13)
    for filing in found.witnessed:
        before = f", before the ledger started {', '.join(filing.before)}" if filing.before else ""
        after = f"; not witnessed before {', '.join(filing.after)}" if filing.after else ""
        say(f"{filing.protocol} was filed by {filing.time}{before}{after}.", indent=13)
    for order in found.beacons:
        say(str(order), indent=13)
    if not found.ok:
        say(
            f"{counted(len(found.faults), 'fault')} found." if found.faults else "--strict needs every section checked."
        )


def _say_manifest(found: "ManifestCheck") -> None:
    _say_faults(found.faults, 0)
    faults = f", with {counted(len(found.faults), 'fault')}" if found.faults else ""
    say(f"{found.matched:,} of {counted(found.listed, 'file')} match{faults}.", mark="passed" if found.ok else "failed")
    for part in found.unchecked:
        say(part)
    if {"md5", "sha1"} & set(found.algorithms):
        say("MD5 and SHA-1 show accidents, but can be forged.", err=True)


def _verify_study(target: Path | None, options: dict[str, Any]) -> "Verification":
    from audit.study import Study

    with ExitStack() as stack:
        if target and not target.is_dir():
            from audit.verify.archive import unpacked_study

            target = stack.enter_context(unpacked_study(target))
        return Study(target or ".").verify(**options)


@click.command()
@click.argument("target", metavar="[MANIFEST]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--checkpoint", type=existing_file, help="Check that the ledger extends this checkpoint.")
@click.option("--roots", type=existing_file, multiple=True, help="Trusted timestamp authorities, as PEM.")
@click.option("--run", metavar="RUN", help="Recompute only this run's verdicts, and those that it rests on.")
@click.option("--hashes-only", is_flag=True, help="Leave out git history and verdicts.")
@click.option("--strict", is_flag=True, help="Fail on anything that was not checked.")
@click.option("--base", type=_folder, help="The folder that a manifest's paths start from.")
@click.option("--extra", is_flag=True, help="Fail on files that a manifest does not list.")
@json_option
def command(
    target: Path | None,
    checkpoint: Path | None,
    roots: tuple[Path, ...],
    run: str | None,
    hashes_only: bool,
    strict: bool,
    base: Path | None,
    extra: bool,
    as_json: bool,
) -> None:
    """Check the study without running its code, or check any checksum file.

    In place of a checksum file, a study's folder or zip archive, or a BagIt folder, can be named.

    \b
    Example:
      audit verify --checkpoint email.txt
      audit verify release/SHA256SUMS
    """
    found: Verification | ManifestCheck
    is_bag = target and (target / "bagit.txt").is_file() and not is_study(target)
    if target and (is_bag or (not target.is_dir() and target.suffix.lower() != ".zip")):
        if checkpoint or roots or run:
            raise click.UsageError("--checkpoint, --roots and --run check a study, not a checksum file.")
        from audit.verify.checksums.bagit import check_bag
        from audit.verify.checksums.manifest import check_manifest

        found = check_bag(target) if is_bag else check_manifest(target, base=base, extra=extra)
        found.ok = found.ok and not (strict and found.unchecked)
        print_json(found) if as_json else _say_manifest(found)
    else:
        if base or extra:
            raise click.UsageError("--base and --extra need a checksum file.")
        if run and hashes_only:
            raise click.UsageError("--run picks the verdicts to recompute, and --hashes-only recomputes none.")
        witnesses = {"checkpoint": checkpoint and checkpoint.absolute(), "roots": [root.absolute() for root in roots]}
        found = _verify_study(target, {**witnesses, "run": run, "hashes_only": hashes_only, "strict": strict})
        print_json(found) if as_json else say_verification(found)
        if found.ok and not as_json:
            say_next("audit report to read the study, or audit replay RUN to execute a run again")
    if not found.ok:
        raise click.exceptions.Exit(1)
