"""The replay panel: fields picked by rule from the frames of closed-loop runs, as agent 0 saw them."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from probes.encodings.fields import Field, panel_digest
from sims.oscillators import BINS, Trajectory, peer_counts, retrace
from sims.oscillators_measures import ONSET, first_time, order_parameters

SOURCES = ("moments", "centers", "intervals")
# The strata in picking order, each with those it borrows from when it runs dry.
NEIGHBOURS = {
    "early_transient": ("pre_onset", "negative_K", "post_onset"),
    "pre_onset": ("early_transient", "post_onset", "ordered_state"),
    "post_onset": ("pre_onset", "ordered_state", "high_r2"),
    "ordered_state": ("post_onset", "high_r2", "pre_onset"),
    "negative_K": ("early_transient", "pre_onset", "high_r2"),
    "high_r2": ("ordered_state", "post_onset", "pre_onset"),
}
_STRETCH = 5


class Frame(NamedTuple):
    source: str
    K: float
    seed_index: int
    t: int
    counts: list[int]
    digest: str
    r1: float
    r2: float
    mean_action: float
    tags: frozenset[str]


class Pick(NamedTuple):
    stratum: str
    taken_from: str  # another stratum, if borrowed
    frame: Frame


class Entry(NamedTuple):
    """A field of the frozen panel."""

    source: str
    stratum: str
    taken_from: str
    cell: str
    K: float
    seed_index: int
    t: int
    counts: list[int]


def frames(run: Trajectory, source: str, coupling: float, seed_index: int) -> Iterator[Frame]:
    orders = order_parameters(run.phases)
    onset = first_time(orders[:, 0] >= ONSET)
    high = orders[:, 0] >= 0.8
    starts = [t for t in range(len(high) - _STRETCH + 1) if high[t : t + _STRETCH].all()]
    ordered = {t for start in starts for t in range(start, start + _STRETCH)}
    for t, (r1, r2, _) in enumerate(orders.tolist()):
        step = run.actions[max(t - 1, 0)]
        midway = 45 <= t <= 55
        rules = {
            "early_transient": 5 <= t <= 15 and r1 < 0.35,
            "pre_onset": midway if onset is None else onset - 10 <= t < onset,
            "post_onset": midway and np.mean(step != 0) > 0.5 if onset is None else onset < t <= onset + 10,
            "ordered_state": t in ordered,
            "negative_K": coupling < 0,
            "high_r2": r2 >= 0.45 and r2 > r1,
        }
        if tags := frozenset(tag for tag, met in rules.items() if met):
            counts = peer_counts(run.phases[t])[0].tolist()
            digest = Field.of(counts).digest
            yield Frame(source, coupling, seed_index, t, counts, digest, r1, r2, float(step.mean()), tags)


def _preferred(pool: Sequence[Frame], stratum: str) -> Frame:
    middle = median(frame.r1 for frame in pool)

    def rank(frame: Frame) -> tuple[float, str]:
        special = {"negative_K": -abs(frame.mean_action), "high_r2": frame.r1 - frame.r2}
        # The two middle frames of an even pool tie, which rounding error would hide.
        return round(special.get(stratum, abs(frame.r1 - middle)), 12), frame.digest

    return min(pool, key=rank)


def select(candidates: Sequence[Frame], per_stratum: int) -> list[Pick]:
    """Equally many fields from each stratum and from each source, none twice. Fewer, if the frames run out."""
    quota = per_stratum * len(NEIGHBOURS) // len(SOURCES)
    picks: dict[str, Pick] = {}

    def pick(stratum: str, taken_from: str, source: str) -> bool:
        pool = [f for f in candidates if f.source == source and taken_from in f.tags and f.digest not in picks]
        if pool:
            frame = _preferred(pool, taken_from)
            picks[frame.digest] = Pick(stratum, taken_from, frame)
        return bool(pool)

    for stratum in NEIGHBOURS:
        for source in SOURCES:
            pick(stratum, stratum, source)
    for stratum, neighbours in NEIGHBOURS.items():
        for _ in range(per_stratum - sum(made.stratum == stratum for made in picks.values())):
            used = Counter(made.frame.source for made in picks.values())
            sources = sorted((source for source in SOURCES if used[source] < quota), key=used.__getitem__)
            any(pick(stratum, taken_from, source) for taken_from in (stratum, *neighbours) for source in sources)
    return list(picks.values())


def shuffle_cells(places: Sequence[tuple[str, float]]) -> list[str]:
    """Source labels are exchanged within a stratum and coupling. Fields alone in theirs share one cell per stratum."""
    sizes = Counter(places)
    return [f"{stratum} {coupling if sizes[stratum, coupling] > 1 else 'alone'}" for stratum, coupling in places]


def freeze(columns: dict[str, list[Any]], seed: int, per_stratum: int = 8) -> dict[str, Any]:
    """An endpoint over closed-loop records. Its `panel` is the text that later protocols link to."""
    if per_stratum < len(SOURCES):
        raise ValueError(
            f"`per_stratum` is {per_stratum}, but each source gives a field to each stratum. Use 3 or more."
        )
    runs = zip(*(columns[name] for name in ("encoding", "K", "seed_index", "init_seed", "actions")), strict=True)
    candidates = [
        frame
        for source, coupling, seed_index, start, actions in runs
        for frame in frames(retrace(start, coupling, actions), source, coupling, seed_index)
    ]
    picks = select(candidates, per_stratum)
    cells = shuffle_cells([(made.stratum, made.frame.K) for made in picks])
    entries = [
        Entry(frame.source, stratum, taken_from, cell, frame.K, frame.seed_index, frame.t, frame.counts)._asdict()
        for (stratum, taken_from, frame), cell in zip(picks, cells, strict=True)
    ]
    complete = len(picks) == per_stratum * len(NEIGHBOURS)
    return {
        "fields": len(picks),
        "borrowed": sum(made.stratum != made.taken_from for made in picks),
        "digest": panel_digest(Field.of(made.frame.counts) for made in picks),
        "panel": json.dumps(entries, separators=(",", ":")) if complete else None,
    }


@cache
def thaw(panel: str) -> list[Entry]:
    return [Entry(**entry) for entry in json.loads(panel)]


def identify(columns: dict[str, list[Any]], seed: int) -> dict[str, Any]:
    """An endpoint over a table of fields with peers per bin in `n00` to `n23`: the panel's digest."""
    fields = [Field.of(counts) for counts in zip(*(columns[f"n{b:02}"] for b in range(BINS)), strict=True)]
    matches = sum(field.digest == stated for field, stated in zip(fields, columns["physical_hash"], strict=True))
    return {"digest": panel_digest(fields), "matching": matches}
