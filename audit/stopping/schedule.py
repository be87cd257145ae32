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
    """Whether sizes are totals, as for imported data without `design.replicates`."""
    return protocol.imported and not (protocol.design.replicates or protocol.design.items)


def counted_unit(protocol: Protocol) -> str | None:
    """The column whose values those totals count, if they do not count records."""
    return next(iter(protocol.stopping.units), None) if counts_records(protocol) else None


def counted_in(protocol: Protocol) -> str:
    if unit := counted_unit(protocol):
        return f"units of `{unit}`"
    return "records" if counts_records(protocol) else "replicates"


def grouping_of(protocol: Protocol, unit: str) -> list[str]:
    """The columns within whose levels a unit is counted."""
    per = protocol.stopping.units[unit].per
    return protocol.design.names if per == ["cell"] and "cell" not in protocol.record_columns else per


def _total_range(protocol: Protocol) -> tuple[int, int] | None:
    if unit := counted_unit(protocol):
        return protocol.stopping.units[unit].bounds
    return protocol.stopping.record_range if counts_records(protocol) else None


def largest_size(protocol: Protocol) -> int:
    """The most replicates, records or units that a run can have."""
    bounds = _total_range(protocol)
    return bounds[1] if bounds else protocol.design.replicates or 1


def look_sizes(protocol: Protocol) -> list[int]:
    """The size at each planned look. The last is the largest size."""
    rule, most = protocol.stopping, largest_size(protocol)
    if not (rule.watch or rule.abort):
        return [most]
    if isinstance(rule.looks, list):
        return sorted({*rule.looks, most})
    unit, bounds = counted_unit(protocol), _total_range(protocol)
    ranged = isinstance(rule.units[unit].size if unit else rule.records, list)
    least = rule.least or (bounds[0] if bounds and ranged else 0)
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
