"""The engine as the paper states it, one agent and one peer at a time: the tests' oracle."""

import math


def counts_seen_by(phases, observer):
    counts = [0] * 24
    for peer, phase in enumerate(phases):
        if peer != observer:
            relative = (phase - phases[observer] + math.pi) % (2 * math.pi) - math.pi
            counts[math.floor(round((relative + math.pi) / (math.pi / 12), 12)) % 24] += 1
    return counts


def run(start, coupling, steps, act):
    """`act` turns one agent's 24 masses into its action. Returns the phases at every time."""
    history, size = [[float(phase) for phase in start]], len(start)
    for _ in range(steps):
        phases = history[-1]
        actions = [act([count / (size - 1) for count in counts_seen_by(phases, i)]) for i in range(size)]
        history.append([phases[i] + (-0.05 + 0.1 * i / (size - 1)) + coupling * actions[i] for i in range(size)])
    return history
