"""The git attributes that keep a study's hashed bytes exact, and let its manifest merge."""

from pathlib import Path

from audit.store import layout

_EXACT = "-text -filter -ident -working-tree-encoding"
ATTRIBUTES = ".gitattributes"
_RULES = {
    ATTRIBUTES: f"/{layout.HASHES} {_EXACT} merge=union\n",
    f"ledger/{ATTRIBUTES}": f"* {_EXACT}\n",
    f"protocols/{ATTRIBUTES}": f"*.yaml {_EXACT}\n",
}


def attribute_files(root: Path) -> dict[str, bytes]:
    """Each attributes file as it should be: the user's own lines, and ours."""
    return {path: with_our_rule(path, layout.read_file(root, path) or b"") for path in _RULES}


def with_our_rule(path: str, content: bytes) -> bytes:
    rule = _RULES[path].encode()
    if rule.strip() in content.splitlines():
        return content
    return content + (b"\n" if content and not content.endswith(b"\n") else b"") + rule
