"""How each registered method is put to a world. One whose keys have the usual names needs no line here."""

from typing import Any, NamedTuple

from audit import registry
from benchmarks._gauntlet.worlds import SKEWED

# A method that has one of these keys asks whether `y` depends on `x`. Any other asks for the mean of `y`.
PREDICTORS = {
    "between": {"x": [1, 0]},
    "labels": "x",
    "against": "x",
    "terms": {"x": "x"},
    "formula": "y ~ x",
}
# Keys beyond the usual ones. A list enters the method several times.
MORE_KEYS: dict[str, list[dict[str, Any]]] = {
    "permutation": [{"resamples": 199}],
    "regression": [
        {},
        *({"family": family} for family in ("binomial", "poisson", "gamma", "ordinal")),
        *({"formula": "y ~ x + (1 | subject)", **keys} for keys in ({}, {"family": "binomial"})),
    ],
}
# Methods that need `y` to be a category, and those that need `x` to be one.
OF_CATEGORIES: set[str] = set()
OF_GROUPS: set[str] = set()
# What the textbook does by default.
TEXTBOOK: dict[str, dict[str, Any]] = {
    "mean": {"interval": "t"},
    "rate": {"interval": "wilson"},
    "difference": {"test": "welch"},
    "ols": {"errors": "classical"},
    "regression": {"errors": "classical"},
    "mixed": {"errors": "robust"},
    "logistic": {"interval": "wald"},
    "permutation": {"statistic": "between-means"},
    "spearman": {"errors": "classical"},
}
# Methods that make no claim of their own about a world, and why.
EXEMPT = {
    "summary": "no interval or test",
    "crossing": "no interval or test",
    "distance": "no interval or test",
    "filed": "the interval of `mean`",
    "family": "adjusts the tests of other endpoints",
    "select": "picks among the rows of another endpoint",
    "python": "the study's own code",
    "command": "the study's own code",
    "r": "the study's own code",
}


class Entrant(NamedTuple):
    label: str
    keys: dict[str, Any]
    textbook: dict[str, Any] | None

    @property
    def model(self):
        return registry.load("method", self.keys["method"]).model_validate(self.keys)

    @property
    def asks(self):
        return "effect" if self.keys.keys() & PREDICTORS else "level"

    @property
    def prefix(self):
        """Of the results that answer its question."""
        return "x." if "x.value" in self.model.all_results else ""

    @property
    def claims(self):
        return [name for name in ("low", "high", "p") if self.prefix + name in self.model.all_results]

    def enters(self, world):
        numbers = all(item.want != "binary" for item in self.model.inputs.values() if item.outcome)
        name, counts = self.keys["method"], self.keys.get("family") == "poisson"
        of_subjects = name == "mixed" or "subject" in self.keys.get("formula", "")
        unfit = (
            not world.binary and (counts or not numbers or name in OF_CATEGORIES),
            not world.has_groups and (self.keys.keys() & {"between", "labels"} or name in OF_GROUPS),
            self.keys.get("family") == "gamma" and world.columns["y"] != SKEWED,
            self.keys.get("family") == "ordinal" and not world.binary,
            of_subjects and world.keys.get("unit") != "subject",
            world.medians_differ and name == "spearman",
        )
        return self.asks in world.asks and not any(unfit)


def entrants():
    for name in registry.names("method"):
        fields = registry.load("method", name).model_fields
        usual = {key: value for key, value in {"of": "y", **PREDICTORS}.items() if key in fields}
        for more in () if name in EXEMPT else MORE_KEYS.get(name, [{}]):
            named = [value.replace("|", "\\|") for value in more.values() if isinstance(value, str)]
            yield Entrant(" ".join([name, *named]), {"method": name, **usual, **more}, TEXTBOOK.get(name))
