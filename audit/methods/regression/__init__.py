"""What the regressions share: terms, contrasts, the design matrix and the results of a fit."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from pydantic import Field

from audit.errors import suggest
from audit.expressions.results import ERROR, ESTIMATE, HIGH, LOW, P_VALUE, STATISTIC, Result
from audit.expressions.syntax import ExpressionError, Node, parse
from audit.lazy import np
from audit.methods.contract import Input, Measured
from audit.methods.numerics.inference import Estimate
from audit.methods.numerics.least_squares import Fit
from audit.methods.planning import Setup
from audit.methods.samples import Group, Items
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Name
from audit.tables.arrays import Array

TERM_RESULTS = {"value": ESTIMATE, "se": ERROR, "z": STATISTIC, "low": LOW, "high": HIGH, "p": P_VALUE}


class Regression(Measured):
    treats_units = "cluster"

    terms: dict[Name, Expression] = Field({}, description="The predictors, by name. `intercept` is added.")
    contrasts: dict[Name, Expression] = Field({}, description="Weighted sums of terms, such as `dose + size`.")

    @property
    def inputs(self) -> dict[str, Input]:
        terms = {f"terms.{name}": Input(("terms", name), term, outcome=False) for name, term in self.terms.items()}
        return super().inputs | terms

    @property
    def own_results(self) -> Mapping[str, Result]:
        names = ["intercept", *self.terms, *self.contrasts]
        return {**{f"{name}.{part}": result for name in names for part, result in TERM_RESULTS.items()}, **self.gives}

    @property
    def traits(self) -> Traits:
        return Traits(tests_a_sum=True, no_spread="no-spread-of-residuals")

    def check(self, setup: Setup) -> Iterator[Finding]:
        taken = ["intercept", *self.gives]
        for key, names in (("terms", self.terms), ("contrasts", self.contrasts)):
            for name in names:
                if name in taken:
                    yield Finding((key, name), "name-clash", f"This fit already has `{name}`.", "Rename it.")
                taken.append(name)
        for name, source in self.contrasts.items():
            try:
                weights = contrast_weights(node := parse(source), ["intercept", *self.terms])
                if weights.get("") or not any(weights.values()):
                    raise node.error("bad-contrast", "A contrast is a sum of terms alone.", "Write it like `a - b`.")
            except ExpressionError as error:
                yield Finding(("contrasts", name), error.code, error.problem, error.remedy, error.offset)

    def combinations(self) -> dict[str, Array]:
        """Each term and contrast, as weights on the columns of the design matrix."""
        terms = ["intercept", *self.terms]
        sums = {term: {term: 1.0} for term in terms}
        sums |= {name: contrast_weights(parse(source), terms) for name, source in self.contrasts.items()}
        return {name: np.array([weights.get(term, 0) for term in terms]) for name, weights in sums.items()}

    def design_matrix(self, items: Items) -> Array:
        """(rows, terms), or (batch, rows, terms) if the predictors vary. The intercept is first."""
        columns = [np.ones((1, len(items.rows))), *(items.inputs[f"terms.{term}"] for term in self.terms)]
        design = np.stack(np.broadcast_arrays(*columns), axis=-1)
        return np.asarray(design[0] if len(design) == 1 else design)

    def results_of(
        self, found: Fit, group: Group, infer: Callable[[Array], Estimate] | None = None
    ) -> dict[str, Array]:
        """Each as (batch,). `fit` is 0 for the plain fit, and 1 for Firth's. `infer` replaces Wald's inference."""
        if found.clusters is not None and group.items.shares_units:
            group.caveat("clustered-errors")
        solved = ~np.isnan(found.coefficients).any(axis=-1)
        if not solved.all():
            group.caveat("no-fit")
        results = {"n": found.n, "r2": found.r2, "fit": np.where(solved, found.firth, np.nan)}
        for name, combination in self.combinations().items():
            results[f"{name}.value"] = found.coefficients @ combination
            if not group.setting.estimate_only:
                estimate = infer(combination) if infer else found.estimate(combination, **group.setting.options)
                results |= {f"{name}.{part}": getattr(estimate, part) for part in TERM_RESULTS}
        return results


def contrast_weights(node: Node, terms: Sequence[str]) -> dict[str, float]:
    """A weighted sum of terms, as term -> weight. A bare number has the term ""."""
    if node.op == "name" and node.text in terms:
        return {node.text: 1.0}
    if node.op == "name":
        raise node.error("unknown-name", f"There is no term `{node.text}`.", suggest(node.text, terms))
    if node.op == "literal" and not isinstance(node.value, str):
        return {"": float(node.value)}
    parts = [contrast_weights(argument, terms) for argument in node.args]
    match node.op, parts:
        case "negative", [a]:
            return {term: -weight for term, weight in a.items()}
        case "+" | "-", [a, b]:
            return {term: a.get(term, 0) + b.get(term, 0) * (1 if node.op == "+" else -1) for term in a | b}
        case ("*", [{"": factor, **none}, a]) | ("*", [a, {"": factor, **none}]) if not none:
            return {term: weight * factor for term, weight in a.items()}
        case "/", [a, {"": divisor, **none}] if divisor and not none:
            return {term: weight / divisor for term, weight in a.items()}
    raise node.error("bad-contrast", f"`{node.text}` is not a sum of terms.", "Write it like `a - 2 * b`.")
