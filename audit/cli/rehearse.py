from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from audit.cli.common import existing_file, json_option, print_json, say, say_next, study
from audit.cli.progress import ProgressBar
from audit.display.text import counted

if TYPE_CHECKING:
    from audit.rehearsal.summary import Average, RehearsalSummary, RehearsedScenario


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--scenarios", type=existing_file, help="A YAML file to use in place of the draft's `rehearsal`.")
@click.option("--runs", type=int, help="Simulated runs in each scenario (default 1,000).")
@click.option("--power", type=float, help="Find the replicates for this power, such as 0.8.")
@click.option("--seed", type=int, default=0, help="Another seed gives other simulated runs.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the summary, as JSON.")
@json_option
def command(
    file: Path,
    scenarios: Path | None,
    runs: int | None,
    power: float | None,
    seed: int,
    out: Path | None,
    as_json: bool,
) -> None:
    """Simulate a draft in imagined worlds, before filing. Nothing is acquired or recorded.

    \b
    Example:
      audit rehearse coin.yaml --power 0.8 --out rehearsal.json
    """
    from audit.store.entries import to_json

    if out and out.exists() and any(out.samefile(given) for given in (file, scenarios) if given):
        raise click.BadParameter("that would overwrite what is being rehearsed.", param_hint="--out")
    with closing(ProgressBar(file.stem, "simulated runs")) as bar:
        summary = study(file).rehearse(file.absolute(), scenarios and scenarios.absolute(), runs, power, seed, bar)
    if out:
        out.write_bytes(to_json(summary))
    if as_json:
        return print_json(summary)
    say(f"{summary.protocol}: {counted(summary.runs, 'simulated run')} per scenario, +/- one standard error.")
    for name, scenario in summary.scenarios.items():
        say()
        _say_scenario(summary, name, scenario)
    for flag in summary.flags:
        say()
        say(flag, mark="warning:")
    say_next(f"audit file {file}" + (f" --rationale {out}" if out else ""))


def _shares(shares: "dict[str, Average]") -> str:
    return ", ".join(f"{name} {own.value:.1%} +/- {100 * own.se:.1f}" for name, own in shares.items() if own.value)


def _say_scenario(summary: "RehearsalSummary", name: str, scenario: "RehearsedScenario") -> None:
    spent = [f"{scenario.trials.value:,.0f} trials"]
    spent += [f"{scenario.calls.value:,.0f} calls"] if scenario.calls else []
    spent += [f"a cost of at most {scenario.cost.value:,.4f}"] if scenario.cost else []
    say(f"{name}: on average {', '.join(spent)}")
    for stop, share in scenario.stops.items():
        say(f"ends with {_shares({stop: share})}", indent=2)
    for label, prediction in scenario.predictions.items():
        say(f"{label}: {_shares(prediction.verdicts)}", indent=2)
        groups = {
            "requires ": prediction.requires,
            "inconclusive if ": prediction.inconclusive_if,
            "": prediction.criteria,
        }
        for group, conditions in groups.items():
            for condition, shares in conditions.items():
                say(f"{group}{condition}: {_shares(shares)}", indent=4)
        if summary.power and not prediction.refuted:
            size = (
                f"{prediction.needed:,} {summary.counted_in}"
                if prediction.needed
                else "more than was tried, if any size will do"
            )
            say(f"Power of {summary.power:.0%} needs {size}. The draft has {summary.size:,}.", indent=4)
