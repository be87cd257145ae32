"""An endpoint's method and its settings, as a paper would put them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from audit.display.text import listed, shown
from audit.methods.contract import Method
from audit.store.judgement import EndpointTable

_FIELD, _OPTIONAL = re.compile(r"\{(\w+)\}"), re.compile(r"\[([^\]]*)\]")
_SAID_APART = {"method", "from", "where", "by", "unit", "cluster", "missing", "bootstrap", "confidence", "side"}
_SIDES = {"both": "two-sided", "greater": "one-sided, for a greater value", "less": "one-sided, for a lesser value"}


@cache
def _all_words() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def words_for(method: str) -> dict[str, Any]:
    return _all_words().get(method, {})


def in_full(value: Any) -> str:
    """Nothing is cut short, and no number is rounded."""
    if isinstance(value, dict):
        return "; ".join(
            f"{name}: {f'({in_full(x)})' if isinstance(x, dict) else in_full(x)}" for name, x in value.items()
        )
    if isinstance(value, list):
        return listed(map(in_full, value), len(value))
    return f"{value:.15g}" if isinstance(value, float) else shown(value)


def _key_in_words(key: str, value: Any, sides: str) -> str:
    if key == "between" and isinstance(value, dict):
        ((column, levels),) = value.items()
        return f"{column}: {f' {sides} '.join(map(in_full, levels))}"
    if key == "run":
        return " ".join(value)
    if key in ("terms", "tests") and isinstance(value, dict):
        return in_full([name if name == source else f"{source} ({name})" for name, source in value.items()])
    return in_full(value)


def what_it_computes(endpoint: Method, table: EndpointTable | None) -> str:
    """Every filed setting is either put into words, or listed at the end."""
    keys, words = endpoint.model_dump(by_alias=True, exclude_none=True), words_for(endpoint.method)
    keys = {key: value for key, value in keys.items() if value not in ([], {})}
    reference = " ".join((type(endpoint).__doc__ or endpoint.method).split()).split(". ")[0].rstrip(".")
    template = _OPTIONAL.sub(lambda part: part[1] * (set(_FIELD.findall(part[1])) <= keys.keys()), words.get("is", ""))
    said = _FIELD.sub(lambda field: _key_in_words(field[1], keys.get(field[1]), words.get("sides", "minus")), template)
    said = said or reference[0].lower() + reference[1:].replace("`of`", in_full(keys.get("of"))).replace("`", "")
    clauses = {
        key: words[key][value]
        for key, value in keys.items()
        if isinstance(words.get(key), dict) and str(value) in words[key]
    }
    if (switch := words.get("switch")) and (other := switch["to"].get(keys.get("test"))):
        if table is None:
            clauses["test"] += f", or where {switch['when']} {words['test'][other]}"
        elif any(caveat.code == switch["caveat"] for caveat in table.caveats):
            clauses["test"] = words["test"][other]
    if endpoint.bootstrap:
        clauses.pop("interval", None)
    filed = endpoint.model_dump(by_alias=True, exclude_defaults=True)
    spoken = {*_SAID_APART, *clauses, *_FIELD.findall(template)}
    others = {key: value for key, value in keys.items() if key in filed and key not in spoken}
    return ", ".join([said, *clauses.values()]) + f" ({in_full(others)})" * bool(others)


def analysis(name: str, endpoint: Method, table: EndpointTable | None = None) -> str:
    """A few sentences on what is planned, or with its `table`, on what was done."""
    scope = f", for each {in_full(endpoint.by)}" * bool(endpoint.by)
    scope += f", from the results of {endpoint.source}" * bool(endpoint.source)
    said = [f"Endpoint {name} is {what_it_computes(endpoint, table)}{scope}."]
    if endpoint.where:
        said.append(f"It uses only the {'rows' if endpoint.source else 'records'} where {endpoint.where}.")
    roles = {result.role for result in endpoint.all_results.values()}
    if "low" in roles:
        drawn = f", from {endpoint.bootstrap or 0:,} bootstrap resamples" * bool(endpoint.bootstrap)
        said.append(f"Intervals are {endpoint.confidence * 100:.10g}% and {_SIDES[endpoint.side]}{drawn}.")
    elif "p" in roles and endpoint.side != "both":
        said.append(f"The test is {_SIDES[endpoint.side]}.")
    if endpoint.cluster:
        said.append(f"Errors are clustered on {in_full(endpoint.cluster)}.")
    return " ".join(said)
