from contextlib import closing

import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.cli.progress import ProgressBar
from audit.display.text import counted


@click.command()
@click.argument("run")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Execute only N trials, chosen at random.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes to use.")
@json_option
@click.pass_context
def command(ctx: click.Context, run: str, sample: int | None, workers: int | None, as_json: bool) -> None:
    """Execute a run's frozen code with its seeds, and compare. This runs the study's code.

    \b
    Example:
      audit replay coin --sample 50
    """
    with closing(ProgressBar(run)) as bar:
        replayed = study().replay(run, sample=sample, workers=workers, observer=bar)
    if as_json:
        print_json(replayed)
    elif not (replayed.trials or replayed.custom_calls or replayed.different):
        say(f"Run {run} has no trials or custom endpoints to execute.")
        say_next("audit verify")
    else:
        custom = counted(replayed.custom_calls, "custom result")
        done = f"{replayed.trials:,} of {counted(replayed.of, 'trial')} and {custom}"
        say(
            f"Executed {done}: {counted(replayed.different, 'difference')}.", mark="passed" if replayed.ok else "failed"
        )
        for label in replayed.labels:
            say(label, indent=2)
        for difference in replayed.differences:
            say(difference, indent=2)
        for name, (then, now) in replayed.versions.items():
            say(f"{name} was {then}, and is {now or 'absent'}.", indent=2)
        if not replayed.ok:
            say("All recorded versions are installed." if not replayed.versions else "Try the recorded versions.")
    if not replayed.ok:
        ctx.exit(1)
