"""A model as every spelling states it, and the results that it will have. Nothing here needs data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from audit.expressions.results import (
    COUNT,
    DEGREES,
    ERROR,
    ESTIMATE,
    HIGH,
    LOW,
    NOT_NEGATIVE,
    P_VALUE,
    STATISTIC,
    Result,
)
from audit.methods.regression.coding import INTERCEPT, Block, Coding, Factor, Layout
from audit.methods.regression.formula import Formula, Random, Term, columns_of
from audit.methods.regression.hypotheses import Sum, contrast, marginal_means
from audit.methods.regression.problem import Options

TERM_RESULTS = {"value": ESTIMATE, "se": ERROR, "z": STATISTIC, "df": DEGREES, "low": LOW, "high": HIGH, "p": P_VALUE}
OMNIBUS_RESULTS = {"f": STATISTIC.within(NOT_NEGATIVE), "df1": DEGREES, "df": DEGREES, "p": P_VALUE}
OUTCOME = "of"


def input_of(column: str) -> str:
    return f"terms.{column}"


@dataclass(frozen=True)
class Specification:
    formulas: Sequence[Formula]  # in the order in which they are tried
    options: Options
    factors: Mapping[str, Factor] = field(default_factory=dict)
    unlisted: Mapping[str, Coding] = field(default_factory=dict)  # factors whose levels only the data show
    contrasts: Mapping[str, str] = field(default_factory=dict)
    means: Sequence[Term] = ()
    gee: bool = False

    def has_intercept(self, formula: Formula) -> bool:
        """Thresholds, a baseline hazard and absorbed effects each take its place."""
        return formula.fixed.intercept and not formula.absorbed and self.options.family not in ("ordinal", "cox")

    def named_blocks(self, formula: Formula, layout: Layout) -> list[Block]:
        blocks = (block for block in layout.blocks if block.term or self.has_intercept(formula))
        return [block for block in blocks if not self.unlisted.keys() & block.term]

    @cached_property
    def _blocks(self) -> list[tuple[Layout, Block]]:
        layouts = [(formula, Layout(formula.fixed, self.factors)) for formula in self.formulas]
        return [(layout, block) for formula, layout in layouts for block in self.named_blocks(formula, layout)]

    @cached_property
    def coefficients(self) -> list[str]:
        return list(dict.fromkeys(name for layout, block in self._blocks for name in layout.names_in(block)))

    @cached_property
    def tested_terms(self) -> list[Term]:
        """Those with a factor in them, which each get an omnibus test."""
        return list(dict.fromkeys(block.term for _, block in self._blocks if self.factors.keys() & block.term))

    @cached_property
    def marginal_means(self) -> dict[str, Sum]:
        listed = (term for term in self.means if self.factors.keys() >= set(term))
        return {name: mean for term in listed for name, mean in marginal_means(term, self.factors).items()}

    def contrast(self, name: str) -> Sum:
        """Raises ExpressionError."""
        columns = columns_of(block.term for _, block in self._blocks)
        return contrast(self.contrasts[name], self.coefficients, columns, self.factors)

    @cached_property
    def sums(self) -> dict[str, Sum]:
        """Everything that gets an estimate."""
        own: dict[str, Sum] = {name: {name: 1.0} for name in self.coefficients}
        return own | self.marginal_means | {name: self.contrast(name) for name in self.contrasts}

    def spreads(self, random: Random) -> list[str]:
        """The results for the standard deviations of a random term, such as `subject.sd` and `dose|subject.sd`."""
        group, names = ":".join(random.group), Layout(random.effects, self.factors).names
        return [f"{group}.sd" if name == INTERCEPT else f"{name}|{group}.sd" for name in names]

    @property
    def results(self) -> dict[str, Result]:
        names = [*self.coefficients, *self.marginal_means, *self.contrasts]
        found = {f"{name}.{part}": result for name in names for part, result in TERM_RESULTS.items()}
        for term in self.tested_terms:
            found |= {f"{':'.join(term)}.{part}": result for part, result in OMNIBUS_RESULTS.items()}
        return found | {"n": COUNT}
