"""The trials that ask a model: a closed loop, a controlled field, and a field of the replay panel."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from probes.encodings.fields import Field, controlled
from probes.encodings.panel import thaw
from probes.encodings.prompts import encode
from sims.oscillators import ACTIONS, Floats, Ints, Trajectory, initial_phases, published_seed, simulate, spell
from sims.oscillators_measures import Measures, measure

_VALUES = {name: index - 1 for index, name in enumerate(ACTIONS)}


class Model(Protocol):
    def ask(self, prompts: list[str]) -> Sequence[Any]: ...


def drive(model: Model, encoding: str, start: Floats, coupling: float, steps: int) -> Trajectory | None:
    """A run in which the model is every agent.

    A step with an unanswered call is never applied. The run begins once more from the same start; then it is missing.
    """
    if steps < 1:
        raise ValueError(f"T is {steps}, but a run needs a step. Use at least 1.")

    def policy(fields: Floats) -> Ints | None:
        answers = model.ask(encode(fields, encoding))
        return None if None in answers else np.array([_VALUES[answer] for answer in answers])

    runs = (simulate(start, coupling, steps, policy) for _ in range(2))
    return next((run for run in runs if len(run.actions) == steps), None)


def closed_loop(
    model: Model,
    seed: int,
    encoding: str,
    K: float,
    N: int,
    T: int,
    seed_index: int = 0,
    cohort: str = "core",
    published_starts: bool = False,
) -> dict[str, Any]:
    """`cohort` only labels the run. `published_starts` takes the paper's initial phases in place of the trial's."""
    start = published_seed(N, K, seed_index) if published_starts else seed
    run = drive(model, encoding, initial_phases(N, start), K, T)
    if run is None:
        return {"init_seed": start, "actions": None, **dict.fromkeys(Measures._fields)}
    return {"init_seed": start, "actions": spell(run.actions), **measure(run)._asdict()}


def _sample(model: Model, field: Field, encoding: str, replies: int) -> Sequence[Any]:
    return model.ask(encode(field.masses[None], encoding) * replies)


def shape(
    model: Model, seed: int, encoding: str, profile: str, offset: int, block: int, replies: int
) -> dict[str, int]:
    """How often each action answers one controlled field."""
    answers = _sample(model, controlled(profile, offset), encoding, replies)
    return {f"n_{action}": answers.count(action) for action in ACTIONS}


def sweep(
    model: Model, seed: int, encoding: str, kappa: float, offset: int, block: int, replies: int
) -> dict[str, int]:
    return shape(model, seed, encoding, f"peak:{kappa}", offset, block, replies)


def replay(
    model: Model, seed: int, encoding: str, field: int, block: int, replies: int, panel: str
) -> list[dict[str, Any]]:
    """A record per reply to one field of the frozen panel."""
    entries = thaw(panel)
    if not 0 <= field < len(entries):
        raise ValueError(f"There is no field {field}. The panel's fields are numbered 0 to {len(entries) - 1}.")
    entry = entries[field]
    answers = _sample(model, Field.of(entry.counts), encoding, replies)
    return [
        {"source": entry.source, "cell": entry.cell, "answered": answer is not None, "action": answer}
        for answer in answers
    ]
