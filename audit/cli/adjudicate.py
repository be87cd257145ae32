import click

from audit.cli.common import json_option, print_json, say_next, study
from audit.cli.verdict_view import say_verdicts


@click.command()
@click.argument("run", required=False)
@click.option("--run", "by_option", metavar="RUN", help="The run: a protocol's id, or ID.2 for its first repeat.")
@click.option("--check", is_flag=True, help="Exit with status 4 unless every prediction held.")
@click.option("-v", "--verbose", is_flag=True, help="Also say how the endpoints were computed.")
@json_option
@click.pass_context
def command(
    ctx: click.Context, run: str | None, by_option: str | None, check: bool, verbose: bool, as_json: bool
) -> None:
    """Compute a run's endpoints and record its verdicts. A second call only shows them.

    \b
    Example:
      audit adjudicate --run coin
    """
    if bool(run) == bool(by_option):
        raise click.UsageError("Name one run, as in `audit adjudicate --run ID`. `audit status` lists them.")
    verdicts = study().adjudicate(run := run or by_option or "")
    if as_json:
        print_json(verdicts)
    else:
        say_verdicts(verdicts, verbose=verbose)
        settled = verdicts.held or not verdicts.predictions
        say_next("audit report" if settled else f'audit note {run} "what follows from this", or audit failures')
    if check and not verdicts.held:
        ctx.exit(4)
