from contextlib import closing

import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.cli.progress import ProgressBar
from audit.display.text import counted
from audit.steps.status import RunStatus


def say_closed(run: RunStatus) -> None:
    facts = [counted(run.records, "record"), *filter(None, [run.standing]), *run.labels]
    facts += [counted(run.failed_trials, "failed trial")] if run.failed_trials else []
    state = "ended outside its rule" if run.state == "outside-rule" else f"is {run.state}"
    say(f"Run {run.run} {state}: {', '.join(facts)}.")
    if run.reason:
        say(run.reason)


@click.command()
@click.argument("protocol", metavar="ID")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes to use. Default: as many as pay.")
@click.option("--devices", metavar="0,1", default="", help="A worker for each, as its CUDA_VISIBLE_DEVICES.")
@click.option("--as-filed", is_flag=True, help="Run the frozen code, though the working copy has changed.")
@click.option("--again", metavar="REASON", help="Repeat with new seeds. The first run still counts.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the trials on this dask.distributed scheduler.")
@json_option
def command(
    protocol: str,
    workers: int | None,
    devices: str,
    as_filed: bool,
    again: str | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Acquire a filed protocol's data, or resume its unfinished run.

    \b
    Example:
      audit run coin
    """
    with closing(ProgressBar(protocol)) as bar:
        run = study().run(
            protocol,
            workers=workers,
            devices=devices.replace(",", " ").split(),
            as_filed=as_filed,
            again=again,
            scheduler=scheduler,
            observer=bar,
        )
    if as_json:
        return print_json(run)
    say_closed(run)
    say_next(f"audit adjudicate --run {run.run}")
