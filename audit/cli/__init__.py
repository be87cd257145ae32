"""The `audit` command. Each subcommand's module is loaded only when it is used."""

import os
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

SECTIONS = {
    "Plan": {
        "init": "Make a study, empty or from an example.",
        "new": "Start a protocol from a template.",
        "check": "Find every problem in a draft.",
        "try": "Test a draft on a few trials, or blind on data.",
        "rehearse": "See what a draft would say of simulated data.",
        "forecast": "Compute a draft's path table over N.",
        "checklist": "Explain the scale audit's codes.",
        "schema": "Print the protocol's JSON Schema.",
    },
    "Do": {
        "seal": "Limit how many protocols may read a test set.",
        "file": "Freeze a protocol and its code, and commit.",
        "run": "Acquire a filed protocol's data, or resume.",
        "import": "Take in data gathered elsewhere.",
        "adjudicate": "Judge a run by its filed rules.",
        "abandon": "Close an unfinished run.",
        "erase": "Remove people from a hashed run.",
        "note": "Add an explanation, deviation or void.",
        "describe": "Give the study a title and a summary.",
        "contamination": "Record a blind auditor's statement.",
    },
    "Read": {
        "status": "Show where each protocol stands.",
        "log": "Tell the story of the study.",
        "failures": "Print the failure ledger.",
        "errata": "List corrections, and the verdicts that they touch.",
        "records": "Print a run's records.",
        "report": "Write the study as one HTML page.",
        "table": "Print tables, macros and methods for a paper.",
        "export": "Print a protocol as a registry form.",
        "brief": "Print a methods-only brief for a retrodiction.",
    },
    "Prove": {
        "verify": "Check the study, or any checksum file.",
        "replay": "Execute a run again and compare.",
        "checkpoint": "Print lines that commit to the whole ledger.",
        "witness": "Get a timestamp over the ledger.",
        "bundle": "Make a zip that verifies without git.",
        "manifest": "Write a checksum file for a folder.",
        "repair": "Rebuild HASHES.txt and protocols/.",
    },
    "Try": {"demo": "Run a real experiment in a scratch study."},
}
COMMANDS = [name for section in SECTIONS.values() for name in section]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            from audit.errors import suggest

            ctx.fail(f"There is no command `{cmd_name}`. {suggest(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"audit.cli.{cmd_name}{'_' * iskeyword(cmd_name)}").command
        command.name = cmd_name
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(13), summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from audit.cli.common import reporting_errors

        with reporting_errors(ctx):
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="prereg-audit", prog_name="audit")
@click.option("-C", "folder", type=click.Path(exists=True, file_okay=False), help="Work in this folder.")
def main(folder: str | None) -> None:
    """File predictions in git, then let the filed rules judge them.

    \b
    Example:
      audit file coin.yaml
      audit run coin
      audit adjudicate --run coin
    """
    if folder:
        os.chdir(folder)
