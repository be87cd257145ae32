"""What is measured on one run of the oscillators."""

import zlib
from typing import NamedTuple

import numpy as np

from sims.oscillators import HARMONICS, Floats, Trajectory

LOCKED = 0.9
ONSET = 0.5


class Measures(NamedTuple):
    final_r1: float
    final_r2: float
    mean_r1: float
    mean_activity: float
    torque: float
    terminal_lock: bool
    lock_time: int | None
    onset_time: int | None
    crossing_time: int | None  # the first time above the locking level, whether or not it lasts
    label: str
    orders_checksum: int  # of r1, r2 and r3 at every step, for the uncoupled control


def order_parameters(phases: Floats) -> Floats:
    """r1, r2 and r3, a row per time."""
    return np.stack([np.abs(np.exp(1j * m * phases).mean(axis=-1)) for m in HARMONICS], axis=-1)


def label(r1: float, r2: float) -> str:
    if r1 >= LOCKED:
        return "polar_locked"
    if r2 >= 0.5 and r2 > r1:
        return "high_r2_nonpolar"
    return "partial_polar_order" if r1 >= 0.35 else "low_polar_active"


def first_time(flags: np.typing.NDArray[np.bool_]) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def lock_time(r1: Floats) -> int | None:
    """The earliest time from which r1 stays above the locking level to the end."""
    return first_time(np.minimum.accumulate(r1[::-1])[::-1] > LOCKED)


def measure(run: Trajectory) -> Measures:
    orders = order_parameters(run.phases)
    r1 = orders[:, 0]
    final_r1, final_r2, _ = orders[-1].tolist()
    return Measures(
        final_r1=final_r1,
        final_r2=final_r2,
        mean_r1=float(r1[1:].mean()),
        mean_activity=float(np.mean(run.actions != 0)),
        torque=float(run.actions.mean()),
        terminal_lock=final_r1 > LOCKED,
        lock_time=lock_time(r1),
        onset_time=first_time(r1 >= ONSET),
        crossing_time=first_time(r1 > LOCKED),
        label=label(final_r1, final_r2),
        orders_checksum=zlib.crc32(np.round(orders * 1e12).astype("<i8").tobytes()),
    )
