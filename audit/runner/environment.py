"""The installed packages, which are recorded with each run and not pinned."""

import os
import platform
import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from audit import __version__
from audit.errors import RefusalError
from audit.store.entries import to_json

if TYPE_CHECKING:
    from audit.protocol.model import Protocol

_METADATA = re.compile(r"(?P<name>[^-]+)-(?P<version>[^-]+)(-.*)?\.(dist|egg)-info")


def installed_packages() -> dict[str, str]:
    """From the names of metadata folders, which is many times quicker than importlib.metadata."""
    packages: dict[str, str] = {}
    for folder in (folder for folder in sys.path if os.path.isdir(folder) and os.access(folder, os.R_OK)):
        for found in filter(None, map(_METADATA.fullmatch, os.listdir(folder))):
            packages.setdefault(_canonical(found["name"]), found["version"])
    return dict(sorted(packages.items()))


def _canonical(package: str) -> str:
    return package.lower().replace("_", "-").replace(".", "-")


def environment(others: Mapping[str, str] | None = None) -> bytes:
    """`others` are the versions of R and its packages, where an endpoint has used them."""
    system = f"{platform.system()} {platform.machine()}"
    python = platform.python_version()
    packages = {**installed_packages(), **(others or {})}
    return to_json({"audit": __version__, "python": python, "system": system, "packages": packages})


def require_packages(protocol: "Protocol") -> None:
    """A filed version may be a prefix: `2.1` admits 2.1.3."""
    wanted = protocol.environment.packages if protocol.environment else {}
    installed = {**installed_packages(), "python": platform.python_version()} if wanted else {}
    for name, version in wanted.items():
        found, version = installed.get(_canonical(name), "none"), version.removeprefix("==")
        if found != version and not found.startswith((f"{version}.", f"{version}+")):
            problem = f"{protocol.id} is filed for {name} {version}, and the installed version is {found}."
            how = "" if name == "python" else f" (pip install {name}=={version})"
            raise RefusalError("wrong-package", problem, f"Install the filed version{how}, or file an amendment.")
