"""The tests of `difference`, on the two sides of one group or on their differences."""

import math
from collections.abc import Callable, Container
from functools import partial
from typing import Any, NamedTuple

from audit.lazy import np
from audit.methods.numerics.inference import Estimate, Side
from audit.methods.numerics.means import mean, pooled_t, welch
from audit.methods.numerics.ranks import mcnemar, rank_sum, signed_rank
from audit.methods.numerics.rates import fisher
from audit.methods.numerics.redrawing import means_and_counts
from audit.methods.numerics.shares import PairedRates, TwoRates, too_coarse_for_t
from audit.methods.numerics.signs import sign, sign_flip
from audit.methods.numerics.skew import leaning_difference, leaning_mean
from audit.methods.numerics.standardised import Standardised
from audit.methods.numerics.summaries import count, moments, total
from audit.methods.samples import Batch, Items
from audit.tables.arrays import Array
from audit.tables.columns import close

Tested = Callable[..., Estimate]  # takes `confidence`, `side` and `null`
MOST_EVIDENCE = 700  # the logarithm of about the largest number


class Tests(NamedTuple):
    name: str
    binary: bool
    margin: float | None
    resamples: int
    batch: Batch
    wanted: Container[str]  # the results
    prior: float | None

    def unpaired(self, a: Items, b: Items) -> dict[str, Any]:
        return self._unpaired(a, b) | self._standardised(
            partial(Standardised.of_two, a.values, b.values, a.weights, b.weights)
        )

    def paired(self, values: Array, weights: Array | None) -> dict[str, Any]:
        return self._paired(values, weights) | self._standardised(partial(Standardised.of_one, values, weights))

    def _standardised(self, computed: Callable[[], Standardised]) -> dict[str, Array]:
        setting = self.batch.setting
        if setting.estimate_only:
            return {"d.value": computed().value} if "d.value" in self.wanted else {}
        if self.binary:
            return {}
        d = computed()
        found = {"d": d.value, "d.value": d.value, "d.se": d.se}
        if "d.low" in self.wanted:
            found["d.low"], found["d.high"] = d.interval(setting.confidence, setting.side)
        if self.prior:
            evidence = d.log_bayes_factor(self.prior, setting.side).clip(-MOST_EVIDENCE, MOST_EVIDENCE)
            found |= {"bf10": np.exp(evidence), "bf01": np.exp(-evidence)}
        return found

    def _unpaired(self, a: Items, b: Items) -> dict[str, Any]:
        if self.batch.setting.estimate_only:
            ours, theirs = (means_and_counts(side.values, side.weights) for side in (a, b))
            return {"value": ours["value"] - theirs["value"], "n": ours["n"] + theirs["n"]}
        data = a.values, b.values, a.weights, b.weights
        if self.name == "fisher":
            return self._results(partial(fisher, *data))
        if self.name == "newcombe":
            return self._results(TwoRates.of(*data, exact=False).estimate)
        if self.name == "student":
            return self._results(partial(pooled_t, *data))
        if self.name == "rank-sum":
            results, (w, p) = self._results(partial(welch, *data)), rank_sum(*data, self.batch.side)
            middle = count(a.values, a.weights) * count(b.values, b.weights) / 2
            return results | self._by_ranks(w, p, (w - middle) * results["value"])
        if self.name == "welch":
            if ((moments(a.values, a.weights)[2] == 0) != (moments(b.values, b.weights)[2] == 0)).any():
                self.batch.caveat("constant-side")
            return self._results(partial(welch, *data))
        coarse = too_coarse_for_t(a.values, a.weights, (0, 1)) | too_coarse_for_t(b.values, b.weights, (0, 1))
        return self._either(
            coarse, lambda: TwoRates.of(*data, exact=True).estimate, lambda: leaning_difference(*data).estimate
        )

    def _paired(self, values: Array, weights: Array | None) -> dict[str, Any]:
        setting = self.batch.setting
        if setting.estimate_only:
            return means_and_counts(values, weights)
        if self.name == "mcnemar":
            statistic, p = mcnemar(values, weights, setting.side)
            return self._results(PairedRates.of(values, weights).estimate) | {"statistic": statistic, "p": p}
        if self.name == "signed-rank":
            results, (v, p) = self._results(partial(mean, values, weights)), signed_rank(values, weights, setting.side)
            untied = total(values != 0, weights)
            return results | self._by_ranks(v, p, (v - untied * (untied + 1) / 4) * results["value"])
        if self.name not in ("paired-t", "sign", "sign-flip"):
            return self._either(
                too_coarse_for_t(values, weights, (0,)) | (moments(values, weights)[2] == 0),
                lambda: PairedRates.of(values, weights).estimate,
                lambda: leaning_mean(values, weights, setting.interim).estimate,
            )

        def tested(null: float = 0.0, **options: Any) -> Estimate:
            moved = np.where(close(values, np.array(null)), 0, values - null) if null else values
            if self.name == "sign-flip":
                return sign_flip(moved, weights, stream=self.batch.stream(), resamples=self.resamples, **options)
            return (sign if self.name == "sign" else mean)(moved, weights, **options)

        results = self._results(tested)
        if self.name == "sign" and setting.side == "both":
            results["opposed"] = total(np.sign(values), weights) * results["value"] < 0
        return results

    def _by_ranks(self, statistic: Array, p: Array, agreement: Array) -> dict[str, Array]:
        return {"statistic": statistic, "p": p, "opposed": (agreement < 0) & (self.batch.side == "both")}

    def _either(self, coarse: Array, of_rates: Callable[[], Tested], of_means: Callable[[], Tested]) -> dict[str, Any]:
        """Rates that vary by degrees from unit to unit are tested as means, and numbers that are 0 or 1 as rates."""
        if not self.binary:
            zeros, ones, n = (total(mask, self.batch.weights) for mask in self._zeros_and_ones())
            coarse = (zeros + ones == n) & (zeros * ones > 0)
        if coarse.all() or not coarse.any():
            return self._results(of_rates() if coarse.all() else of_means(), self.binary)
        rates, means = self._results(of_rates()), self._results(of_means(), self.binary)
        return {name: np.where(coarse, rates[name], means[name]) for name in rates}

    def _zeros_and_ones(self) -> tuple[Array, Array, Array]:
        values = self.batch["of"]
        return values == 0, values == 1, ~np.isnan(values)

    def _results(self, tested: Tested, of_shares: bool = False) -> dict[str, Any]:
        results = tested(**self.batch.setting.options)._asdict()
        if self.margin:
            # Two one-sided tests, of which non-inferiority needs one.
            ends: dict[Side, float] = {"greater": -self.margin, "less": self.margin}
            wanted = [side for side in ends if self.batch.side in ("both", side)]
            results["margin_p"] = np.max([tested(null=ends[side], side=side).p for side in wanted], axis=0)
        results["t"] = results["z"]
        most = 1 if of_shares else math.inf
        return results | {end: results[end].clip(-most, most) for end in ("low", "high")}
