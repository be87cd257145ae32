"""Worlds, as rehearsal scenarios. In each, `y` has a known mean and does not depend on the predictor `x`."""

import math
from typing import Any, NamedTuple

LOGNORMAL_MEAN = math.exp(0.5)
NORMAL = {"normal": {}}
SKEWED = {"lognormal": {"mean": 0, "sd": 1}}


class World(NamedTuple):
    name: str
    size: int
    columns: dict[str, Any]
    truth: float = 0  # the mean of `y`
    binary: bool = False
    skewed: bool = False
    medians_differ: bool = False  # so that ranks do depend on `x`
    x: Any = "replicate % 2"  # 0 or 1, unless it is drawn
    asks: tuple[str, ...] = ("level", "effect")
    keys: dict[str, Any] = {}  # of the protocol
    effect: bool = False  # whether the claims are true after all, which measures power

    @property
    def limit(self):
        """How many times the nominal rate of false `held` is tolerated."""
        return 2.5 if self.skewed else 1.5

    @property
    def has_groups(self):
        return isinstance(self.x, str)


def first(count):
    return f"1 if replicate < {count} else 0"


def coin(name, size, chance, **keys):
    return World(name, size, {"y": {"bernoulli": chance}}, chance, binary=True, **keys)


def skewed(name, size, **keys):
    return World(name, size, {"y": SKEWED}, LOGNORMAL_MEAN, skewed=True, **keys)


def shared(*columns):
    return {f"of_{column}": {"normal": {}, "per": [column]} for column in columns}


def nested(name, size, subject, x="subject % 2", above=None, **keys):
    """Half of the variance is the subject's. With `above`, `y` says whether the sum is beyond that many sd."""
    columns = {"subject": subject, **shared("subject"), "own": NORMAL, "y": "of_subject + own"}
    if above is None:
        return World(name, size, columns, x=x, keys={"unit": "subject"}, **keys)
    columns["y"] += f" > {above * math.sqrt(2)}"
    return World(name, size, columns, math.erfc(above / math.sqrt(2)) / 2, True, x=x, keys={"unit": "subject"}, **keys)


def looks(spending):
    return {"stopping": {"test": {"spending": spending}, "looks": 5}}


EFFECT, LEVEL = {"asks": ("effect",)}, {"asks": ("level",)}
STUDENT_3 = dict.fromkeys(("top", "u1", "u2", "u3"), NORMAL) | {"y": "top / sqrt((u1**2 + u2**2 + u3**2) / 3)"}
SPREAD = {"y": {"normal": {"sd": "1 + 2 * x"}}}
SKEWED_SPREAD = {"own": SKEWED, "y": f"(own - {LOGNORMAL_MEAN}) * (1 + 2 * x)"}
CROSSED = {"subject": "replicate // 12", "item": "replicate % 12", **shared("subject", "item"), "own": NORMAL}
PAIRS = {"subject": "replicate // 2"}
PAIRED = {"asks": ("effect",), "keys": {"unit": "subject"}}
LOWEST_FIFTH = {"own": NORMAL, "y": {"normal": {"mean": "own", "sd": 0}, "missing": "x * (own < -0.84)"}}
PRECISION = {"stopping": {"precision": {"width": 1}, "least": 30, "every": 10}}

WORLDS = [
    World("normal, 12", 12, {"y": NORMAL}),
    World("normal, 60", 60, {"y": NORMAL}),
    skewed("lognormal, 30", 30),
    skewed("lognormal, 200", 200),
    World("heavy tails, 30", 30, STUDENT_3),
    World("five tied values, 40", 40, {"y": {"binomial": {"n": 4, "p": 0.6}}}, 2.4),
    coin("even odds, 60", 60, 0.5),
    coin("1% events, 100", 100, 0.01),
    coin("5% events, 400", 400, 0.05),
    coin("4% events, 30 against 300", 330, 0.04, x=first(30), **EFFECT),
    coin("0.5% events, 20 against 1,000", 1020, 0.005, x=first(20), **EFFECT),
    World("triple spread, 20 against 80", 100, SPREAD, x=first(20), **EFFECT),
    skewed("lognormal, 30 against 300", 330, x=first(30), **EFFECT),
    World("lognormal, triple spread, 30 each", 60, SKEWED_SPREAD, skewed=True, medians_differ=True, **EFFECT),
    World("spread grows with a lognormal predictor, 100", 100, {"y": {"normal": {"sd": "x"}}}, x=SKEWED, **EFFECT),
    World("30 pairs", 60, PAIRS | shared("subject") | {"y": {"normal": {"mean": "of_subject"}}}, **PAIRED),
    World("30 lognormal pairs, triple spread", 60, PAIRS | SKEWED_SPREAD, skewed=True, medians_differ=True, **PAIRED),
    nested("100 binary pairs", 200, PAIRS["subject"], "replicate % 2", above=1.3, **EFFECT),
    nested("6 clusters of 10", 60, "replicate // 10"),
    nested("10 clusters of 1 to 19", 100, "sqrt(replicate) // 1"),
    nested("10 clusters of 10, even odds", 100, "replicate // 10", above=0),
    nested("20 clusters of 10, 5% events", 200, "replicate // 10", above=1.645),
    World(
        "12 subjects crossed with 12 items",
        144,
        CROSSED | {"y": "of_subject + of_item + own"},
        x="item % 2",
        keys={"cluster": ["subject", "item"]},
    ),
    World("one arm loses its lowest fifth, 200", 200, LOWEST_FIFTH, keys={"missing": "drop"}, **EFFECT),
    World("normal, 100, O'Brien-Fleming", 100, {"y": NORMAL}, keys=looks("obrien-fleming")),
    skewed("lognormal, 30, Pocock", 30, keys=looks("pocock"), **LEVEL),
    skewed("lognormal, 100, Pocock", 100, keys=looks("pocock")),
    coin("10% events, 200, Pocock", 200, 0.1, keys=looks("pocock")),
    skewed("lognormal, 30 to 200, `precision`", 200, keys=PRECISION, **LEVEL),
]


def _shifted(name, size, mean, **keys):
    return World(name, size, {"y": {"normal": {"mean": mean}}}, effect=True, **keys)


# Each effect is 2.8 standard errors, at which a test with known variance has a power of 80%.
POWER = [
    *(_shifted(f"one mean, {n}", n, 2.8 / n**0.5, **LEVEL) for n in (12, 30, 100)),
    *(_shifted(f"two groups of {n}", 2 * n, f"x * {2.8 * (2 / n) ** 0.5}", **EFFECT) for n in (10, 50)),
    *(_shifted(f"a normal predictor, {n}", n, f"x * {2.8 / n**0.5}", x=NORMAL, **EFFECT) for n in (30, 100)),
    _shifted("one mean, 100, Pocock", 100, 0.28, keys=looks("pocock"), **LEVEL),
    World("one rate, 100", 100, {"y": {"bernoulli": 0.64}}, 0.5, True, effect=True, **LEVEL),
    World("two rates, 100 each", 200, {"y": {"bernoulli": "0.3 + 0.2 * x"}}, binary=True, effect=True, **EFFECT),
]
