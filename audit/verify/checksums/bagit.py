"""Checks a BagIt folder (RFC 8493): every manifest holds, and each payload manifest lists the whole payload."""

import re
from pathlib import Path

from audit.errors import InputError
from audit.verify.checksums.dialects import from_bagit
from audit.verify.checksums.lines import Manifest
from audit.verify.checksums.manifest import LARGEST_MANIFEST, ManifestCheck, compare, read_limited, unlisted


def check_bag(bag: Path) -> ManifestCheck:
    if not any(bag.glob("manifest-*.txt")):
        raise InputError("no-manifest", f"The bag {bag} has no manifest-*.txt.", "Get the whole bag again.")
    declared = re.search(rb"(?m)^Tag-File-Character-Encoding: *([\w-]+)", read_limited(bag / "bagit.txt", 1 << 20))
    encoding = declared[1].decode() if declared else "utf-8"
    checks, faults = [], []
    for file in sorted([*bag.glob("manifest-*.txt"), *bag.glob("tagmanifest-*.txt")]):
        try:
            text = read_limited(file, LARGEST_MANIFEST).decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise InputError("bad-encoding", f"{file} cannot be read as {encoding}.", "Get the bag again.") from None
        manifest = Manifest(from_bagit(text.replace("\r\n", "\n")))
        checks.append(compare(manifest, file, str(bag)))
        faults += checks[-1].faults
        if file.name.startswith("manifest-"):
            faults += [fault for fault in unlisted(manifest, file, str(bag)) if str(fault.file).startswith("data/")]
    return ManifestCheck(
        ok=not faults,
        base=str(bag),
        algorithms=sorted({name for check in checks for name in check.algorithms}),
        listed=sum(check.listed for check in checks),
        matched=sum(check.matched for check in checks),
        faults=list(dict.fromkeys(faults)),
    )
