"""The site that `make docs` builds."""

import re
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))

import _reference  # noqa: E402

from audit import __version__  # noqa: E402

_reference.write(HERE / "reference")

project = "audit"
release = __version__
extensions = ["myst_parser"]
myst_heading_anchors = 4
html_theme = "furo"
html_show_copyright = False


def add_navigation(app, page, source):
    """The lists of links in index.md are the site's navigation too, so a page that it omits fails the build."""
    if page != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        title = section.partition("\n")[0]
        entries = [f"{words} <{link}>" for words, link in re.findall(r"^- \[(.*)\]\((.*)\.md\)$", section, re.M)]
        if title == "Reference":
            entries += [f"reference/{name}" for name in _reference.PAGES]
        if entries:
            source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {title}", "", *entries, "```\n"])


def setup(app):
    app.connect("source-read", add_navigation)
