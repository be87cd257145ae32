"""A draft at other sizes, and the search for the least that has enough power."""

from collections.abc import Callable

from audit.protocol.model import Protocol
from audit.stopping.schedule import counted_unit, counts_records, largest_size, look_sizes


def size_of(protocol: Protocol) -> int:
    if protocol.design.items:
        return protocol.design.item_count
    return protocol.stopping.valid.per_cell if protocol.stopping.valid else largest_size(protocol)


def resized(protocol: Protocol, size: int) -> Protocol:
    """The same protocol with everything scaled: its replicates or records, and its looks. Its caps are lifted."""
    rule, old = protocol.stopping, size_of(protocol)
    looks = sorted({-(-look * size // old) for look in look_sizes(protocol)})
    by_records = counts_records(protocol)
    changes: dict[str, object] = {
        "looks": looks,
        "max_calls": None,
        "max_cost": None,
        "records": [1, looks[-1]] if by_records else None,
    }
    if unit := counted_unit(protocol):
        changes |= {"records": None, "units": {unit: rule.units[unit].model_copy(update={"size": looks[-1]})}}
    stopping = rule.model_copy(
        update={**changes, "valid": rule.valid and rule.valid.model_copy(update={"per_cell": size})}
    )
    design = protocol.design.model_copy(update={"replicates": None if by_records else looks[-1]})
    if (items := protocol.design.items) and items.found:
        more = items.model_copy(update={"found": items.found.model_copy(update={"count": size})})
        design = protocol.design.model_copy(update={"items": more})
        stopping = stopping.model_copy(update={"looks": None})
    return protocol.model_copy(update={"stopping": stopping, "design": design})


def least_enough(enough: Callable[[int], bool], start: int, farthest: int) -> int | None:
    """The least size that is enough, to within 1%, by doubling and then halving."""
    low, high = 0, start
    while not enough(high):
        if high >= farthest:
            return None
        low, high = high, min(2 * high, farthest)
    while high - low > max(1, high // 100):
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
