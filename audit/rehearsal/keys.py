"""Imagined worlds to rehearse a protocol in."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from audit.protocol.base import Count, Expression, Function, Label, Model, Name, Place, Text

DISTRIBUTIONS = ("value", "normal", "lognormal", "uniform", "bernoulli", "binomial", "poisson", "choice")
MOST_RUNS = 1_000_000


class Normal(Model):
    mean: Expression = Field("0", description="The mean; for `lognormal`, of the logarithm.")
    sd: Expression = Field("1", description="The standard deviation; for `lognormal`, of the logarithm.")


class Uniform(Model):
    low: Expression = Field("0", description="The least value.")
    high: Expression = Field("1", description="The greatest value.")


class Binomial(Model):
    n: Expression = Field(description="The number of tries.")
    p: Expression = Field(description="The chance that one succeeds.")


class Draw(Model):
    """One column. Its expressions can use the factors, the constants and the columns above it."""

    value: Expression | None = Field(None, description="No chance is involved. A bare expression means this.")
    normal: Normal | None = Field(None, description="A normal variable.")
    lognormal: Normal | None = Field(None, description="A variable whose logarithm is normal.")
    uniform: Uniform | None = Field(None, description="A number anywhere between two others.")
    bernoulli: Expression | None = Field(None, description="True with this chance.")
    binomial: Binomial | None = Field(None, description="A count of successes.")
    poisson: Expression | None = Field(None, description="A count with this mean.")
    choice: Annotated[dict[Text, Expression], Field(min_length=1)] | None = Field(
        None, description="Values, and weights that their chances are proportional to."
    )
    per: list[Name] = Field([], description="Records that agree on these columns share their luck: a random effect.")
    missing: Expression | None = Field(None, description="The chance that the value is missing.")

    @model_validator(mode="after")
    def _one_distribution(self) -> Self:
        if sum(getattr(self, name) is not None for name in DISTRIBUTIONS) != 1:
            raise ValueError(f"Give exactly one of {', '.join(DISTRIBUTIONS)}.")
        return self

    @property
    def distribution(self) -> str:
        return next(name for name in DISTRIBUTIONS if getattr(self, name) is not None)

    @property
    def parameters(self) -> Iterator[tuple[Place, str]]:
        """The distribution's expressions in order, and where they stand."""
        given = getattr(self, self.distribution)
        if isinstance(given, str):
            yield (self.distribution,), given
        else:
            yield from (((self.distribution, key), source) for key, source in dict(given).items())


def _bare_value(value: Any) -> Any:
    return value if isinstance(value, dict) else {"value": value}


class Scenario(Model):
    columns: dict[Name, Annotated[Draw, BeforeValidator(_bare_value, json_schema_input_type=Draw | Expression)]] = (
        Field(
            {}, description="How each column is drawn. Names that the protocol lacks are only steps towards the others."
        )
    )
    # Plain text, so that filing does not pin it.
    function: Annotated[Function, AfterValidator(str.__str__)] | None = Field(
        None, description="Instead: `path.py:function`, called like a `python` trial."
    )
    records: Count = Field(1, description="With `columns`: how many records one trial yields.")
    within: list[Name] = Field(
        [], description="Under `stopping.units`: the factors at whose every level a unit is seen."
    )
    refutes: list[Label] | None = Field(
        None, description="The predictions that are false in this world. The default is all, if it is named `null`."
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.columns) == bool(self.function):
            raise ValueError("Give either `columns` or `function`.")
        return self


class Rehearsal(Model):
    scenarios: dict[Text, Scenario] = Field(min_length=1, description="Imagined worlds, by name.")
    runs: Annotated[int, Field(ge=1, le=MOST_RUNS)] = Field(1000, description="Simulated runs in each scenario.")
    power: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        None, description="Find the replicates at which each prediction holds this often."
    )
