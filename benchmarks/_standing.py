"""How often fresh data are taken for a repeat, and how often a disguised repeat is found.

python -m benchmarks._standing [PAIRS]

The first three kinds of data get that many pairs of runs, and the others a sixth.
"""

import sys
from collections.abc import Callable

import numpy as np
import polars as pl

from audit.standing.matching import share_data
from audit.standing.roles import Roles
from audit.standing.sheets import Sheet
from audit.tables.arrays import Array

Random = np.random.Generator
World = Callable[[Random, int], Array]
SIZES = (4, 10, 20, 30, 60, 200)


def _difficulty(size: int) -> Array:
    """The same for an item in every run."""
    return np.random.default_rng(0).random(size)


WORLDS: dict[str, World] = {
    "coin flips": lambda random, size: random.random(size) < 0.5,
    "three-point ratings": lambda random, size: random.choice([1, 2, 3], size, p=[0.2, 0.5, 0.3]),
    "saturated": lambda random, size: random.random(size) < 0.98,
    "saturated in each arm": lambda random, size: (random.random(size) < 0.98) == (np.arange(size) % 2 == 0),
    "items that differ in difficulty": lambda random, size: random.random(size) < _difficulty(size),
    "coins of any bias": lambda random, size: random.random(size) < random.random(),
    "any mean and spread": lambda random, size: random.normal(random.normal(), random.lognormal(), size).round(2),
    "counts": lambda random, size: random.poisson(30, size),
    "two decimals": lambda random, size: random.normal(size=size).round(2),
}
DISGUISES: dict[str, Callable[[Random, pl.DataFrame, pl.DataFrame], pl.DataFrame]] = {
    "shuffled": lambda random, old, new: old[random.permutation(old.height)],
    "topped up": lambda random, old, new: pl.concat([old, new.tail(old.height // 3)]),
    "a tenth removed": lambda random, old, new: old.filter(random.random(old.height) > 0.1),
    "all three": lambda random, old, new: pl.concat([old.tail(-old.height // 10), new.tail(old.height // 3)]).sample(
        fraction=1, shuffle=True, seed=int(random.integers(1 << 30))
    ),
}


def table(world: World, random: Random, size: int) -> pl.DataFrame:
    return pl.DataFrame({"id": np.arange(size), "arm": np.arange(size) % 2, "y": world(random, size)})


def sheet(frame: pl.DataFrame, *, ids: bool) -> Sheet:
    return Sheet.of((frame if ids else frame.drop("id")).to_dict(), Roles(factors=["arm"], measures=[["y"]]))


def false_alarms(world: World, pairs: int, random: Random) -> int:
    """Half of the pairs are of equal size, and half have identifiers, which are the same in both."""
    found = 0
    for number in range(pairs):
        size = int(random.choice(SIZES))
        sizes = size, size + number % 2 * int(random.integers(4 * size))
        found += share_data(*(sheet(table(world, random, each), ids=number % 4 < 2) for each in sizes))
    return found


def found(world: World, disguise: str, size: int, pairs: int, random: Random, *, ids: bool) -> int:
    olds = (table(world, random, size) for _ in range(pairs))
    both = ((DISGUISES[disguise](random, old, table(world, random, 2 * size)), old) for old in olds)
    return sum(share_data(sheet(again, ids=ids), sheet(old, ids=ids)) for again, old in both)


def main(pairs: int) -> None:
    random = np.random.default_rng(1)
    for name in ("coin flips", "three-point ratings", "two decimals"):
        for ids in (True, False):
            counts = {each: found(WORLDS[name], each, 60, 100, random, ids=ids) for each in DISGUISES}
            print(f"60 rows of {name}, {'with' if ids else 'no'} identifiers, found of 100: {counts}", flush=True)
    for number, (name, world) in enumerate(WORLDS.items()):
        count = pairs if number < 3 else pairs // 6
        print(f"{name}: {false_alarms(world, count, random)} false alarms in {count:,} pairs", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30_000)
