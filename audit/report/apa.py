"""Results as APA style writes them, such as t(38) = 2.41, p = .021, d = 0.76."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from audit.display.text import shown
from audit.methods.contract import Method
from audit.report.words import words_for
from audit.store.judgement import EndpointTable

# These cannot exceed 1, so they have no zero before the point.
_BOUNDED = {"r", "rs", "proportion", "κ", "V", "ηp²"}
_SIZES = {"d": "d", "d.value": "d", "partial_eta2": "ηp²", "v": "V"}


class TermRow(NamedTuple):
    keys: dict[str, Any]
    term: str | None
    results: dict[str, Any]
    of_model: dict[str, Any]  # results that belong to no term


def term_rows(table: EndpointTable) -> Iterator[TermRow]:
    """A model has no `value` of its own, and names each term's results `term.result`."""
    for row in table.rows:
        keys, results = {key: row[key] for key in table.by}, {k: x for k, x in row.items() if k not in table.by}
        terms: dict[str, dict[str, Any]] = {}
        for name, value in results.items():
            term, _, result = name.rpartition(".")
            terms.setdefault(term, {})[result] = value
        of_model = terms.pop("", {})
        if "value" in of_model or not terms:
            yield TermRow(keys, None, results, {})
        else:
            yield from (TermRow(keys, term, own, of_model) for term, own in terms.items())


def number(value: float, symbol: str = "") -> str:
    """Two decimals, or as many as two significant figures need."""
    digits = max(2, 1 - math.floor(math.log10(abs(value)))) if value else 2
    text = f"{value:,.{digits}f}" if digits < 7 else f"{value:.1e}"
    return text.replace("0.", ".", 1) if symbol in _BOUNDED and text.lstrip("-").startswith("0.") else text


def p_value(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"= {p:.3f}".replace("0.", ".", 1)


def _degrees(*values: float | None) -> str:
    known = [f"{value:.2f}".rstrip("0").rstrip(".") for value in values if value is not None]
    return f"({', '.join(known)})" if known else ""


def result_line(endpoint: Method, results: Mapping[str, Any]) -> str:
    own = {name: value for name, value in results.items() if type(value) in (int, float)}
    words, df, parts = words_for(endpoint.method), own.get("df"), []
    symbol = words.get("symbol", "value")
    if endpoint.compared and symbol not in ("difference", "ratio"):
        symbol = f"Δ{symbol}"
    if "value" in own and "tested" in words:
        parts.append(f"{words['tested']}{_degrees(own.get('df1'), df)} = {number(own['value'])}")
    elif "value" in own and own["value"] != own.get("p"):
        parts.append(f"{symbol} = {number(own['value'], symbol)}")
    if "low" in own or "high" in own:
        low, high = (number(own[end], symbol) if end in own else gap for end, gap in (("low", "-∞"), ("high", "∞")))
        parts.append(f"{endpoint.confidence * 100:.10g}% CI [{low}, {high}]")
    if (statistic := own.get("t", own.get("z"))) is not None:
        parts.append(f"{'t' if df else 'z'}{_degrees(df)} = {number(statistic)}")
    elif "f" in own:
        parts.append(f"F{_degrees(own.get('df1'), df)} = {number(own['f'])}")
    parts += [f"{label} {p_value(own[name])}" for name, label in (("p", "p"), ("margin_p", "margin p")) if name in own]
    parts += [f"{label} = {number(own[name], label)}" for name, label in _SIZES.items() if name in own]
    rest = (f"{name} = {shown(value)}" for name, value in own.items() if name != "n")
    return ", ".join(parts or rest) or "no answer"
