"""`anova`: between units, within them, or both."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, Literal, Self

from pydantic import Field

from audit.errors import suggest
from audit.expressions.kinds import Type
from audit.expressions.results import COUNT, DEGREES, DESCRIPTIVE, NOT_NEGATIVE, P_VALUE, SHARE, STATISTIC
from audit.lazy import np
from audit.methods.anova.strata import Sphericity, Stratum, Units
from audit.methods.contract import Drop, Input, Method, Names
from audit.methods.planning import Setup
from audit.methods.regression.coding import Factor
from audit.methods.regression.formula import Formula, Term, parse_formula
from audit.methods.regression.method import FormulaText
from audit.methods.regression.problem import NoFitError
from audit.methods.samples import Data, Results, Sample, Setting, each_data_set
from audit.methods.traits import Traits
from audit.protocol.base import Finding, Place
from audit.tables.arrays import Array, codes_of
from audit.tables.columns import close, constant_within, members

MOST_INCOMPLETE = 0.2
MOST_WITHIN = 8


class Anova(Method):
    """Type III analysis of variance, on each unit's mean in each cell. Rows have the key `term`, as in
    `effects(term="cue:context").p`, and `value` is F. A factor within units is tested against its own error, with
    `df1` and `df` multiplied by `epsilon`. Covariates are centred, and meet those factors only where the formula says
    so. Under `missing: drop`, up to a fifth of the units may lack a cell, and are left out. Each absent cell counts as
    a lost record."""

    formula: FormulaText = Field(description="Such as `rt ~ group * cue + age`.")
    within: Names = Field([], description="The factors of which each unit has every level.")
    factors: Names = Field([], description="The other factors. Default: text, truth values and listed values.")
    covariates: Names = Field([], description="Numbers that each have a slope. Default: the rest.")
    sphericity: Sphericity = Field("greenhouse-geisser", description="The correction for factors within units.")
    errors: Literal["robust", "classical"] = Field(
        "robust", description="`robust` is `classical`, but lowers F where small groups clearly vary more than large."
    )

    treats_units = "reduce"
    gives = {
        "value": STATISTIC.within(NOT_NEGATIVE),
        "df1": DEGREES,
        "df": DEGREES,
        "p": P_VALUE,
        **dict.fromkeys(("epsilon", "partial_eta2", "generalized_eta2"), DESCRIPTIVE.within(SHARE)),
        "n": COUNT,
    }

    @property
    def parsed(self) -> Formula:
        return parse_formula(self.formula)

    @property
    def term_rows(self) -> Sequence[str]:
        return [":".join(term) for term in self.parsed.fixed.terms]

    @property
    def splits(self) -> dict[Place, str]:
        named = [("within", self.within), ("factors", self.factors)]
        places: dict[str, Place] = {name: (key, index) for key, names in named for index, name in enumerate(names)}
        return {place: name for name, place in places.items()}

    @property
    def named_columns(self) -> dict[Place, str]:
        """Those that filing has yet to sort into factors and covariates."""
        known = {*self.splits.values(), *self.covariates}
        return {("formula", name): name for name in self.parsed.fixed.columns if name not in known}

    @property
    def inputs(self) -> dict[str, Input]:
        slopes = {f"terms.{name}": Input(("formula",), name, outcome=False) for name in self.covariates}
        return {"of": Input(("formula",), self.parsed.outcome), **slopes}

    @property
    def traits(self) -> Traits:
        return Traits(is_distance=True, needs_every_cell=True)

    def with_defaults(self, setup: Setup) -> Self:
        if not (rest := list(self.named_columns.values())):
            return self
        factors = [name for name in rest if _is_factor(setup.columns[name])]
        covariates = [*self.covariates, *(name for name in rest if name not in factors)]
        return self.model_copy(update={"factors": [*self.factors, *factors], "covariates": covariates})

    def check(self, setup: Setup) -> Iterator[Finding]:
        formula, at = self.parsed, ("formula",)
        terms = formula.fixed.terms
        if formula.random or formula.absorbed or formula.instruments or not (formula.fixed.intercept and terms):
            remedy = "Name the people as `unit`, and list `within`. Or use `regression`."
            yield Finding(at, "bad-formula", "An ANOVA's formula has only factors and covariates.", remedy)
        elif lacking := [own for term in terms for own in combinations(term, len(term) - 1) if own not in ((), *terms)]:
            problem = f"An interaction needs its parts, and `{':'.join(lacking[0])}` is absent."
            yield Finding(at, "bad-formula", problem, "Write `a * b`, or use `regression`.")
        if self.side != "both":
            yield Finding(("side",), "bad-side", "F has no direction.", "Use `difference`, or a `regression`.")
        if "term" in self.by:
            yield Finding(("by",), "name-clash", "An ANOVA's rows already have the key `term`.", "Rename the column.")
        slopes: dict[Place, str] = {("covariates", index): name for index, name in enumerate(self.covariates)}
        for place, name in (self.splits | slopes).items():
            if name not in formula.fixed.columns:
                yield Finding(place, "unknown-term", f"The formula has no `{name}`.", suggest(name, formula.predictors))
            elif name in self.by or (place in slopes and name in self.splits.values()):
                yield Finding(place, "repeated-column", f"`{name}` already groups these rows.", "Name it once.")
        if self.within and (self.unit == ["record"] or set(self.within) & set(self.unit)):
            yield Finding(("unit",), "no-pairs", "No such unit has several levels.", "Give `unit: participant`.")
        for name in self.covariates:
            modelled = len(terms) == 1 or any(name in term for term in terms if term[1:])
            if modelled and setup.columns.get(name, Type("faulty")).kind == "integer":
                problem = f"`{name}` is taken for a covariate, with one slope."
                remedy = "If it is a factor, name it in `factors`. If not, declare it as `float`."
                yield Finding(at, "integer-covariate", problem, remedy, warning=True)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        declared = {f"{term}.{name}": result for term in self.term_rows for name, result in self.gives.items()}
        found: Mapping[str, Any] = each_data_set(self._fit_terms, declared, sample, setting)
        by_term = {name: [found[f"{term}.{name}"] for term in self.term_rows] for name in self.gives}
        return {name: np.stack(own, axis=-1).reshape(sample.batch, -1) for name, own in by_term.items()}

    def _fit_terms(self, data: Data) -> dict[str, Any]:
        try:
            units = self._units(data)
            strata = self._strata(units)
        except NoFitError as error:
            data.undetermined(str(error))
            return {f"{term}.n": len(np.unique(data.units)) for term in self.term_rows}
        all_error, found = sum(stratum.error for stratum in strata.values()), dict[str, float]()
        for term, name in zip(self.parsed.fixed.terms, self.term_rows, strict=True):
            within, between = _parts(term, units)
            stratum, own = strata[within], {"n": float(len(units.cells))}
            if stratum.error:
                epsilon = stratum.epsilon(self.sphericity)
                test = stratum.test(between, epsilon, self.errors == "robust")
                own |= {"value": test.f, "df1": test.df1, "df": test.df, "p": test.p, "epsilon": epsilon}
                own["partial_eta2"] = test.squares / (test.squares + stratum.error)
                own["generalized_eta2"] = test.squares / (test.squares + all_error)
                if test.widened:
                    data.caveat("uneven-spread")
            else:
                data.caveat("no-spread-of-residuals-in-groups" if self.by else "no-spread-of-residuals")
            found |= {f"{name}.{result}": value for result, value in own.items()}
        return found

    def _strata(self, units: Units) -> dict[Term, Stratum]:
        parts = [_parts(term, units) for term in self.parsed.fixed.terms]
        every = (own for size in range(len(units.within) + 1) for own in combinations(units.within, size))
        return {own: Stratum(units, own, [rest for within, rest in parts if within == own and rest]) for own in every}

    def _units(self, data: Data) -> Units:
        unit, count = codes_of(data.units)
        coded = {name: codes_of(data.split(name)) for name in self.splits.values()}
        for name in (name for name, (_, levels) in coded.items() if levels < 2):
            raise NoFitError(f"`{name}` has only one level")
        varying = [name for name, (codes, _) in coded.items() if not constant_within(codes, unit, count)]
        if unlisted := [name for name in varying if name not in self.within]:
            data.caveat("varies-within-units", factors=[f"`{name}`" for name in unlisted])
        within = {name: coded[name][1] for name in [*self.within, *unlisted]}
        if len(within) > MOST_WITHIN or math.prod(within.values()) * count > 4 * len(unit):
            raise NoFitError(f"most units lack a cell of {_listed(within)}; use `regression`")
        cells = np.full((count, *within.values()), np.nan)
        cells[unit, *(coded[name][0] for name in within)] = data["of"]
        cells = cells.reshape(count, -1)
        complete, first = self._complete(data, cells, within), members(unit, count)
        values, factors = dict[str, Array](), {}
        for name in (name for name in coded if name not in within):
            values[name], levels = coded[name][0][first[complete]], coded[name][1]
            factors[name] = Factor(tuple(range(levels)), "sum", levels - 1)
        for name in self.covariates:
            own = data[f"terms.{name}"]
            if not close(own, own[first][unit]).all():
                raise NoFitError(f"the covariate `{name}` varies within a unit; use `regression`")
            own = own[first[complete]]
            values[name] = (own - own.mean()) / own.std() if np.ptp(own) else own * 0
        return Units(cells[complete], within, factors, values)

    def _complete(self, data: Data, cells: Array, within: Mapping[str, int]) -> Array:
        complete = np.asarray(~np.isnan(cells).any(axis=1))
        if not (lacking := int((~complete).sum())):
            return complete
        if not data.sample.drop:
            raise NoFitError(f"a unit lacks a cell of {_listed(within)}, and there is no `missing: drop`")
        accepted = self.missing.drop if isinstance(self.missing, Drop) else MOST_INCOMPLETE
        if lacking > accepted * len(cells) or lacking == len(cells):
            raise NoFitError(f"too many units lack a cell of {_listed(within)}, for this endpoint's `missing`")
        data.caveat("incomplete-units", count=lacking)
        return complete


def _is_factor(column: Type) -> bool:
    return column.kind in ("text", "mixed", "truth") or bool(column.levels)


def _parts(term: Term, units: Units) -> tuple[Term, Term]:
    """Its factors within units, and the rest."""
    return tuple(name for name in units.within if name in term), tuple(n for n in term if n not in units.within)


def _listed(names: Mapping[str, int]) -> str:
    return " and ".join(f"`{name}`" for name in names)
