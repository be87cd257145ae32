"""Models that predict the three action probabilities from a field alone.

Fitting gives plain numbers, so that a frozen surrogate is data and predicts alike under any scikit-learn.
"""

import base64
import json
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr, expit, softmax
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from sims.oscillators import Floats, moments

Parameters = dict[str, Any]
Predictor = Callable[[Floats], Floats]

PEERS_INPUT = 14  # the column of `descriptors` that holds the number of peers
_NEIGHBOURS, _BANDWIDTH = 32, 1.5
_TRACE = 1e-6  # a weight that keeps an action nobody took among the classes


def descriptors(masses: Floats, peers: Floats, with_masses: bool = False) -> Floats:
    """Fifteen numbers for each field, and then its masses if asked."""
    z = moments(masses)
    size = np.abs(z)
    asymmetry = 2 * masses[:, 6:18].sum(axis=1) - 1
    parts = np.stack([z.real, z.imag, size], axis=2).reshape(len(z), -1)
    shape = [entr(masses).sum(axis=1), 1 - np.abs(asymmetry), asymmetry, size[:, 1] - size[:, 0], 1 / peers, peers]
    return np.column_stack([parts, *shape, *([masses] if with_masses else [])])


def smoothed(counts: Floats) -> Floats:
    return np.asarray((counts + 0.5) / (counts + 0.5).sum(axis=-1, keepdims=True))


def row_losses(counts: Floats, predicted: Floats) -> Floats:
    """Each row's negative log-likelihood. Their sum over the number of replies is the log loss."""
    return np.asarray(-(counts * np.log(np.maximum(predicted, 1e-12))).sum(axis=1))


def _weighted(estimator: Any, inputs: Floats, counts: Floats) -> Any:
    """Fit to counts: each row stands once per class, with its count as the weight."""
    rows, classes = counts.shape
    return estimator.fit(
        inputs.repeat(classes, axis=0), np.tile(np.arange(classes), rows), sample_weight=counts.ravel() + _TRACE
    )


def _fit_baseline(inputs: Floats, counts: Floats) -> Parameters:
    sizes = np.unique(inputs[:, PEERS_INPUT])
    pooled = [counts[inputs[:, PEERS_INPUT] == size].sum(axis=0) for size in sizes]
    return {"sizes": sizes, "counts": np.array([*pooled, counts.sum(axis=0)])}


def _baseline(sizes: Floats, counts: Floats) -> Predictor:
    """The mean response at the same number of peers; at any other, the mean of all."""

    def predict(inputs: Floats) -> Floats:
        same = inputs[:, [PEERS_INPUT]] == sizes
        return smoothed(counts)[np.where(same.any(axis=1), same.argmax(axis=1), -1)]

    return predict


def _kernel(rows: Floats, counts: Floats) -> Predictor:
    index = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(rows)), algorithm="brute").fit(rows)
    shares = smoothed(counts)

    def predict(inputs: Floats) -> Floats:
        distances, nearest = index.kneighbors(inputs)
        # The softmax of the exponents is the normalised weight, and cannot underflow far from every row.
        weights = softmax(-(distances**2) / (2 * _BANDWIDTH**2), axis=1)
        return np.asarray(np.einsum("ik,ika->ia", weights, shares[nearest]))

    return predict


def _fit_logistic(inputs: Floats, counts: Floats) -> Parameters:
    fitted = _weighted(LogisticRegression(C=1, max_iter=2000), inputs, counts)
    return {"slopes": fitted.coef_.T, "intercepts": fitted.intercept_}


def _logistic(slopes: Floats, intercepts: Floats) -> Predictor:
    return lambda inputs: softmax(inputs @ slopes + intercepts, axis=1)


def _fit_hurdle(inputs: Floats, counts: Floats) -> Parameters:
    stay = _fit_logistic(inputs, np.column_stack([counts[:, 0] + counts[:, 2], counts[:, 1]]))
    advance = _fit_logistic(inputs, counts[:, [0, 2]])
    return {name: np.hstack([stay[name], advance[name]]) for name in stay}


def _hurdle(slopes: Floats, intercepts: Floats) -> Predictor:
    def predict(inputs: Floats) -> Floats:
        stay, advance = expit(inputs @ slopes + intercepts).T
        return np.column_stack([(1 - stay) * (1 - advance), stay, (1 - stay) * advance])

    return predict


def _fit_stumps(inputs: Floats, counts: Floats) -> Parameters:
    booster = GradientBoostingClassifier(
        n_estimators=40,
        learning_rate=0.35,
        max_depth=1,
        max_features=min(24, inputs.shape[1]),
        init="zero",
        random_state=0,
    )
    trees = [stump.tree_ for stump in _weighted(booster, inputs, counts).estimators_.ravel()]
    # A tree that found no split is one leaf, which then serves both sides.
    leaves = [tree.value.ravel()[-2:] * np.ones(2) for tree in trees]
    return {
        "inputs": np.reshape([max(tree.feature[0], 0) for tree in trees], (-1, 3)),
        "thresholds": np.reshape([tree.threshold[0] for tree in trees], (-1, 3)),
        "leaves": booster.learning_rate * np.reshape(leaves, (-1, 3, 2)),
    }


def _stumps(inputs: Any, thresholds: Floats, leaves: Floats) -> Predictor:
    def predict(rows: Floats) -> Floats:
        left = rows.astype(np.float32)[:, inputs] <= thresholds  # scikit-learn's trees split in single precision
        return np.asarray(softmax(np.where(left, leaves[..., 0], leaves[..., 1]).sum(axis=1), axis=1))

    return predict


class Kind(NamedTuple):
    fit: Callable[[Floats, Floats], Parameters]
    predictor: Callable[..., Predictor]


# In order of preference among those that predict about equally well.
CANDIDATES = {
    "kernel": Kind(lambda inputs, counts: {"rows": inputs.round(6), "counts": counts}, _kernel),
    "hurdle": Kind(_fit_hurdle, _hurdle),
    "logistic": Kind(_fit_logistic, _logistic),
    "stumps": Kind(_fit_stumps, _stumps),
}
KINDS = {**CANDIDATES, "baseline": Kind(_fit_baseline, _baseline)}


class Surrogate:
    def __init__(self, kind: str, with_masses: bool, numbers: Parameters) -> None:
        self.kind, self.with_masses = kind, with_masses
        self.numbers = {name: np.asarray(values) for name, values in numbers.items()}
        own = {name: values for name, values in self.numbers.items() if name not in ("center", "spread")}
        self._predict = KINDS[kind].predictor(**own)

    @classmethod
    def fit(cls, kind: str, masses: Floats, peers: Floats, counts: Floats, with_masses: bool = False) -> "Surrogate":
        inputs = descriptors(masses, peers, with_masses)
        center, spread = inputs.mean(axis=0), inputs.std(axis=0)
        spread[spread < 1e-8] = 1
        fitted = KINDS[kind].fit((inputs - center) / spread, counts)
        return cls(kind, with_masses, {"center": center, "spread": spread, **fitted})

    def predict(self, masses: Floats, peers: Floats | int) -> Floats:
        """The probabilities of retard, stay and advance, a row per field."""
        inputs = descriptors(masses, np.broadcast_to(peers, len(masses)), self.with_masses)
        return self._predict((inputs - self.numbers["center"]) / self.numbers["spread"])

    def freeze(self) -> str:
        """Text that an endpoint can return: JSON, deflated, in base 64."""
        numbers = {name: values.tolist() for name, values in self.numbers.items()}
        return base64.b64encode(zlib.compress(json.dumps([self.kind, self.with_masses, numbers]).encode())).decode()


@cache
def thaw(frozen: str) -> Surrogate:
    return Surrogate(*json.loads(zlib.decompress(base64.b64decode(frozen))))
