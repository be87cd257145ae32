"""The mean action as a Fourier series in the field's offset, with a multinomial bootstrap.

The endpoints take records with `offset`, `block` and a count per action.
"""

from typing import Any, NamedTuple

import numpy as np

from probes.encodings.fields import OFFSETS
from sims.oscillators import ACTIONS, Floats

Columns = dict[str, list[Any]]

PRIMARY_ORDER = 6
OTHER_ORDERS = (2, 4, 8, 12)
LEAST_AMPLITUDE = 0.15
ELLIPSE_95 = 5.9915  # chi-squared with two degrees of freedom
FIT_RESULTS = ("a0", "a1_shift", *(f"{name}{m}" for name in ("a", "b", "amplitude", "phase") for m in (1, 2)))


class Series(NamedTuple):
    """Coefficients a0, a1, b1, a2, b2 and so on: fitted, and a row per bootstrap draw. `a` goes with the sine."""

    fitted: Floats
    draws: Floats


def action_counts(columns: Columns) -> Floats:
    return np.array([columns[f"n_{action}"] for action in ACTIONS], dtype=float).T


def _signed_mean(counts: np.typing.NDArray[Any]) -> Floats:
    return np.asarray((counts[..., 2] - counts[..., 0]) / counts.sum(axis=-1))


def fit_block(
    offsets: Floats, counts: Floats, order: int, draws: int, rng: np.random.Generator, smoothing: float = 0
) -> Series | None:
    """Unweighted least squares on the means. None if an offset has no valid reply, or the offsets are too few."""
    totals = counts.sum(axis=1)
    if not (totals > 0).all() or len(set(offsets)) <= 2 * order:
        return None
    waves = [wave(m * offsets) for m in range(1, order + 1) for wave in (np.sin, np.cos)]
    solve = np.linalg.pinv(np.column_stack([np.ones(len(offsets)), *waves])).T
    shares = (counts + smoothing) / (counts + smoothing).sum(axis=1, keepdims=True)
    redrawn = rng.multinomial(totals.astype(int), shares, size=(draws, len(offsets)))
    return Series(_signed_mean(counts) @ solve, _signed_mean(redrawn) @ solve)


def _fit_blocks(
    columns: Columns, order: int, draws: int, rng: np.random.Generator, smoothing: float = 0
) -> Series | None:
    """Each block is fitted apart, and the coefficients are averaged."""
    offsets, counts, blocks = OFFSETS[columns["offset"]], action_counts(columns), np.array(columns["block"])
    fits = [
        fit_block(offsets[blocks == b], counts[blocks == b], order, draws, rng, smoothing) for b in np.unique(blocks)
    ]
    made = [series for series in fits if series]
    if not made or len(made) < len(fits):
        return None
    return Series(np.mean([s.fitted for s in made], axis=0), np.mean([s.draws for s in made], axis=0))


def reported_phase(point: Floats, draws: Floats) -> float | None:
    """The phase of (a, b), if its amplitude is large enough and the origin lies outside its 95% ellipse."""
    # Unanimous replies give draws without spread: an ellipse of no size, which the small ridge keeps invertible.
    distance = point @ np.linalg.solve(np.cov(draws.T) + 1e-12 * np.eye(2), point)
    if np.hypot(*point) < LEAST_AMPLITUDE or distance <= ELLIPSE_95:
        return None
    return float(np.arctan2(point[1], point[0]))


def fit(columns: Columns, seed: int, draws: int = 5000, smoothing: float = 0) -> dict[str, float | None]:
    """An endpoint: the first two harmonics of one profile under one encoding.

    `a1_shift` is the most that a1 moves under another order of the series. `smoothing` is added to each count
    before the redraws.
    """
    rng = np.random.default_rng(seed)
    bounds = [f"{name}{m}_{end}" for name in "ab" for m in (1, 2) for end in ("low", "high")]
    results: dict[str, float | None] = dict.fromkeys([*FIT_RESULTS, *bounds])
    if not (series := _fit_blocks(columns, PRIMARY_ORDER, draws, rng, smoothing)):
        return results
    results["a0"] = float(series.fitted[0])
    others = (_fit_blocks(columns, order, 0, rng) for order in OTHER_ORDERS)
    results["a1_shift"] = max(float(abs(other.fitted[1] - series.fitted[1])) for other in others if other)
    for m in (1, 2):
        point, drawn = series.fitted[2 * m - 1 : 2 * m + 1], series.draws[:, 2 * m - 1 : 2 * m + 1]
        results |= {f"amplitude{m}": float(np.hypot(*point)), f"phase{m}": reported_phase(point, drawn)}
        for name, value, (low, high) in zip(
            "ab", point.tolist(), np.percentile(drawn, [2.5, 97.5], axis=0).T, strict=True
        ):
            results |= {f"{name}{m}": value, f"{name}{m}_low": float(low), f"{name}{m}_high": float(high)}
    return results


def share_of_draws(
    columns: Columns,
    seed: int,
    draws: int = 5000,
    broad_a1_least: float = -np.inf,
    sharp_a1_least: float = -np.inf,
    sharp_a1_most: float = np.inf,
    a2_rise_least: float = -np.inf,
) -> dict[str, float | None]:
    """An endpoint: how often a bootstrap draw meets all the bounds at once.

    `broad` is the lowest `kappa` among the records, and `sharp` the highest.
    """
    if np.isinf([broad_a1_least, sharp_a1_least, sharp_a1_most, a2_rise_least]).all():
        raise ValueError("With no bound, every draw would pass. Give at least one under `arguments`.")
    rng = np.random.default_rng(seed)

    def at(kappa: float) -> Series | None:
        rows = [row for row, level in enumerate(columns["kappa"]) if level == kappa]
        return _fit_blocks(
            {name: [values[r] for r in rows] for name, values in columns.items()}, PRIMARY_ORDER, draws, rng
        )

    broad, sharp = at(min(columns["kappa"])), at(max(columns["kappa"]))
    if not (broad and sharp):
        return {"value": None}
    met = (
        (broad.draws[:, 1] >= broad_a1_least)
        & (sharp.draws[:, 1] >= sharp_a1_least)
        & (sharp.draws[:, 1] <= sharp_a1_most)
        & (sharp.draws[:, 3] - broad.draws[:, 3] >= a2_rise_least)
    )
    return {"value": float(met.mean())}
