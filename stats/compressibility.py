"""The first stage for a surrogate: does it predict controlled fields that it was not fitted on?

The endpoint takes one encoding's records, with `profile`, `offset`, `block` and a count per action.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from probes.encodings.fields import controlled
from sims.oscillators import Floats
from stats.fourier import Columns, action_counts
from stats.surrogates import CANDIDATES, Surrogate, row_losses, smoothed


class Place(NamedTuple):
    profile: str
    offset: int
    block: int

    @property
    def family(self) -> str:
        # The anchor is the peak at kappa 9, and the antipodal field is the imbalance of 0: each shares its twin's fold.
        name = self.profile.partition(":")[0]
        return {"anchor": "peak", "antipodal": "imbalance"}.get(name, name)


# Each scheme names the group that a row is held out with. A row of no group is always trained on.
SCHEMES: dict[str, Callable[[Place], Hashable]] = {
    "family": lambda row: row.family,
    "imbalance": lambda row: float(row.profile.partition(":")[2] or 0) if row.family == "imbalance" else None,
    "realization": lambda row: row.profile.rpartition(":")[2] if row.family == "sampled" else None,
    "offset": lambda row: row.offset // 6,
    "block": lambda row: row.block,
}


class Training(NamedTuple):
    places: list[Place]
    masses: Floats
    peers: Floats
    counts: Floats
    with_masses: bool

    @classmethod
    def of(cls, columns: Columns) -> "Training":
        """The rows that have a valid reply. Only the histogram encodings showed the masses, so only they get them."""
        counts = action_counts(columns)
        answered = counts.sum(axis=1) > 0
        places = [Place(*(columns[name][row] for name in Place._fields)) for row in np.flatnonzero(answered)]
        fields = [controlled(place.profile, place.offset) for place in places]
        masses, peers = np.array([f.masses for f in fields]), np.array([f.peers for f in fields], dtype=float)
        return cls(
            places, masses, peers, counts[answered], not set(columns["encoding"]).isdisjoint(("centers", "intervals"))
        )

    def fit(self, kind: str, rows: Any = slice(None)) -> Surrogate:
        return Surrogate.fit(kind, self.masses[rows], self.peers[rows], self.counts[rows], self.with_masses)

    def folds(self, scheme: str) -> list[np.typing.NDArray[np.bool_]]:
        """The rows held out in each fold. A group that holds every row leaves nothing to train on, and is no fold."""
        groups = [SCHEMES[scheme](place) for place in self.places]
        held = (np.array([g == group for g in groups]) for group in dict.fromkeys(groups) if group is not None)
        return [fold for fold in held if not fold.all()]

    def held_out_losses(self, kind: str, scheme: str) -> Floats:
        """Each row's loss under the model fitted without its fold; NaN for a row that is in none."""
        losses = np.full(len(self.places), np.nan)
        for fold in self.folds(scheme):
            if kind == "constant":
                predicted = smoothed(self.counts[~fold].sum(axis=0))
            else:
                predicted = self.fit(kind, ~fold).predict(self.masses[fold], self.peers[fold])
            losses[fold] = row_losses(self.counts[fold], predicted)
        return losses


def choose(losses: dict[str, float], constant: float) -> str:
    """The first candidate that beats the constant predictor and comes within 2% of the best; else the baseline."""
    near = 1.02 * min(losses.values())
    return next((kind for kind, loss in losses.items() if loss < constant and loss <= near), "baseline")


def _interval(profiles: list[str], gains: Floats, replies: Floats, draws: int, seed: int) -> list[float]:
    """Redraws whole profiles, so that the rotations of one shape never count as independent."""
    _, cluster = np.unique(profiles, return_inverse=True)
    gained, replied = np.bincount(cluster, gains), np.bincount(cluster, replies)
    drawn = np.random.default_rng(seed).integers(len(gained), size=(draws, len(gained)))
    return [float(end) for end in np.percentile(gained[drawn].sum(axis=1) / replied[drawn].sum(axis=1), [2.5, 97.5])]


def assess(columns: Columns, seed: int, draws: int = 2000) -> dict[str, Any]:
    """An endpoint: choose a model, score it against the peer-count baseline under each scheme, and freeze it.

    `value` is the gain in log loss, in nats per reply, on held-out offsets. Held-out blocks choose the model but
    cannot judge it, since they put one field on both sides.
    """
    results: dict[str, Any] = dict.fromkeys(["model", "value", "low", "high", "frozen", "baseline"])
    results |= dict.fromkeys(f"gain_{scheme}" for scheme in SCHEMES)
    rows = Training.of(columns)
    if not (rows.folds("block") and rows.folds("offset")):
        return results
    losses = {kind: float(rows.held_out_losses(kind, "block").sum()) for kind in CANDIDATES}
    kind = choose(losses, float(rows.held_out_losses("constant", "block").sum()))
    replies = rows.counts.sum(axis=1)
    gains = {name: rows.held_out_losses("baseline", name) - rows.held_out_losses(kind, name) for name in SCHEMES}
    for scheme, gain in gains.items():
        if (scored := ~np.isnan(gain)).any():
            results[f"gain_{scheme}"] = float(gain[scored].sum() / replies[scored].sum())
    profiles = [place.profile for place in rows.places]
    if len(set(profiles)) > 1:
        results["low"], results["high"] = _interval(profiles, gains["offset"], replies, draws, seed)
    frozen = {"frozen": rows.fit(kind).freeze(), "baseline": rows.fit("baseline").freeze()}
    return results | frozen | {"model": kind, "value": results["gain_offset"]}
