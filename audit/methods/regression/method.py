"""`regression`: a model by its formula."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field

from audit.expressions.kinds import Shape, Type
from audit.expressions.results import DESCRIPTIVE, NOT_NEGATIVE, SHARE, SIGNED_SHARE, SPREAD, Result
from audit.methods.contract import Input, Want
from audit.methods.planning import Setup
from audit.methods.regression import checks
from audit.methods.regression.base import Modelled
from audit.methods.regression.coding import Coding, Factor, default_reference
from audit.methods.regression.formula import Formula, parse_formula
from audit.methods.regression.hypotheses import position
from audit.methods.regression.problem import LINKS, TEXTBOOK, UNBOUNDED, Errors, Family, Link, Options
from audit.methods.regression.specification import OUTCOME, Specification, input_of
from audit.protocol.base import Expression, Finding, Name, Place, Scalar, Text, as_list


def _parsed(text: str) -> str:
    parse_formula(text)
    return text


FormulaText = Annotated[Text, AfterValidator(_parsed)]
Formulas = Annotated[list[FormulaText], BeforeValidator(as_list, json_schema_input_type=list[Text] | Text)]
Texts = Annotated[list[Text], BeforeValidator(as_list, json_schema_input_type=list[Text] | Text)]


class Regression(Modelled):
    """Regression by a formula. It is written as in R: `rt ~ prime * age + (1 + prime | subject) + (1 | item)`.
    Each coefficient has `value`, `se`, `z`, `df`, `low`, `high` and `p`, named as in `fit.age.p` or
    `fit(term="prime[related]:age").p`. A term that holds a factor has an omnibus test, as in `fit.prime.p`.
    [Regression](regression.md) has the rest."""

    tolerance = 1e-5

    revision = 2

    formula: FormulaText = Field(description="`y ~ terms + (random | group)`, or `y ~ terms | absorbed | x ~ z`.")
    family: Family = Field("gaussian", description="The kind of outcome.")
    link: Link | None = Field(None, description="Default: `identity`, `logit` for `binomial` and `ordinal`, or `log`.")
    event: Expression | None = Field(None, description="For `cox`: true if the time ended in the event.")
    fallback: Formulas = Field([], max_length=20, description="Tried in order if a fit is singular or fails.")
    errors: Errors | None = Field(
        None,
        description="Default: `satterthwaite` with random effects, else `skew-robust` or `robust` by family. "
        "`classical` gives R's.",
    )
    weights: Expression | None = Field(None, description="Each row's precision, or its trials for `binomial`.")
    offset: Expression | None = Field(None, description="A term whose coefficient is 1, such as `log(days)`.")
    coding: Coding | dict[Name, Coding] = Field(
        {}, description="Of all factors, or of each. Default: `treatment`. A number that is named here is a factor."
    )
    levels: dict[Name, list[Scalar]] = Field({}, description="A factor's levels, in order. Default: those declared.")
    reference: dict[Name, Scalar] = Field(
        {}, description="The level that has no coefficient. Default: the first, or the last under `sum`."
    )
    means: Texts = Field([], description="Factors, such as `arm` or `arm:sex`, whose marginal means are wanted.")
    contrasts: dict[Name, Expression] = Field(
        {}, description='Sums of terms or of marginal means, such as `mean(arm="b") - mean(arm="a")`.'
    )
    gee: Literal["exchangeable"] | None = Field(None, description="The working correlation of a unit's rows.")

    @property
    def formulas(self) -> dict[Place, Formula]:
        others: dict[Place, str] = {("fallback", index): text for index, text in enumerate(self.fallback)}
        return {at: parse_formula(text) for at, text in ({("formula",): self.formula} | others).items()}

    @property
    def codings(self) -> dict[str, Coding]:
        """Of each column that the keys call a factor."""
        usual, own = (self.coding, {}) if isinstance(self.coding, str) else ("treatment", self.coding)
        return dict.fromkeys([*self.levels, *self.reference], usual) | own

    @property
    def specification(self) -> Specification:
        formulas, codings, factors = list(self.formulas.values()), self.codings, {}
        for name, levels in self.levels.items():
            if len(levels) > 1:
                reference = self.reference.get(name, default_reference(levels, codings[name]))
                factors[name] = Factor(tuple(levels), codings[name], max(position(reference, levels), 0))
        usual: Errors = (
            "satterthwaite" if formulas[0].random else "skew-robust" if self.family in UNBOUNDED else "robust"
        )
        errors = self.errors or usual
        options = Options(
            self.family, self.link or LINKS[self.family][0], errors, "wald" if errors == "classical" else "profile"
        )
        unlisted = {name: coding for name, coding in codings.items() if name not in factors}
        means = [tuple(name.strip() for name in term.split(":")) for term in self.means]
        return Specification(formulas, options, factors, unlisted, self.contrasts, means, bool(self.gee))

    def with_defaults(self, setup: Setup) -> Self:
        codings, levels, reference = self.codings, dict(self.levels), dict(self.reference)
        for name in dict.fromkeys(name for formula in self.formulas.values() for name in formula.predictors):
            column = setup.columns.get(name, Type("faulty"))
            if column.kind in ("text", "mixed"):
                codings.setdefault(name, self.coding if isinstance(self.coding, str) else "treatment")
            if name in codings and (declared := (False, True) if column.kind == "truth" else column.levels):
                levels.setdefault(name, list(declared))
            if levels.get(name):
                reference.setdefault(name, default_reference(levels[name], codings[name]))
        options = self.specification.options
        keys = {
            "link": options.link,
            "errors": options.errors,
            "coding": codings,
            "levels": levels,
            "reference": reference,
        }
        return self if all(getattr(self, key) == keys[key] for key in keys) else self.model_copy(update=keys)

    @property
    def inputs(self) -> dict[str, Input]:
        wants: dict[Family, Want] = {"binomial": "number" if self.weights else "binary", "ordinal": "anything"}
        found = {OUTCOME: Input(("formula",), parse_formula(self.formula).outcome, wants.get(self.family, "number"))}
        for at, formula in self.formulas.items():
            for name in formula.predictors:
                found.setdefault(input_of(name), Input(at, name, "anything", outcome=False))
        if self.event:
            found["event"] = Input(("event",), self.event, "binary")
        given = {"weights": self.weights, "offset": self.offset}
        return found | {key: Input((key,), source, outcome=False) for key, source in given.items() if source}

    @property
    def named_columns(self) -> dict[Place, str]:
        return {(*at, name): name for at, formula in self.formulas.items() for name in formula.groups}

    @property
    def overall_results(self) -> Mapping[str, Result]:
        model = self.specification
        first, random = model.formulas[0], [term for formula in model.formulas for term in formula.random]
        likelihood = model.options.link == "logit" and not (self.weights or self.offset or self.errors in TEXTBOOK)
        explains = self.family == "gaussian" or (self.family == "binomial" and likelihood)
        optional = [
            (
                "r2",
                DESCRIPTIVE.within(SHARE),
                explains and first.fixed.intercept and not (first.random or first.instruments or self.gee),
            ),
            *((name, SPREAD, True) for term in random for name in model.spreads(term)),
            ("residual_sd", SPREAD, random and self.family == "gaussian"),
            ("singular", DESCRIPTIVE.within(SHARE), random),
            ("theta", DESCRIPTIVE.within(NOT_NEGATIVE), self.family == "negative-binomial"),
            ("events", DESCRIPTIVE.within(NOT_NEGATIVE), self.family == "cox"),
            ("first_stage_f", DESCRIPTIVE.within(NOT_NEGATIVE), first.instruments),
            ("correlation", DESCRIPTIVE.within(SIGNED_SHARE), self.gee),
        ]
        kinds = ("least squares",) if self.family == "gaussian" else ("maximum likelihood", "Firth")
        texts = {"fit": kinds, "formula": tuple(dict.fromkeys(formula.text for formula in model.formulas))}
        found = {name: result for name, result, wanted in optional if wanted}
        return found | {name: Result("text", labels=labels) for name, labels in texts.items()}

    @property
    def line(self) -> tuple[str, str, str] | None:
        formula = parse_formula(self.formula)
        plain = self.family == "gaussian" and formula.fixed.intercept and not (self.codings or self.offset)
        if not plain or formula.absorbed or [len(term) for term in formula.fixed.terms] != [1]:
            return None
        return formula.fixed.columns[0], formula.fixed.columns[0], formula.outcome

    def shape(self, keys: dict[str, Type], setup: Setup) -> Shape:
        model, withheld = self.specification, dict[str, str]()
        for term in model.tested_terms:
            name = ":".join(term)
            remedy = f'`{name}` has one test, `p`. Its coefficients are named by level, like `(term="{term[0]}[...]")`.'
            withheld |= {name: remedy} | {f"{name}.{part}": remedy for part in ("value", "se", "z", "low", "high")}
        for name in model.unlisted:
            withheld |= dict.fromkeys([name, f"{name}.p"], f"List the `levels` of `{name}`, to have results for it.")
        return super().shape(keys, setup)._replace(withheld=withheld)

    def check(self, setup: Setup) -> Iterator[Finding]:
        if not setup.readable:
            return
        model = self.specification
        given = {
            key for key in ("event", "weights", "offset", "gee", "bootstrap", "unit", "cluster") if getattr(self, key)
        }
        mistakes = [
            *checks.column_findings(self.formulas, model, setup, {*self.overall_results, "n", "intercept"}),
            *checks.factor_findings(model, self.levels, self.reference, setup),
            *checks.model_findings(self.formulas, model, given, setup),
        ]
        yield from mistakes
        if all(finding.warning for finding in mistakes):
            yield from super().check(setup)
