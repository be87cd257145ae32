"""What a protocol must say about its units and its missing values before any error is believed."""

from collections.abc import Iterator, Mapping

from audit.errors import suggest
from audit.expressions.results import INFERENTIAL
from audit.expressions.syntax import Node, names_in, references
from audit.methods.contract import Method
from audit.methods.roles import Roles
from audit.protocol.base import Finding
from audit.protocol.dependencies import endpoints_behind
from audit.protocol.model import Protocol


def borrowed_estimates(protocol: Protocol, roles: Roles, name: str) -> list[Node]:
    """Results of other endpoints inside this one's outcome, whose error its own would leave out."""
    endpoint, names = protocol.endpoints[name], list(protocol.endpoints)
    if endpoint.traits.relays or endpoint.traits.runs_study_code:
        return []
    own = roles.results.get(endpoint.source or "", {})
    hidden = {*own, *protocol.endpoints[endpoint.source].by} if endpoint.source else {*protocol.record_columns}
    hidden |= set() if endpoint.source else set(protocol.derive)
    trial = [] if protocol.imported or endpoint.source else ["replicate", *protocol.design.crossed]
    unit = {*(trial if endpoint.unit in ([], ["trial"]) else endpoint.unit)}

    def is_own_baseline(node: Node) -> bool:
        """Each unit has a value of its own, so the units' spread shows that error too."""
        keys = set(protocol.endpoints[node.value[0]].by) - set(node.keys)
        return any(columns and columns <= keys for columns in (unit, set(endpoint.cluster)))

    return [
        node
        for item in endpoint.inputs.values()
        for node in (references(item.source) if item.outcome else ())
        if node.value[0] in names[: names.index(name)] and (node.keys or node.value[0] not in hidden)
        if roles.of(node) not in ("count", "text") and not is_own_baseline(node)
    ]


def _tested(protocol: Protocol, roles: Roles) -> dict[str, set[str]]:
    """The endpoints whose errors, intervals or tests a condition or the stopping rule rests on, with those roles."""
    endpoints, watch = protocol.endpoints, protocol.stopping.watch
    found: dict[str, set[str]] = {watch.name: {"low"}} if watch and watch.name in endpoints else {}
    used = set(found)

    def read(source: str, rows: str | None) -> None:
        for node in references(source):
            owner = node.value[0] if roles.of(node) and node.value[0] not in roles.results.get(rows or "", {}) else rows
            used.add(owner or "")
            if owner and (role := roles.of(node, rows)) in INFERENTIAL:
                found.setdefault(owner, set()).add(role)

    for rule in (*protocol.conditions.values(), *protocol.stopping.abort.values()):
        read(rule, None)
    for name, endpoint in reversed(endpoints.items()):
        if name in used:
            used.add(endpoint.source or "")
            for source in endpoint.expressions:
                read(source, endpoint.source)
            if endpoint.traits.relays and (relayed := found.pop(name, None)) and endpoint.source:
                found.setdefault(endpoint.source, set()).update(relayed)
    return found


def _names_units(endpoints: Mapping[str, Method], name: str) -> bool:
    endpoint = endpoints[name]
    if endpoint.unit or endpoint.cluster or endpoint.traits.has_random_effects:
        return True
    return endpoint.source is not None and _names_units(endpoints, endpoint.source)


def unit_findings(protocol: Protocol) -> Iterator[Finding]:
    """For a protocol whose names and types are sound."""
    roles = Roles(protocol.endpoints)
    has_trials = not protocol.imported or bool(protocol.design.paired and "replicate" in protocol.record_columns)
    for name, uses in _tested(protocol, roles).items():
        endpoint, at = protocol.endpoints[name], ("endpoints", name)
        if not (has_trials or _names_units(protocol.endpoints, name)):
            problem = (
                f"A condition uses an error, interval or test of `{name}`, and nothing says which rows are independent."
            )
            remedy = "Name the `unit`, such as `unit: participant`. If no two rows share one, give `unit: record`."
            yield Finding(at, "no-unit", problem, remedy)
        if (borrowed := borrowed_estimates(protocol, roles, name)) and not (
            endpoint.bootstrap and uses <= {"low", "high"}
        ):
            problem = (
                f"`{borrowed[0].text}` has an error of its own, so `{name}` has no interval or test that it moves."
            )
            remedy = "Compare the two in one `difference`, or take `low` and `high` from a `bootstrap`."
            yield Finding((*at, "of"), "borrowed-error", problem, remedy, warning=True)
    yield from _cluster_findings(protocol)
    yield from _gap_findings(protocol)
    yield from _rerun_findings(protocol)


def _rerun_findings(protocol: Protocol) -> Iterator[Finding]:
    """Of the endpoints that compute others again on altered records."""
    for name, endpoint in protocol.endpoints.items():
        at, redrawn = ("endpoints", name), endpoint.redrawn_columns
        for place, column in (redrawn | endpoint.record_columns).items():
            if column in protocol.derive and place in redrawn:
                problem = f"`{column}` is derived, so it would only be computed again."
                yield Finding((*at, *place), "unknown-column", problem, "Name the recorded column that it comes from.")
            elif column not in (known := [*protocol.record_columns, *protocol.derive]):
                problem = f"The records have no column `{column}`."
                yield Finding((*at, *place), "unknown-column", problem, suggest(column, known))
        if redrawn and protocol.acquirer.stopping.watch:
            problem = f"`{name}` redraws the records, which cannot allow for a sequential rule."
            remedy = "Fix the sample size, or use `adjust: holm` and no imputation."
            yield Finding(at, "bad-stopping-rule", problem, remedy)


def _cluster_findings(protocol: Protocol) -> Iterator[Finding]:
    sequence = protocol.acquirer.stopping.anytime
    for name, endpoint in protocol.endpoints.items():
        at = ("endpoints", name, "cluster")
        if not endpoint.cluster:
            continue
        if endpoint.traits.relays or (endpoint.traits.runs_study_code and not endpoint.bootstrap):
            if any(result.inferential for result in endpoint.own_results.values()) or endpoint.traits.relays:
                problem = f"The errors of `{name}` are not computed by its method, so they cannot be clustered."
                yield Finding(at, "bad-cluster", problem, "Allow for clusters where they are, and give `cluster: []`.")
        elif sequence and sequence.name == name:
            problem = "A confidence sequence needs independent units."
            yield Finding(at, "bad-cluster", problem, "Name the cluster as the `unit`, or use the rule `test`.")
        elif compared := [column for column in endpoint.cluster if column in endpoint.sides]:
            problem = f"`{name}` compares the levels of `{compared[0]}`, so each side would be a single cluster."
            yield Finding(at, "bad-cluster", problem, "Name the column whose levels were sampled, such as the site.")


def _gap_findings(protocol: Protocol) -> Iterator[Finding]:
    """Unless the protocol has chosen a rule for missing values, even the default one."""
    if "missing" in protocol.model_fields_set or not protocol.acquirer.acquire.can_leave_gaps:
        return
    strict = {name for name, endpoint in protocol.endpoints.items() if not (endpoint.missing or endpoint.source)}
    at_risk = {
        f"`{at[1]}`": None
        for at, rule in protocol.conditions.items()
        if at[0] == "predictions"
        for name in names_in(rule)
        if name in protocol.endpoints and strict & endpoints_behind(protocol, name)
    }
    if at_risk:
        problem = f"One missing value would leave {', '.join(at_risk)} without an answer."
        remedy = "Give `missing: drop` to leave out a few, or `missing: undetermined` if that is what you mean."
        yield Finding(("columns",), "one-missing-value", problem, remedy, warning=True)


def seed_findings(protocol: Protocol, pinned: Mapping[str, bytes]) -> Iterator[Finding]:
    repeats = (protocol.design.replicates or 1) > 1
    if repeats and _tested(protocol, Roles(protocol.endpoints)) and protocol.acquire.ignores_seed(lambda: pinned):
        problem = "The trial never uses its `seed`, so the replicates of a cell will be one observation."
        remedy = "Seed its generator with `seed`. If it is deterministic, judge bare values, with no interval or test."
        yield Finding(("acquire",), "seed-ignored", problem, remedy, warning=True)
