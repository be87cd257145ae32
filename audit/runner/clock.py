"""The clock for time limits. It stands still while the process does, as after Ctrl-Z or under a laptop's lid."""

import threading
import time
from functools import cache

_BEAT = 0.05
_LONGEST_BEAT = 0.25


class _Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last = time.monotonic()
        self._seconds = 0.0
        threading.Thread(target=self._beat, daemon=True).start()

    def _beat(self) -> None:
        while True:
            threading.Event().wait(_BEAT)
            self.read()

    def read(self) -> float:
        with self._lock:
            now = time.monotonic()
            self._seconds += min(now - self._last, _LONGEST_BEAT)
            self._last = now
            return self._seconds


_clock = cache(_Clock)


def awake() -> float:
    """Seconds, from an arbitrary start."""
    return _clock().read()
