"""The page of caveats, from their wordings."""

from collections.abc import Iterator

from audit.caveats import built_in_wordings

from .markdown import plain, table


def page() -> Iterator[str]:
    yield "# Caveats"
    yield "A caveat stands beside a result. In `--json` it is a code with facts, whose names are in braces here."
    rows = ((f"`{code}`", plain(words)) for code, words in sorted(built_in_wordings().items()))
    yield table(("Code", "Says"), rows)
