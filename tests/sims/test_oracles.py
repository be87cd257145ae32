"""Each fast simulation against its literal twin: different random streams, so the same means within their error."""

from itertools import combinations

import numpy as np
import pytest

from sims import (
    board,
    cascades,
    consensus,
    counterexamples,
    gossip,
    punishment,
    reciprocity,
    reputation,
    routing,
    schelling,
)
from tests.sims import literal, literal_gossip

GOSSIP = {"response": 0.8, "rounds": 30, "measured": 20}
CASES = [
    (gossip.coverage, 100, {"f": 2, "tau": 5, "N": 8, **GOSSIP}),
    (gossip.coverage, 100, {"f": 9, "tau": 2, "N": 7, **GOSSIP}),  # one sits out, and everyone is told
    (gossip.coverage, 40, {"f": 8, "tau": 4, "N": 41, **GOSSIP}),  # some hearers never meet the keeper
    (gossip.coverage, 100, {"f": 3, "tau": 10, "N": 11, "slots": 3, **GOSSIP}),
    (reciprocity.direct, 150, {"N": 12, "matching": "random", "slots": 5, "generations": 3, "rounds": 15}),
    (reciprocity.direct, 150, {"N": 12, "matching": "fixed", "slots": 5, "generations": 3, "rounds": 15}),
    (consensus.majority, 200, {"N": 14, "epsilon": 0, "sweeps": 10}),
    (consensus.majority, 200, {"N": 30, "epsilon": 0.3, "sweeps": 10}),
    (schelling.segregation, 300, {"N": 14, "sweeps": 10}),
    (schelling.segregation, 200, {"N": 60, "sweeps": 3}),
    (cascades.vote, 40, {"N": 41, "independence": 0.7, "societies": 100}),
    (
        punishment.punish,
        50,
        {"N": 20, "arm": "punishment", "chance": 0.4, "effect": 0.2, "reversion": 0.1, "rounds": 60},
    ),
    (reputation.standing, 100, {"N": 12, "arm": "diluted", "rounds": 100}),
    (reputation.standing, 100, {"N": 12, "arm": "per-event", "rounds": 30}),
    *(
        (routing.evolve, 100, {"N": 16, "arm": arm, "generations": 4, "rounds": 15})
        for arm in ("none", "local", "global", "refusal")
    ),
    (board.publicity, 100, {"N": 8, "arm": "organic", "tau": 3, "rounds": 40}),
    (board.publicity, 50, {"N": 40, "arm": "organic", "tau": 10, "rounds": 25}),
    (board.publicity, 100, {"N": 8, "arm": "board", "tau": 3, "rounds": 40}),
    (counterexamples.branching, 200, {"N": 40, "mechanism": True, "rounds": 5}),
    (counterexamples.branching, 200, {"N": 12, "mechanism": False, "rounds": 12}),
    (counterexamples.selection, 40, {"N": 8, "mechanism": True, "generations": 5, "societies": 50}),
    (counterexamples.selection, 40, {"N": 8, "mechanism": False, "generations": 5, "societies": 50}),
    (counterexamples.voter, 400, {"N": 12, "mechanism": True, "rounds": 10}),
    (counterexamples.noisy_majority, 400, {"N": 30, "mechanism": True, "rounds": 6}),
]


@pytest.mark.parametrize(("fast", "seeds", "cell"), CASES, ids=[case[0].__name__ for case in CASES])
def test_agrees_with_the_literal_version(fast, seeds, cell):
    slow = getattr(literal_gossip if fast is gossip.coverage else literal, fast.__name__)
    ours = [fast(seed=seed, **cell) for seed in range(seeds)]
    theirs = [slow(seed=seeds + seed, **cell) for seed in range(seeds)]

    assert ours[0].keys() == theirs[0].keys()
    for column in ours[0]:
        a, b = (np.array([r[column] for r in records if r[column] is not None], float) for records in (ours, theirs))
        if len(a) or len(b):
            error = np.sqrt(a.var() / len(a) + b.var() / len(b))
            assert abs(a.mean() - b.mean()) <= 4 * error + 1e-12, column


@pytest.mark.parametrize("N", [6, 10, 14])
def test_the_filed_exposure_of_schelling_agents_is_that_of_every_possible_start(N):
    starts = [np.isin(range(N), places) for places in combinations(range(N), N // 2)]
    unhappy = np.mean([sum(start[offset] == start[0] for offset in (-2, -1, 1, 2)) < 2 for start in starts])

    assert unhappy == pytest.approx(N * (5 * N - 14) / (16 * (N - 1) * (N - 3)))
