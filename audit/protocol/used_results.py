"""The results of an endpoint that the rest of a protocol names."""

from contextlib import suppress

from audit.expressions.syntax import ExpressionError, references
from audit.protocol.model import Protocol


def results_used(protocol: Protocol, name: str) -> list[str]:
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
