"""Checks the names, types and levels in a protocol's analysis, before any record exists."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from audit.errors import suggest
from audit.expressions.kinds import NUMERIC, FaultyError, Shape, Type, type_of_levels
from audit.expressions.names import Names
from audit.expressions.results import hidden
from audit.expressions.syntax import ExpressionError, Node, names_in, parse
from audit.methods.contract import Method
from audit.methods.planning import Read, Setup
from audit.methods.roles import Roles
from audit.protocol.base import ColumnType, Finding, Place
from audit.protocol.dependencies import results_used
from audit.protocol.model import Protocol

_KINDS = {"float": "number", "int": "integer", "bool": "truth", "str": "text", "datetime": "time"}
_WANTED = {
    "truth": (("truth",), "a truth value", "Compare it with something, such as `... > 0.5`."),
    "binary": (("truth", "integer", "unknown"), "a truth value", "Compare it with something, or use `mean` or `ols`."),
    "number": (NUMERIC, "a number", 'Turn it into one, such as `action == "give"`.'),
}


def analysis_findings(protocol: Protocol) -> Iterator[Finding]:
    analysis = Analysis(protocol)
    yield from analysis.findings
    for at, rule in protocol.conditions.items():
        for finding in analysis.check_criterion(at, rule):
            # A section's keys are less familiar, so its mistakes say where they stand.
            under = "" if at[0] == "predictions" else f"In `{'.'.join(map(str, at))}`: "
            yield finding._replace(problem=under + finding.problem)
    earlier: list[str] = []
    for name, prediction in protocol.predictions.items():
        for index, other in enumerate(prediction.after):
            if other not in earlier:
                remedy = "Move it above this one." if other in protocol.predictions else suggest(other, earlier)
                at = ("predictions", name, "after", index)
                yield Finding(at, "unknown-prediction", f"There is no earlier prediction `{other}`.", remedy)
        earlier.append(name)


def with_defaults(protocol: Protocol) -> Protocol:
    """The protocol with the keys written out whose defaults depend on the columns' types or the design."""
    endpoints = Analysis(protocol).endpoints
    return protocol if endpoints == protocol.endpoints else protocol.model_copy(update={"endpoints": endpoints})


def pinned_file_findings(protocol: Protocol, read: Read) -> Iterator[Finding]:
    for name, shape in Analysis(protocol).shapes.items():
        if shape:
            yield from _under(("endpoints", name), protocol.endpoints[name].check_files(shape.keys, read))


def _under(at: Place, findings: Iterable[Finding]) -> list[Finding]:
    return [finding._replace(at=(*at, *finding.at)) for finding in findings]


def column_types(columns: Mapping[str, ColumnType]) -> dict[str, Type]:
    return {
        name: Type(_KINDS[declared]) if isinstance(declared, str) else type_of_levels(declared)
        for name, declared in columns.items()
    }


def condition_findings(
    text: str, at: Place, columns: Mapping[str, ColumnType], constants: Mapping[str, Any]
) -> list[Finding]:
    """Checks a condition on rows that have these columns."""
    _type(found := list[Finding](), at, text, Names(constants, column_types(columns)), "truth")
    return found


def factors_in(protocol: Protocol, source: str, selected: Sequence[str] = ()) -> list[str]:
    """The factors that an expression mentions or a selection names, in the design's order."""
    return [name for name in protocol.design.names if name in (*names_in(source), *selected)]


def _type(found: list[Finding], at: Place, source: str, names: Names, want: str) -> Type | None:
    try:
        node = parse(source)
        kind = names.type_of(node)
        kinds, wanted, remedy = _WANTED.get(want, ((kind.kind,), "a single value", "Take one of its items."))
        zero_or_one = want == "binary" and kind.levels and set(kind.levels) <= {0, 1}
        if kind.items is not None or not (kind.kind in kinds or zero_or_one):
            raise node.error("wrong-type", f"`{node.text}` is {kind}, where {wanted} is needed.", remedy)
        if names.over_rows:
            names.check_aligned(node, kind.keys)
        return kind
    except ExpressionError as error:
        found.append(Finding(at, error.code, error.problem, error.remedy, error.offset))
    except FaultyError:
        pass
    return None


class Analysis:
    """The types of a protocol's columns and endpoints, and checks of further expressions against them.

    `want` is `truth`, `number`, `binary` or `anything`. Each check returns its findings.
    """

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.findings: list[Finding] = []
        self.factors = {name: type_of_levels(levels) for name, levels in protocol.design.levels.items()}
        self.columns = column_types(protocol.record_columns)
        self.shapes: dict[str, Shape | None] = {}
        self.endpoints = dict(protocol.endpoints)  # each gains its defaults as it is checked
        for name, source in protocol.derive.items():
            found = _type(self.findings, ("derive", name), source, self._preparing(), "anything")
            if self._is_free(("derive", name), self.columns, "a column"):
                self.columns[name] = (found or Type("faulty"))._replace(keys=())
        for name, source in protocol.exclude.items():
            _type(self.findings, ("exclude", name), source, self._preparing(), "truth")
        self.roles = Roles({})
        for name, endpoint in protocol.endpoints.items():
            self._is_free(("endpoints", name), [formula[0] for formula in protocol.formulas], "a section's values")
            self.shapes[name] = self._endpoint(name, endpoint)
            self.roles.add(name, self.endpoints[name])

    def check_row(self, at: Place, source: str, want: str = "number") -> list[Finding]:
        """An expression over one record's columns and the constants."""
        _type(found := list[Finding](), at, source, self._plain(), want)
        return found

    def check_cell(self, at: Place, source: str, want: str = "number") -> list[Finding]:
        """An expression over factors and constants."""
        _type(found := list[Finding](), at, source, self._cell(), want)
        return found

    def check_series(self, at: Place, source: str, want: str = "number") -> tuple[Type | None, list[Finding]]:
        """An expression over endpoints. Its type has the keys that it leaves open."""
        return _type(found := list[Finding](), at, source, self._overall(), want), found

    def check_criterion(self, at: Place, source: str, want: str = "truth") -> list[Finding]:
        """An expression over endpoints that comes to a single value."""
        kind, found = self.check_series(at, source, want)
        if kind and kind.keys:
            problem = f"This has a value for each {' and '.join(f'`{key}`' for key in kind.keys)}, and one is needed."
            wrap = "`all(...)` or `any(...)`" if want == "truth" else "`min(...)` or `max(...)`"
            remedy = f"Wrap it in {wrap}, or select with `({kind.keys[0]}=...)`."
            found.append(Finding(at, "not-one-value", problem, remedy))
        return found

    def _plain(self) -> Names:
        elsewhere = dict.fromkeys(self.protocol.endpoints, "Endpoints come later. Use it in an endpoint's `where`.")
        later = dict.fromkeys(self.protocol.derive, "Derive it further up.")
        return Names(self.protocol.constants, self.columns, elsewhere=elsewhere | later)

    def _preparing(self) -> Names:
        return replace(self._plain(), across_rows=True)

    def _cell(self) -> Names:
        elsewhere = dict.fromkeys([*self.columns, *self.protocol.endpoints], "Use only factors and constants.")
        return Names(self.protocol.constants, self.factors, elsewhere=elsewhere, in_a_cell=True)

    def _overall(self) -> Names:
        elsewhere = dict.fromkeys(self.columns, "It is a column of the records. Summarise it in an endpoint.")
        elsewhere |= dict.fromkeys(self.protocol.endpoints, "An endpoint can use only those above it.")
        return Names(self.protocol.constants, {}, self.shapes, self.factors, self._formula, False, elsewhere)

    def _formula(self, node: Node) -> Shape | None:
        """None if the name is no section's."""
        formulas = self.protocol.formulas
        if all(name[0] != node.value[0] for name in formulas):
            return None
        if node.value not in formulas:
            remedy = suggest(".".join(node.value), map(".".join, formulas))
            raise node.error("unknown-name", f"`{node.text}` has no value.", remedy)
        source = formulas[node.value]
        if self.check_cell((), source or "0"):
            raise FaultyError
        keys = factors_in(self.protocol, source or "0", node.keys)
        return Shape({name: self.factors[name] for name in keys}, {"value": Type("number")})

    def _report(self, at: Place, code: str, problem: str, remedy: str) -> None:
        self.findings.append(Finding(at, code, problem, remedy))

    def _is_free(self, at: Place, taken: Sequence[str] | Mapping[str, Type], what: str) -> bool:
        if at[-1] in taken or at[-1] in self.protocol.constants:
            what = what if at[-1] in taken else "a constant"
            self._report(at, "name-clash", f"`{at[-1]}` is already the name of {what}.", "Rename one of them.")
            return False
        return True

    def _source(self, at: Place, endpoint: Method) -> Shape | None:
        if endpoint.gathered:
            for name, source in endpoint.gathered.items():
                self.findings += self.check_criterion((*at, "tests", name), source, "number")
            return Shape({"test": type_of_levels(list(endpoint.gathered))}, {"p": Type("number")})
        if endpoint.source is None:
            return Shape(self.columns, {})
        if endpoint.source not in self.shapes:
            later = endpoint.source in self.protocol.endpoints
            remedy = "An endpoint can use only those above it." if later else suggest(endpoint.source, self.shapes)
            self._report(
                (*at, "from"), "unknown-endpoint", f"There is no earlier endpoint `{endpoint.source}`.", remedy
            )
        if not (shape := self.shapes.get(endpoint.source)):
            return None
        gone = hidden(self.roles.results[endpoint.source], {*self.protocol.constants, *self.protocol.endpoints})
        return shape._replace(results={name: kind for name, kind in shape.results.items() if name not in gone})

    def _endpoint(self, name: str, endpoint: Method) -> Shape | None:
        at, protocol = ("endpoints", name), self.protocol
        source = self._source(at, endpoint)
        if source is None:
            return None
        groupable = self._named_columns(at, endpoint, source.columns)
        names, earlier = self._over_rows(endpoint, source.columns), len(self.findings)
        inputs = self._row_expressions(at, endpoint, names)
        if not groupable:
            return None
        results = self.roles.results.get(endpoint.source or "", {})
        # An input that rests on a mistake elsewhere has no finding of its own, and no type.
        readable = len(self.findings) == earlier and inputs.keys() == endpoint.inputs.keys()
        used = partial(results_used, protocol, name)
        setup = Setup(source, results, inputs, protocol.design, protocol.imported, readable, used)
        if setup.readable and (completed := endpoint.with_defaults(setup)) is not endpoint:
            self.endpoints[name] = endpoint = completed
            self._row_expressions(at, endpoint, names)
        keys = {key: source.columns[key] for key in endpoint.keys_over(list(source.keys))}
        self._settings(at, endpoint, names, keys)
        self._bootstrap(at, endpoint)
        self.findings += _under(at, endpoint.check(setup))
        return endpoint.shape(keys, setup)

    def _named_columns(self, at: Place, endpoint: Method, columns: Mapping[str, Type]) -> bool:
        """Whether they all exist, and those that group the rows have a type."""
        grouping: dict[Place, str] = {("by", index): name for index, name in enumerate(endpoint.by)} | endpoint.splits
        unit = [] if endpoint.unit in (["record"], ["trial"]) else endpoint.unit
        named = grouping | {("unit", index): name for index, name in enumerate(unit)} | endpoint.named_columns
        named |= {("cluster", index): name for index, name in enumerate(endpoint.cluster)}
        unknown = {place: name for place, name in named.items() if name not in columns}
        for place, name in unknown.items():
            where = f"`{endpoint.source}` has" if endpoint.source else "The records have"
            inherited = place[0] in ("unit", "cluster") and name in getattr(self.protocol, str(place[0]))
            written = place if inherited and not endpoint.source else (*at, *place)
            self._report(written, "unknown-column", f"{where} no column `{name}`.", suggest(name, columns))
        for index, (place, name) in enumerate(grouping.items()):
            if name in list(grouping.values())[:index]:
                self._report((*at, *place), "repeated-column", f"`{name}` already groups these rows.", "Name it once.")
        if endpoint.source and endpoint.unit == ["trial"] and "trial" not in columns:
            self._report((*at, "unit"), "unknown-column", "An endpoint's rows are not trials.", "Name a column.")
        return not unknown and all(columns[name].kind != "faulty" for name in grouping.values())

    def _over_rows(self, endpoint: Method, columns: Mapping[str, Type]) -> Names:
        names = replace(self._overall(), columns=columns, factors={}, over_rows=True)
        if endpoint.source:
            lost = dict.fromkeys(self.columns, f"`{endpoint.source}` does not keep it. Add it to that endpoint's `by`.")
            names.elsewhere = {**names.elsewhere, **lost}
        return names

    def _row_expressions(self, at: Place, endpoint: Method, names: Names) -> dict[str, Type]:
        """Checks `where` and the inputs, and gives the types of the sound inputs."""
        if endpoint.where:
            _type(self.findings, (*at, "where"), endpoint.where, names, "truth")
        types = {}
        for name, item in endpoint.inputs.items():
            want = "binary" if endpoint.reduction in ("any", "all") else item.want
            if kind := _type(self.findings, (*at, *item.at), item.source, names, want):
                types[name] = kind
        return types

    def _settings(self, at: Place, endpoint: Method, names: Names, keys: Mapping[str, Type]) -> None:
        elsewhere = {
            **names.elsewhere,
            **dict.fromkeys(names.columns, "Use the `by` columns, constants and endpoints."),
        }
        for place, setting in endpoint.settings.items():
            _type(self.findings, (*at, *place), setting, replace(names, columns=keys, elsewhere=elsewhere), "number")

    def _bootstrap(self, at: Place, endpoint: Method) -> None:
        if not endpoint.bootstrap:
            return
        if not endpoint.estimates:
            self._report((*at, "bootstrap"), "bad-bootstrap", "There is no estimate to give an interval.", "Remove it.")
        least = math.ceil(round((2 if endpoint.side == "both" else 1) / (1 - endpoint.confidence), 6)) - 1
        if endpoint.bootstrap < least:
            problem = f"{endpoint.bootstrap} draws cannot reach the ends of this interval."
            self._report((*at, "bootstrap"), "bad-bootstrap", problem, f"Give at least {least}; 2000 is usual.")
