"""What an endpoint depends on, and what depends on it."""

from contextlib import suppress

from audit.expressions.syntax import ExpressionError, names_in, references
from audit.protocol.model import Protocol


def endpoints_behind(protocol: Protocol, name: str) -> set[str]:
    """An endpoint, and those that it is computed from."""
    endpoint, earlier = protocol.endpoints[name], list(protocol.endpoints)
    used = {used for source in endpoint.expressions for used in names_in(source)}
    parents = (used | {endpoint.source or ""}) & set(earlier[: earlier.index(name)])
    return {name}.union(*(endpoints_behind(protocol, parent) for parent in parents))


def results_used(protocol: Protocol, name: str) -> list[str]:
    """The results of an endpoint that the rest of the protocol names."""
    keys, found = protocol.endpoints[name].by, []
    others = {*protocol.endpoints, *protocol.constants, *keys}
    sources = [(rule, False) for rule in (*protocol.conditions.values(), *protocol.stopping.abort.values())]
    sources += [(source, each.source == name) for each in protocol.endpoints.values() for source in each.expressions]
    for source, on_its_rows in sources:
        with suppress(ExpressionError):  # the type check reports it
            for node in references(source):
                first, *rest = node.value
                if first == name:
                    found.append(".".join(part for part in rest if "term" not in keys or type(part) is str) or "value")
                elif on_its_rows and first not in others:
                    found.append(".".join(node.value))
    return [result for result in dict.fromkeys(found) if result not in keys]
