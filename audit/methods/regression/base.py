"""What `regression` and its short spellings share."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field

from audit.expressions.results import Result
from audit.expressions.syntax import ExpressionError
from audit.lazy import lazy_module, np
from audit.methods.contract import Method
from audit.methods.planning import Setup
from audit.methods.regression.formula import Term
from audit.methods.regression.identifiers import identifier_findings
from audit.methods.regression.problem import ROBUST
from audit.methods.regression.specification import Specification
from audit.methods.samples import Data, Results, Sample, Setting, each_batch, each_data_set
from audit.methods.traits import Traits
from audit.protocol.base import Expression, Finding, Name
from audit.tables.arrays import Array, codes_of
from audit.tables.columns import constant_within, group_ids, one_of

fitting = lazy_module("audit.methods.regression.fitting")


class Modelled(Method):
    treats_units = "cluster"

    contrasts: dict[Name, Expression] = Field({}, description="Weighted sums of terms, such as `dose + size`.")

    @property
    def specification(self) -> Specification:
        raise NotImplementedError

    @property
    def overall_results(self) -> Mapping[str, Result]:
        """Those of the whole fit."""
        return self.gives

    @property
    def own_results(self) -> Mapping[str, Result]:
        return {**self.specification.results, **self.overall_results}

    @property
    def traits(self) -> Traits:
        model = self.specification
        plain_logit = model.options.link == "logit" and model.options.family == "binomial"
        intercepts = (
            {term.group[0] for term in formula.random if term.effects.intercept and len(term.group) == 1}
            for formula in model.formulas
        )
        return Traits(
            allows_for=frozenset(() if model.options.errors in ROBUST else set.intersection(*intercepts)),
            is_linear=model.options.family == "gaussian",
            tests_a_sum=True,
            bounds_constant_data=plain_logit,
            has_random_effects=all(formula.random for formula in model.formulas),
            no_spread="no-spread-of-residuals",
        )

    def check(self, setup: Setup) -> Iterator[Finding]:
        model = self.specification
        taken = {"intercept", *self.overall_results, *model.coefficients, *model.factors}
        for name in self.contrasts:
            if name in taken:
                yield Finding(("contrasts", name), "name-clash", f"This fit already has `{name}`.", "Rename it.")
            try:
                model.contrast(name)
            except ExpressionError as error:
                yield Finding(("contrasts", name), error.code, error.problem, error.remedy, error.offset)
        yield from identifier_findings(self, model, setup)

    def fit_groups(self, sample: Sample, setting: Setting) -> Results:
        model = self.specification
        if sample.batch > 1 and fitting.is_plain(model, list(self.inputs)):
            own = replace(sample, caveats=[])
            found = self.fit_together(own, setting)
            # A data set that lacks a level still has answers for the other terms.
            if not (np.isnan(found.get("fit", 0)) & (found.get("n", 0) > 0)).any():
                sample.caveats.extend(own.caveats)
                return found
        return each_data_set(partial(self.fit_one, model), self.own_results, sample, setting)

    def fit_together(self, sample: Sample, setting: Setting) -> dict[str, Array]:
        found = each_batch(partial(fitting.fit_together, self.specification), sample, setting)
        return found | ({"formula": found["fit"] * 0} if "fit" in found else {})

    def fit(self, data: Data) -> dict[str, Any]:
        return self.fit_one(self.specification, data)

    def fit_one(self, model: Specification, data: Data) -> dict[str, Any]:
        return dict(fitting.fit_one(model, data, self.codes))

    def codes(self, data: Data, group: Term) -> Array:
        """Each row's level of a group. The empty group is the endpoint's own unit, whatever errors are clustered on."""
        source, rows = data.sample.source, data.items.rows
        if columns := [name for name in group or self.unit if name in source.columns]:
            values = [one_of(source.columns[name].data, data.index)[0, rows] for name in columns]
        else:
            trials = source.trials if self.unit == ["trial"] and source.trials is not None else source.units
            values = [rows if trials is None or self.unit == ["record"] else trials[rows]]
        codes, count = group_ids(values, len(rows))
        if not (rows[1:] == rows[:-1]).any():
            return codes
        # A level that a bootstrap drew twice as a whole is two levels. The copies of a row stand together.
        places, _ = codes_of(rows)
        times = np.bincount(places)[places]
        first = np.flatnonzero(np.append(True, rows[1:] != rows[:-1]))
        copy = np.arange(len(rows)) - np.repeat(first, times[first])
        return group_ids([codes, copy], len(rows))[0] if constant_within(times, codes, count) else codes
