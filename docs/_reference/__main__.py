from . import DOCS, PARTS, regenerated

for page in PARTS:
    (DOCS / page).write_text(regenerated(page), encoding="utf-8", newline="\n")
