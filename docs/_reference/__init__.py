"""Writes the reference from the source.

Each build of the site writes `PAGES` afresh, and git ignores them. `PARTS` stand inside committed pages, so that other
pages can link to them: `python -m docs._reference` writes those.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from . import caveats, interfaces, keys, methods

DOCS = Path(__file__).parents[1]
PAGES = {"commands": interfaces.commands, "python": interfaces.python_api, "caveats": caveats.page}
PARTS = {"keys.md": keys.sections, "methods.md": methods.sections, "expressions.md": methods.functions}


def write(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.md"):
        stale.unlink()
    for name, page in PAGES.items():
        (folder / f"{name}.md").write_text(_joined(page()) + "\n", encoding="utf-8")


def regenerated(page: str) -> str:
    before, _, after = re.split("<!-- generated -->|<!-- end -->", (DOCS / page).read_text(encoding="utf-8"))
    return f"{before}<!-- generated -->\n{_joined(PARTS[page]())}\n<!-- end -->{after}"


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))
