"""Many pieces of work at once, in bounded memory."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from audit.sources.probe.caller import Caller

T = TypeVar("T")


async def in_lanes(work: Callable[[T], Awaitable[None]], items: Iterable[T], lanes: int, caller: Caller) -> None:
    """A fixed number of tasks share the items. An error ends its own lane, and halts the caller."""
    shared = iter(items)

    async def lane() -> None:
        try:
            for item in shared:
                await work(item)
        except BaseException as error:
            caller.halt(error)

    await (lane() if lanes == 1 else asyncio.gather(*(lane() for _ in range(lanes))))
