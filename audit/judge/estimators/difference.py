from typing import Any

import numpy as np

from audit.expressions import operators
from audit.judge.samples import Items, Results, Sample, Setting
from audit.methods.endpoints import PAIRED_TESTS, Difference
from audit.methods.inference import Estimate, margin_p, opened, tail
from audit.methods.means import mean, welch
from audit.methods.rates import fisher, newcombe
from audit.methods.redrawing import means_and_counts
from audit.methods.signs import sign, sign_flip
from audit.methods.summaries import count, total
from audit.tables.arrays import Array
from audit.tables.columns import Column

SMALL_P = 0.1
_OPPOSED = "most differences have the opposite sign to their mean; give `side`, or test the mean with `sign-flip`"


def compute(endpoint: Difference, sample: Sample, setting: Setting) -> Results:
    # Newcombe's interval stays on the safe side when a pair's share counts as one observation.
    if endpoint.want == "binary" and not (sample.of_pairs and endpoint.test == "newcombe"):
        sample.require_binary_units()
    first = np.ones(sample.source.size, bool)
    for name, levels in (endpoint.between or {}).items():
        first = operators.has_level(sample.source.columns[name], levels[0]).fixed == 1

    def test(group: int, items: Items) -> dict[str, Any]:
        a, b = (items.take(np.flatnonzero(side)) for side in (first[items.rows], ~first[items.rows]))
        if endpoint.test not in PAIRED_TESTS:
            return _unpaired(endpoint, a, b, setting)
        values, weights = _differences(a, b, sample, group) if endpoint.between else (a.values, a.weights)
        results = _paired(endpoint, values, weights, setting, group)
        if endpoint.between and not setting.estimate_only and (shifted := _is_exact_shift(results, a, setting)).any():
            sample.notes.append("Every pair differs by the same amount, so the interval is the sign test's: one point.")
            by_signs = endpoint.model_copy(update={"test": "sign"}) if endpoint.test == "paired-t" else endpoint
            exact = _paired(by_signs, values, weights, setting, group)
            exact["low"], exact["high"] = opened(results["value"], results["value"], setting.side)
            return {name: np.where(shifted, exact[name], own) for name, own in results.items()}
        return results

    results = sample.per_group(test)
    if "opposed" not in results:
        return results
    # Beside `value`, a small p would read as evidence for the direction that it speaks against.
    misleading = (results["opposed"] == 1) & (results["p"] <= max(SMALL_P, 1 - endpoint.confidence))
    return {**results, "p": Column(results["p"]).spoiled({_OPPOSED: misleading})}


def _is_exact_shift(results: dict[str, Any], a: Items, setting: Setting) -> Array:
    """Differences that are constant while the values vary are no accident of a coarse measure."""
    enough = 0.5 ** results["n"] <= tail(setting.confidence, setting.side)
    constant = (results["se"] == 0) & (results["value"] != 0) & enough
    if not constant.any():
        return np.asarray(constant)
    ordered = np.sort(a.values if a.weights is None else np.where(a.weights > 0, a.values, np.nan))
    return np.asarray(constant & ~operators.close(ordered[:, 1:], ordered[:, :-1]).any(axis=-1))


def _margins(endpoint: Difference) -> tuple[float, float]:
    margin = endpoint.margin or 0
    return -np.inf if endpoint.side == "less" else -margin, np.inf if endpoint.side == "greater" else margin


def _unpaired(endpoint: Difference, a: Items, b: Items, setting: Setting) -> dict[str, Any]:
    if setting.estimate_only:
        ours, theirs = (means_and_counts(side.values, side.weights) for side in (a, b))
        return {"value": ours["value"] - theirs["value"], "n": ours["n"] + theirs["n"]}
    data = a.values, b.values, a.weights, b.weights
    estimate = (welch if endpoint.test == "welch" else fisher if endpoint.test == "fisher" else newcombe)(
        *data, **setting.options
    )
    results = estimate._asdict()
    if endpoint.margin and endpoint.test == "welch":
        results["margin_p"] = margin_p(estimate, *_margins(endpoint))
    elif endpoint.margin:
        results["margin_p"] = newcombe(*data, margin=_margins(endpoint)).p
    return results


def _differences(a: Items, b: Items, sample: Sample, group: int) -> tuple[Array, Array | None]:
    """A unit that lacks one side has a missing difference."""
    _, ours, theirs = np.intersect1d(a.units, b.units, assume_unique=True, return_indices=True)
    present = count(a.values, a.weights) + count(b.values, b.weights)
    a, b = a.take(ours), b.take(theirs)
    weights = None if a.weights is None or b.weights is None else np.minimum(a.weights, b.weights)
    single = present - 2 * count(a.values, weights)
    if not sample.drop:
        sample.spoil("a unit has only one side of its pair, and there is no `missing: drop`", group, single > 0)
    elif single[0]:
        sample.dropped.append(int(single[0]))
    # Sides that differ only by rounding are a tie.
    return np.where(operators.close(a.values, b.values), 0.0, a.values - b.values), weights


def _paired(endpoint: Difference, values: Array, weights: Array | None, setting: Setting, group: int) -> dict[str, Any]:
    if setting.estimate_only:
        return means_and_counts(values, weights)

    def tested(values: Array, **options: Any) -> Estimate:
        if endpoint.test == "sign-flip":
            return sign_flip(values, weights, stream=setting.stream(group), resamples=endpoint.resamples, **options)
        return (sign if endpoint.test == "sign" else mean)(values, weights, **options)

    results = tested(values, **setting.options)._asdict()
    if endpoint.test == "sign" and setting.side == "both":
        results["opposed"] = total(np.sign(values), weights) * results["value"] < 0
    if endpoint.margin:
        ends = zip(_margins(endpoint), ("greater", "less"), strict=True)
        shifted = [
            (np.where(operators.close(values, np.array(end)), 0, values - end), side)
            for end, side in ends
            if np.isfinite(end)
        ]
        results["margin_p"] = np.max([tested(moved, side=side).p for moved, side in shifted], axis=0)
    return results
