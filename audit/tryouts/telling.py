"""Which counts of a blind tryout would tell of an outcome's values, and so are withheld."""

from collections.abc import Iterable, Iterator

from audit.expressions.syntax import Node, names_in, parse
from audit.judge.exclusion import looks_across_rows
from audit.protocol.model import Protocol
from audit.sources.external.keys import options_of, outcome_columns
from audit.stopping.schedule import grouping_of


class Telling:
    """A count tells if the values of an outcome shape it. That a value is missing tells only where that is measured."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol, self.outcomes = protocol, outcome_columns(protocol)
        inputs = (item for each in protocol.endpoints.values() for item in each.inputs.values() if item.outcome)
        sources = [*(item.source for item in inputs), *(protocol.derive.get(name) for name in self.outcomes)]
        calls = (node for source in sources if source for node in parse(source).walk() if _asks_if_missing(node))
        self.gaps = {name for call in calls for name in names_in(call.text)}

    def reads(self, sources: Iterable[str | None]) -> bool:
        return any(name in self.outcomes for source in sources if source for name in self._values_in(parse(source)))

    def _values_in(self, node: Node) -> Iterator[str]:
        if _asks_if_missing(node) and node.args[0].text in self.protocol.record_columns.keys() - self.gaps:
            return
        if node.op == "name":
            yield node.value[0]
            if source := self.protocol.derive.get(node.text):
                yield from self._values_in(parse(source))
        for argument in node.args:
            yield from self._values_in(argument)

    @property
    def size(self) -> bool:
        """Whether the import itself selects on an outcome, which shapes every count."""
        return self.reads([options_of(self.protocol).where])

    @property
    def rules(self) -> list[str]:
        """Of `exclude`. One that looks across rows sees what those above it left."""
        found, columns = list[str](), [*self.protocol.record_columns, *self.protocol.derive]
        for name, rule in self.protocol.exclude.items():
            follows = found and any(looks_across_rows(node, columns) for node in parse(rule).walk())
            if self.size or follows or self.reads([rule]):
                found.append(name)
        return found

    @property
    def units(self) -> bool:
        return self.size or any(
            self.reads([name, *grouping_of(self.protocol, name)]) or (units.after_exclusions and self.rules)
            for name, units in self.protocol.stopping.units.items()
        )

    @property
    def keys(self) -> set[str]:
        """Columns by which a table's rows would show values, or who has passed a test of them."""
        protocol = self.protocol
        found = self.outcomes | protocol.derive.keys()
        if (
            self.size
            or self.rules
            or any(each.where and (each.source or self.reads([each.where])) for each in protocol.endpoints.values())
        ):
            found |= {name for name, levels in protocol.record_columns.items() if not isinstance(levels, list)}
        return found


def _asks_if_missing(node: Node) -> bool:
    return node.op == "call" and node.value == "missing"
