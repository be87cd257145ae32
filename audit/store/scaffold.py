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
    files = {}
    for path, rule in _RULES.items():
        present = layout.read_file(root, path) or b""
        if rule.strip().encode() not in present.splitlines():
            present += (b"\n" if present and not present.endswith(b"\n") else b"") + rule.encode()
        files[path] = present
    return files


def without_our_rule(path: str, content: bytes) -> list[bytes]:
    return [line for line in content.splitlines() if line != _RULES[path].strip().encode()]
