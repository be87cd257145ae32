"""What operators and functions do to aligned columns. Truth is 1, 0 or NaN."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from audit.corrections.marks import mark
from audit.expressions.kinds import seconds
from audit.expressions.literals import labels_of_choice
from audit.protocol.base import Level
from audit.tables.arrays import Array
from audit.tables.columns import Column, Faults, alike, close, column_of, decoded, merged, numeric


def _round(x: Array, digits: Array | int = 0) -> Array:
    return np.asarray(np.rint(x * 10.0**digits) / 10.0**digits)


def _log(x: Array, base: Array | None = None) -> Array:
    return np.asarray(np.log(x) if base is None else np.log(x) / np.log(np.where(base > 0, base, np.nan)))


def _less(a: Array, b: Array) -> Array:
    """Numbers that are equal differ by zero, and not by what rounding left."""
    gap = a - b
    if (residue := close(a, b) & (np.abs(gap) > 0)).any():
        mark("rounding-residue")
        return np.where(residue, 0.0, gap)
    return np.asarray(gap)


ARITHMETIC: dict[str, Callable[..., Array]] = {
    "+": lambda a, b: _less(a, -b),
    "-": _less,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": np.power,
    "negative": np.negative,
    "positive": np.positive,
    "abs": np.abs,
    "log": _log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "round": _round,
}


def _inherited(data: Array, kind: str, operands: Sequence[Column]) -> Column:
    """The operands' faults matter only where they leave the result unknown."""
    faults = merged(operand.faults for operand in operands)
    unknown = np.isnan(data) if faults else False
    return Column(data, kind, faults=merged([{cause: mask & unknown for cause, mask in faults.items()}]))


def _either_missing(operands: Sequence[Column]) -> Array:
    return reduce(np.logical_or, (np.isnan(operand.data) for operand in operands))


def arithmetic(op: str, operands: Sequence[Column], text: str) -> Column:
    operands = [numeric(operand) for operand in operands]
    data = ARITHMETIC[op](*(operand.data for operand in operands))
    if op == "**":
        data = np.where(_either_missing(operands), np.nan, data)  # NaN ** 0 would be 1
    result = _inherited(data, "number", operands)
    if np.isfinite(data).all():
        return result
    # Only the open end of a one-sided interval may be infinite. A division by zero is no evidence of a large value.
    open_ended = reduce(np.logical_or, (np.isinf(operand.data) for operand in operands)) & np.isinf(data)
    broken = ~np.isfinite(data) & ~_either_missing(operands) & ~open_ended
    return result.spoiled({f"`{text}` is not a finite number": broken})


def _as_time(column: Column) -> Column:
    if column.labels is None:
        return column
    return Column(decoded(column.data, [seconds(str(label)) for label in column.labels]), "time", None, column.faults)


def compare(op: str, a: Column, b: Column) -> Column:
    timed = "time" in (a.kind, b.kind)
    if timed:
        a, b = _as_time(a), _as_time(b)
    a, b = alike([a, b]) if op in ("==", "!=") else (numeric(a), numeric(b))
    exact = timed or a.labels is not None
    equal = a.data == b.data if exact else close(a.data, b.data)
    if op in ("==", "!="):
        holds = equal == (op == "==")
    else:
        beyond = a.data < b.data if op[0] == "<" else a.data > b.data
        holds = beyond | equal if op.endswith("=") else beyond & ~equal
    return _inherited(np.where(_either_missing([a, b]), np.nan, holds), "truth", [a, b])


def has_level(column: Column, level: Level) -> Column:
    return compare("==", column, column_of([level]))


def negate(column: Column) -> Column:
    return Column(1 - column.data, "truth", faults=column.faults)


def logical(op: str, operands: Sequence[Column]) -> Column:
    """One false operand decides `and`, and one true operand decides `or`, whatever else is unknown."""
    deciding = float(op == "or")
    decided = reduce(np.logical_or, (operand.data == deciding for operand in operands))
    data = np.where(decided, deciding, np.where(_either_missing(operands), np.nan, 1 - deciding))
    return _inherited(data, "truth", operands)


def choose(test: Column, yes: Column, no: Column) -> Column:
    branches = yes, no
    yes, no = alike(branches)
    data = np.where(test.data == 1, yes.data, np.where(test.data == 0, no.data, np.nan))
    taken = [
        {cause: mask & (test.data == answer) for cause, mask in branch.faults.items()}
        for answer, branch in ((1, yes), (0, no))
    ]
    faults = _inherited(data, "", [Column(data, faults=merged([test.faults, *taken]))]).faults
    return Column(data, yes.kind if yes.kind == no.kind else "number", labels_of_choice(yes.labels, branches), faults)


def within(x: Column, target: Column, tolerance: Column, text: str) -> Column:
    gap = arithmetic("abs", [arithmetic("-", [x, target], text)], text)
    # Subtraction magnifies rounding, so the tolerance of comparisons also applies at each end of the band.
    ends = [compare("==", x, arithmetic(sign, [target, tolerance], text)) for sign in "+-"]
    usable = compare(">=", tolerance, Column(np.zeros((1, 1))))
    inside = logical("or", [compare("<=", gap, tolerance), *ends])
    return inside.spoiled(
        {f"the tolerance of `{text}` is negative": np.broadcast_to(usable.data == 0, inside.data.shape)}
    )


def is_missing(column: Column) -> Column:
    return Column(np.isnan(column.data).astype(float), "truth").spoiled(column.faults)


def reduced(name: str, data: Array, weight: Array | None = None) -> Array:
    """Reduces the last axis. Rows of weight 0 are absent, and too few rows give NaN."""
    data, weight = np.broadcast_arrays(data, np.ones(1) if weight is None else weight)
    present = weight > 0
    count = weight.sum(axis=-1)
    if name in ("increasing", "decreasing"):
        latest = np.maximum.accumulate(np.where(present, np.arange(data.shape[-1]), -1), axis=-1)[..., :-1]
        before = Column(np.take_along_axis(data, latest, -1))
        steps = compare("<" if name == "increasing" else ">", before, Column(data[..., 1:]))
        return reduced("all", steps.data, present[..., 1:] & (latest >= 0))
    if name in ("sum", "mean"):
        terms = np.where(present, data * weight, 0)
        found = _less(np.maximum(terms, 0).sum(axis=-1), np.maximum(-terms, 0).sum(axis=-1))
        found = found / (count if name == "mean" else 1)
    elif name in ("all", "any"):
        deciding = float(name == "any")
        unknown = (np.isnan(data) & present).any(axis=-1)
        found = np.where(((data == deciding) & present).any(axis=-1), deciding, np.where(unknown, np.nan, 1 - deciding))
    else:
        least, most = data.min(-1, where=present, initial=np.inf), data.max(-1, where=present, initial=-np.inf)
        found = {"min": least, "max": most, "spread": np.where(close(least, most), 0, most - least)}[name]
    return np.where(count >= (2 if name == "spread" else 1), found, np.nan)


def reduction(name: str, kind: str, data: Array, faults: Faults, weight: Array | None, text: str) -> Column:
    """`data` is (batch, rows, values), and `faults` are by (batch, rows)."""
    found = reduced(name, data, weight)
    result = _inherited(found, kind, [Column(found, faults=faults)])
    short = np.isnan(found) & ~np.isnan(data).any(axis=-1)
    overflow = np.isinf(found) & ~np.isinf(data).any(axis=-1)
    return result.spoiled({f"`{text}` has too few values": short, f"`{text}` is not a finite number": overflow})
