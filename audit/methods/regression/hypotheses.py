"""What is asked of a fit besides its coefficients: contrasts, marginal means and tests of whole terms."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product

from audit.errors import suggest
from audit.expressions.kinds import fixed_value, is_fixed, same_value
from audit.expressions.syntax import Node, parse
from audit.lazy import np
from audit.methods.regression.coding import Block, Factor, Layout, spelled
from audit.protocol.base import Level
from audit.tables.arrays import Array

# A marginal mean: the position of each factor's level, and the value of each slope, that it holds fixed.
Cell = tuple[tuple[str, float], ...]
# Weights on coefficients, by name, and on marginal means. A bare number has the name "".
Sum = dict[str | Cell, float]
Probes = dict[str, tuple[Array | float, float]]


def contrast(source: str, names: Collection[str], columns: Collection[str], factors: Mapping[str, Factor]) -> Sum:
    """Raises ExpressionError."""

    def read(node: Node) -> Sum:
        if node.op == "name" and node.keys and node.value[0] == "mean":
            cell = zip(node.keys, node.args, strict=True)
            return {tuple((name, _held_at(name, level, columns, factors)) for name, level in cell): 1.0}
        if node.op == "literal" and not isinstance(node.value, str):
            return {"": float(node.value)}
        if node.op not in ("name", "literal"):
            return _combined(node, [read(argument) for argument in node.args])
        if (name := node.text if node.op == "name" else node.value) not in names:
            raise node.error("unknown-name", f"There is no term `{name}`.", suggest(name, names))
        return {name: 1.0}

    weights = read(node := parse(source))
    if weights.pop("", 0) or not any(weights.values()):
        raise node.error("bad-contrast", "A contrast is a sum of terms alone.", "Write it like `a - b`.")
    return weights


def _combined(node: Node, parts: list[Sum]) -> Sum:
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


def _held_at(name: str, node: Node, columns: Collection[str], factors: Mapping[str, Factor]) -> float:
    if name not in columns:
        raise node.error("unknown-name", f"A mean cannot be taken at a level of `{name}`.", suggest(name, columns))
    if node.op == "list" or not is_fixed(node, {}) or (node.op == "negative" and not _is_number(node.args[0])):
        raise node.error("bad-contrast", f"`{node.text}` is not a level.", "Write it out, with text in quotes.")
    level = fixed_value(node, {})
    if name in factors:
        if (found := position(level, factors[name].levels)) < 0:
            raise node.error(
                "unknown-level", f"`{level}` is not a level of `{name}`.", suggest(level, factors[name].levels)
            )
        return found
    if isinstance(level, str):
        raise node.error("wrong-type", f"`{name}` is a slope, so it takes a number.", "Remove the quotes.")
    return float(level)


def _is_number(node: Node) -> bool:
    return node.op == "literal" and not isinstance(node.value, str)


def position(level: Level, levels: Sequence[Level]) -> int:
    return next((index for index, known in enumerate(levels) if same_value(level, known)), -1)


def marginal_means(columns: Sequence[str], factors: Mapping[str, Factor]) -> dict[str, Sum]:
    """One for each combination of these factors' levels, named like `mean:arm[treated]`."""
    found: dict[str, Sum] = {}
    for cell in product(*([(name, index) for index in range(len(factors[name].levels))] for name in columns)):
        label = ":".join(f"{name}[{spelled(factors[name].levels[index])}]" for name, index in cell)
        found[f"mean:{label}"] = {cell: 1.0}
    return found


def _averaging(layout: Layout, centres: Mapping[str, float]) -> Probes:
    columns = dict.fromkeys(name for block in layout.blocks for name in block.term)
    sizes = {name: len(factor.levels) for name, factor in layout.factors.items()}
    return {
        name: (np.full(sizes[name], 1 / sizes[name]) if name in sizes else centres.get(name, 0.0), 1)
        for name in columns
    }


def weights_of(weighted: Sum, layout: Layout, names: Mapping[str, int], centres: Mapping[str, float]) -> Array | None:
    """A mean weighs the levels of other factors equally, and holds other slopes at their `centres`.

    None if the model lacks a term, as a fallback may.
    """
    found = np.zeros(len(names))
    for part, weight in weighted.items():
        if isinstance(part, str):
            if part not in names:
                return None
            found[names[part]] += weight
            continue
        probes = _averaging(layout, centres)
        for name, at in part:
            if name not in probes:
                return None
            factor = layout.factors.get(name)
            probes[name] = (np.eye(len(factor.levels))[int(at)] if factor else at, 1)
        found += weight * layout.weights(probes)
    return found


def omnibus(block: Block, layout: Layout) -> Array:
    """The Type III hypothesis that a term has no effect, as (rows, columns). It does not depend on the coding."""

    def probes(name: str) -> list[tuple[Array | float, float]]:
        if name not in layout.factors:
            return [(1.0, 0)]
        levels = np.eye(len(layout.factors[name].levels))
        return [(row, 1) for row in levels] if name in block.full else [(row - levels[0], 0) for row in levels[1:]]

    rest = _averaging(layout, {})
    rows = product(*map(probes, block.term))
    return np.stack([layout.weights(rest | dict(zip(block.term, row, strict=True))) for row in rows])
