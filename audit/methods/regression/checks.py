"""What filing can tell about a `regression` before there are data."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib.util import find_spec

from audit.errors import suggest
from audit.methods.planning import Setup
from audit.methods.regression.coding import Layout, default_reference, spelled
from audit.methods.regression.formula import Formula
from audit.methods.regression.hypotheses import position
from audit.methods.regression.problem import INSTALL, LINKS, MOST_COLUMNS, NEEDS_EXTRA, TEXTBOOK, UNBOUNDED
from audit.methods.regression.specification import Specification
from audit.protocol.base import Finding, Level, Place


def column_findings(
    formulas: Mapping[Place, Formula], model: Specification, setup: Setup, taken: Collection[str]
) -> Iterator[Finding]:
    outcome = model.formulas[0].outcome
    for at, formula in formulas.items():
        for name in (formula.outcome, *formula.predictors):
            if name not in setup.columns:
                yield Finding(at, "unknown-column", f"`{name}` is not a column.", suggest(name, setup.columns))
            elif setup.columns[name].kind == "time":
                remedy = "Derive the seconds since another time, such as `ended - began`."
                yield Finding(at, "wrong-type", f"`{name}` is a time, where a number is needed.", remedy)
        for name in (name for name in formula.fixed.columns if name in taken):
            yield Finding(
                at, "name-clash", f"This fit already has `{name}`.", "Give the column another name under `derive`."
            )
        if formula.outcome != outcome:
            yield Finding(at, "bad-fallback", f"The outcome is `{outcome}`, and this has another.", "Keep the outcome.")
    column = setup.columns.get(outcome)
    if model.options.family == "ordinal" and column and column.kind in ("text", "mixed") and not column.levels:
        problem = f"`{outcome}` is free text, which has no order."
        yield Finding(("formula",), "wrong-type", problem, "List its values in order under `columns`.")


def factor_findings(
    model: Specification, levels: Mapping[str, Sequence[Level]], reference: Mapping[str, Level], setup: Setup
) -> Iterator[Finding]:
    predictors = [name for formula in model.formulas for name in formula.predictors]
    for name in (name for name in (*model.factors, *model.unlisted) if name not in predictors):
        key = "levels" if name in levels else "reference" if name in reference else "coding"
        yield Finding((key, name), "unknown-name", f"The formula has no term `{name}`.", suggest(name, predictors))
    for name, own in levels.items():
        column = setup.columns.get(name)
        if len(own) < 2 or len({*own}) < len(own) or len({*map(spelled, own)}) < len(own):
            problem = f"`{name}` needs at least two levels, each given once."
            yield Finding(("levels", name), "bad-levels", problem, "Mend the list, or remove the term.")
        for level in own if column else ():
            assert column
            text = column.kind == "text"
            if (column.levels and position(level, column.levels) < 0) or (
                text != isinstance(level, str) and column.kind != "mixed"
            ):
                remedy = suggest(level, column.levels) if column.levels else "Text goes in quotes, and numbers do not."
                yield Finding(("levels", name), "unknown-level", f"`{level}` is not a level of `{name}`.", remedy)
    for name, level in reference.items():
        if name in model.unlisted and name not in levels:
            problem = f"Nothing lists the levels of `{name}`."
            yield Finding(("reference", name), "unlisted-levels", problem, "List them under `columns` or `levels`.")
        elif name in model.factors and position(level, (factor := model.factors[name]).levels) < 0:
            problem = f"`{level}` is not a level of `{name}`."
            yield Finding(("reference", name), "unknown-level", problem, suggest(level, factor.levels))
        elif name in model.factors and factor.coding in ("helmert", "successive") and factor.reference:
            remedy = f"Put it first under `levels`, in place of `{default_reference(factor.levels, factor.coding)}`."
            yield Finding(("reference", name), "bad-levels", f"`{factor.coding}` coding goes by order alone.", remedy)
    for formula in model.formulas:
        inner = [term for term in formula.fixed.terms if term[1:]]
        inner += [*(term for random in formula.random for term in random.effects.terms), *formula.instrumented]
        for name in (name for name in model.unlisted if any(name in term for term in inner)):
            problem = (
                f"The other terms would mean something else with each first level of `{name}`, and none is listed."
            )
            yield Finding(("formula",), "unlisted-levels", problem, "List its levels under `columns` or `levels`.")
            return
    fixed = [name for formula in model.formulas for name in formula.fixed.columns if name in model.factors]
    for index, term in enumerate(model.means):
        for name in (name for at, name in enumerate(term) if name not in fixed or name in term[:at]):
            problem = f"`{name}` is not a further factor of the formula, with listed levels."
            yield Finding(("means", index), "unknown-name", problem, suggest(name, fixed))


def model_findings(
    formulas: Mapping[Place, Formula], model: Specification, given: Collection[str], setup: Setup
) -> Iterator[Finding]:
    """`given` names the optional keys that are in use."""
    family, link, errors, _ = model.options
    if link not in LINKS[family]:
        yield _unsupported(("link",), f"`{family}` has no link `{link}`", f"Give {' or '.join(LINKS[family])}.")
    if ("event" in given) != (family == "cox"):
        if family == "cox":
            yield Finding(
                (), "missing-key", "Nothing says which times are censored.", "Give `event`, or `event: true`."
            )
        else:
            yield _unsupported(("event",), "only `cox` has events", "Give `family: cox`, or remove `event`.")
    if "weights" in given and (family in ("ordinal", "cox") or model.gee):
        yield _unsupported(("weights",), f"`{'gee' if model.gee else family}` takes no weights", _USE_R)
    if model.gee and family in ("negative-binomial", "ordinal", "cox"):
        yield _unsupported(("gee",), f"there is no GEE for `{family}`", "Without `gee`, errors are still clustered.")
    if model.gee and "unit" not in given and setup.imported:
        yield Finding(("gee",), "missing-key", "Nothing says which rows are correlated.", "Name the `unit`.")
    if model.means and (family in ("ordinal", "cox") or model.formulas[0].absorbed):
        yield _unsupported(("means",), "without an intercept, means have no level", "Ask for their `contrasts`.")
    mixed = [bool(formula.random) for formula in model.formulas]
    if (errors == "satterthwaite" and not mixed[0]) or (mixed[0] and errors in TEXTBOOK):
        problem = f"`{errors}` is not for a model {'with' if mixed[0] else 'without'} random effects"
        yield _unsupported(("errors",), problem, "Leave `errors` out, or give `robust` or `classical`.")
    if errors == "skew-robust" and family not in UNBOUNDED:
        yield _unsupported(("errors",), f"`skew-robust` is not for `{family}`", "Give `robust`.")
    if any(mixed) and not {"unit", "cluster"} & set(given) and "bootstrap" in given:
        yield Finding(("bootstrap",), "missing-key", "Single rows would be redrawn.", "Name the `unit` to redraw.")
    for at, formula in formulas.items():
        yield from (_unsupported(at, *found) for found in _structure(formula, model))
        if any(mixed) and not formula.random and not {"unit", "cluster"} & set(given):
            problem = "Without its random effects, this would take every row for independent."
            yield Finding(at, "no-unit", problem, "Keep a random intercept, or name the `unit`.")
        heavy = (formula.absorbed[1:] and family != "cox") or (formula.absorbed and family == "poisson")
        if heavy and not find_spec("pyfixest"):
            yield Finding(at, "missing-extra", NEEDS_EXTRA, INSTALL, warning=True)


_USE_R = "Fit it with `method: r`."


def _structure(formula: Formula, model: Specification) -> Iterator[tuple[str, str]]:
    family = model.options.family
    parts = {
        "random effects": formula.random,
        "absorbed effects or instruments": formula.absorbed or formula.instruments,
        "`gee`": model.gee,
    }
    if len(used := [name for name, part in parts.items() if part]) > 1:
        yield f"{used[0]} do not go with {used[1]}", "Keep one of them."
    if formula.random and family in ("ordinal", "cox"):
        yield f"`{family}` has no random effects", f"Name the groups under `cluster`. Or: {_USE_R}"
    if formula.instruments and family != "gaussian":
        yield "instruments are for `gaussian` alone", "Fit a linear model."
    if formula.absorbed and family not in ("gaussian", "poisson", "cox"):
        yield f"`{family}` cannot absorb effects without bias", "Fit them as random effects, or as a factor."
    if not formula.fixed.terms and not model.has_intercept(formula):
        yield "this model has no intercept, and so nothing to estimate", "Add a term."
    if family != "gaussian" and not all(random.effects.intercept and random.correlated for random in formula.random):
        yield "only `gaussian` has random slopes apart from their intercept", "Write `(1 + a | g)`, or `(1 | g/a)`."
    inner = (term for random in formula.random for term in random.effects.terms)
    if family != "gaussian" and not set(inner) <= set(formula.fixed.terms):
        yield "only `gaussian` has random slopes without fixed ones", "Add the term outside the brackets too."
    layouts = [formula.fixed, formula.first_stage, *(random.effects for random in formula.random)]
    widths = [Layout(terms, model.factors).width for terms in layouts]
    if max(widths) > MOST_COLUMNS:
        yield f"the terms need over {MOST_COLUMNS:,} columns", "Absorb a factor that has many levels: `y ~ x | site`."
    elif widths[1] < widths[0] and not model.unlisted:
        yield "there are fewer instruments than terms that need one", "Add instruments."


def _unsupported(at: Place, problem: str, remedy: str) -> Finding:
    return Finding(at, "bad-model", f"This cannot be fitted: {problem}.", remedy)
