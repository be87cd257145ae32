"""How far apart the distributions of a category lie."""

from pydantic import Field

from audit.expressions.results import COUNT, ESTIMATE, SHARE
from audit.lazy import np
from audit.methods.contract import Measured, Want
from audit.methods.numerics.distances import total_variation
from audit.methods.samples import Batch
from audit.methods.traits import Traits
from audit.protocol.base import Name, Place
from audit.tables.arrays import Array, group_sums
from audit.tables.columns import group_ids


class Distance(Measured):
    """The total-variation distance between the distributions of a category under two labels, such as conditions or
    blocks. With more labels it is the mean over all pairs. Units count equally."""

    labels: Name = Field(description="The column whose values are compared. `where` can pick two of them.")

    treats_units = "cluster"
    gives = {"value": ESTIMATE.within(SHARE), "n": COUNT}

    @property
    def want(self) -> Want:
        return "anything"

    @property
    def counts_trials(self) -> bool:
        return True

    @property
    def splits(self) -> dict[Place, str]:
        return {("labels",): self.labels}

    @property
    def traits(self) -> Traits:
        return Traits(tests_a_sum=True, is_distance=True)

    def fit_batch(self, batch: Batch) -> dict[str, Array]:
        labels = batch.split(self.labels)
        units, count = group_ids([labels, batch.units], len(labels))
        weights = np.ones((1, len(labels))) if batch.weights is None else batch.weights
        shares = weights / np.maximum(group_sums(weights > 0, units, count), 1)[:, units]
        return {"value": total_variation(batch["of"], labels, shares), "n": np.rint(shares.sum(axis=-1))}
