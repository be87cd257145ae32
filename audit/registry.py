"""Finds methods, formats, sources and sections by name. A component's module is loaded when it is first used.

Components are entry points, the built-in ones too: the method `mean` is `mean` in the group `audit.methods`.
"""

from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from audit.errors import InputError, suggest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Kind = Literal["method", "format", "source", "section"]
OWN_DISTRIBUTION = "prereg-audit"


class Registered(NamedTuple):
    entry_point: "EntryPoint"
    distribution: str
    version: str


@cache
def _installed() -> dict[tuple[str, str], list[Registered]]:
    """Everything that claims each group and name."""
    from importlib.metadata import distributions

    found, seen = defaultdict(list), set()
    for package in distributions():
        # Parsing every package's metadata would take longer than most commands do.
        if "[audit." not in (package.read_text("entry_points.txt") or ""):
            continue
        metadata = package.metadata
        if metadata["Name"] not in seen:
            seen.add(metadata["Name"])
            for point in package.entry_points:
                found[point.group, point.name].append(Registered(point, metadata["Name"], metadata["Version"]))
    return dict(found)


def names(kind: Kind) -> list[str]:
    return [name for group, name in _installed() if group == f"audit.{kind}s"]


def find(kind: Kind, name: str) -> Registered | None:
    """No plug-in can take a built-in's place, and two plug-ins cannot share a name."""
    rivals = _installed().get((f"audit.{kind}s", name), [])
    rivals = [each for each in rivals if each.distribution == OWN_DISTRIBUTION] or rivals
    if len(rivals) > 1:
        problem = f"{' and '.join(each.distribution for each in rivals)} each have a {kind} called `{name}`."
        raise InputError("plugin-clash", problem, "Uninstall one of them.")
    return rivals[0] if rivals else None


@cache
def load(kind: Kind, name: str) -> Any:
    if not (found := find(kind, name)):
        raise InputError(f"unknown-{kind}", f"There is no {kind} `{name}`.", suggest(name, names(kind)))
    try:
        return found.entry_point.load()
    except Exception as error:
        problem = f"The {kind} `{name}` of {found.distribution} cannot be loaded: {error!r:.200}."
        raise InputError("plugin-broken", problem, f"Install {found.distribution} again.") from None


def plugin_files(name: str) -> list[Path]:
    """The file of this name in each plug-in's package, such as its `errata.toml`."""
    claims = (each for rivals in _installed().values() for each in rivals if each.distribution != OWN_DISTRIBUTION)
    packages = dict.fromkeys(each.entry_point.module.partition(".")[0] for each in claims)
    folders = (folder for spec in map(find_spec, packages) if spec for folder in spec.submodule_search_locations or ())
    return [file for folder in folders if (file := Path(folder, name)).is_file()]
