"""A second verifier, written from docs/format.md with the standard library. It prints each fault."""

import json
import sys
from hashlib import sha256
from pathlib import Path

OBJECTS = ("document", "resolved", "checklist", "rationale", "environment", "tables", "custom", "token")
ENTRIES = ("filing", "start", "close", "about", "reuses", "repeats")


def seeds(start, count):
    """The seeds of the first `count` slots of a first run."""
    key = sha256(str(start["seed"]).encode()).digest()
    a, b = int.from_bytes(key[:4], "big") | 1, int.from_bytes(key[4:8], "big")
    mixed = ((x ^ x >> 16) * 0x45D9F3B & 0x7FFFFFFF for x in (slot * a + b & 0x7FFFFFFF for slot in range(count)))
    return {x ^ x >> 15 for x in mixed}


def joined(study, parts):
    files = (study / "ledger/objects" / part[:2] / part for part in parts)
    return b"".join(file.read_bytes() for file in files if file.is_file())


def faults(study):
    entries = {file.stem: json.loads(file.read_bytes()) for file in study.glob("ledger/entries/*/*.json")}
    ancestors, listed, closed = {}, {}, set()
    while ready := [
        (e["time"], d) for d, e in entries.items() if d not in ancestors and {*e.get("parents", ())} <= {*ancestors}
    ]:
        entry = entries[digest := min(ready)[1]]
        ancestors[digest] = {each for parent in entry.get("parents", ()) for each in (parent, *ancestors[parent])}
        if entry["format"] not in (1, 2) or not {entry[key] for key in ENTRIES if key in entry} <= ancestors[digest]:
            yield f"{digest} is in another format, or names an entry that is not before it"
        listed[f"ledger/entries/{digest[:2]}/{digest}.json"] = digest
        parts = entry.get("parts", {})
        named = {*(entry[key] for key in OBJECTS if key in entry), *entry.get("pins", {}).values()}
        if entry["kind"] in ("tryout", "tried"):
            named = {entry["records"]} if "records" in entry else set()
        for frozen in named.difference(parts).union(*parts.values()):
            listed[f"ledger/objects/{frozen[:2]}/{frozen}"] = frozen
        if any(sha256(joined(study, each)).hexdigest() != whole for whole, each in parts.items()):
            yield f"{digest} lists parts that do not make up their file"
        if entry["kind"] == "filing":
            listed[f"protocols/{entry['protocol']}.yaml"] = entry["document"]
        if entry["kind"] == "close" and entry["start"] not in closed and not entry.get("hashed"):
            closed.add(entry["start"])
            filing = entries[(start := entries[entry["start"]])["filing"]]
            folder = f"ledger/runs/{filing['protocol']}-{entry['start'][:12]}"
            files = {name: file["sha256"] for name, file in entry.get("files", {}).items()}
            listed |= {f"{folder}/{name}": whole for name, whole in files.items() if whole not in parts}
            if files.get("records.jsonl") in parts:
                lines = joined(study, parts[files["records.jsonl"]]).splitlines()
            else:
                lines = (study / folder / "records.jsonl").read_bytes().splitlines() if entry.get("records") else []
            fixed = entry["ending"] == "complete" and start["attempt"] == 1 and not entry.get("looks")
            used = {
                json.loads(line)["seed"] for line in lines if fixed and filing["source"] not in ("external", "reuse")
            }
            if len(lines) != entry.get("records", 0) or used != seeds(start, len(used)):
                yield f"{folder} does not have its records, or its seeds"
    yield from (f"{digest} follows a missing entry" for digest in entries.keys() - ancestors.keys())
    for path, digest in listed.items():
        if not (study / path).is_file() or sha256((study / path).read_bytes()).hexdigest() != digest:
            yield f"{path} is missing or changed"
    if {*(study / "HASHES.txt").read_text().splitlines()} != {f"{digest}  {path}" for path, digest in listed.items()}:
        yield "HASHES.txt does not match the entries"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
