"""Endpoints: the keys that all methods share, and one model per method.

A method is a model here, listed in `Endpoint`, and a module of the same name in `audit.judge.estimators`.
Its docstring and descriptions are its page in docs/methods.md.
"""

from typing import Annotated, ClassVar, Literal, NamedTuple, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from audit.protocol.base import Command, Expression, Function, Link, Model, Name, Pin, Place, Scalar, Text, as_list

Names = Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=list[Name] | Name)]
Between = Annotated[
    dict[Name, Annotated[list[Scalar], Field(min_length=2, max_length=2)]], Field(min_length=1, max_length=1)
]
Resamples = Annotated[int, Field(ge=1, le=1_000_000)]
PAIRED_TESTS = ("paired-t", "sign", "sign-flip")
TERM_RESULTS = ("value", "se", "z", "low", "high", "p")


def is_inferential(result: str) -> bool:
    """Whether it is an error, an interval or a test, and so depends on which rows are independent."""
    return result.rpartition(".")[2] in ("se", "z", "low", "high", "p", "margin_p")


class Input(NamedTuple):
    """An expression that a method evaluates on every row. `want` is `number`, `binary` or `anything`."""

    at: Place
    source: str
    want: str = "number"


class Method(Model):
    """Keys that every method takes."""

    method: str = Field(description="How the rows of each group become results.")
    source: Name | None = Field(None, alias="from", description="An earlier endpoint. The default is the records.")
    where: Expression | None = Field(None, description="Keeps the rows for which this is true.")
    by: Names = Field([], description="One result row for each combination of these columns.")
    unit: Names = Field([], description="The columns that name the independent unit, or `record`. Default: the trial.")
    missing: Literal["drop", "undetermined"] | None = Field(None, description="Overrides the protocol's `missing`.")
    bootstrap: Resamples | None = Field(None, description="A number of resamples, which then give `low` and `high`.")
    confidence: float = Field(0.95, gt=0, lt=1, description="The coverage of `low` to `high`.")
    side: Literal["both", "greater", "less"] = Field(
        "both", description="`greater` tests for a larger value and leaves `high` open; `less` is its mirror."
    )

    gives: ClassVar[tuple[str, ...]] = ()

    @property
    def counts_trials(self) -> bool:
        """Whether its default unit is the single trial even where `design.paired` joins several."""
        return isinstance(self, Reducing | Distance) and not isinstance(self, Permutation)

    @property
    def inputs(self) -> dict[str, Input]:
        return {}

    @property
    def splits(self) -> dict[Place, str]:
        """Columns that divide a group's rows further, and where they are named."""
        return {}

    @property
    def settings(self) -> dict[Place, str]:
        """Expressions that are evaluated once per group."""
        return {}

    @property
    def own_results(self) -> tuple[str, ...]:
        return self.gives

    @property
    def bootstrapped(self) -> dict[str, str]:
        """Each result that the bootstrap gives an interval, and the prefix of its `low` and `high`."""
        return {name: name.removesuffix("value") for name in self.own_results if name.split(".")[-1] == "value"}

    @property
    def result_names(self) -> list[str]:
        added = [prefix + end for prefix in self.bootstrapped.values() for end in ("low", "high") if self.bootstrap]
        return list(dict.fromkeys([*self.own_results, *added]))

    @property
    def expressions(self) -> list[str]:
        found = [self.where, *(item.source for item in self.inputs.values()), *self.settings.values()]
        return [source for source in found if source]


class Measured(Method):
    of: Expression = Field(description="What is measured on each row.")

    @property
    def want(self) -> str:
        return "number"

    @property
    def inputs(self) -> dict[str, Input]:
        return {"of": Input(("of",), self.of, self.want)}


class Reducing(Measured):
    reduce: Literal["mean", "median", "sum", "min", "max", "any", "all"] = Field(
        "mean", description="How the rows of one unit become one value."
    )


class Mean(Reducing):
    """The mean over units, with Student's t interval."""

    method: Literal["mean"]
    gives = ("value", "se", "low", "high", "n")


class Rate(Reducing):
    """A proportion, with Wilson's interval. Over units of several records it has Student's t interval, cut to 0 and 1,
    or Wilson's on the number of units if they are all alike."""

    method: Literal["rate"]
    reduce: Literal["mean", "any", "all"] = Field("mean", description="How the rows of one unit become one value.")
    gives = ("value", "se", "low", "high", "n")

    @property
    def want(self) -> str:
        return "binary"


class Binomial(Rate):
    """The exact binomial test, with the Clopper-Pearson interval. Each unit must come to one truth value."""

    method: Literal["binomial"]  # type: ignore[assignment]
    chance: float = Field(0.5, gt=0, lt=1, description="The proportion under the null hypothesis.")
    gives = ("value", "low", "high", "p", "n")


class Summary(Reducing):
    """Descriptive statistics over units. `value` is the median; quartiles interpolate linearly."""

    method: Literal["summary"]
    gives = ("value", "sd", "q1", "q3", "min", "max", "sum", "n")


class Difference(Reducing):
    """The mean of a minus the mean of b, with a test. Paired tests pair by `unit`, or by `design.paired`, and `n` then
    counts pairs. Without `between` they test `of` itself against zero. `newcombe` and `fisher` compare proportions and
    give Newcombe's interval. `sign` and `sign-flip` give the paired t interval. A two-sided `sign` test has no `p` if
    it would be 0.1 or less while most differences have the opposite sign to their mean. If values that all differ are
    shifted by exactly the same amount, in enough pairs for the sign test to reach `confidence`, the interval is that
    point and `paired-t` gives the sign test's p."""

    method: Literal["difference"]
    between: Between | None = Field(None, description="A column and two of its levels: `{column: [a, b]}`.")
    test: Literal["welch", "paired-t", "sign", "sign-flip", "newcombe", "fisher"] = Field(description="The test.")
    margin: Annotated[float, Field(gt=0)] | None = Field(
        None,
        description="Adds `margin_p`, which tests equivalence within this margin by two one-sided tests. With "
        "`side: greater` it tests non-inferiority, a > b - margin; with `less`, a < b + margin.",
    )
    resamples: Resamples = Field(9999, description="Random sign flips, where there are too many to list.")
    gives = ("value", "low", "high", "p", "n")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.between and self.test not in PAIRED_TESTS:
            raise ValueError(f"`{self.test}` compares two groups. Give `between: {{column: [a, b]}}`.")
        if self.margin and self.test == "fisher":
            raise ValueError("Fisher's test takes no margin. Use `test: newcombe`.")
        return self

    @property
    def want(self) -> str:
        return "binary" if self.test in ("newcombe", "fisher") else "number"

    @property
    def counts_trials(self) -> bool:
        return not (self.between and self.test in PAIRED_TESTS)

    @property
    def splits(self) -> dict[Place, str]:
        return {("between", name): name for name in self.between or ()}

    @property
    def own_results(self) -> tuple[str, ...]:
        return (*self.gives, *(["margin_p"] if self.margin else []))


class Crossing(Reducing):
    """Where the means of `of` first cross a threshold, interpolated between two values of `along`. Going down, that is
    the first pair with v1 >= at > v2. The value is missing without a crossing, or if an empty point comes first."""

    method: Literal["crossing"]
    along: Name = Field(description="The numeric column to move along.")
    at: Expression = Field(description="The threshold. It may use the `by` columns and earlier endpoints.")
    direction: Literal["down", "up"] = Field("down", description="Which way the means cross.")
    scale: Literal["log", "linear"] = Field("linear", description="The scale of `along` for interpolating.")
    gives = ("value",)

    @property
    def splits(self) -> dict[Place, str]:
        return {("along",): self.along}

    @property
    def settings(self) -> dict[Place, str]:
        return {("at",): self.at}


class Regression(Measured):
    terms: dict[Name, Expression] = Field({}, description="The predictors, by name. `intercept` is added.")
    contrasts: dict[Name, Expression] = Field({}, description="Weighted sums of terms, such as `dose + size`.")

    @property
    def inputs(self) -> dict[str, Input]:
        return super().inputs | {f"terms.{name}": Input(("terms", name), term) for name, term in self.terms.items()}

    @property
    def coefficients(self) -> list[str]:
        return ["intercept", *self.terms, *self.contrasts]

    @property
    def own_results(self) -> tuple[str, ...]:
        return (*(f"{name}.{result}" for name in self.coefficients for result in TERM_RESULTS), *self.gives)


class Ols(Regression):
    """Least squares, with Student's t. Errors are clustered on the unit (CR2) where a unit has several rows."""

    method: Literal["ols"]
    errors: Literal["classical", "robust"] = Field(
        "classical", description="`robust` (HC2) also allows for rows of unequal variance."
    )
    gives = ("r2", "n", "fit")


class Logistic(Regression):
    """Logistic regression, with Wald tests. Under separation it is Firth's fit, and `fit` says so. Errors are clustered
    on the unit (CR2, with Student's t) where a unit has several rows, and Firth's fit then weighs each unit as one
    observation. `r2` is McFadden's."""

    method: Literal["logistic"]
    gives = ("r2", "n", "fit")

    @property
    def want(self) -> str:
        return "binary"


class Mixed(Regression):
    """A linear model with a random intercept for each unit, fitted by restricted maximum likelihood. Errors are
    clustered on the unit, so they stay valid where slopes also differ between units."""

    method: Literal["mixed"]
    gives = ("unit_sd", "residual_sd", "n", "fit")


class Permutation(Reducing):
    """A test that shuffles labels among units: exact up to 10^6 arrangements, else by the plus-one rule.
    `between-means` is the sum of squared deviations of the labels' means from their mean. For the other two, `of` is a
    category: `total-variation` is the mean, over `within` groups, of the mean distance between pairs of labels, and
    `deviance` is the G statistic summed over them. `expected` is the statistic's mean over the arrangements."""

    method: Literal["permutation"]
    labels: Name = Field(description="The column whose values are shuffled.")
    within: Names = Field([], description="Labels move only among rows that agree on these columns.")
    statistic: Literal["between-means", "total-variation", "deviance"] = Field(
        "between-means", description="Large values count against the null hypothesis."
    )
    resamples: Resamples = Field(9999, description="Random arrangements, where there are too many to list.")
    gives = ("value", "p", "expected", "n")

    @property
    def want(self) -> str:
        return "number" if self.statistic == "between-means" else "anything"

    @property
    def splits(self) -> dict[Place, str]:
        return {("labels",): self.labels, **{("within", index): name for index, name in enumerate(self.within)}}


class Distance(Measured):
    """The total-variation distance between the distributions of a category under two labels, such as conditions or
    blocks. With more labels it is the mean over all pairs. Units count equally."""

    method: Literal["distance"]
    labels: Name = Field(description="The column whose values are compared. `where` can pick two of them.")
    gives = ("value", "n")

    @property
    def want(self) -> str:
        return "anything"

    @property
    def splits(self) -> dict[Place, str]:
        return {("labels",): self.labels}


class Spearman(Reducing):
    """Rank correlation over units. The p-value is exact for few units, else from Student's t."""

    method: Literal["spearman"]
    against: Expression = Field(description="The second variable.")
    gives = ("value", "p", "n")

    @property
    def inputs(self) -> dict[str, Input]:
        return super().inputs | {"against": Input(("against",), self.against)}


class Family(Method):
    """P-values adjusted for multiple tests; `value` and `p` both hold them. With `from`, each row of that endpoint is
    a test and keeps its keys, and `by` separates families. With `tests`, rows have the key `test`. A test without a
    p-value still counts towards its family's size. `where` can name keys and `n`, but no other result."""

    method: Literal["family"]
    of: Expression = Field("p", description="The p-value on each row of `from`.")
    tests: dict[Text, Expression] = Field({}, description="Instead of `from`: p-values by name, such as `gap.p`.")
    adjust: Literal["holm", "benjamini-hochberg"] = Field("holm", description="The procedure.")
    gives = ("value", "p", "unadjusted", "n")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.source) == bool(self.tests):
            raise ValueError("Give either `from` or `tests`.")
        return self

    @property
    def inputs(self) -> dict[str, Input]:
        return {"of": Input(("of",), self.of)}

    @property
    def expressions(self) -> list[str]:
        return [*super().expressions, *self.tests.values()]


class Select(Measured):
    """Picks one row of an earlier endpoint per group. Its results are that row's keys and results. Ties go to the
    first row: numbers ascending, text as declared. With no row left by `where`, the results are missing. A row that is
    picked for its results has no `low`, `high` or `z`, and its p-values are multiplied by the number of candidates."""

    method: Literal["select"]
    source: Name = Field(alias="from", description="The endpoint to pick from.")
    of: Expression = Field("value", description="What `max` and `min` compare.")
    pick: Literal["max", "min", "first", "last"] = Field(description="The rule.")

    @property
    def inputs(self) -> dict[str, Input]:
        return super().inputs if self.pick in ("max", "min") else {}


class Filed(Reducing):
    """Observed means beside values that were filed in a table. `residual` is observed minus filed. A row on one side
    only has no residual."""

    method: Literal["filed"]
    table: Pin = Field(description="A CSV file with a header: the `by` columns, and the filed values.")
    column: Text = Field("value", description="The table's column of filed values.")
    gives = ("value", "filed", "residual", "se", "low", "high", "n")


class Custom(Method):
    of: Expression | None = Field(None, description="If given, it is sent as one more column, named `of`.")
    missing: Literal["drop", "undetermined", "keep"] | None = Field(  # type: ignore[assignment]
        None, description="Applies to the columns that are sent. `keep` sends missing values as None or null."
    )
    columns: Names | None = Field(None, description="The columns to send. The default is all of them.")
    arguments: dict[Name, Scalar | list[Scalar] | Link] = Field({}, description="Settings to pass along.")
    results: list[Name] = Field(min_length=1, description="The names that it returns: numbers, truth values or text.")

    @property
    def inputs(self) -> dict[str, Input]:
        return {"of": Input(("of",), self.of, "anything")} if self.of else {}

    @property
    def own_results(self) -> tuple[str, ...]:
        return tuple(self.results)


class Python(Custom):
    """Your own analysis, called for each group as `function(columns, seed, **arguments)`. `columns` maps names to
    lists. It returns a mapping of results, in which None is missing."""

    method: Literal["python"]
    function: Function = Field(description="`path.py:function`, pinned like trial code.")


class Program(Custom):
    """Your own analysis in any language. For each group it gets one JSON object on standard input, with `columns`,
    `seed` and any `arguments`, and prints one JSON object of results."""

    method: Literal["command"]
    run: Command = Field(description="The program and its arguments. Files of the study among them are pinned.")


Endpoint = Annotated[
    Mean | Rate | Binomial | Summary | Difference | Crossing | Ols | Logistic | Mixed | Permutation | Distance
    | Spearman | Family | Select | Filed | Python | Program,
    Field(discriminator="method"),
]  # fmt: skip
METHODS: dict[str, type[Method]] = {
    get_args(model.model_fields["method"].annotation)[0]: model for model in get_args(get_args(Endpoint)[0])
}
