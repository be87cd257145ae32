"""Sets a recorded judgement beside today's, and finds the errata that account for each difference."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from audit.caveats import Caveat
from audit.corrections.components import JUDGING
from audit.corrections.errata import Erratum
from audit.expressions.syntax import names_in
from audit.protocol.base import written_out
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.model import Protocol
from audit.store.judgement import GROUPS, PROSE, EndpointTable, Judgement, PredictionVerdict
from audit.verify.agreement import RELATIVE, differences


class Difference(NamedTuple):
    prediction: str | None
    found: list[str]  # in words
    errata: list[str]  # those that cover it. With none, it is a fault.


class Comparison:
    """`errata` are those that came after the recorded judgement."""

    def __init__(self, protocol: Protocol, recorded: Judgement, today: Judgement, errata: Sequence[Erratum]) -> None:
        self._protocol, self._recorded, self._today, self._errata = protocol, recorded, today, errata
        self._document = written_out(protocol) if errata else {}

    def differences(self, at: str) -> Iterator[Difference]:
        protocol, then, now = self._protocol, self._recorded, self._today
        for name in {**now.predictions, **then.predictions}:
            old, new = (_of_prediction(each.predictions.get(name)) for each in (then, now))
            yield from self._compared(old, new, f"{at}, predictions, {name}", self._behind(name), [name], name)
        for name in {**now.endpoints, **then.endpoints}:
            old, new = _of_endpoints(then.endpoints.get(name), now.endpoints.get(name))
            chain = endpoints_behind(protocol, name) if name in protocol.endpoints else set()
            yield from self._compared(old, new, f"{at}, endpoints, {name}", chain)
        old, new = ({key: getattr(j, key) for key in ("levels", "excluded", "scale", "sections")} for j in (then, now))
        yield from self._compared(old, new, at, set(protocol.endpoints), list(protocol.predictions))

    def _compared(
        self, old: Any, new: Any, at: str, chain: set[str], predictions: Sequence[str] = (), about: str | None = None
    ) -> Iterator[Difference]:
        """The values rest on the endpoints in `chain`, and on these `predictions`. They may be those `about` one."""
        tolerance = max((self._protocol.endpoints[name].tolerance for name in chain), default=0)
        old, new = (msgspec.json.decode(msgspec.json.encode(each)) for each in (old, new))
        if found := differences(old, new, at, PROSE, max(tolerance, RELATIVE)):
            caveats = [caveat for name in chain for caveat in self._today.endpoints[name].caveats]
            caveats += self._caveats_of(predictions)
            covering = [each.id for each in self._errata if self._covers(each, chain, caveats, bool(predictions))]
            yield Difference(about, found, covering)

    def _caveats_of(self, predictions: Sequence[str]) -> list[Caveat]:
        known = [name for name in predictions if name in self._protocol.predictions]
        earlier = [self._caveats_of(self._protocol.predictions[name].after) for name in known]
        return [
            caveat for own in (*(self._today.predictions[name].caveats for name in known), *earlier) for caveat in own
        ]

    def _behind(self, prediction: str) -> set[str]:
        """The endpoints on which a prediction rests."""
        protocol = self._protocol
        if prediction not in protocol.predictions:
            return set()
        rules = [rule for at, rule in protocol.conditions.items() if at[:2] == ("predictions", prediction)]
        rules += [rule for section in protocol.sections.values() for rule in section.series]
        named = {name for rule in rules for name in names_in(rule) if name in protocol.endpoints}
        earlier = map(self._behind, protocol.predictions[prediction].after)
        return set().union(*(endpoints_behind(protocol, name) for name in named), *earlier)

    def _covers(self, erratum: Erratum, chain: set[str], caveats: list[Caveat], judged: bool) -> bool:
        if erratum.caveat and all(caveat.code != erratum.caveat for caveat in caveats):
            return False
        kind, _, name = erratum.component.partition("/")
        in_section = kind == "section" and judged and name in self._protocol.sections
        return bears_on(erratum, self._document, chain, in_section)


def bears_on(erratum: Erratum, document: dict[str, Any], chain: set[str], in_section: bool = False) -> bool:
    """Whether it can change what is computed from these endpoints of a protocol."""
    kind, _, name = erratum.component.partition("/")
    endpoints = [document["endpoints"][each] for each in chain]
    if kind == "method":
        endpoints = [each for each in endpoints if each["method"] == name]
    elif erratum.component in JUDGING or in_section:
        endpoints = endpoints or [{}]
    else:
        return False
    return any(matches(erratum, {**document, "endpoint": endpoint}) for endpoint in endpoints)


def matches(erratum: Erratum, document: dict[str, Any]) -> bool:
    """Whether each key under `only` is in use, with a value whose JSON has the pattern."""
    for path, pattern in erratum.only.items():
        value: Any = document
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if not value or not re.search(pattern, msgspec.json.encode(value).decode()):
            return False
    return True


def _of_prediction(prediction: PredictionVerdict | None) -> dict[str, Any] | None:
    """What must agree. Caveats and words may grow from version to version."""
    if prediction is None:
        return None
    found = {key: getattr(prediction, key) for key in ("claim", "verdict", "level", "alternative", "audit_failures")}
    for group in GROUPS:
        outcomes = getattr(prediction, group).items()
        found[group] = {label: {"result": o.result, "rule": o.rule, "observed": o.observed} for label, o in outcomes}
    return found


def _of_endpoints(then: EndpointTable | None, now: EndpointTable | None) -> tuple[Any, Any]:
    """A result that a method has gained since is no difference."""
    if not (then and now):
        return then and "a table", now and "a table"
    kept = then.rows[0].keys() if then.rows else ()
    rows = then.rows, [{key: value for key, value in row.items() if key in kept} for row in now.rows]
    old, new = (
        {"method": table.method, "by": table.by, "dropped": table.dropped, "rows": own}
        for table, own in zip((then, now), rows, strict=True)
    )
    return old, new
