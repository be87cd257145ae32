"""Whether two tables share their data: every column behind some criterion agrees with the other table beyond chance.

Outcomes alone are evidence. Identifiers, stimuli and factors are the same in honest replications, so they serve only
to set rows side by side, and to say what chance would have given.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from audit.standing import chance
from audit.standing.sheets import LARGEST_NUMBER, Names, Sheet, mixed
from audit.tables.arrays import Array

# One chance in 260,000 for each way of looking, of which about ten differ.
BEYOND_CHANCE = 18
_CONFIRMED = 12  # for a criterion's other columns, once one is beyond chance
_MOST_CANDIDATES, _MOST_KEYS = 3, 4
_WINDOW = 32
_WORTH_A_LOOK = 1
_LEAST_SHARE = 0.05


def share_data(ours: Sheet, theirs: Sheet, tables: int = 1) -> bool:
    """`tables` is how many this one is compared with, since each is another chance."""
    alike = (ours.values, ours.measures) == (theirs.values, theirs.measures)
    return is_found_in(ours, theirs, tables) or (not alike and is_found_in(theirs, ours, tables))


def is_found_in(ours: Sheet, theirs: Sheet, tables: int = 1, enough: int = BEYOND_CHANCE) -> bool:
    if not (ours.size and theirs.size and ours.measures):
        return False
    pair = _Pair(ours, theirs)
    needed = enough + math.log2(tables * len(ours.outcomes))

    def agrees(name: str, measure: Names, bits: float) -> bool:
        others = pair.candidates(name)
        found = (each for other in others for each in pair.evidence(name, other, measure))
        return any(each >= bits + math.log2(len(others)) for each in found)

    def is_constant(name: str) -> bool:
        alike = (np.array_equal(ours.distinct(name), theirs.distinct(other)) for other in pair.candidates(name))
        return len(ours.distinct(name)) == 1 and any(alike)

    for measure in ours.measures:
        first = next((name for name in measure if agrees(name, measure, needed)), None)
        if first and all(name == first or is_constant(name) or agrees(name, measure, _CONFIRMED) for name in measure):
            return True
    return False


class _Pair:
    def __init__(self, ours: Sheet, theirs: Sheet) -> None:
        self.ours, self.theirs = ours, theirs
        self.candidates = cache(self._candidates)

    def _likeness(self, name: str, other: str) -> float:
        ours, theirs = self.ours, self.theirs
        shared = chance.overlap(ours.tally((name,)), theirs.tally((other,))) / min(ours.size, theirs.size)
        top = min(ours.size, theirs.size, _WINDOW)
        return shared and shared + float(np.mean(ours.columns[name][:top] == theirs.columns[other][:top]))

    def _candidates(self, name: str) -> list[str]:
        """Their columns that this one may be, under any name, the likeliest first."""
        labels = () if name in self.ours.outcomes else self.theirs.factors
        likeness = {other: self._likeness(name, other) for other in (*self.theirs.values, *labels)}
        found = [other for other in likeness if likeness[other]]
        return sorted(found, key=lambda other: (other != name, -likeness[other]))[:_MOST_CANDIDATES]

    def _counterparts(self, name: str, other: str) -> dict[str, str]:
        """For each of our other columns, theirs, if `name` is `other`."""
        ours = [own for own in (*self.ours.factors, *self.ours.values) if own != name]
        found = {own: own for own in ours if own != other and own in self.candidates(own)}
        for own in ours:
            free = (each for each in self.candidates(own) if each != other and each not in found.values())
            if own not in self.theirs.columns and (match := next(free, None)):
                found[own] = match
        return {own: found[own] for own in ours if own in found}

    def evidence(self, name: str, other: str, measure: Names) -> Iterator[float]:
        """The bits by each way of looking."""
        keys = self._counterparts(name, other)
        partners = tuple(each for each in measure if each != name)
        if not keys.keys() >= set(partners):
            return
        name = self.ours.apart_from(name, partners)
        other = self.theirs.apart_from(other, tuple(keys[each] for each in partners))
        yield from _Columns(self.ours, self.theirs, name, other, keys).evidence()


class _Columns:
    """One of our columns beside one of theirs. `keys` pairs off the rest."""

    def __init__(self, ours: Sheet, theirs: Sheet, name: str, other: str, keys: dict[str, str]) -> None:
        self.ours, self.theirs, self.name, self.other, self.keys = ours, theirs, name, other, keys
        self.x, self.y = ours.columns[name], theirs.columns[other]
        self.cell = tuple(key for key in keys if key in ours.factors)
        finest = sorted((key for key in keys if key not in self.cell), key=lambda key: -ours.groups((key,)))
        singles = [(key,) for key in finest[:_MOST_KEYS]]
        self.key_sets = [each for each in dict.fromkeys([self.cell, *singles, tuple(keys)]) if each]

    def evidence(self) -> Iterator[float]:
        yield self._digits()
        if len(self.ours.distinct(self.name)) > 1:
            yield from self._by_position()
            yield from self._in_any_order()
            yield from map(self._by_keys, self.key_sets)
            yield self._by_seed()
            yield self._with_rows_removed()

    def _their(self, keys: Names) -> Names:
        return tuple(self.keys[key] for key in keys)

    def _digits(self) -> float:
        sides = [(self.ours, self.name), (self.theirs, self.other)]
        sheet, name = max(sides, key=lambda side: len(side[0].distinct(side[1])))
        # Ties show that the values lie on a coarse grid, unless a cell gives the same one every time.
        draws = sheet.groups(sheet.factors) if sheet.is_settled_by(sheet.factors, name) else sheet.size
        if len(sheet.distinct(name)) < 0.9 * min(draws, (np.abs(sheet.columns[name]) < LARGEST_NUMBER).sum()):
            return 0.0
        own = (np.setdiff1d(sheet.distinct(name), sheet.levels, assume_unique=True) for sheet, name in sides)
        return chance.to_the_last_digit(*(values[np.abs(values) < LARGEST_NUMBER] for values in own))

    def _in_any_order(self) -> Iterator[float]:
        def tallies(within: Names) -> tuple[chance.Tally, chance.Tally]:
            return self.ours.tally((self.name,), within), self.theirs.tally((self.other,), self._their(within))

        if _is_a_ranking(self.ours.distinct(self.name), tallies(())[0].counts):
            return
        within: Names = ()
        bits, excess = chance.in_any_order(*tallies(within))
        # Where the agreement goes with a key, fresh data would agree too. It must then show within each level.
        for keys in self.key_sets:
            finer = tuple(dict.fromkeys((*within, *keys)))
            if bits >= _WORTH_A_LOOK and finer != within and chance.overlap(*tallies(finer)) >= excess / 2:
                within, (bits, excess) = finer, chance.in_any_order(*tallies(finer))
        unpaired = min(self.ours.size, self.theirs.size) - chance.overlap(*tallies(within))
        yield bits if excess >= _LEAST_SHARE * unpaired else 0.0

    def _contexts(self, rows: Array) -> Iterator[Array]:
        """What might account for the values in these rows."""
        ours = self.ours
        for names in dict.fromkeys([ours.factors, *((name,) for name in ours.labels)]):
            yield ours.rows(names)[rows]
        yield mixed(len(rows), (ours.rows(ours.factors)[rows], np.roll(self.x[rows], 1)))

    def _beside(self, here: Array, there: Array) -> float:
        return chance.in_order(self.x[here], self.y[there], self._contexts(here))

    def _by_position(self) -> Iterator[float]:
        """With rows added or removed at either end."""
        x, y = self.x, self.y
        for offset in {0, len(y) - len(x), _find(x, y), -_find(y, x)}:
            here = np.arange(max(0, -offset), min(len(x), len(y) - offset))
            searched = math.log2(len(x) + len(y)) if offset not in (0, len(y) - len(x)) else 0
            yield self._beside(here, here + offset) - searched
        shorter = min(len(x), len(y))
        if (start := np.arange(np.argmax(x[:shorter] != y[:shorter]))).size >= shorter / 2:
            yield self._beside(start, start) - math.log2(shorter)

    def _joined(self, keys: Names, others: Names, *, firsts: bool = False) -> float:
        ours, theirs, shorter = self.ours, self.theirs, min(len(self.x), len(self.y))
        pairs = ((ours.columns[own], theirs.columns[other]) for own, other in zip(keys, others, strict=True))
        if not firsts and all(np.array_equal(own[:shorter], other[:shorter]) for own, other in pairs):
            return 0.0  # it is the same as by position
        (names, rows, turns), (their_names, their_rows, _) = self.ours.index(keys), self.theirs.index(others)
        here, there = chance.common(names, their_names)
        kept = np.flatnonzero(turns[here] == 0 if firsts else here >= 0)
        if 20 * (self.x[rows[here[kept]]] != self.y[their_rows[there[kept]]]).sum() > len(kept):
            return 0.0
        kept = kept[np.argsort(rows[here[kept]])]
        return self._beside(rows[here[kept]], their_rows[there[kept]])

    def _by_keys(self, keys: Names) -> float:
        if keys == self.cell:
            # A cell that always gives the same value is one observation.
            return self._joined(keys, self._their(keys), firsts=self.ours.is_settled_by(keys, self.name))
        sides = ((self.ours, keys, self.name), (self.theirs, self._their(keys), self.other))
        ties = sum(sheet.size - sheet.groups(own) for sheet, own, _ in sides)
        broken = sum(len(sheet.tally((name,), own).keys) - sheet.groups(own) for sheet, own, name in sides)
        shared = len(chance.common(*(sheet.tally(own).keys for sheet, own, _ in sides))[0])
        # Keys that meet by chance, and that fix the value, would agree in fresh data.
        if shared < 20 * ties and broken < ties * chance.disagreement(self.x) / 2:
            return 0.0
        return self._joined(keys, self._their(keys))

    def _by_seed(self) -> float:
        if not all("seed" in sheet.columns for sheet in (self.ours, self.theirs)):
            return 0.0
        return self._joined(("seed", *self.cell), ("seed", *self._their(self.cell)))

    def _with_rows_removed(self) -> float:
        """From anywhere, the rest keeping their order."""
        short, long = sorted((self.x, self.y), key=len)
        if not len(short) < len(long) <= 2 * len(short) or not _is_subsequence(short, long):
            return 0.0
        contexts = self._contexts(np.arange(len(short))) if short is self.x else [self.theirs.rows(self.theirs.factors)]
        return chance.surprise(short, contexts) - float(chance.log_choose(len(long), len(short)))


def _is_a_ranking(values: Array, counts: Array) -> bool:
    """Ranks and quotas come out the same every time."""
    return len(values) > 2 and np.ptp(counts) == 0 and bool(np.allclose(np.diff(values), values[1] - values[0]))


def _symbols(values: Array) -> bytes:
    return mixed(len(values), [values]).astype(np.uint16).tobytes()


def _find(start: Array, within: Array) -> int:
    """Where one column's first rows occur in another, or else 0."""
    return max(_symbols(within).find(_symbols(start[:_WINDOW])), 0) // 2


def _is_subsequence(short: Array, long: Array) -> bool:
    rest = iter(long.tolist())
    return all(value in rest for value in short.tolist())
