"""The components that a protocol uses, with their revisions."""

from collections.abc import Mapping
from typing import cast

from audit import registry
from audit.corrections.errata import STANDING, core_revision
from audit.errors import InputError
from audit.protocol.model import Protocol
from audit.store.entries import Used

# Parts of the tool itself that have revisions. Those of the first kind make verdicts.
JUDGING = ("core/expressions", "core/judge", "core/stopping")
FILING = "core/filing"


class UnavailableError(InputError):
    """A filing needs a plug-in or a version that is not installed. That is no fault of the study."""


def installed(component: str) -> Used | None:
    kind, _, name = component.partition("/")
    if kind == "core":
        return Used(revision=core_revision(component))
    if not (found := registry.find(cast(registry.Kind, kind), name)):
        return None
    used = Used(revision=registry.load(cast(registry.Kind, kind), name).revision)
    if found.distribution != registry.OWN_DISTRIBUTION:
        used.distribution, used.version = found.distribution, found.version
    return used


def _used(names: list[str]) -> dict[str, Used]:
    return {name: used for name in sorted(set(names)) if (used := installed(name))}


def for_judging(protocol: Protocol) -> dict[str, Used]:
    methods = (f"method/{endpoint.method}" for endpoint in protocol.endpoints.values())
    return _used([*JUDGING, *methods, *(f"section/{name}" for name in protocol.sections)])


def for_acquiring(protocol: Protocol) -> dict[str, Used]:
    """Looks are judgements too."""
    own = _used([f"source/{protocol.acquire.name}", STANDING])
    return own | (for_judging(protocol) if protocol.stopping.sequential else {})


def for_filing(protocol: Protocol) -> dict[str, Used]:
    return for_judging(protocol) | for_acquiring(protocol) | _used([FILING])


def require_installed(protocol: str, components: Mapping[str, Used]) -> None:
    for component, then in components.items():
        now, what = installed(component), "{} `{}`".format(*component.partition("/")[::2])
        if not now or now.distribution != then.distribution:
            owner = f"{then.distribution} {then.version}" if then.distribution else "a newer version of audit"
            raise UnavailableError("missing-plugin", f"{protocol} uses the {what} of {owner}.", "Install that.")
        if now.revision < then.revision:
            problem = f"{protocol} uses revision {then.revision} of the {what}, and {now.revision} is installed."
            raise UnavailableError("newer-component", problem, f"Upgrade {then.distribution or 'audit'}.")
