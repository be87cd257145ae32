"""A frozen surrogate in the model's place: as a scripted agent, as a whole population, and beside the model."""

import hashlib
from typing import Any

import numpy as np

from probes.encodings.agents import read_shares, reply
from probes.encodings.trials import Model, drive
from sims.oscillators import ACTIONS, Floats, Ints, Trajectory, initial_phases, simulate
from sims.oscillators_measures import measure
from stats.surrogates import thaw

COMPARED = ("mean_activity", "final_r1", "mean_r1", "onset_time", "crossing_time", "torque")


def sampling_seed(*identifiers: object) -> int:
    """The paper's rule for a seed that depends on every identifier."""
    digest = hashlib.sha256("|".join(map(str, identifiers)).encode()).digest()
    return int.from_bytes(digest[:8]) % 2_147_483_647


def _draw(probabilities: Floats, rng: np.random.Generator) -> Ints:
    passed = rng.random((len(probabilities), 1)) >= probabilities.cumsum(axis=1)[:, :2]
    return np.asarray(passed.sum(axis=1) - 1)


def agent(prompt: str, seed: int, surrogate: str, peers: int) -> str:
    """A scripted model. No prompt gives the number of peers, so the protocol does."""
    shares = read_shares(prompt)
    if shares is None:
        raise ValueError("A surrogate needs the whole field, which moments do not give. Show it `centers`.")
    (action,) = _draw(thaw(surrogate).predict(np.array([shares]), peers), np.random.default_rng(seed))
    return reply(ACTIONS[action + 1])


def surrogate_run(surrogate: str, start: Floats, coupling: float, steps: int, seed: int) -> Trajectory:
    predict, rng = thaw(surrogate).predict, np.random.default_rng(seed)
    return simulate(start, coupling, steps, lambda fields: _draw(predict(fields, len(start) - 1), rng))


def population(seed: int, surrogate: str, K: float, N: int, T: int) -> dict[str, Any]:
    """A `python` trial with no prompts and no calls: the surrogate answers for all agents at once."""
    return measure(surrogate_run(surrogate, initial_phases(N, seed), K, T, sampling_seed(seed)))._asdict()


def _compared(run: Trajectory) -> list[float]:
    """A level that the run never reaches counts as reached one step after its end."""
    measured = measure(run)._asdict()
    return [len(run.phases) if measured[name] is None else measured[name] for name in COMPARED]


def transport(
    model: Model,
    seed: int,
    encoding: str,
    K: float,
    N: int,
    T: int,
    surrogate: str,
    reference: str,
    copies: int,
) -> list[dict[str, Any]]:
    """A new run of the model, and two surrogates' forecasts of it from the same start: a record per measure."""
    start = initial_phases(N, seed)
    run = drive(model, encoding, start, K, T)

    def forecast(frozen: str) -> list[float]:
        runs = (surrogate_run(frozen, start, K, T, sampling_seed(seed, copy)) for copy in range(copies))
        return [float(mean) for mean in np.mean([_compared(made) for made in runs], axis=0)]

    observed = _compared(run) if run else [None] * len(COMPARED)
    rows = zip(COMPARED, observed, forecast(surrogate), forecast(reference), strict=True)
    return [dict(zip(("measure", "observed", "predicted", "by_reference"), row, strict=True)) for row in rows]
