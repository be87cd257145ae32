"""Model formulas in R's notation. They are read by this parser alone, and no library ever sees their text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from audit.protocol.component import ChoiceError

LONGEST = 4000
DEEPEST = 20
MOST_TERMS = 500

Term = tuple[str, ...]  # the columns of an interaction, in the order of their first mention

_TOKEN = re.compile(r"\|\||\w+|\S")
_NAME = re.compile(r"[^\W\d]\w*")
_EXAMPLE = "Write it like `y ~ a * b + (1 + a | subject)`."


class Terms(NamedTuple):
    terms: tuple[Term, ...] = ()  # main effects first, as in R
    intercept: bool = True

    @property
    def columns(self) -> list[str]:
        return columns_of(self.terms)


class Random(NamedTuple):
    """Effects that vary over the levels of `group`."""

    effects: Terms
    group: Term
    correlated: bool = True


class Formula(NamedTuple):
    text: str
    outcome: str
    fixed: Terms  # with the instrumented terms
    random: tuple[Random, ...] = ()
    absorbed: tuple[Term, ...] = ()
    instrumented: tuple[Term, ...] = ()
    instruments: tuple[Term, ...] = ()

    @property
    def first_stage(self) -> Terms:
        own = (term for term in self.fixed.terms if term not in self.instrumented)
        return Terms(_by_order([*own, *self.instruments]), self.fixed.intercept)

    @property
    def predictors(self) -> list[str]:
        slopes = (term for each in self.random for term in each.effects.terms)
        return columns_of([*self.fixed.terms, *slopes, *self.instruments])

    @property
    def groups(self) -> list[str]:
        return columns_of([*(each.group for each in self.random), *self.absorbed])


def columns_of(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term))


def _by_order(terms: Iterable[Term]) -> tuple[Term, ...]:
    return tuple(sorted(dict.fromkeys(terms), key=len))


def _mistake(problem: str, remedy: str = _EXAMPLE) -> ChoiceError:
    return ChoiceError("bad-formula", problem, remedy)


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Formula:
    """Raises ChoiceError."""
    if len(text) > LONGEST:
        raise _mistake(f"This formula has over {LONGEST} characters.", "Use fewer terms.")
    return _Parser(text).formula()


class _Parser:
    """From the loosest to the tightest: `~`, `|`, `+ -`, `* /` and `:`."""

    def __init__(self, text: str) -> None:
        self.text, self.at = " ".join(text.split()), 0
        self.tokens: list[str] = _TOKEN.findall(text)
        self.random: list[Random] = []

    def next(self) -> str:
        return self.tokens[self.at] if self.at < len(self.tokens) else ""

    def take(self, *wanted: str) -> str:
        found = self.next() if self.next() in wanted else ""
        self.at += bool(found)
        return found

    def unexpected(self, wanted: str) -> ChoiceError:
        token, before = self.next(), self.tokens[self.at - 1] if self.at else ""
        if token == "(" and _NAME.fullmatch(before):
            remedy = "Compute the column under `derive`. An offset is the key `offset`, and a factor has `coding`."
            if before == "Error":
                remedy = "Use `method: anova`, with the person as `unit` and the repeated factors under `within`."
            return _mistake(f"A formula has no functions, such as `{before:.40}(...)`.", remedy)
        if token in ("^", "%", "."):
            return _mistake(f"A formula has no `{token}`.", "Write the terms out, or compute them under `derive`.")
        found = f"`{token:.40}`" if token else "nothing"
        return _mistake(f"This formula has {found} {f'after `{before:.40}`' if before else 'first'}, not {wanted}.")

    def formula(self) -> Formula:
        outcome = self.name()
        if not self.take("~"):
            raise self.unexpected("`~`")
        fixed = self.sum(0, top=True)
        absorbed = instrumented = instruments = Terms()
        while not instruments.terms and self.take("|"):
            part = self.plain_sum(0)
            if self.take("~"):
                instrumented, instruments = part, self.plain_sum(0)
            elif absorbed.terms:
                raise self.unexpected("`~` and the instruments")
            else:
                absorbed = part
        if self.next():
            raise self.unexpected("an operator")
        if both := set(instrumented.terms) & set(instruments.terms) or set(fixed.terms) & set(instruments.terms):
            problem = f"`{':'.join(min(both))}` is both a term and an instrument."
            raise _mistake(problem, "Write it like `y ~ age | attended ~ invited`.")
        fixed = fixed._replace(terms=_by_order([*fixed.terms, *instrumented.terms]))
        found = Formula(
            self.text, outcome, fixed, tuple(self.random), absorbed.terms, instrumented.terms, instruments.terms
        )
        if outcome in (*found.predictors, *found.groups):
            raise _mistake(f"`{outcome}` is on both sides of the formula.", "Remove it from the right.")
        if not (fixed.terms or fixed.intercept):
            raise _mistake("This formula has nothing to estimate.")
        return found

    def name(self) -> str:
        if not _NAME.fullmatch(token := self.next()):
            raise self.unexpected("the name of a column")
        self.at += 1
        return token

    def sum(self, depth: int, top: bool = False) -> Terms:
        terms, intercept, sign = list[Term](), True, self.take("+", "-") or "+"
        while sign:
            if number := self.take("0", "1"):
                intercept = (number == "1") == (sign == "+")
            elif top and sign == "+" and self.starts_random():
                self.random_effects()
            else:
                own = self.product(depth)
                terms = self.joined(terms, own) if sign == "+" else [term for term in terms if term not in own]
            sign = self.take("+", "-")
        return Terms(_by_order(terms), intercept)

    def plain_sum(self, depth: int) -> Terms:
        found = self.sum(depth)
        if not (found.terms and found.intercept):
            raise _mistake("`0` and `1` stand only among the main terms, or before the bar of a random effect.")
        return found

    def starts_random(self) -> bool:
        depth = 0
        for token in self.tokens[self.at :]:
            depth += (token == "(") - (token == ")")
            if depth == 0 or token in ("|", "||"):
                return depth == 1
        return False

    def random_effects(self) -> None:
        self.take("(")
        effects, bar = self.sum(1), self.take("|", "||")
        if not bar:
            raise self.unexpected("`|`")
        groups = self.product(1)
        if not self.take(")"):
            raise self.unexpected("`)`")
        if not (effects.terms or effects.intercept):
            raise _mistake("This random effect is empty.")
        for each in (Random(effects, group, bar == "|" or not effects.terms) for group in groups):
            for other in (other for other in self.random if other.group == each.group):
                both = other.effects.intercept and each.effects.intercept
                if both or set(other.effects.terms) & set(each.effects.terms):
                    problem = f"`{':'.join(each.group)}` has the same random effect twice."
                    raise _mistake(
                        problem, "Give each once. `(a | g)` includes an intercept, and `(0 + a | g)` does not."
                    )
            self.random.append(each)

    def product(self, depth: int) -> list[Term]:
        terms = self.interaction(depth)
        while operator := self.take("*", "/"):
            right = self.interaction(depth)
            if operator == "*":
                terms = self.joined(terms, [*right, *self.crossed(terms, right)])
            else:
                terms = self.joined(terms, self.crossed([tuple(columns_of(terms))], right))
        return terms

    def interaction(self, depth: int) -> list[Term]:
        terms = self.atom(depth)
        while self.take(":"):
            terms = self.crossed(terms, self.atom(depth))
        return terms

    def atom(self, depth: int) -> list[Term]:
        if not self.take("("):
            return [(self.name(),)]
        if depth >= DEEPEST:
            raise _mistake(f"This formula is nested over {DEEPEST} deep.", "Use fewer brackets.")
        found = self.plain_sum(depth + 1)
        if not self.take(")"):
            raise self.unexpected("`)`")
        return list(found.terms)

    def crossed(self, left: list[Term], right: list[Term]) -> list[Term]:
        self.limit(len(left) * len(right))
        return self.joined([], [tuple(sorted({*a, *b}, key=self.tokens.index)) for a in left for b in right])

    def joined(self, left: list[Term], right: list[Term]) -> list[Term]:
        terms = list(dict.fromkeys([*left, *right]))
        self.limit(len(terms))
        return terms

    def limit(self, count: int) -> None:
        if count > MOST_TERMS:
            raise _mistake(f"This formula has over {MOST_TERMS} terms.", "Use fewer interactions.")
