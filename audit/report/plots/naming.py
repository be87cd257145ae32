"""Expressions and endpoints in a protocol's own words, where it has some."""

import re

from audit.expressions.syntax import Node, parse
from audit.protocol.labels import Labels
from audit.protocol.model import Protocol

_RESULTS = {"low": "lower end", "high": "upper end", "p": "p-value", "se": "standard error", "n": "count"}


def in_words(node: Node, labels: Labels, names: dict[str, str] | None = None) -> str:
    """`names` stands in for the labels of some names."""
    text = node.text
    for part in {part.text: part for part in node.walk() if part.op == "name"}.values():
        words = (names or {}).get(part.text) or _name(part, labels)
        text = _replaced(text, part.text, words) if words != part.text else text
    return text


def _replaced(text: str, name: str, words: str) -> str:
    return re.sub(rf"(?<![\w.\"']){re.escape(name)}(?![\w.(=])", lambda _: words, text)


def _name(node: Node, labels: Labels) -> str:
    path = node.value
    known = next((size for size in range(len(path), 0, -1) if ".".join(path[:size]) in labels), 0)
    chosen = dict(zip(node.keys, node.args, strict=True))
    cell = {key: level.value if level.op == "literal" else level.text for key, level in chosen.items()}
    if not known and labels.cell(cell) == Labels({}).cell(cell):
        return node.text
    head = labels.of(".".join(path[: known or len(path)]))
    rest = [_RESULTS.get(part, part) for part in path[known or len(path) :] if part != "value"]
    return ", ".join([head, *rest]) + (f" [{labels.cell(cell)}]" if cell else "")


def over_rows(protocol: Protocol, labels: Labels, source: str | None, expression: str) -> str:
    """An expression on the records, or on the rows of the endpoint `source`, where `value` says nothing by itself."""
    return in_words(parse(expression), labels, {"value": labels.of(source)} if source in protocol.endpoints else None)


def measure(protocol: Protocol, labels: Labels, name: str) -> str:
    """What an endpoint's values are."""
    endpoint = protocol.endpoints[name]
    if name in labels or "of" not in endpoint.inputs:
        return labels.of(name)
    return f"{name}: {endpoint.method} of {over_rows(protocol, labels, endpoint.source, endpoint.inputs['of'].source)}"
