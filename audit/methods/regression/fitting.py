"""From a group's rows to a fit, and from the fit to results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from audit.lazy import np, special
from audit.methods.regression.absorbing import demeaned
from audit.methods.regression.aliasing import Aliasing, aliasing
from audit.methods.regression.coding import Factor, Layout
from audit.methods.regression.formula import Formula, Term, Terms
from audit.methods.regression.generalized import check_outcomes, fit_generalized
from audit.methods.regression.hypotheses import omnibus, position, weights_of
from audit.methods.regression.instruments import fit_two_stage
from audit.methods.regression.linear import fit_linear
from audit.methods.regression.logit import fit_logistic
from audit.methods.regression.problem import MOST_COLUMNS, TEXTBOOK, NoFitError, Problem, Solution, Varying
from audit.methods.regression.random_effects import fit_mixed
from audit.methods.regression.ranked import fit_cox, fit_ordinal
from audit.methods.regression.specification import OUTCOME, TERM_RESULTS, Specification, input_of
from audit.methods.samples import Batch, Data, Group
from audit.tables.arrays import Array, codes_of, floats, quiet

FIRTH = "Firth"
_COLLINEAR = "the terms are too nearly collinear"

Codes = Callable[[Term], Array]  # each row's level of a group. The empty term is the unit.


class Fitted(NamedTuple):
    formula: Formula
    layout: Layout
    solution: Solution
    aliased: Aliasing | None = None
    centres: Mapping[str, float] = {}  # the mean of each slope's column

    @property
    def singular(self) -> bool:
        return self.solution.singular


def _values(model: Specification, group: Group, formula: Formula) -> tuple[dict[str, Array], dict[str, Factor]]:
    """Each predictor, with a factor's as positions among its levels."""
    values, factors = {name: group.items.inputs[input_of(name)] for name in formula.predictors}, dict(model.factors)
    for name in values.keys() & model.unlisted.keys():
        values[name], count = codes_of(values[name])
        factors[name] = Factor(tuple(range(count)), model.unlisted[name], 0)
    for name in values.keys() & model.factors.keys():
        distinct, places = np.unique(values[name], return_inverse=True)
        labels, levels = group.levels(input_of(name)), factors[name].levels
        found = [-1 if np.isnan(own) else position(labels[int(own)] if labels else own, levels) for own in distinct]
        values[name] = np.array(found)[places].reshape(values[name].shape)
    return values, factors


def fit_together(model: Specification, batch: Batch) -> dict[str, Array]:
    """Many data sets at once, for a plain linear or logistic model. `fit` is 1 where it is Firth's."""
    (formula,) = model.formulas
    values, factors = _values(model, batch, formula)
    layout = Layout(formula.fixed, factors)
    design = layout.design(values, len(batch.units))
    problem = Problem(batch, model.options, design[0] if len(design) == 1 else design, batch[OUTCOME])
    solution = _solver(problem)(problem)
    solved = ~np.isnan(solution.coefficients).any(axis=-1)
    if not solved.all():
        batch.caveat("no-fit")
    n = floats([len(batch.units)]) if batch.weights is None else batch.weights.sum(axis=-1)
    results = _results(model, Fitted(formula, layout, solution), batch)
    return results | {"n": n, "fit": np.where(solved, solution.penalised, np.nan)}


@quiet
def fit_one(model: Specification, data: Data, codes: Callable[[Data, Term], Array]) -> dict[str, Any]:
    """The first formula whose fit is regular, or else the last that has one."""
    own, best, failure = data, None, None
    if "weights" in data.items.inputs and (data["weights"] == 0).any():
        own = replace(data, items=data.items.take(np.flatnonzero(data["weights"])))
    for formula in model.formulas:
        try:
            best = _fitted(model, formula, own, lambda term: codes(own, term))
        except NoFitError as error:
            failure = failure or str(error)
        except np.linalg.LinAlgError:
            failure = failure or _COLLINEAR
        if best and not best.singular and (best.aliased is None or formula is model.formulas[-1]):
            break
    if best is None:
        data.undetermined(f"{failure}{', and no fallback has a fit' if model.formulas[1:] else ''}")
        return {"n": len(own.units)}
    if best.formula is not model.formulas[0]:
        data.caveat("fell-back", formula=best.formula.text)
    if best.singular:
        data.caveat("singular-fit")
    results = {name: np.ravel(values)[0] for name, values in _results(model, best, own).items()}
    kind = FIRTH if np.any(best.solution.penalised) else best.solution.kind
    return results | {"n": len(own.units), "fit": kind, "formula": best.formula.text, "singular": best.singular}


def _fitted(model: Specification, formula: Formula, data: Data, codes: Codes) -> Fitted:
    rows, inputs, family = len(data.units), data.items.inputs, model.options.family
    weights, offset, events = (data[name] if name in inputs else None for name in ("weights", "offset", "event"))
    if not rows or (weights is not None and (weights < 0).any()):
        raise NoFitError("a weight is negative" if rows else "every weight is 0")
    values, factors = _values(model, data, formula)
    for name in (name for name in model.factors if name in values and (values[name] < 0).any()):
        raise NoFitError(f"`{name}` has a value that `levels` does not list")
    for name in (name for name, own in values.items() if np.isinf(own).any()):
        raise NoFitError(f"`{name}` is not a finite number")
    absorbed = [codes(term) for term in formula.absorbed]
    # An intercept that something else stands for is absorbed too.
    swept = absorbed or ([np.zeros(rows, np.intp)] if family in ("ordinal", "cox") else [])

    def columns(terms: Terms) -> tuple[Layout, Array, Aliasing]:
        if (layout := Layout(terms, factors)).width > MOST_COLUMNS:
            raise NoFitError(f"the terms need over {MOST_COLUMNS:,} columns; absorb a factor that has many levels")
        design = layout.design(values, rows)[0]
        within = demeaned(design, swept, weights)
        found = aliasing(within, np.sqrt(np.einsum("ij,ij->j", design, design)))
        return layout, within if found.kept.all() else within[:, found.kept], found

    layout, design, aliased = columns(formula.fixed)
    if not design.shape[1]:
        raise NoFitError("no term varies")
    if design.shape[1] >= rows:
        raise NoFitError("there are too few rows for the terms")
    random = []
    for term in formula.random:
        effects, groups = Layout(term.effects, factors).design(values, rows)[0], codes(term.group)
        parts = [slice(None)] if term.correlated else [slice(at, at + 1) for at in range(effects.shape[1])]
        random += [Varying(effects[:, part], groups, model.spreads(term)[part]) for part in parts]
    instruments = columns(formula.first_stage)[1] if formula.instruments else None
    outcomes, units = inputs[OUTCOME], codes(()) if model.gee else None
    problem = Problem(
        data, model.options, design, outcomes, weights, offset, events, random, absorbed, instruments, units
    )
    check_outcomes(problem)
    solution = _solver(problem)(problem)
    if not np.isfinite(solution.coefficients).all():
        raise NoFitError(_COLLINEAR)
    centres = {name: float(own.mean()) for name, own in values.items() if name not in factors}
    return Fitted(formula, layout, solution, None if aliased.kept.all() else aliased, centres)


def is_plain(model: Specification, inputs: Sequence[str]) -> bool:
    """Whether `fit_together` can fit it."""
    formula, options = model.formulas[0], model.options
    more = (
        formula.random or formula.absorbed or formula.instruments or model.gee or model.unlisted or model.formulas[1:]
    )
    by_name = all(isinstance(part, str) for weighted in model.sums.values() for part in weighted)
    slopes = any(name not in model.factors for name in formula.fixed.columns)
    simple = options.family == "gaussian" or (options[:2] == ("binomial", "logit") and options.errors not in TEXTBOOK)
    return simple and not more and (by_name or not slopes) and not {"weights", "offset"} & set(inputs)


def _solver(problem: Problem) -> Callable[[Problem], Solution]:
    family, link = problem.options[:2]
    if problem.random:
        return fit_mixed
    if problem.instruments is not None:
        return fit_two_stage
    if family in ("ordinal", "cox"):
        return fit_ordinal if family == "ordinal" else fit_cox
    if family == "gaussian" and problem.exchangeable is None:
        return fit_linear
    plain = problem.weights is None and problem.offset is None and problem.exchangeable is None
    return fit_logistic if link == "logit" and plain and problem.options.errors not in TEXTBOOK else fit_generalized


def _results(model: Specification, fitted: Fitted, group: Group) -> dict[str, Array]:
    """Each as (batch,), or as one number."""
    formula, layout, solution, aliased, centres = fitted
    tested, unknown = not group.setting.estimate_only, list[str]()
    names = {name: index for index, name in enumerate(layout.names)}
    results = {name: floats(value) for name, value in solution.facts.items()}

    def usable(name: str, weights: Array | None) -> Array | None:
        if weights is not None and aliased and (weights := aliased.reduced(weights)) is None:
            unknown.append(name)
        return weights

    for name, weighted in model.sums.items():
        if (weights := usable(name, weights_of(weighted, layout, names, centres))) is not None:
            results[f"{name}.value"] = solution.coefficients @ weights
            if tested:
                estimate = solution.infer(weights)
                results |= {f"{name}.{part}": getattr(estimate, part) for part in TERM_RESULTS if part != "value"}
    for block in model.named_blocks(formula, layout) if tested else ():
        name = ":".join(block.term)
        if block.term in model.tested_terms and (sums := usable(name, omnibus(block, layout))) is not None:
            statistic, df = solution.test(sums)
            count, known = len(sums), statistic * 0
            p = np.where(np.isinf(df), special.chdtrc(count, count * statistic), special.fdtrc(count, df, statistic))
            results |= {f"{name}.f": statistic, f"{name}.df1": known + count, f"{name}.df": known + df, f"{name}.p": p}
    for code in solution.caveats:
        group.caveat(code)
    if unknown:
        group.caveat("aliased-terms", terms=[f"`{name}`" for name in unknown[:10]])
    return results
