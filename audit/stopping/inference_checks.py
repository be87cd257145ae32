"""What a protocol may not do with data that a sequential rule has stopped."""

from collections.abc import Iterator
from functools import partial

from audit.expressions.doubt import DRIFT, pulls
from audit.expressions.results import INFERENTIAL
from audit.expressions.syntax import ExpressionError, Node, parse, references
from audit.methods.contract import Method
from audit.methods.roles import Roles
from audit.protocol.base import Finding, Place
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.model import Protocol

OPT_OUT = "If `{}` is unrelated to what the rule watches, list it under `stopping.unadjusted`."


def _owner(node: Node, endpoints: dict[str, Method], rows: str | None) -> str | None:
    """The endpoint whose result a name is, in an expression over the rows of `rows`."""
    return node.value[0] if node.value[0] in endpoints and (len(node.value) > 1 or rows is None) else rows


def peeking_findings(protocol: Protocol) -> Iterator[Finding]:
    """`precision` leaves intervals plain, which is sound only if the width that it watches is no test in disguise."""
    assert protocol.stopping.precision
    chain, roles = endpoints_behind(protocol, protocol.stopping.precision.name), Roles(protocol.endpoints)
    for name, endpoint in ((name, own) for name, own in protocol.endpoints.items() if name in chain):
        for node in (node for source in endpoint.expressions for node in references(source)):
            if roles.of(node, endpoint.source) in INFERENTIAL:
                problem = f"`{name}` reads `{node.text}`, so a test's outcome would decide when the run stops."
                remedy = "Watch an estimate that reads no interval, error or p-value, or use `test`."
                yield Finding(("stopping", "precision", "endpoint"), "plain-inference", problem, remedy)
                return


def plain_findings(protocol: Protocol) -> Iterator[Finding]:
    """Intervals and p-values are adjusted for the looks. Nothing else that could stand for a test may slip past."""
    adjusted = {name: own for name, own in protocol.endpoints.items() if name not in protocol.stopping.unadjusted}
    roles = Roles(protocol.endpoints)
    for name, endpoint in adjusted.items():
        for source in endpoint.expressions:
            yield from _plain_uses(("endpoints", name), parse(source), adjusted, roles, endpoint.source)
    for at, condition in protocol.conditions.items():
        try:
            tree = parse(condition)
        except ExpressionError:
            continue  # reported with the other mistakes in criteria
        yield from _plain_uses(at, tree, adjusted, roles, None)
        for node, pull in (
            pulls(tree, roles.of, -1 if at[2:3] == ("inconclusive_if",) else 1) if at[2:3] != ("alternatives",) else ()
        ):
            if _may_gain_from_doubt(node, pull, adjusted, roles, None):
                problem = f"Looks make `{node.text}` more cautious, which can make this easier to meet."
                remedy = f"State a margin that the interval must lie within. {OPT_OUT.format(node.value[0])}"
                yield Finding(at, "plain-inference", problem, remedy, node.offset)


def _may_gain_from_doubt(node: Node, pull: int, adjusted: dict[str, Method], roles: Roles, rows: str | None) -> bool:
    """Also through an endpoint that is computed from the p-values or intervals of another."""
    if (owner := _owner(node, adjusted, rows)) not in adjusted:
        return False
    endpoint, role = adjusted[owner], roles.of(node, rows)
    if node.value[-1] in endpoint.by and (node.value[1:] or rows):
        return False
    if role in DRIFT and pull * DRIFT[role] >= 0:
        return True
    earlier = {name: adjusted[name] for name in list(adjusted)[: list(adjusted).index(owner)]}
    if role == "count":
        read, rising = [endpoint.where or "0"], True
    else:
        read = [*endpoint.gathered.values(), *(item.source for item in endpoint.inputs.values())]
        rising = endpoint.traits.rises_with_input and role != "spread"
    return any(
        _may_gain_from_doubt(inner, its_pull, earlier, roles, endpoint.source)
        for source in read
        for inner, its_pull in pulls(parse(source), partial(roles.of, rows=endpoint.source), pull * rising)
    )


def _plain_uses(
    at: Place, tree: Node, adjusted: dict[str, Method], roles: Roles, rows: str | None
) -> Iterator[Finding]:
    for node in tree.walk():
        if node.op != "name":
            continue
        owner = _owner(node, adjusted, rows)
        if owner not in adjusted or (at[0] == "endpoints" and len(node.value) == 1 and rows is None):
            continue
        if adjusted[owner].traits.runs_study_code:
            problem = f"`{node.text}` comes from your own analysis, which knows nothing of the looks."
            yield Finding(at, "plain-inference", problem, OPT_OUT.format(owner), node.offset)
        elif roles.of(node, rows) in ("statistic", "error"):
            problem = f"A test on `{node.text}` would ignore that the data decide when to stop."
            remedy = f"Use `p`, `low` or `high`, which allow for the looks. {OPT_OUT.format(owner)}"
            yield Finding(at, "plain-inference", problem, remedy, node.offset)
