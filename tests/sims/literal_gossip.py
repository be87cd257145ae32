"""Gossip exactly as it is described: a dense matrix of marks and a loop per keep. Oracle and benchmark baseline."""

from itertools import pairwise

import numpy as np


class DenseMarks:
    def __init__(self, N):
        self.marks = np.zeros((N, N), bool)

    def holds(self, holder, subject):
        return self.marks[holder, subject]

    def write(self, holder, subject):
        self.marks[holder, subject] = True

    def lose(self, rng, chance):
        self.marks &= rng.random(self.marks.shape) >= chance


class SlotMarks:
    def __init__(self, N, slots):
        self.marks = np.full((N, slots), -1)
        self.pointer = [0] * N

    def holds(self, holder, subject):
        return subject in self.marks[holder].tolist()

    def write(self, holder, subject):
        if not self.holds(holder, subject):
            self.marks[holder, self.pointer[holder]] = subject
            self.pointer[holder] = (self.pointer[holder] + 1) % self.marks.shape[1]

    def lose(self, rng, chance):
        self.marks[rng.random(self.marks.shape) < chance] = -1


def coverage(f, tau, N, response, seed, slots=0, rounds=150, measured=100):
    rng = np.random.default_rng(seed)
    propensity = rng.uniform(0.4, 0.9, N)
    memory = SlotMarks(N, slots) if slots else DenseMarks(N)
    everyone = np.arange(N)
    decisions = informed = gives = 0
    for now in range(rounds):
        order = rng.permutation(N).tolist()
        pairs = list(zip(order[0::2], order[1::2], strict=False))
        pairs += [(second, first) for first, second in pairs]
        knows = [bool(memory.holds(agent, partner)) for agent, partner in pairs]
        for (agent, partner), marked in zip(pairs, knows, strict=True):
            gave = bool(rng.random() < (1 - response if marked else propensity[agent]))
            if now >= rounds - measured:
                decisions, informed, gives = decisions + 1, informed + marked, gives + gave
            if not gave:
                outsiders = everyone[(everyone != agent) & (everyone != partner)]
                for holder in rng.choice(outsiders, min(f, N - 2), replace=False):
                    memory.write(holder, agent)
        memory.lose(rng, 1 / tau)
    return {"informed": informed / decisions, "gives": gives / decisions}


def slope(curves, threshold):
    """Of log crossover on log(f * tau). `curves` maps (f, tau), then ascending N, to each seed's coverage."""
    points = []
    for (f, tau), curve in curves.items():
        for (small, above), (large, below) in pairwise((N, sum(seeds) / len(seeds)) for N, seeds in curve.items()):
            if above >= threshold > below:
                crossover = np.log(small) + (above - threshold) / (above - below) * np.log(large / small)
                points.append((np.log(f * tau), crossover))
                break
    return np.polyfit(*zip(*points, strict=True), 1)[0]


def slope_interval(curves, threshold, resamples=1000):
    rng, slopes = np.random.default_rng(0), []
    for _ in range(resamples):
        drawn = {key: {N: rng.choice(v, len(v)) for N, v in curve.items()} for key, curve in curves.items()}
        slopes.append(slope(drawn, threshold))
    return np.quantile(slopes, [0.025, 0.975])


def coverage_curves(records):
    curves = {}
    for record in records:
        curves.setdefault((record["f"], record["tau"]), {}).setdefault(record["N"], []).append(record["informed"])
    return curves
