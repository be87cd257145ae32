"""Terms that the data cannot tell apart. They have no answer, and the others keep theirs."""

from typing import NamedTuple

from audit.lazy import np
from audit.tables.arrays import Array, floats

# A column is redundant if the earlier ones explain it to within this share of its size.
REDUNDANT = 1e-9


class Aliasing(NamedTuple):
    kept: Array  # for each column
    recipes: Array  # (kept, others): each other column as a sum of the kept ones

    def reduced(self, weights: Array) -> Array | None:
        """The same sums over the kept columns, unless their values depend on which those are."""
        own, others = weights[..., self.kept], weights[..., ~self.kept]
        size = np.abs(others) + np.abs(own) @ np.abs(self.recipes)
        return own if (np.abs(others - own @ self.recipes) <= 1e-6 * size + 1e-12).all() else None


def aliasing(design: Array, sizes: Array) -> Aliasing:
    """`sizes` are the lengths of the columns before anything was absorbed."""
    triangle = floats(np.linalg.qr(design, mode="r"))
    kept, axes = np.zeros(design.shape[1], bool), np.empty((len(triangle), 0))
    for index, column in enumerate(triangle.T):
        rest = column - axes @ (column @ axes)
        rest -= axes @ (rest @ axes)  # once more, for what rounding left
        if (length := np.linalg.norm(rest)) > REDUNDANT * sizes[index]:
            kept[index], axes = True, np.column_stack([axes, rest / length])
    recipes = np.linalg.solve(axes.T @ triangle[:, kept], axes.T @ triangle[:, ~kept])
    matters = np.abs(recipes) * np.linalg.norm(triangle[:, kept], axis=0)[:, None] > 100 * REDUNDANT * sizes[~kept]
    return Aliasing(kept, recipes * matters)
