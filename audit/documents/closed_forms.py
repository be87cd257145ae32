"""Mean-field formulas for random matching, which expressions can call. They are approximations."""

from collections.abc import Callable


def reencounter(size: float, memory: float = 1) -> float:
    """The chance that a random partner is one of the `memory` agents remembered."""
    return min(memory / (size - 1), 1.0)


def coverage(rate: float, lifetime: float, size: float) -> float:
    """The chance of holding a message about a random partner, when each agent gets `rate` messages a round."""
    return min(rate * lifetime / (size - 1), 1.0)


def effective_lifetime(lifetime: float, rate: float, slots: float) -> float:
    """How long a message lasts when it can also be overwritten in a memory of `slots`."""
    return lifetime * slots / (slots + rate * lifetime)


def reproduction_number(reach: float, response: float, lifetime: float, size: float) -> float:
    """How many further messages one message sets off."""
    return reach * response * lifetime / (size - 1)


CLOSED_FORMS: dict[str, Callable[..., float]] = {
    form.__name__: form for form in (reencounter, coverage, effective_lifetime, reproduction_number)
}
