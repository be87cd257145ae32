"""T1 and R7: round robins played by the `axelrod` package, unmodified."""

from itertools import combinations, cycle, islice

import axelrod
import numpy as np

from sims.population import check_choice

CONDITIONAL = {"tit-for-tat": axelrod.TitForTat, "grudger": axelrod.Grudger, "win-stay": axelrod.WinStayLoseShift}
MIXED = [
    axelrod.TitForTat,
    axelrod.Defector,
    axelrod.Cooperator,
    axelrod.Grudger,
    axelrod.WinStayLoseShift,
    axelrod.Random,
]


def round_robin(N: int, pool: str, arm: str, budget: int, length: int, seed: int) -> dict[str, float | None]:
    """Every pair plays one match: of `length` turns if `arm` is `fixed`, or an equal part of each player's `budget`.

    `pool` is `mixed`, or the strategy of the half who are not defectors. Returns the turns per match, the share of
    cooperative moves, and (but for `mixed`) how much more that half earns per turn than the defectors.
    """
    check_choice("pool", pool, "mixed", *CONDITIONAL)
    check_choice("arm", arm, "budget", "fixed")
    turns = length if arm == "fixed" else max(1, round(budget / (N - 1)))
    kinds = MIXED if pool == "mixed" else [CONDITIONAL[pool], axelrod.Defector]
    players = [kind() for kind in islice(cycle(kinds), N)]
    rng, scores, cooperations = np.random.default_rng(seed), np.zeros(N), 0
    for first, second in combinations(range(N), 2):
        match = axelrod.Match((players[first], players[second]), turns=turns, seed=int(rng.integers(2**31)))
        match.play()
        scores[[first, second]] += match.final_score()
        cooperations += sum(match.cooperation())
    per_turn = scores / (turns * (N - 1))
    return {
        "turns": turns,
        "cooperation": cooperations / (N * (N - 1) * turns),
        "advantage": None if pool == "mixed" else float(per_turn[0::2].mean() - per_turn[1::2].mean()),
    }
