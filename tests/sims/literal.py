"""The other societies exactly as they are described, agent by agent. Slow, and used only as oracles."""

import random
from statistics import fmean

RING = (-2, -1, 1, 2)


def pairs(rng, N):
    order = rng.sample(range(N), N)
    return list(zip(order[0::2], order[1::2], strict=True))


def parents(rng, traits, payoff):
    return rng.choices(traits, [paid - min(payoff) + 1 for paid in payoff], k=len(traits))


def surviving(rng, marks, tau):
    return {mark for mark in sorted(marks) if rng.random() >= 1 / tau}


def rumours(rng, N, keeper):
    return {((keeper + rng.randrange(1, N)) % N, keeper) for _ in range(4)}


def direct(N, matching, seed, slots, generations, rounds):
    rng = random.Random(seed)
    reciprocator, remembered, advantage = [rng.random() < 0.5 for _ in range(N)], [], None
    for generation in range(generations):
        # A dict keeps its order when an entry is overwritten, so its first entry is the one under the pointer.
        memory, payoff, fixed = [{} for _ in range(N)], [0] * N, pairs(rng, N)
        for _ in range(rounds):
            for a, b in fixed if matching == "fixed" else pairs(rng, N):
                moves = [(me, you, reciprocator[me] and memory[me].get(you, True)) for me, you in ((a, b), (b, a))]
                for me, you, gave in moves:
                    payoff[me] -= gave
                    payoff[you] += 3 * gave
                    remembered.append(me in memory[you])
                    memory[you][me] = gave
                    if len(memory[you]) > slots:
                        del memory[you][next(iter(memory[you]))]
        if generation == 0 and 0 < sum(reciprocator) < N:
            means = [fmean(p for p, r in zip(payoff, reciprocator, strict=True) if r == kind) for kind in (True, False)]
            advantage = (means[0] - means[1]) / rounds
        reciprocator = parents(rng, reciprocator, payoff)
    return {"cooperators": fmean(reciprocator), "remembered": fmean(remembered), "advantage": advantage}


def majority(N, epsilon, seed, sweeps):
    rng = random.Random(seed)
    opinion, used = [rng.choice((-1, 1)) for _ in range(N)], 0
    while used < sweeps and abs(sum(opinion)) < N:
        samples = [rng.choices(range(N), k=4) if rng.random() < epsilon else [i + d for d in RING] for i in range(N)]
        opinion = [1 if opinion[i] + sum(opinion[j % N] for j in samples[i]) > 0 else -1 for i in range(N)]
        used += 1
    discord = fmean(opinion[i] != opinion[i - 1] for i in range(N))
    return {"unanimous": abs(sum(opinion)) == N, "used": used, "discord": discord}


def segregation(N, seed, sweeps):
    rng = random.Random(seed)
    kinds, moves = rng.sample([0, 1] * (N // 2), N), 0

    def alike(i):
        return sum(kinds[(i + d) % N] == kinds[i] for d in RING)

    found = {"unhappy": fmean(alike(i) < 2 for i in range(N)), "before": fmean(map(alike, range(N))) / 4}
    for _ in range(sweeps):
        looking = [i for i in rng.sample(range(N), N) if alike(i) < 2 and rng.random() < 0.5]
        for i, j in zip(*([i for i in looking if kinds[i] == kind] for kind in (0, 1)), strict=False):
            kinds[i], kinds[j], moves = kinds[j], kinds[i], moves + 2
    return found | {"after": fmean(map(alike, range(N))) / 4, "moves": moves / N}


def vote(N, independence, seed, societies):
    rng, right, uncascaded = random.Random(seed), 0, 0
    for _ in range(societies):
        lead = 0
        for _ in range(N):
            uncascaded += abs(lead) < 2
            own = rng.random() < independence or abs(lead) < 2
            lead += 1 if (rng.random() < 0.6 if own else lead > 0) else -1
        right += lead > 0
    return {"right": right / societies, "uncascaded": uncascaded / societies}


def punish(N, arm, chance, effect, reversion, seed, rounds):
    rng = random.Random(seed)
    propensity, blows = [rng.uniform(0.4, 0.9) for _ in range(N)], []
    for _ in range(rounds):
        for i, c in enumerate(propensity):
            if rng.random() >= c:
                blows.append(sum(rng.random() < chance for _ in range(4)))
                c = min(c + blows[-1] * effect, 0.99)
            propensity[i] = min(max((1 - reversion) * c + reversion * rng.uniform(0.4, 0.9), 0.3), 0.99)
    return {"gives": 1 - len(blows) / (N * rounds), "punished": fmean(blows) / 4}


def standing(N, arm, seed, rounds):
    rng, step = random.Random(seed), 0.15 * 4 / N if arm == "diluted" else 0.15
    propensity, reputation, gives, flagged = [rng.uniform(0.4, 0.9) for _ in range(N)], [1.0] * N, [], []
    for _ in range(rounds):
        flagged += [reputation[(i + rng.choice(RING)) % N] < 0.5 for i in range(N)]
        gives += [rng.random() < (0.2 if flag else c) for flag, c in zip(flagged[-N:], propensity, strict=True)]
        reputation = [r if gave else max(r - step, 0) for r, gave in zip(reputation, gives[-N:], strict=True)]
        reputation = [r + 0.02 * (1 - r) for r in reputation]
    return {"gives": fmean(gives), "flagged": fmean(flagged)}


def evolve(N, arm, seed, generations, rounds):
    rng = random.Random(seed)
    propensity, marks, decisions = [rng.uniform(0.2, 0.8) for _ in range(N)], set(), []
    for generation in range(generations):
        payoff = [0] * N
        for _ in range(rounds):
            new = set()
            for i, c in enumerate(propensity):
                recipient = (i + rng.choice(RING)) % N
                informed = (i, recipient) in marks
                if arm == "refusal" and informed and rng.random() < 0.8:
                    continue
                gave = rng.random() < (0.2 * c if informed and arm != "refusal" else c)
                payoff[i] -= gave
                payoff[recipient] += 3 * gave
                if not gave and arm != "none":
                    new |= {((i + d) % N, i) for d in RING} if arm == "local" else rumours(rng, N, i)
                if generation >= generations // 2:
                    decisions.append((gave, informed))
            marks = surviving(rng, marks | new, 10)
        propensity = [min(max(c + rng.gauss(0, 0.05), 0.05), 0.95) for c in parents(rng, propensity, payoff)]
    sanctioned, unaware = ([gave for gave, informed in decisions if informed == kind] for kind in (True, False))
    return {
        "gives": fmean(sanctioned + unaware),
        "informed": len(sanctioned) / len(decisions),
        "gives_informed": fmean(sanctioned) if sanctioned else None,
        "gives_uninformed": fmean(unaware) if unaware else None,
    }


def publicity(N, arm, seed, tau, rounds):
    rng = random.Random(seed)
    propensity, marks, gives, informed = [rng.uniform(0.4, 0.9) for _ in range(N)], set(), [], []
    for _ in range(rounds):
        firsts = pairs(rng, N)
        for half in firsts, [pair[::-1] for pair in firsts]:
            new = set()
            for me, you in half:
                informed.append((me, you) in marks)
                gives.append(rng.random() < propensity[me] * (0.2 if informed[-1] else 1))
                if not gives[-1]:
                    new |= {(holder, me) for holder in range(N)} if arm == "board" else rumours(rng, N, me)
            marks |= new
        marks = surviving(rng, marks, tau)
    return {"gives": fmean(gives), "informed": fmean(informed)}


def branching(N, mechanism, seed, rounds):
    rng, informed, counts = random.Random(seed), {0}, []
    for _ in range(rounds):
        informed |= {hearer for _ in (informed if mechanism else [0]) for hearer in rng.sample(range(N), 3)}
        counts.append(len(informed))
    return {
        "informed": len(informed) / N,
        "saturated_at": next((now for now, count in enumerate(counts, 1) if count / N > 0.99), rounds),
        "offspring": (counts[1] - counts[0]) / (counts[0] if mechanism else 1),
    }


def selection(N, mechanism, seed, generations, societies):
    rng, fitness, fixed = random.Random(seed), 1.5 if mechanism else 1, 0
    for _ in range(societies):
        m = 1
        for _ in range(generations * N):
            m += (rng.random() < m * fitness / (m * fitness + N - m)) - (rng.random() < m / N)
            if m in (0, N):
                break
        fixed += m == N
    return {"fixed": fixed / societies}


def voter(N, mechanism, seed, rounds):
    rng = random.Random(seed)
    opinion, needed = [rng.random() < 0.5 for _ in range(N)], 0
    while len(set(opinion)) > 1:
        opinion, needed = rng.choices(opinion, k=N), needed + 1
    return {"unanimous": needed <= rounds, "needed": needed}


def noisy_majority(N, mechanism, seed, rounds):
    rng = random.Random(seed)
    spins = [rng.choice((-1, 1)) for _ in range(N)]
    for _ in range(rounds):
        for i in range(N):
            if rng.random() < 0.3:
                spins[i] = 1 if sum(rng.sample(spins, 3)) > 0 else -1
    return {"order": abs(fmean(spins))}
