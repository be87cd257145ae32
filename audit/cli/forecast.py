from pathlib import Path

import click

from audit.cli.common import json_option, print_json, say, say_next, study
from audit.display.text import shown
from audit.scale.forecast import Configuration, Forecast
from audit.scale.terminal import say_table

_BAR = 20


def _sizes(ctx: click.Context, param: click.Parameter, value: str | None) -> list[float]:
    try:
        return [float(size) for size in value.split(",")] if value else []
    except ValueError:
        raise click.BadParameter("give numbers with commas between them, such as 10,100,1000.") from None


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Save a figure: .png, .svg or .pdf.")
@click.option("--at", type=float, metavar="Q", help="The exposure that marks the crossover.")
@click.option("--sizes", callback=_sizes, metavar="N,N,...", help="The table's sizes, in place of the design's.")
@json_option
def command(file: Path, plot: Path | None, at: float | None, sizes: list[float], as_json: bool) -> None:
    """Compute a draft's path table over N: each q, the effect E, the crossover and the sizes worth testing.

    Nothing is run or recorded.

    \b
    Example:
      audit forecast protocols/R3prime.yaml --plot forecast.png
    """
    forecast = study(file).forecast(file, at=at, sizes=sizes, plot=plot and plot.absolute())
    if as_json:
        return print_json(forecast)
    say(f"{forecast.id}: {forecast.title}")
    if not forecast.identified:
        say(f"Level 2 is unidentified, so there is no E({forecast.size}): {'; '.join(forecast.notes)}.")
    for configuration in forecast.configurations:
        _say_configuration(forecast, configuration)
    say()
    say("A crossover is a coarse forecast. Test on both sides of it.")
    if plot:
        say(f"Saved the plot as {plot}.", err=True)
    say_next(f"audit file {file}" if plot else f"audit forecast {file} --plot forecast.png")


def _say_configuration(forecast: Forecast, each: Configuration) -> None:
    size = forecast.size
    say()
    if each.factors:
        say(", ".join(f"{name}={level}" for name, level in each.factors.items()))
    paths = dict.fromkeys(name for point in each.points for name in point.q)
    columns = {f"q {name}": [point.q.get(name) for point in each.points] for name in paths}
    if forecast.identified:
        columns[f"E({size})"] = [point.effect for point in each.points]
    rows = [
        [f"{point.size:.10g}", *(values[index] for values in columns.values())]
        for index, point in enumerate(each.points)
    ]
    if columns:
        say_table([size, *columns], rows, _bars([*columns.values()][-1]))
    for found in each.crossovers:
        quantity = f"q {found.path}" if found.path else "E"
        outside = "" if found.in_design else ", outside the design"
        say(f"crossover: {quantity} crosses {shown(found.level)} at {size} = {shown(found.size)}{outside}", indent=2)
    if not each.crossovers:
        say(f"no crossover up to {size} = 10^9", indent=2)
    say(f"sizes worth testing: {', '.join(map(str, each.worth_testing))}", indent=2)


def _bars(values: list[float | None]) -> list[str]:
    """A plot of one column, by magnitude and sign."""
    longest = max(abs(value or 0) for value in values) or 1
    return [("+" if value > 0 else "-") * round(abs(value) / longest * _BAR) if value else "" for value in values]
