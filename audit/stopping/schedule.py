"""What a stopping rule comes to in one protocol: what it watches, when it looks, and what it waits for."""

from audit.protocol.model import Protocol


def is_watched(protocol: Protocol, name: str) -> bool:
    """Whether the rule that stopped the records watched this endpoint. A reuse may give it another name."""
    source = protocol.acquirer
    if not (watch := source.stopping.watch) or source is protocol:
        return bool(watch and watch.name == name)
    ours, theirs = protocol.endpoints[name], source.endpoints[watch.name]
    return ours.model_dump(exclude={"confidence", "side"}) == theirs.model_dump(exclude={"confidence", "side"})


def counts_records(protocol: Protocol) -> bool:
    """Whether sizes are numbers of records, as for imported data without `design.replicates`."""
    return protocol.imported and not protocol.design.replicates


def largest_size(protocol: Protocol) -> int:
    """The most replicates, or records, that a run can have."""
    bounds = protocol.stopping.record_range
    return bounds[1] if bounds and counts_records(protocol) else protocol.design.replicates or 1


def look_sizes(protocol: Protocol) -> list[int]:
    """The size at each planned look. The last is the largest size."""
    rule, most = protocol.stopping, largest_size(protocol)
    if not (rule.watch or rule.abort):
        return [most]
    if isinstance(rule.looks, list):
        return sorted({*rule.looks, most})
    least = rule.least or (rule.records[0] if isinstance(rule.records, list) and counts_records(protocol) else 0)
    if rule.every:
        return [*range(least or rule.every, most, rule.every), most]
    looks = min(rule.looks or (5 if rule.test else 20), most)
    if least * looks > most and looks > 1:
        return sorted({least - (-(most - least) * look // (looks - 1)) for look in range(looks)})
    return [-(-most * look // looks) for look in range(1, looks + 1)]


def stop_condition(protocol: Protocol) -> str | None:
    """What the rule waits for, as a criterion."""
    watch = protocol.stopping.watch
    if watch is None:
        return None
    endpoint, watched = protocol.endpoints[watch.name], watch.endpoint.strip()
    against, width = getattr(watch, "against", None), getattr(watch, "width", None)
    ways = []
    if against is not None:
        ways.append(f"{watched}.low > {against!r} or {watched}.high < {against!r}")
    if width is not None:
        ways.append(f"{watched}.high - {watched}.low <= {width!r}")
    if not ways:
        p = (endpoint.margin_test or "p").rpartition(".")[2]
        ways.append(f"{watched}.{p} < {1 - endpoint.confidence:.12g}")
    return f"all({' or '.join(ways)})"
