"""What a method declares. docs/how-to/write-a-plug-in.md walks through one.

A method needs its keys, `gives` and `fit`, and `treats_units` unless rows must be independent. Its docstring and the
descriptions of its keys are its page in the manual. A finding's place starts at the endpoint, as in `("side",)`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field

from audit import registry
from audit.errors import suggest
from audit.expressions.bounds import ANYTHING, Range
from audit.expressions.kinds import Shape, Type, type_of_levels
from audit.expressions.results import HIGH, LOW, Result, beside
from audit.expressions.syntax import names_in
from audit.methods.planning import Plan, Read, Setup
from audit.methods.samples import Batch, Data, Results, Sample, Setting, each_batch, each_data_set
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Level, Model, Name, Place, as_list
from audit.protocol.component import ChoiceError, Component
from audit.tables.columns import Table

Names = Annotated[list[Name], BeforeValidator(as_list, json_schema_input_type=list[Name] | Name)]
Resamples = Annotated[int, Field(ge=1, le=1_000_000)]
Want = Literal["number", "binary", "anything"]

# `independent`: the engine gives no answer where a unit has several rows.
# `reduce`: the engine makes one row of each unit first, for each level of the `splits`.
# `cluster`: the method gets every row with its unit, and must allow for the dependence.
Units = Literal["independent", "reduce", "cluster"]

_KNOWN_ELSEWHERE_AS = {
    "difference": ("ttest", "pairedt", "welch", "wilcoxon", "mannwhitney", "mcnemar", "tost"),
    "regression": ("lm", "glm", "lmer", "glmer", "gee", "cox"),
    "correlation": ("pearson", "kendall"),
    "rate": ("proportion", "accuracy"),
}


class Drop(Model):
    drop: float = Field(ge=0, le=1, description="The share of records that any compared group may lose.")


Missing = Literal["drop", "undetermined"] | Drop


class Input(NamedTuple):
    """An expression that is evaluated on every row."""

    at: Place
    source: str
    want: Want = "number"
    outcome: bool = True  # false for a predictor


class Method(Component):
    """Keys that every method takes."""

    contract = "method"
    tolerance: ClassVar[float] = 1e-8  # how far, relatively, `verify` lets a result move between machines
    treats_units: ClassVar[Units] = "independent"
    gives: ClassVar[Mapping[str, Result]] = {}

    method: str = Field(description="How the rows of each group become results.")
    source: Name | None = Field(None, alias="from", description="An earlier endpoint. The default is the records.")
    where: Expression | None = Field(None, description="Keeps the rows for which this is true.")
    by: Names = Field([], description="One result row for each combination of these columns.")
    unit: Names = Field(
        [],
        description="The columns that name the independent unit, or `record`. Default: the protocol's, or the trial.",
    )
    cluster: Names = Field([], description="Widens errors for dependence within groups. Several columns are crossed.")
    missing: Missing | None = Field(None, description="Overrides the protocol's `missing`.")
    bootstrap: Resamples | None = Field(None, description="A number of resamples, which then give `low` and `high`.")
    percentiles: Literal["expanded", "plain"] = Field(
        "expanded",
        description="`expanded` widens a bootstrap of under 30 units, and that of a mean towards a long tail.",
    )
    confidence: float = Field(0.95, gt=0, lt=1, description="The coverage of `low` to `high`.")
    side: Literal["both", "greater", "less"] = Field(
        "both", description="`greater` tests for a larger value and leaves `high` open; `less` is its mirror."
    )

    @classmethod
    def name_in(cls, keys: dict[str, Any]) -> str:
        known = registry.names("method")
        if "method" not in keys:
            remedy = f"Add it, as one of: {', '.join(known)}."
            raise ChoiceError("missing-key", "This endpoint needs the key `method`.", remedy)
        if (name := keys["method"]) not in known:
            word = "".join(filter(str.isalpha, str(name).lower()))
            meant = next((ours for ours, theirs in _KNOWN_ELSEWHERE_AS.items() if word in theirs), name)
            raise ChoiceError("bad-value", f"`method` cannot be `{name!s:.40}`.", suggest(meant, known), ("method",))
        return str(name)

    # Fitting. A method defines one of these three, or `fit` and a faster `fit_batch`.

    def fit(self, data: Data) -> Mapping[str, Any]:
        """The results of one group, as plain numbers or text. One that is left out, None or NaN has no answer."""
        raise NotImplementedError(f"`{self.method}` has no `fit`")

    def fit_batch(self, batch: Batch) -> Mapping[str, Any]:
        """The same for many bootstrap draws or simulated data sets at once, as (batch,) arrays."""
        raise NotImplementedError(f"`{self.method}` has no `fit_batch`")

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        """The same for all groups at once, as (batch, groups) arrays."""
        if type(self).fit_batch is Method.fit_batch:
            return each_data_set(self.fit, self.own_results, sample, setting)
        return each_batch(self.fit_batch, sample, setting)

    # Filing

    def with_defaults(self, setup: Setup) -> Self:
        """Writes out the keys whose defaults depend on the columns' types or the design. Filing freezes them."""
        return self

    def check(self, setup: Setup) -> Iterable[Finding]:
        """Mistakes that the keys' own types do not show. Every column that the method names exists."""
        return ()

    def check_files(self, keys: Mapping[str, Type], read: Read) -> Iterable[Finding]:
        """Mistakes in its pinned files, which cannot be mended after filing."""
        return ()

    def attainable(self, result: str, plan: Plan) -> Range:
        """The values that a result can take in a study of this size. It may be too wide, and never too narrow."""
        return self.all_results[result].range

    # What it reads. The rule for missing values covers all of it.

    @property
    def inputs(self) -> dict[str, Input]:
        """By the name under which `fit` gets each."""
        return {}

    @property
    def splits(self) -> dict[Place, str]:
        """Columns that divide a group's rows further, and where they are named."""
        return {}

    @property
    def sides(self) -> list[str]:
        """The splits that it compares, so that one trial may stand on several sides."""
        return list(self.splits.values())

    @property
    def compared(self) -> tuple[str, Sequence[Level]] | None:
        """A split of which it reads only these levels."""
        return None

    @property
    def axis(self) -> str | None:
        """A split along which it follows a curve, and so must know of points without data."""
        return None

    @property
    def settings(self) -> dict[Place, str]:
        """Expressions that are evaluated once per group."""
        return {}

    @property
    def gathered(self) -> Mapping[str, str]:
        """P-values of earlier endpoints, by name, which it reads as the rows of a table in place of `from`."""
        return {}

    @property
    def named_columns(self) -> dict[Place, str]:
        """Other columns that its keys name."""
        return {}

    @property
    def redrawn_columns(self) -> dict[Place, str]:
        """Recorded columns that it alters, to compute its source again through `sample.rerun`."""
        return {}

    @property
    def record_columns(self) -> dict[Place, str]:
        """Other columns of the records that it reads there."""
        return {}

    def whole_columns(self, source: Table) -> Sequence[str]:
        """Columns that it reads as they are, and in which no value may be missing."""
        return list(self.named_columns.values())

    def outcomes(self, columns: Iterable[str]) -> set[str]:
        """The names that it measures, as opposed to those that only group, select or predict."""
        return {name for item in self.inputs.values() if item.outcome for name in names_in(item.source)}

    @property
    def expressions(self) -> list[str]:
        inputs = (item.source for item in self.inputs.values())
        return [source for source in (self.where, *inputs, *self.settings.values(), *self.gathered.values()) if source]

    # Units

    @property
    def reduction(self) -> str:
        """How the rows of one unit become one, if it reduces them."""
        return "mean"

    @property
    def counts_trials(self) -> bool:
        """Whether its default unit is the single trial even where `design.paired` joins several."""
        return False

    # What it gives

    @property
    def traits(self) -> Traits:
        return Traits()

    @property
    def own_results(self) -> Mapping[str, Result]:
        """`gives`, unless the results depend on the keys."""
        return self.gives

    @property
    def estimates(self) -> list[str]:
        return [name for name, result in self.own_results.items() if result.role == "estimate"]

    @property
    def coefficients(self) -> list[str]:
        """The terms that each have an estimate, such as `dose` for `dose.value`."""
        return [term for name in self.estimates if (term := name.rpartition(".")[0])]

    @property
    def margin_test(self) -> str | None:
        """The p-value of a test within a margin, which a sequential rule then watches in place of `p`."""
        return next((name for name, result in self.own_results.items() if result.one_sided), None)

    @property
    def line(self) -> tuple[str, str, str] | None:
        """If it fits one straight line: the slope's term, and the expressions for x and y."""
        return None

    @property
    def all_results(self) -> dict[str, Result]:
        """With the intervals that a bootstrap adds."""
        results = dict(self.own_results)
        for name in self.estimates if self.bootstrap else ():
            results.setdefault(beside(name, "low"), LOW)
            results.setdefault(beside(name, "high"), HIGH)
        return results

    def results_over(self, source: Mapping[str, Result]) -> Mapping[str, Result]:
        """Its results, given those of the endpoint that it reads."""
        return self.all_results

    def keys_over(self, source_keys: Sequence[str]) -> list[str]:
        """The columns that name its rows."""
        return self.by

    @property
    def term_rows(self) -> Sequence[str]:
        """If each group gives a row for each of these, under the key `term`. `fit_groups` then gives them all."""
        return ()

    def shape(self, keys: dict[str, Type], setup: Setup) -> Shape:
        kinds = {name: "text" if result.role == "text" else "number" for name, result in self.all_results.items()}
        keys = keys | {"term": type_of_levels(list(self.term_rows))} if self.term_rows else keys
        return Shape(keys, {name: Type(kind) for name, kind in kinds.items()})

    def expected_rows(self, source: Table, read: Read) -> list[Table] | None:
        """The keys of rows that it keeps even when they are empty. None leaves that to the design."""
        return None


class Measured(Method):
    """A method of one outcome, which `fit` gets as `data["of"]`."""

    of: Expression = Field(description="What is measured on each row.")

    @property
    def want(self) -> Want:
        return "number"

    @property
    def inputs(self) -> dict[str, Input]:
        return {"of": Input(("of",), self.of, self.want)}


class Reducing(Measured):
    """A method that gets one value for each unit."""

    treats_units = "reduce"

    reduce: Literal["mean", "median", "sum", "min", "max", "any", "all"] = Field(
        "mean", description="How the rows of one unit become one value."
    )

    @property
    def reduction(self) -> str:
        return self.reduce

    @property
    def counts_trials(self) -> bool:
        return True

    def range_of_units(self, plan: Plan) -> Range:
        """The values that one unit can have."""
        return ANYTHING if self.reduce == "sum" else plan.range_of(self.of)
