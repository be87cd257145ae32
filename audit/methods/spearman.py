"""Spearman's rank correlation."""

import math
from typing import Literal

from pydantic import Field

from audit.expressions.bounds import Range
from audit.expressions.results import COUNT, ESTIMATE, P_VALUE, SIGNED_SHARE
from audit.lazy import np, special
from audit.methods.contract import Input, Reducing
from audit.methods.numerics.arrangements import MOST_ARRANGEMENTS, arrangement_count, label_sums
from audit.methods.numerics.inference import Estimate, Side, sided
from audit.methods.numerics.ranks import centred_ranks
from audit.methods.numerics.summaries import count, total
from audit.methods.planning import Plan
from audit.methods.samples import Batch
from audit.methods.traits import Traits
from audit.protocol.base import Expression
from audit.tables.arrays import Array, data_sets, floats, paired_with_weights, quiet

# More pairs than this have few enough arrangements only if nearly all of them tie.
MOST_EXACT_PAIRS = 22


class Spearman(Reducing):
    """Rank correlation over units. The p-value is exact for few units, else from Student's t."""

    against: Expression = Field(description="The second variable.")
    errors: Literal["robust", "classical"] = Field(
        "robust",
        description="`robust` raises a p from Student's t where one variable's spread goes with the other.",
    )

    gives = {"value": ESTIMATE.within(SIGNED_SHARE), "p": P_VALUE, "n": COUNT}

    @property
    def inputs(self) -> dict[str, Input]:
        return super().inputs | {"against": Input(("against",), self.against, outcome=False)}

    @property
    def traits(self) -> Traits:
        return Traits(tests_a_sum=True, tests_trials_and_pairs=True)

    def attainable(self, result: str, plan: Plan) -> Range:
        if result == "p" and plan.most_units <= 9:
            return Range(min(1, (2 if self.side == "both" else 1) / math.factorial(int(plan.most_units))), 1)
        return super().attainable(result, plan)

    def explain_constants(self, batch: Batch) -> None:
        for name, item in () if batch.setting.estimate_only else self.inputs.items():
            constant = np.ptp(batch[name], axis=-1) == 0
            if constant.any() and not batch.sample.several[batch.number]:
                batch.caveat("no-correlation", of=item.source)
            elif constant.any():
                cause = (
                    f"`{item.source}` is the same for every unit once its records are reduced; "
                    "use `ols`, which clusters on the unit, or give `unit: record`"
                )
                batch.undetermined(cause, constant)

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        self.explain_constants(batch)
        tested, robust = not batch.setting.estimate_only, self.errors == "robust"
        return spearman(
            batch["of"], batch["against"], batch.weights, side=batch.side, test=tested, robust=robust
        )._asdict()


def _exact_p(x: Array, y: Array, side: Side) -> float:
    """NaN if there are too many arrangements."""
    for fixed, dealt in ((x, y), (y, x)):
        levels, sizes = np.unique(fixed, return_counts=True)
        if arrangement_count(sizes.tolist()) <= MOST_ARRANGEMENTS:
            sums, observed = levels @ label_sums(dealt, tuple(sizes.tolist())), x @ y  # exact, being quarters
            beyond = {"greater": sums >= observed, "less": sums <= observed, "both": np.abs(sums) >= abs(observed)}
            return float(beyond[side].mean())
    return np.nan


@quiet
def spearman(
    x: Array, y: Array, weights: Array | None = None, *, side: Side = "both", test: bool = True, robust: bool = False
) -> Estimate:
    """p is exact for up to 9 pairs, or up to 22 with enough ties. Beyond that it comes from Student's t."""
    x, y = (np.clip(floats(values), -1e300, 1e300) for values in (x, y))
    known, weights = paired_with_weights(x * 0 + y * 0, weights)
    x, y = centred_ranks(x, weights), centred_ranks(y, weights)
    n = count(x, weights)
    rho = np.clip(total(x * y + known, weights) / np.sqrt(total(x * x, weights) * total(y * y, weights)), -1, 1)
    if not test:
        return Estimate.of(value=rho, n=n)
    t = rho * np.sqrt((n - 2) / (1 - rho**2))
    if robust:
        # The variance of the sum of products, over what it is for independent variables (DiCiccio and Romano).
        excess = n * total((x * y) ** 2, weights) / total(x * x, weights) / total(y * y, weights)
        t /= np.sqrt(np.maximum(excess, 1))
    # No order is rarer than one arrangement among all, though t is infinite for a perfect one.
    rarest = np.maximum(np.exp(-special.gammaln(n + 1)), 1e-300)
    p = sided(np.maximum(special.stdtr(n - 2, -t), rarest), np.maximum(special.stdtr(n - 2, t), rarest), side)
    small = (n <= MOST_EXACT_PAIRS) & ~np.isnan(rho)
    for place, rows, own in data_sets(x, weights) if small.any() else ():
        if small[place] and not np.isnan(exact := _exact_p(own, y[place][rows], side)):
            p[place] = exact
    return Estimate.of(value=rho, p=p, n=n)
