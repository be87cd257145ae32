"""The errata of this version and of its plug-ins. Reading them loads no component."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from audit import registry
from audit.errors import InputError
from audit.store.entries import Filing, Used

STANDING = "core/standing"  # the rule of standing, as a component
_FILE = "errata.toml"


class Erratum(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    component: str  # such as `method/rate` or `core/judge`
    revision: int  # the component's first revision without the fault
    affects: str  # the cases, in words
    cause: str
    last_release: str  # the last with the fault
    # These narrow what it can excuse. `only` has a pattern for some keys of the protocol, or of an `endpoint.`.
    only: dict[str, str] = {}
    caveat: str | None = None  # a code that today's result then carries
    marked: bool = False  # only in runs where the fix calls `mark` with this id


class _Errata(Struct, forbid_unknown_fields=True):
    erratum: list[Erratum] = []


def _read(file: Path) -> list[Erratum]:
    try:
        return msgspec.toml.decode(file.read_bytes(), type=_Errata).erratum
    except msgspec.DecodeError as error:
        raise InputError("plugin-broken", f"{file}: {error}.", "Tell its authors.") from None


@cache
def built_in() -> list[Erratum]:
    return _read(Path(__file__).parent.parent / _FILE)


@cache
def of_plugins() -> list[Erratum]:
    return [erratum for file in registry.plugin_files(_FILE) for erratum in _read(file)]


def known_for(filing: Filing) -> list[Erratum]:
    """Plug-ins are looked for only if the filing has one."""
    return [*built_in(), *(of_plugins() if any(used.distribution for used in filing.components.values()) else ())]


def core_revision(component: str) -> int:
    return max((erratum.revision for erratum in built_in() if erratum.component == component), default=1)


def since(filing: Filing, *later: Mapping[str, Used]) -> list[Erratum]:
    """Errata newer than a filing's components, and than those that later steps of its run used.

    Format 1 lists no components, so any erratum may concern it.
    """

    def is_newer(erratum: Erratum) -> bool:
        used = [each[erratum.component].revision for each in (filing.components, *later) if erratum.component in each]
        listed = bool(used) or filing.format == 1
        return listed and erratum.revision > max(used, default=1)

    return list(filter(is_newer, known_for(filing)))
