"""Rules that pass if any of several tests does, and make no allowance for that."""

import math
from statistics import NormalDist
from typing import NamedTuple

from audit.expressions.bounds import ANYTHING, Range, range_of
from audit.expressions.doubt import DRIFT, signs
from audit.expressions.results import INFERENTIAL
from audit.expressions.syntax import Node
from audit.protocol.attainable import Attainable
from audit.protocol.base import Finding, Place
from audit.protocol.typecheck import Analysis
from audit.weak_rules.evidence import owner, unsigned_statistic

TOLERATED = 0.05
MOST_ROWS = 1000  # stands for a number of rows that the protocol does not fix
_ANY_OF = {("or", 1), ("any", 1), ("max", 1), ("and", -1), ("all", -1), ("min", -1)}
_COUNTS = ("sum", "mean")


class Test(NamedTuple):
    name: Node
    rows: int  # that it still runs over
    chances: float = 1  # how many of it can each make the rule pass
    level: float | None = None  # how often one passes by luck, once its comparison is known

    @property
    def risk(self) -> float:
        return self.chances * (self.level or 0)


def many_chances(analysis: Analysis, at: Place, rule: Node) -> Finding | None:
    tests = _Counter(analysis).tests(rule, 1)
    chances, risk = sum(test.chances for test in tests), _risk(tests)
    if chances <= 1 or risk <= TOLERATED * 1.001:
        return None
    how_often = f"up to {min(risk, 1):.0%} of the time" if chances < MOST_ROWS else "often"
    problem = f"This passes if some of several tests do, which luck alone brings about {how_often}."
    remedy = "Adjust them with `method: family`, and use its `p`."
    return Finding(at, "many-chances", problem, remedy, tests[0].name.offset)


def _risk(tests: list[Test]) -> float:
    return sum(test.risk for test in tests)


def _most_odds(p: float) -> float:
    """The largest Bayes factor that a p-value supports (Sellke, Bayarri and Berger, 2001)."""
    return -1 / (math.e * p * math.log(p)) if p < 1 / math.e else 1


def _binomial(k: int, n: int, chance: float) -> float:
    """By logarithms, since the number of ways can be too large for a float."""
    if not 0 < chance < 1:
        return float(k == n * chance)
    return math.exp(math.log(math.comb(n, k)) + k * math.log(chance) + (n - k) * math.log1p(-chance))


class _Counter:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._attainable = analysis, Attainable(analysis)

    def tests(self, node: Node, pull: int) -> list[Test]:
        """The tests of which any one can move this the way that `pull` wants."""
        if node.op == "name":
            role = self._analysis.roles.of(node)
            helps = role == "statistic" or pull * DRIFT.get(role, 0) < 0
            return [Test(node, self._rows(node))] if helps else []
        op = node.value if node.op == "call" else node.op
        arguments = node.args[0].args if node.args and node.args[0].op == "list" else None
        if op == "compare":
            return max((self._of_side(node, side, pull * sign, pull) for side, sign in signs(node)), key=_risk)
        if op == "list":
            return [test for item in node.args for test in self.tests(item, pull)]
        inner = [(each, 1) for each in arguments] if arguments and node.op == "call" else signs(node)
        parts = [self.tests(each, pull if op == "abs" else pull * sign) for each, sign in inner]
        over_rows = node.op == "call" and len(parts) == 1 and op in ("any", "all", "min", "max", *_COUNTS)
        if (op, pull) in _ANY_OF or (op in (*_COUNTS, "+") and pull > 0):
            tests = [test for part in parts for test in part]
            tests = [each._replace(rows=1, chances=each.chances * each.rows) for each in tests] if over_rows else tests
            return list({self._which_test(each.name): each for each in sorted(tests, key=lambda t: t.risk)}.values())
        tests = max(parts, key=lambda part: (_risk(part), len(part)), default=[])
        return [each._replace(rows=1) for each in tests] if over_rows else tests

    def _which_test(self, name: Node) -> tuple[object, ...]:
        """An estimate's interval, its `p` and its test within a margin are one test. Any other p-value is another."""
        result, declared = self._analysis.roles.result(name)
        apart = declared.role == "p" and not declared.one_sided and result.endswith("_p")
        return owner(name, tested=not apart)

    def _rows(self, name: Node) -> int:
        """A family of tests is one chance."""
        endpoint, adjusted = (
            self._analysis.protocol.endpoints[name.value[0]],
            self._analysis.roles.result(name)[1].adjusted,
        )
        return int(min(self._attainable.rows(name, endpoint.by if adjusted else None), MOST_ROWS))

    def _of_side(self, comparison: Node, side: Node, pull: int, wanted: int) -> list[Test]:
        tests = self.tests(side, pull)
        if tests and all(test.level is not None for test in tests):
            return self._counted(comparison, side, tests, wanted)
        return [test._replace(level=self._level(comparison, test.name, wanted)) for test in tests]

    def _level(self, comparison: Node, name: Node, wanted: int) -> float:
        """The largest p-value at which the comparison can come out as wanted."""
        role = self._analysis.roles.of(name)
        if role in ("low", "high"):
            return 1 - self._analysis.protocol.endpoints[name.value[0]].confidence

        unsigned = unsigned_statistic(self._analysis, name)

        def can_pass(p: float) -> bool:
            z = -NormalDist().inv_cdf(p / 2)
            given = Range(p, p) if role == "p" else Range(-z, z)
            if unsigned:
                given = Range(0, _most_odds(p) if unsigned.odds else z**2)

            def lookup(node: Node) -> Range | list[Range]:
                return given if self._analysis.roles.of(node) == role else self._attainable.lookup(node)

            return (wanted > 0) in range_of(comparison, lookup)

        low, high = 0.0, 1.0
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if can_pass(middle) else (low, middle)
        # A bound that the data set is taken at the customary level.
        return low if low < 0.99 else TOLERATED

    def _counted(self, comparison: Node, side: Node, tests: list[Test], wanted: int) -> list[Test]:
        """A count of tests that pass, set against a bound. It is one chance if luck seldom reaches that."""
        n = int(sum(test.chances for test in tests))
        scale = n if side.op == "call" and side.value == "mean" else 1
        for least in range(1, n + 1):
            given = Node("literal", "", 0, value=least / scale)
            tried = comparison._replace(args=tuple(given if each is side else each for each in comparison.args))
            if (wanted > 0) in range_of(tried, self._without_tests):
                break
        level = _risk(tests) / n
        fewer = sum(_binomial(k, n, level) for k in range(least))
        return tests if least == 1 else [tests[0]._replace(chances=n, level=(1 - fewer) / n)]

    def _without_tests(self, node: Node) -> Range | list[Range]:
        return ANYTHING if self._analysis.roles.of(node) in INFERENTIAL else self._attainable.lookup(node)
