"""The second stage for a surrogate: do the fields that arise in a closed loop have training rows like them?"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from probes.encodings.fields import Field
from probes.encodings.panel import thaw
from sims.oscillators import Floats
from stats.compressibility import Training
from stats.fourier import Columns

CLASSES = ("no_neighbour", "not_compressible", "feature_gap", "supported", "mixed")
_NEAREST, _FEWEST = 16, 3
_FAR = _SCATTERED = 0.35


class Neighbourhood(NamedTuple):
    size: int
    distance: float  # to the nearest row
    dispersion: float  # the mean total variation between the rows' responses
    staying: float  # the share of rows that mostly stay
    moving: float


def transport_distances(field: Floats, others: Floats) -> Floats:
    """The paper's circular transport distance. It centres on the mean, where the exact one takes the median."""
    carried = np.cumsum(field - others, axis=1)
    return np.asarray(np.abs(carried - carried.mean(axis=1, keepdims=True)).mean(axis=1))


def neighbourhood(field: Field, rows: Training) -> Neighbourhood | None:
    """The nearest training rows that have the field's number of peers, if there are enough."""
    alike = rows.peers == field.peers
    if alike.sum() < _FEWEST:
        return None
    distances = transport_distances(field.masses, rows.masses[alike])
    counts = rows.counts[alike][np.argsort(distances.round(12), kind="stable")[:_NEAREST]]
    shares, size = counts / counts.sum(axis=1, keepdims=True), len(counts)
    dispersion = np.abs(shares[:, None] - shares).sum() / 2 / (size * (size - 1))
    staying, moving = np.mean(shares[:, 1] >= 0.55), np.mean(shares[:, 1] <= 0.45)
    return Neighbourhood(size, float(distances.min()), float(dispersion), float(staying), float(moving))


def classify(near: Neighbourhood | None, encoding: str) -> str:
    """The first rule that applies. Centers have their own order of rules."""
    if near is None:
        return "no_neighbour"
    gap = near.staying < 0.25 and near.moving >= 0.5
    if encoding == "centers":
        rules = {
            "no_neighbour": near.distance > _FAR and near.size < 5,
            "feature_gap": gap,
            "supported": near.staying >= 0.25 and near.dispersion < 0.25,
            "not_compressible": near.dispersion >= _SCATTERED,
        }
    else:
        rules = {
            "no_neighbour": near.distance > _FAR,
            "not_compressible": near.dispersion >= _SCATTERED,
            "feature_gap": gap,
            "supported": near.staying >= 0.25,
        }
    return next((name for name, applies in rules.items() if applies), "mixed")


def assess(columns: Columns, seed: int, panel: str) -> dict[str, float | None]:
    """An endpoint over one encoding's training records: the share of a panel's fields in each class."""
    rows = Training.of(columns)
    if not rows.places:
        return dict.fromkeys(CLASSES)
    fields = [Field.of(entry.counts) for entry in thaw(panel)]
    found = Counter(classify(neighbourhood(field, rows), columns["encoding"][0]) for field in fields)
    return {name: found[name] / len(fields) for name in CLASSES}
