"""Writes the reference pages from the source. Each build of the site writes them afresh, and git ignores them."""

from pathlib import Path

from . import codes, interfaces, keys

PAGES = {
    "commands": interfaces.commands,
    "python": interfaces.python_api,
    "keys": keys.page,
    "errors": codes.errors,
    "caveats": codes.caveats,
}


def write(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, page in PAGES.items():
        (folder / f"{name}.md").write_text("\n\n".join(filter(None, page())) + "\n", encoding="utf-8")
