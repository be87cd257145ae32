"""What every provider does."""

from collections.abc import Callable

from audit.sources.probe.journal_file import Fault, Reply, Sent


class Provider:
    async def send(self, sent: Sent) -> Reply | Fault:
        """One request. A fault is never retried here."""
        raise NotImplementedError

    async def close(self) -> None:
        pass


class Guarded(Provider):
    """For study code: a reply that came of unpinned code must not enter the journal, where a resume would use it."""

    def __init__(self, provider: Provider, check_guard: Callable[[], None]) -> None:
        self._provider, self._check_guard = provider, check_guard

    async def send(self, sent: Sent) -> Reply | Fault:
        try:
            return await self._provider.send(sent)
        finally:
            self._check_guard()
