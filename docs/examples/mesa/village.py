"""Villagers give more readily to someone they remember. An ordinary Mesa model, and one function for `audit`."""

from collections import deque

import mesa


class Villager(mesa.Agent):
    def __init__(self, model, memory):
        super().__init__(model)
        self.known = deque(maxlen=memory)

    def meet(self, partner):
        familiar = partner.unique_id in self.known
        if not familiar:
            self.known.append(partner.unique_id)
        return familiar, self.random.random() < (0.8 if familiar else 0.4)


class Village(mesa.Model):
    def __init__(self, size, memory, seed):
        super().__init__(rng=seed)
        Villager.create_agents(self, size, memory)
        self.meetings = []

    def step(self):
        queue = list(self.agents.shuffle())
        for one, other in zip(queue[::2], queue[1::2], strict=False):
            self.meetings += [one.meet(other), other.meet(one)]


def trial(N, memory, warm_up, rounds, seed):
    village = Village(N, memory, seed)
    for _ in range(warm_up):
        village.step()
    village.meetings.clear()
    for _ in range(rounds):
        village.step()
    familiar, gives = zip(*village.meetings, strict=True)
    return {"familiar": sum(familiar) / len(familiar), "gives": sum(gives) / len(gives)}
