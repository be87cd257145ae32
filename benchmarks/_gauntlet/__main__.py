"""python -m benchmarks._gauntlet [METHOD ...] prints the tables of docs/explanation/calibration.md."""

import sys

from audit import Study
from benchmarks._gauntlet.entrants import entrants
from benchmarks._gauntlet.running import is_batched, score
from benchmarks._gauntlet.worlds import POWER, WORLDS
from benchmarks.timing import scratch_study

RUNS = 2000
FEWER = 500  # for methods that fit each data set by itself


def cell(study, entrant, world):
    if not entrant.enters(world):
        return ""
    runs = RUNS if is_batched(entrant) else FEWER
    if not (ours := score(study, entrant, world, runs)):
        return ""
    theirs = entrant.textbook and score(study, entrant, world, runs, textbook=True)
    if world.effect:
        return f"{ours.power:.0%}" + (f" ({theirs.power:.0%})" if theirs else "")
    if ours.inconclusive > 0.99:
        return "no answer"
    text = f"{ours.excess:.1f}"
    text = f"**{text}**" if ours.exceeds(world.limit) else text
    return text + "†" * (ours.inconclusive > 0.1) + (f" ({theirs.excess:.1f})" if theirs else "")


def table(study, chosen, worlds):
    print("| World |", " | ".join(f"`{each.label}`" for each in chosen), "|\n|---|" + "---|" * len(chosen))
    for world in worlds:
        if any(cells := [cell(study, each, world) for each in chosen]):
            print("|", " | ".join([world.name, *cells]), "|", flush=True)
    print()


if __name__ == "__main__":
    named = [each for each in entrants() if each.keys["method"] in sys.argv[1:] or not sys.argv[1:]]
    with scratch_study() as folder:
        for worlds in (WORLDS, POWER):
            for question in ("level", "effect"):
                if chosen := [each for each in named if each.asks == question]:
                    table(Study(folder), chosen, worlds)
