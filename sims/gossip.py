"""Gossip under random matching, and the matching and marks that the other societies share.

A mark is what one agent (the holder) has heard of another (the subject): that it kept when it could have given.
This file imports nothing from the study, so it can be copied alone.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

BLOCK = 1 << 16  # elements worked on at once: enough to pay for a NumPy call, few enough to stay in the cache


def blocks(count: int, width: int) -> Iterator[slice]:
    """Split `count` rows of `width` elements into runs of about BLOCK elements."""
    step = max(1, BLOCK // width)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def share(flags: Flags) -> float:
    return int(np.count_nonzero(flags)) / flags.size


def propensities(rng: Generator, N: int) -> Floats:
    """Each agent's chance of giving. Draw it first, so that arms with one seed have the same agents."""
    return rng.uniform(0.4, 0.9, N)


def matchings(rng: Generator, N: int, rounds: int) -> Ints:
    """Agents by round and seat. Seat k faces seat k + N // 2; if N is odd, the last seat sits out."""
    seats = np.empty((rounds, N), np.int32)
    for block in blocks(rounds, N):
        seats[block] = rng.permuted(np.broadcast_to(np.arange(N), seats[block].shape), axis=1)
    return seats


def facing(N: int) -> Ints:
    """For each seat in play, the seat opposite."""
    return np.roll(np.arange(N - N % 2), N // 2)


def partners(seats: Ints) -> Ints:
    """Partners by round and agent, with N for one who sits out."""
    N = seats.shape[1]
    partner, opposite = np.full_like(seats, N), facing(N)
    for block in blocks(*seats.shape):
        np.put_along_axis(partner[block], seats[block, : len(opposite)], seats[block, opposite], axis=1)
    return partner


class Meetings(NamedTuple):
    """By round and agent: which of the agent's acquaintances it meets, and how far back a mark between them lasts."""

    acquaintance: Ints  # numbered from 0 for each agent, so below both N and the number of rounds
    since: Ints  # a mark written in this round or later is still held


def meetings(rng: Generator, partner: Ints, tau: float) -> Meetings:
    """Settle in advance when marks expire, each with chance 1 / tau a round.

    Marks do not stack and chance has no memory, so the losses of an ordered pair do not depend on what is written.
    They show only when the pair meets, which takes one draw per meeting.
    """
    rounds, N = partner.shape
    bits = rounds.bit_length()
    small = np.min_scalar_type(-rounds - 2)
    acquaintance, since = np.empty((2, N, rounds), small)
    wide = np.promote_types(np.int32, np.min_scalar_type(-(int(partner.max()) + 1 << bits)))
    mean_life = -1 / np.log1p(-1 / tau) if tau > 1 else 0.0
    for block in blocks(N, rounds):
        # Sorted, each agent's meetings with one partner stand together, in order of time.
        keys = partner[:, block].T.astype(wide, order="C") << bits | np.arange(rounds, dtype=wide)
        keys.sort()
        when, who = keys & (1 << bits) - 1, keys >> bits
        survived = rng.standard_exponential(keys.shape, np.float32) * np.float32(mean_life)
        start = keys - np.minimum(survived, when, dtype=np.float32).astype(wide)
        # With no loss since the pair last met, the loss before that meeting is still the latest.
        start[:, 1:] *= start[:, 1:] > keys[:, :-1]
        place = when + np.arange(0, keys.size, rounds)[:, None]
        since[block].ravel()[place] = np.maximum.accumulate(start, axis=1) & (1 << bits) - 1
        number = np.zeros(keys.shape, small)
        np.cumsum(who[:, 1:] != who[:, :-1], axis=1, dtype=small, out=number[:, 1:])
        acquaintance[block].ravel()[place] = number
    return Meetings(np.ascontiguousarray(acquaintance.T), np.ascontiguousarray(since.T))


@cache
def _at_least(size: int, among: int, watched: int) -> list[float]:
    """The hypergeometric chances that a sample holds at least 1, 2, ... of the watched."""
    ways = [comb(size, hits) * comb(among - size, watched - hits) for hits in range(min(size, watched), 0, -1)]
    total = comb(among, watched)
    return [tail / total for tail in accumulate(ways)][::-1]


def audiences(rng: Generator, shape: tuple[int, ...], size: int, among: int, watched: int) -> Ints:
    """Samples of `size` distinct numbers below `among`, along a new first axis, by Floyd's algorithm.

    Only the members below `watched` are drawn, and `watched` pads the rest.
    """
    luck = rng.random(shape) if watched < among else np.zeros(1)
    least = luck.min()
    chances = [chance for chance in _at_least(size, among, watched) if chance > least]
    picks = np.empty((len(chances), *shape), np.promote_types(np.int16, np.min_scalar_type(-watched - 3)))
    for step, chance in enumerate(reversed(chances)):
        top = watched - len(chances) + step
        picks[step] = rng.integers(0, top + 1, shape, picks.dtype)
        np.putmask(picks[step], (picks[:step] == picks[step]).any(axis=0), top)
        if chance < 1:
            np.maximum(picks[step], (luck >= chance) * picks.dtype.type(watched), out=picks[step])
    return picks


class Encounters(NamedTuple):
    """Some rounds of random matching, by round and seat."""

    rounds: range
    agent: Ints
    victim: Ints  # the partner's number among the agent's acquaintances
    since: Ints  # how far back the agent's mark on its partner lasts


def encounters(rng: Generator, seats: Ints, tau: float) -> Iterator[Encounters]:
    rounds, N = seats.shape
    met, opposite = meetings(rng, partners(seats), tau), facing(N)
    for block in blocks(rounds, N):
        agent = seats[block, : len(opposite)].astype(np.intp)
        place = agent + np.arange(0, len(agent) * N, N)[:, None]
        since = met.since[block].take(place[:, opposite])
        yield Encounters(range(rounds)[block], agent, met.acquaintance[block].take(place), since)


class Marks:
    """Unlimited memories: the round in which each mark was last written.

    A mark matters only if its holder ever meets its subject, so a subject's row has `width` places, not N.
    """

    def __init__(self, N: int, width: int, rounds: int) -> None:
        self.written = np.full(N * width, -1, np.min_scalar_type(-rounds - 2))

    def play(
        self, times: Iterable[int], lookup: Ints, since: Ints, emitted: Ints, sanctions: Flags, keeps: Flags
    ) -> Flags:
        """Play a step per row, and return who was informed.

        A decider is informed if the place `lookup` was written in round `since` or later. Its entry in `keeps` is
        then replaced by that in `sanctions`. A keeper's places in `emitted` (one more axis, in front) are written.
        """
        written, informed = self.written, np.empty_like(keeps)
        for row, now in enumerate(times):
            keep = keeps[row]
            np.putmask(keep, np.greater_equal(written[lookup[row]], since[row], informed[row]), sanctions[row])
            written[emitted[:, row].compress(keep, 1)] = now
        return informed


class Slots:
    """Bounded memories: a new mark goes where the holder's circular pointer stands, even if other slots are empty."""

    def __init__(self, N: int, slots: int) -> None:
        self.slots = slots
        self.subject = np.full((N, slots), -1, np.int32)
        self.expires = np.zeros((N, slots), np.int32)
        self.pointer = np.zeros(N, np.intp)

    def find(self, holder: Ints, subject: Ints) -> tuple[Ints, Ints]:
        """Which of these marks are held, and in which slots."""
        found, slot = np.divmod(np.flatnonzero(self.subject.take(holder, axis=0) == subject[:, None]), self.slots)
        return found, slot

    def write(self, holder: Ints, subject: Ints, expires: Ints) -> None:
        """Deliver distinct marks in the order given. One that is already held is ignored."""
        order = holder.astype(np.min_scalar_type(len(self.pointer))).argsort(kind="stable")
        holder, subject = holder[order], subject[order]
        counts = np.bincount(holder, minlength=len(self.pointer))
        first, pointer = (counts.cumsum() - counts)[holder], self.pointer[holder]
        held, slot = self.find(holder, subject)
        writes_survived = (slot - pointer[held]) % self.slots
        new = np.ones(len(holder), np.intp)
        new[held] = 0
        # A held mark is new again if earlier writes of this delivery have pushed it out, which may push out others.
        while True:
            earlier = new.cumsum() - new
            earlier -= earlier[first]
            pushed_out = earlier[held] > writes_survived
            if not pushed_out.any():
                break
            new[held[pushed_out]] = 1
            held, writes_survived = held[~pushed_out], writes_survived[~pushed_out]
        written = new.nonzero()[0]
        place = (holder * self.slots + (pointer + earlier) % self.slots)[written]
        self.subject.put(place, subject[written])
        self.expires.put(place, expires[order[written]])
        self.pointer += np.bincount(holder[written], minlength=len(self.pointer))

    def forget(self, now: int) -> None:
        np.putmask(self.subject, self.expires == now, -1)


def _choices(rng: Generator, propensity: Floats, response: float) -> tuple[Flags, Flags]:
    """Whether each decider would keep with a mark on its partner, and whether it would without."""
    luck = rng.random(propensity.shape, np.float32)
    return luck < response, luck >= propensity


def _unlimited(
    rng: Generator, propensity: Floats, seats: Ints, f: int, tau: float, response: float
) -> Iterator[tuple[Flags, Flags]]:
    """Yield who is informed and who keeps, some rounds at a time."""
    rounds, N = seats.shape
    watched = min(N - 2, rounds - 1)
    width = watched + 2  # also the victim, and one place for all who never meet the subject
    marks, opposite = Marks(N, width, rounds), facing(N)
    for times, agent, victim, since in encounters(rng, seats, tau):
        hearers = audiences(rng, agent.shape, f, N - 2, watched)
        hearers += hearers >= victim
        lookup = (agent * width + victim).take(opposite, axis=1)
        sanctions, keeps = _choices(rng, propensity.take(agent), response)
        yield marks.play(times, lookup, since, agent * width + hearers, sanctions, keeps), keeps


def _bounded(
    rng: Generator, propensity: Floats, seats: Ints, f: int, tau: float, response: float, slots: int
) -> Iterator[tuple[Flags, Flags]]:
    """As `_unlimited`, but every mark is delivered, since any of them can push out another."""
    rounds, N = seats.shape
    memory, opposite = Slots(N, slots), facing(N)
    pair = np.arange(len(opposite)) % (N // 2)
    for block in blocks(rounds, N):
        agents = seats[block, : len(opposite)]
        hearers = audiences(rng, agents.shape, f, N - 2, N - 2)
        hearers += hearers >= pair
        hearers += hearers >= pair + N // 2
        sanctions, keeps = _choices(rng, propensity.take(agents), response)
        informed = np.zeros_like(keeps)
        for row, now in enumerate(range(block.start, block.stop)):
            agent, keep = agents[row], keeps[row]
            informed[row, memory.find(agent, agent[opposite])[0]] = True
            np.putmask(keep, informed[row], sanctions[row])
            holder = seats[now].take(hearers[:, row].T[keep].ravel()).astype(np.intp)
            memory.write(holder, agent[keep].repeat(f), now + rng.geometric(1 / tau, len(holder)))
            memory.forget(now + 1)
        yield informed, keeps


def coverage(
    f: int, tau: float, N: int, response: float, seed: int, slots: int = 0, rounds: int = 150, measured: int = 100
) -> dict[str, float]:
    """The shares of decisions, in the last `measured` rounds, that were informed and that were gifts.

    Each keep is told to `f` agents outside the pair. A mark is lost with chance 1 / `tau` a round. An agent who holds
    one on its partner keeps with chance `response`. Memory has room for `slots` marks; 0 means no limit.
    """
    if N < 2 or f < 0 or tau < 1 or slots < 0 or not 0 <= response <= 1 or not 0 < measured <= rounds:
        raise ValueError("Need N >= 2, f >= 0, tau >= 1, slots >= 0, 0 <= response <= 1 and 0 < measured <= rounds.")
    rng = np.random.default_rng(seed)
    society = rng, propensities(rng, N), matchings(rng, N, rounds), min(f, N - 2), tau, response
    history = _bounded(*society, slots) if slots else _unlimited(*society)
    informed, keeps = (np.concatenate(flags)[-measured:] for flags in zip(*history, strict=True))
    return {"informed": share(informed), "gives": share(~keeps)}
