"""How each registered method is put to a world. One whose keys have the usual names needs no line here."""

from typing import Any, NamedTuple

from audit import registry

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
}
# What the textbook does by default.
TEXTBOOK: dict[str, dict[str, Any]] = {
    "mean": {"interval": "t"},
    "rate": {"interval": "wilson"},
    "difference": {"test": "welch"},
    "ols": {"errors": "classical"},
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
        numbers = all(item.want == "number" for item in self.model.inputs.values() if item.outcome)
        compares = self.keys.keys() & {"between", "labels"} or not all(
            item.want == "number" for item in self.model.inputs.values() if item.source == "x"
        )
        if world.medians_differ and self.keys["method"] == "spearman":
            return False
        return self.asks in world.asks and (numbers or world.binary) and (world.has_groups or not compares)


def entrants():
    for name in registry.names("method"):
        fields = registry.load("method", name).model_fields
        usual = {key: value for key, value in {"of": "y", **PREDICTORS}.items() if key in fields}
        for more in () if name in EXEMPT else MORE_KEYS.get(name, [{}]):
            named = [str(value) for value in more.values() if isinstance(value, str)]
            yield Entrant(" ".join([name, *named]), {"method": name, **usual, **more}, TEXTBOOK.get(name))
