"""A whole number that names a person or a site is easily taken for a quantity."""

import re
from collections.abc import Iterator

from audit.methods.contract import Method
from audit.methods.planning import Setup
from audit.methods.regression.specification import Specification, input_of
from audit.protocol.base import Finding

_NAMES = re.compile(
    r"(.+_)?(p?id|code)|.*[a-z](ID|Id)|"
    r"(subj|subject|participant|person|patient|respondent|worker|rater|item|stimulus|site|centre|center|lab|school|"
    r"classroom|village|household|firm|cluster|group|arm|condition|country|region|stratum|batch|seed)(_?(id|no|number))?",
)


def identifier_findings(endpoint: Method, model: Specification, setup: Setup) -> Iterator[Finding]:
    grouping = {*endpoint.unit, *endpoint.cluster, *(name for formula in model.formulas for name in formula.groups)}
    for term in dict.fromkeys(name for formula in model.formulas for name in formula.predictors):
        item = endpoint.inputs[input_of(term)]
        name = item.source.strip()
        if term in model.factors or term in model.unlisted or name not in setup.columns:
            continue
        named = name in grouping or _NAMES.fullmatch(name) or _NAMES.fullmatch(name.lower())
        column = setup.columns[name]
        listed = len(column.levels or ()) > 2 and all(isinstance(level, int) for level in column.levels or ())
        if named and (column.kind == "integer" or listed):
            problem = f"`{name}` looks like an identifier, and is fitted as one slope."
            remedy = (
                f"In a `regression`, write `(1 | {name})`, or give `coding: {{{name}: treatment}}`. "
                "If it is a quantity, declare it a `float`."
            )
            yield Finding(item.at, "identifier-as-slope", problem, remedy, warning=True)
