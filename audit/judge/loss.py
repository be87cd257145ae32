"""Counts the records that an endpoint loses to missing values, for each group that it compares."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from audit.lazy import special
from audit.tables.arrays import Array, group_sums, quiet
from audit.tables.columns import Column, group_ids, members


class Tally(NamedTuple):
    """Records in groups. Groups are compared only within a stratum. Masks are (batch or 1, rows)."""

    present: Array
    lost: Array
    units: Array
    strata: Mapping[str, Column]
    groups: Mapping[str, Column]

    def take(self, rows: Array) -> "Tally":
        strata, groups = ({name: key.take(rows) for name, key in keys.items()} for keys in (self.strata, self.groups))
        return Tally(self.present[:, rows], self.lost[:, rows], self.units[rows], strata, groups)


class Counts(NamedTuple):
    records: Array  # (batch, groups)
    lost: Array
    stratum: Array  # of each group
    p: Array  # (batch, strata): the chance of a loss this uneven. NaN where there is nothing to compare.
    keys: Mapping[str, Column]

    @property
    def worst_of_groups(self) -> Array:
        return np.asarray((self.lost / np.maximum(self.records, 1)).max(axis=1, initial=0))

    @property
    def worst_of_strata(self) -> Array:
        lost, records = (group_sums(each, self.stratum, self.p.shape[1]) for each in (self.lost, self.records))
        return np.asarray((lost / np.maximum(records, 1)).max(axis=1, initial=0))

    def described(self, most: int) -> list[str]:
        """In the first data set, the groups that lost the largest shares, in their own order."""
        filled = np.flatnonzero(self.records[0])
        share = self.lost[0, filled] / self.records[0, filled]
        worst = np.argsort(-share, kind="stable")[: most if len(share) <= most else min(most, (share > 0).sum())]
        shown = filled[np.sort(worst)]
        levels = {name: key.take(shown).values() for name, key in self.keys.items()}
        labels = [
            " and ".join(f"{name}={own[i]}" if name else own[i] for name, own in levels.items())
            for i in range(len(shown))
        ]
        found = [
            f"{self.lost[0, group]:,.0f} of {self.records[0, group]:,.0f}" + (f" at {label}" if label else "")
            for group, label in zip(shown, labels, strict=True)
        ]
        rest = "no larger a share" if np.delete(share, worst).any() else "none"
        return found + [f"{rest} in the other {len(share) - len(shown):,}"] * (len(share) > len(shown))


def joined(parts: Sequence[Tally], names: Sequence[str]) -> Tally:
    """Each part as one group of that name."""
    batch = max(len(mask) for part in parts for mask in (part.present, part.lost))

    def side_by_side(masks: list[Array]) -> Array:
        return np.concatenate([np.broadcast_to(mask, (batch, mask.shape[1])) for mask in masks], axis=1)

    present, lost = side_by_side([part.present for part in parts]), side_by_side([part.lost for part in parts])
    which = np.repeat(np.arange(len(parts), dtype=float), [len(part.units) for part in parts])
    shared = [name for name in parts[0].strata if all(name in part.strata for part in parts)]
    strata = {
        name: Column(np.concatenate([part.strata[name].fixed for part in parts])[None], key.kind, key.labels)
        for name in shared
        for key in [parts[0].strata[name]]
    }
    units = np.concatenate([part.units for part in parts])
    return Tally(present, lost, units, strata, {"": Column(which[None], "text", tuple(names))})


@quiet
def counted(tally: Tally) -> Counts:
    keys = {**tally.strata, **tally.groups}
    if keys:
        tally = tally.take(np.flatnonzero(~np.isnan([key.fixed for key in keys.values()]).any(axis=0)))
        keys = {**tally.strata, **tally.groups}
    size = len(tally.units)
    group, groups = group_ids((key.fixed for key in keys.values()), size)
    examples = members(group, groups)
    stratum, strata = group_ids((key.fixed[examples] for key in tally.strata.values()), groups)
    cell, cells = group_ids([group, tally.units], size)
    records, lost = (group_sums(mask, cell, cells) for mask in np.broadcast_arrays(tally.present, tally.lost))
    of_cell = group[members(cell, cells)]
    return Counts(
        group_sums(records, of_cell, groups),
        group_sums(lost, of_cell, groups),
        stratum,
        _evenness(records > 0, lost / np.maximum(records, 1), of_cell, stratum, strata),
        {name: key.take(examples) for name, key in keys.items()},
    )


def _evenness(present: Array, shares: Array, group: Array, stratum: Array, strata: int) -> Array:
    """The score test that units lose the same share in every group, so a person who leaves counts once.

    It is corrected for continuity by half of what one unit loses, which brings it close to Fisher's exact test.
    """
    units, lost, squares = (group_sums(each, group, len(stratum)) for each in (present, shares, np.square(shares)))
    total, all_lost, all_squares, groups = (group_sums(x, stratum, strata) for x in (units, lost, squares, units > 0))
    mean = all_lost / total
    variance, step = (all_squares - all_lost * mean) / (total - 1), all_squares / all_lost
    excess = np.maximum(np.abs(lost - units * mean[:, stratum]) - step[:, stratum] / 2, 0)
    statistic = group_sums(np.where(units > 0, np.square(excess) / units, 0), stratum, strata) / variance
    return np.where((groups > 1) & (variance > 1e-12), special.chdtrc(np.maximum(groups - 1, 1), statistic), np.nan)
