"""Checks the names, types and levels in a protocol's analysis, before any record exists."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from audit.errors import suggest
from audit.expressions.kinds import NUMERIC, FaultyError, Names, Shape, Type, check_level, type_of_levels
from audit.expressions.syntax import ExpressionError, Node, names_in, parse, references
from audit.methods import endpoints as methods
from audit.protocol.base import ColumnType, Finding, Place
from audit.protocol.model import CONDITIONS, Protocol

_KINDS = {"float": "number", "int": "integer", "bool": "truth", "str": "text", "datetime": "time"}
_WANTED = {
    "truth": (("truth",), "a truth value", "Compare it with something, such as `... > 0.5`."),
    "binary": (("truth", "integer", "unknown"), "a truth value", "Compare it with something, or use `mean` or `ols`."),
    "number": (NUMERIC, "a number", 'Turn it into one, such as `action == "give"`.'),
}


def analysis_findings(protocol: Protocol) -> Iterator[Finding]:
    analysis = Analysis(protocol)
    yield from analysis.findings
    earlier: list[str] = []
    for name, prediction in protocol.predictions.items():
        for group in CONDITIONS:
            for label, rule in getattr(prediction, group).items():
                yield from analysis.check_criterion(("predictions", name, group, label), rule)
        for index, other in enumerate(prediction.after):
            if other not in earlier:
                remedy = "Move it above this one." if other in protocol.predictions else suggest(other, earlier)
                at = ("predictions", name, "after", index)
                yield Finding(at, "unknown-prediction", f"There is no earlier prediction `{other}`.", remedy)
        earlier.append(name)


def contrast_weights(node: Node, terms: Sequence[str]) -> dict[str, float]:
    """A weighted sum of terms, as term -> weight. A bare number has the term ""."""
    if node.op == "name" and node.text in terms:
        return {node.text: 1.0}
    if node.op == "name":
        raise node.error("unknown-name", f"There is no term `{node.text}`.", suggest(node.text, terms))
    if node.op == "literal" and not isinstance(node.value, str):
        return {"": float(node.value)}
    parts = [contrast_weights(argument, terms) for argument in node.args]
    match node.op, parts:
        case "negative", [a]:
            return {term: -weight for term, weight in a.items()}
        case "+" | "-", [a, b]:
            return {term: a.get(term, 0) + b.get(term, 0) * (1 if node.op == "+" else -1) for term in a | b}
        case ("*", [{"": factor, **none}, a]) | ("*", [a, {"": factor, **none}]) if not none:
            return {term: weight * factor for term, weight in a.items()}
        case "/", [a, {"": divisor, **none}] if divisor and not none:
            return {term: weight / divisor for term, weight in a.items()}
    raise node.error("bad-contrast", f"`{node.text}` is not a sum of terms.", "Write it like `a - 2 * b`.")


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


def keys_of(endpoint: methods.Method, source_keys: Sequence[str]) -> list[str]:
    if isinstance(endpoint, methods.Family):
        return ["test"] if endpoint.tests else list(source_keys)
    return endpoint.by


def reads_results(source: str | None, keys: Container[str], constants: Container[str]) -> bool:
    """Whether an expression over an endpoint's rows depends on how the data came out. A count does not."""
    names = (node.value for node in references(source or "True"))
    return any(name[0] not in keys and name[0] not in constants and name[-1] != "n" for name in names)


def picks_by_results(endpoint: methods.Select, keys: Container[str], constants: Container[str]) -> bool:
    return any(reads_results(source, keys, constants) for source in endpoint.expressions)


def flatters_winner(result: str) -> bool:
    return result.rpartition(".")[2] in ("low", "high", "z")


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
        for name, source in protocol.derive.items():
            found = _type(self.findings, ("derive", name), source, self._plain(), "anything")
            if self._is_free(("derive", name), self.columns, "a column"):
                self.columns[name] = (found or Type("faulty"))._replace(keys=())
        for name, source in protocol.exclude.items():
            self.findings += self.check_row(("exclude", name), source, "truth")
        for name, endpoint in protocol.endpoints.items():
            self._is_free(("endpoints", name), [formula[0] for formula in protocol.formulas], "a section's values")
            self.shapes[name] = self._endpoint(("endpoints", name), endpoint)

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

    def _cell(self) -> Names:
        elsewhere = dict.fromkeys([*self.columns, *self.protocol.endpoints], "Use only factors and constants.")
        return Names(self.protocol.constants, self.factors, elsewhere=elsewhere)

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

    def _source(self, at: Place, endpoint: methods.Method) -> Shape | None:
        if isinstance(endpoint, methods.Family) and endpoint.tests:
            for name, source in endpoint.tests.items():
                self.findings += self.check_criterion((*at, "tests", name), source, "number")
            return Shape({"test": type_of_levels(list(endpoint.tests))}, {"p": Type("number")})
        if endpoint.source is None:
            return Shape(self.columns, {})
        if endpoint.source not in self.shapes:
            later = endpoint.source in self.protocol.endpoints
            remedy = "An endpoint can use only those above it." if later else suggest(endpoint.source, self.shapes)
            self._report(
                (*at, "from"), "unknown-endpoint", f"There is no earlier endpoint `{endpoint.source}`.", remedy
            )
        return self.shapes.get(endpoint.source)

    def _endpoint(self, at: Place, endpoint: methods.Method) -> Shape | None:
        source = self._source(at, endpoint)
        if source is None:
            return None
        columns = source.columns
        named: dict[Place, str] = {("by", index): name for index, name in enumerate(endpoint.by)} | endpoint.splits
        listed = {"unit": [] if endpoint.unit in (["record"], ["trial"]) else endpoint.unit}
        listed["columns"] = getattr(endpoint, "columns", None) or []
        others = {(key, index): name for key, names in listed.items() for index, name in enumerate(names)}
        unknown = [(place, name) for place, name in [*named.items(), *others.items()] if name not in columns]
        for place, name in unknown:
            where = f"`{endpoint.source}` has" if endpoint.source else "The records have"
            self._report((*at, *place), "unknown-column", f"{where} no column `{name}`.", suggest(name, columns))
        for index, (place, name) in enumerate(named.items()):
            if name in list(named.values())[:index]:
                self._report((*at, *place), "repeated-column", f"`{name}` already groups these rows.", "Name it once.")

        names = replace(self._overall(), columns=columns, factors={}, over_rows=True)
        if endpoint.source:
            lost = dict.fromkeys(self.columns, f"`{endpoint.source}` does not keep it. Add it to that endpoint's `by`.")
            names.elsewhere = {**names.elsewhere, **lost}
        constants, earlier = self.protocol.constants, len(self.findings)
        if endpoint.where:
            _type(self.findings, (*at, "where"), endpoint.where, names, "truth")
        for item in endpoint.inputs.values():
            want = "binary" if getattr(endpoint, "reduce", None) in ("any", "all") else item.want
            _type(self.findings, (*at, *item.at), item.source, names, want)
        readable = len(self.findings) == earlier
        if readable and isinstance(endpoint, methods.Family) and reads_results(endpoint.where, source.keys, constants):
            problem = "This chooses the family's tests by their results, which undoes the adjustment."
            self._report((*at, "where"), "chosen-family", problem, "Choose them by their keys, or remove `where`.")
        if unknown or any(columns[name].kind == "faulty" for name in named.values()):
            return None
        keys = {name: columns[name] for name in keys_of(endpoint, list(source.keys))}
        for place, setting in endpoint.settings.items():
            per_group = replace(names, columns=keys, elsewhere=self._per_group(names))
            _type(self.findings, (*at, *place), setting, per_group, "number")
        if stray := [name for name in endpoint.by if name not in keys]:
            self._report(
                (*at, "by"), "unknown-key", f"`{stray[0]}` is not a key of the tests.", suggest(stray[0], keys)
            )
        self._method(at, endpoint, columns)

        results = {name: Type("text" if name == "fit" else "number") for name in endpoint.result_names}
        if isinstance(endpoint, methods.Custom):
            results |= dict.fromkeys(endpoint.results, Type("unknown"))
        if isinstance(endpoint, methods.Select):
            results = source.results | {name: kind for name, kind in source.keys.items() if name not in keys}
            if readable and picks_by_results(endpoint, source.keys, constants):
                remedy = "The best of several looks too good. Use its `p`, which allows for that, or a `family`."
                withheld = dict.fromkeys(filter(flatters_winner, results.keys() - source.keys.keys()), remedy)
                return Shape(keys, {name: kind for name, kind in results.items() if name not in withheld}, withheld)
        return Shape(keys, results)

    def _per_group(self, names: Names) -> dict[str, str]:
        return {**names.elsewhere, **dict.fromkeys(names.columns, "Use the `by` columns, constants and endpoints.")}

    def _method(self, at: Place, endpoint: methods.Method, columns: Mapping[str, Type]) -> None:
        if endpoint.bootstrap and (not endpoint.bootstrapped or isinstance(endpoint, methods.Family)):
            self._report((*at, "bootstrap"), "bad-bootstrap", "There is no estimate to give an interval.", "Remove it.")
        least = math.ceil(round((2 if endpoint.side == "both" else 1) / (1 - endpoint.confidence), 6)) - 1
        if endpoint.bootstrap and endpoint.bootstrap < least:
            problem = f"{endpoint.bootstrap} draws cannot reach the ends of this interval."
            self._report((*at, "bootstrap"), "bad-bootstrap", problem, f"Give at least {least}; 2000 is usual.")
        if isinstance(endpoint, methods.Mixed) and not endpoint.unit and (endpoint.source or self.protocol.imported):
            self._report(at, "missing-key", "Nothing says which rows share an intercept.", "Name the `unit`.")
        if endpoint.source and endpoint.unit == ["trial"] and "trial" not in columns:
            self._report((*at, "unit"), "unknown-column", "An endpoint's rows are not trials.", "Name a column.")
        if isinstance(endpoint, methods.Difference):
            self._difference(at, endpoint, columns)
        if isinstance(endpoint, methods.Permutation) and endpoint.side != "both":
            remedy = "For a one-sided test, use `method: difference`."
            self._report((*at, "side"), "bad-side", "These statistics have no direction.", remedy)
        if isinstance(endpoint, methods.Crossing):
            along = columns[endpoint.along]
            if along.kind not in NUMERIC:
                self._report((*at, "along"), "wrong-type", f"`{endpoint.along}` is {along}.", "Name a numeric column.")
        if isinstance(endpoint, methods.Regression):
            self._regression(at, endpoint)

    def _difference(self, at: Place, endpoint: methods.Difference, columns: Mapping[str, Type]) -> None:
        for name, levels in (endpoint.between or {}).items():
            for index, level in enumerate(levels):
                try:
                    check_level(Node("literal", str(level), 0), name, columns[name], level)
                except ExpressionError as error:
                    self._report((*at, "between", name, index), error.code, error.problem, error.remedy)
            if levels[0] == levels[1]:
                self._report((*at, "between", name), "same-level", "Both levels are the same.", "Name two levels.")
            by_design = name in self.protocol.design.paired and not endpoint.source and "replicate" in columns
            unnamed = endpoint.unit in ([], ["record"], ["trial"]) and not set(endpoint.unit) & set(columns)
            if endpoint.test in methods.PAIRED_TESTS and (name in endpoint.unit or (unnamed and not by_design)):
                remedy = f"Set `unit` to the column that both levels of `{name}` share, such as `replicate`."
                self._report((*at, "test"), "no-pairs", f"`{endpoint.test}` needs to know the pairs.", remedy)

    def _regression(self, at: Place, endpoint: methods.Regression) -> None:
        taken = ["intercept", *endpoint.gives]
        for group in ("terms", "contrasts"):
            for name in getattr(endpoint, group):
                if name in taken:
                    self._report((*at, group, name), "name-clash", f"This fit already has `{name}`.", "Rename it.")
                taken.append(name)
        for name, source in endpoint.contrasts.items():
            try:
                weights = contrast_weights(node := parse(source), ["intercept", *endpoint.terms])
                if weights.get("") or not any(weights.values()):
                    raise node.error("bad-contrast", "A contrast is a sum of terms alone.", "Write it like `a - b`.")
            except ExpressionError as error:
                place = (*at, "contrasts", name)
                self.findings.append(Finding(place, error.code, error.problem, error.remedy, error.offset))
