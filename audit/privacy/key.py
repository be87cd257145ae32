"""The study's secret key, which stays out of git, and the pseudonyms and digests that it makes."""

import hmac
import os
import secrets
from collections.abc import Collection
from pathlib import Path

from audit.errors import RefusalError
from audit.store.disk import replace, write_durably
from audit.store.entries import Progress
from audit.store.git import Repository
from audit.store.ledger import Ledger

VARIABLE = "AUDIT_KEY_FILE"
PSEUDONYM = r"id-[0-9a-f]{24}"
_SHORTEST = 32


class Key:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def _keyed(self, purpose: str, text: str) -> str:
        return hmac.digest(self._secret, f"{purpose}\0{text}".encode(errors="surrogatepass"), "sha256").hex()

    @property
    def fingerprint(self) -> str:
        return self._keyed("fingerprint", "")

    def pseudonym(self, identifier: str) -> str:
        return f"id-{self._keyed('id', identifier.strip())[:24]}"

    def digest(self, sha256: str) -> str:
        """In place of a file's own digest, with which a guess at its content could be confirmed."""
        return self._keyed("file", sha256)


def key_file(repository: Repository) -> Path:
    """Beside git's own files: worktrees share it, and neither `git add` nor `git clean` reaches it."""
    return Path(os.environ.get(VARIABLE) or repository.common_dir.resolve() / "audit" / "pseudonyms.key")


def present_key(repository: Repository) -> Key | None:
    if not (file := key_file(repository)).is_file():
        return None
    if len(secret := file.read_bytes().strip()) < _SHORTEST:
        raise RefusalError("key-lost", f"{file} is too short to be a key.", "Restore it from your backup.")
    return Key(secret)


def sources_of(ledger: Ledger) -> set[str]:
    """The digests, plain or keyed, of the files whose data a run has taken."""
    return {digest for run in ledger.started.values() if run.latest for digest in run.latest.sources}


def as_recorded(repository: Repository, digests: list[str], recorded: Collection[str]) -> list[str]:
    """Files' digests, each in its keyed form if that is the one recorded."""
    key = present_key(repository)
    return [key.digest(own) if key and own not in recorded and key.digest(own) in recorded else own for own in digests]


def required_key(repository: Repository, fingerprint: str) -> Key:
    """The key that made some pseudonyms."""
    key, file = present_key(repository), key_file(repository)
    if key and key.fingerprint == fingerprint:
        return key
    state = f"{file} is another key" if key else f"it is not at {file}"
    raise RefusalError(
        "key-lost",
        f"The pseudonyms and digests were made with a key that git does not hold, and {state}.",
        f"Put it there from your backup, or name its file in {VARIABLE}. Without it no identifier can be matched "
        "again. For new runs only, 32 random characters in that file start a new key.",
    )


def key_for_import(repository: Repository, ledger: Ledger, before: Progress | None, *, identifiers: bool) -> Key:
    """A new key is made only where it breaks no link between one person's records."""
    if before and before.key:
        return required_key(repository, before.key)
    if key := present_key(repository):
        return key
    used = [run.latest.key for run in ledger.started.values() if run.latest and run.latest.key]
    if used and identifiers:
        return required_key(repository, used[-1])
    secret = secrets.token_hex(32).encode()
    if not used:
        (file := key_file(repository)).parent.mkdir(parents=True, exist_ok=True)
        (draft := file.with_name(f".{file.name}.draft")).touch(0o600)
        write_durably(draft, secret + b"\n")
        replace(draft, file)
    return Key(secret)
