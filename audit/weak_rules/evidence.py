"""The tests on which a rule rests, even through endpoints that only summarise other endpoints' tests."""

from audit.expressions.kinds import result_name
from audit.expressions.results import INFERENTIAL, Result
from audit.expressions.syntax import Node, parse
from audit.protocol.typecheck import Analysis

_REDUCERS = {"value": "mean", "min": "min", "max": "max", "sum": "sum"}


def owner(name: Node, tested: bool = False) -> tuple[object, ...]:
    """What a result belongs to: an endpoint or a term, with its selection. `tested` marks an error or a test."""
    path = name.value[:-1] if name.value[1:] and (tested or name.value[-1] in ("value", "low", "high")) else name.value
    return *path, name.keys, tuple(level.text for level in name.args)


def unsigned_statistic(analysis: Analysis, node: Node) -> Result | None:
    """The declaration of an F, a chi-square or a Bayes factor. Unlike a z, none of them can be negative."""
    if node.op != "name" or analysis.roles.of(node) != "statistic":
        return None
    declared = analysis.roles.result(node)[1]
    return declared if declared.range.low == 0 else None


def tests_in(analysis: Analysis, node: Node) -> list[Node]:
    """Its errors, ends of intervals, statistics and p-values."""
    return [part for part in node.walk() if part.op == "name" and analysis.roles.of(part) in INFERENTIAL]


def unfolded(analysis: Analysis, node: Node) -> Node:
    """With `{method: rate, from: gaps, of: p < 0.05}` as `found`, `found > 0` becomes `mean(gaps.p < 0.05) > 0`."""
    if node.op != "name":
        return node._replace(args=tuple(unfolded(analysis, argument) for argument in node.args))
    meaning = _meaning(analysis, node) if analysis.roles.of(node) not in INFERENTIAL else None
    if meaning and tests_in(analysis, meaning := unfolded(analysis, meaning)):
        return _placed(meaning, node.offset)
    return node


def _meaning(analysis: Analysis, node: Node) -> Node | None:
    first, *rest = node.value
    endpoint, shape = analysis.protocol.endpoints.get(first), analysis.shapes.get(first)
    if not (endpoint and shape and (result := result_name(rest, shape.results))):
        return None
    if endpoint.gathered:
        return Node("list", node.text, 0, tuple(map(parse, endpoint.gathered.values())))
    counted = result == "n" and endpoint.where
    source = endpoint.where if counted else "of" in endpoint.inputs and endpoint.inputs["of"].source
    if not (source and endpoint.source):
        return None
    rows = _of_rows(analysis, parse(source), endpoint.source)
    if endpoint.traits.spans_groups and not counted:
        return rows
    reducer = "sum" if counted else _REDUCERS.get(result) if endpoint.traits.rises_with_input else None
    return Node("call", node.text, 0, (rows,), reducer) if reducer else None


def _of_rows(analysis: Analysis, node: Node, source: str) -> Node:
    """An expression over an endpoint's rows, as a series."""
    shape = analysis.shapes[source]
    if node.op == "name" and shape and not node.keys and result_name(node.value, shape.results):
        return node._replace(value=(source, *node.value), text=f"{source}.{node.text}")
    return node._replace(args=tuple(_of_rows(analysis, argument, source) for argument in node.args))


def _placed(node: Node, offset: int) -> Node:
    return node._replace(offset=offset, args=tuple(_placed(argument, offset) for argument in node.args))
