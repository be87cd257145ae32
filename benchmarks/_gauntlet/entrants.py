"""How each registered method is put to a world. One whose keys have the usual names needs no line here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from audit import registry
from benchmarks._gauntlet.worlds import SKEWED, World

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
    "anova": [{"factors": ["x"]}],
    "correlation": [{}, {"kind": "kendall"}],
    "meta-analysis": [{"se": "0.5"}],
    "regression": [
        {},
        *({"family": family} for family in ("binomial", "poisson", "gamma", "ordinal")),
        *({"formula": "y ~ x + (1 | subject)", **keys} for keys in ({}, {"family": "binomial"})),
    ],
}
# Methods that need `y` to be a category, and those that need `x` to be one.
OF_CATEGORIES = {"chi-square"}
OF_GROUPS = {"chi-square", "anova"}
# Methods whose claim is the world's only in some worlds.
ONLY: dict[str, Callable[[World], bool]] = {
    "quantile": lambda world: world.truth == 0,  # symmetric, so that the mean is the median
    "meta-analysis": lambda world: world.truth == 0 and "unit" not in world.keys,
    "ratio": lambda world: world.truth > 0 and not world.medians_differ,
}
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
    "correlation": {"errors": "classical"},
    "anova": {"errors": "classical"},
    "chi-square": {"test": "pearson"},
    "ratio": {"interval": "t"},
    "meta-analysis": {"errors": "classical"},
}
# Methods that make no claim of their own about a world, and why.
EXEMPT = {
    "summary": "no interval or test",
    "crossing": "no interval or test",
    "distance": "no interval or test",
    "filed": "the interval of `mean`",
    "family": "adjusts the tests of other endpoints",
    "imputed": "pools the fits of another endpoint",
    "mantel": "needs measures of pairs",
    **dict.fromkeys(
        ("auroc", "average-precision", "ece", "f1", "kappa", "pass-at-k"),
        "needs worlds of its own, in which the tests count its errors",
    ),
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
    def result(self):
        """How a rule names those results."""
        return 'e(term="x").' if self.model.term_rows else f"e.{self.prefix}"

    @property
    def no_effect(self):
        return 1 if self.keys["method"] == "ratio" else 0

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
            world.medians_differ and (name == "spearman" or self.keys.get("kind") == "kendall"),
            name in ONLY and not ONLY[name](world),
        )
        return self.asks in world.asks and not any(unfit)


def entrants():
    for name in registry.names("method"):
        fields = registry.load("method", name).model_fields
        usual = {key: value for key, value in {"of": "y", **PREDICTORS}.items() if key in fields}
        for more in () if name in EXEMPT else MORE_KEYS.get(name, [{}]):
            named = [
                value.replace("|", "\\|") for value in more.values() if isinstance(value, str) and value[0].isalpha()
            ]
            yield Entrant(" ".join([name, *named]), {"method": name, **usual, **more}, TEXTBOOK.get(name))
