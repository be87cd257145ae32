"""Fields, their identities, and the controlled families that are shown at 36 offsets.

A profile is a family and its settings, joined by colons: `peak:9`, `imbalance:-0.05`, `sampled:9:7:0`.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from sims.oscillators import BINS, CENTERS, Floats, bin_counts

DENSE_PEERS = 240

# Uneven spacing keeps high harmonics from folding exactly onto low ones.
_AHEAD = (np.arange(18) + np.random.default_rng(2026102300).uniform(0.15, 0.85, 18)) * np.pi / 18
OFFSETS: Floats = np.concatenate([-_AHEAD[::-1], _AHEAD])


class Field(NamedTuple):
    masses: Floats
    peers: int

    @classmethod
    def of(cls, counts: Iterable[int]) -> "Field":
        counted = np.fromiter(counts, dtype=float)
        return cls(counted / counted.sum(), int(counted.sum()))

    @property
    def digest(self) -> str:
        fractions = [round(mass, 12) + 0.0 for mass in self.masses.tolist()]
        return _digest({"fractions": fractions, "n_bins": BINS, "peer_count": self.peers})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def panel_digest(fields: Iterable[Field]) -> str:
    return _digest(sorted(field.digest for field in fields))


def _peaks(kappa: float, *peaks: tuple[float, float]) -> Field:
    """A mixture of von Mises peaks, each a weight and a place, taken at the bins' centers."""
    masses = np.zeros(BINS)
    for weight, place in peaks:
        heights = np.exp(kappa * np.cos(CENTERS - place))
        masses += weight * heights / heights.sum()
    return Field(masses, DENSE_PEERS)


def rounded(field: Field, peers: int) -> Field:
    """Whole peers, by largest remainders. Remainders that differ only by rounding error tie, and the lower bin wins."""
    counts, remainders = np.divmod((peers * field.masses).round(12), 1)
    counts[np.argsort(-remainders.round(12), kind="stable")[: peers - int(counts.sum())]] += 1
    return Field.of(counts)


def _imbalance(offset: float, excess: float) -> Field:
    return _peaks(6, (0.5 + excess, offset), (0.5 - excess, offset + np.pi))


def _sampled(offset: float, near: float, far: float, realization: float) -> Field:
    stream = int(2026072316 + 1000 * near + 10 * far + realization)
    rng = np.random.default_rng((1_000_003 * stream + round(1e6 * offset) % (2**31 - 1)) % (2**32 - 1))
    mirrored = rng.vonmises(offset, 6, int(far))
    angles = np.concatenate([mirrored, mirrored + np.pi, rng.vonmises(offset, 6, int(near - far))])
    return Field.of(bin_counts(angles, np.zeros(1))[0])


FAMILIES: dict[str, Callable[..., Field]] = {
    "peak": lambda offset, kappa: _peaks(kappa, (1, offset)),
    "anchor": lambda offset: _peaks(9, (1, offset)),
    "bimodal": lambda offset: _peaks(6, (0.5, offset - 1), (0.5, offset + 1)),
    "asymmetric": lambda offset: _peaks(6, (0.75, offset - 1), (0.25, offset + 1)),
    "antipodal": lambda offset: _imbalance(offset, 0),
    "sparse-peak": lambda offset: rounded(_peaks(6, (1, offset)), 8),
    "sparse-antipodal": lambda offset: rounded(_imbalance(offset, 0), 16),
    "imbalance": _imbalance,
    "sampled": _sampled,
}


def controlled(profile: str, offset: int) -> Field:
    """A profile's field at one of the offsets, which are numbered from 0 in ascending order."""
    family, *settings = profile.split(":")
    if family not in FAMILIES:
        raise ValueError(f"There is no field family `{family}`. Choose from: {', '.join(FAMILIES)}.")
    if not 0 <= offset < len(OFFSETS):
        raise ValueError(f"There is no offset {offset}. They are numbered 0 to {len(OFFSETS) - 1}.")
    return FAMILIES[family](float(OFFSETS[offset]), *map(float, settings))
