"""A summary of a study must not look cleaner because a later commit took entries away."""

from contextlib import suppress
from pathlib import Path

from audit.errors import InputError, RefusalError
from audit.store import layout
from audit.store.cache import Cached, git_folder
from audit.store.graph import entry_names


def require_nothing_reverted(root: Path) -> None:
    if not (git_dir := git_folder(root)):
        return
    # Asking git takes longer than the rest of `audit status`, so a clean answer is kept until something changes.
    state = _state(root, git_dir)
    cached = Cached(root, "whole", root, *state)
    if state and cached.recall(bool) is not None:
        return
    if lost := _lost(root):
        raise RefusalError(
            "entry-deleted",
            f"The ledger has lost {len(lost):,} of its committed entries, as after `git revert`, so this would leave "
            "out what they record.",
            "Bring them back with `audit repair`. To disown a run, then use `audit note RUN REASON --kind void`.",
        )
    if state and lost is not None and state == _state(root, git_dir):
        cached.keep(True)


def _state(root: Path, git_dir: Path) -> list[object]:
    """HEAD and the entries' names. Empty unless git's files give HEAD directly."""
    head = layout.read_file(git_dir, "HEAD") or b""
    if head.startswith(b"ref: "):
        # `git gc` moves a branch from its own file into the list of packed ones.
        branch = head[5:].strip().decode(errors="replace")
        place = layout.read_file(git_dir, branch) or layout.read_file(git_dir, "packed-refs")
        head = head + place if place else b""
    return [layout.sha256(head), (git_dir / "shallow").exists(), *entry_names(root)] if head else []


def _lost(root: Path) -> list[str] | None:
    """None if git cannot tell, which `verify` reports as not checked."""
    from audit.store.git import Repository
    from audit.store.history import History

    with suppress(InputError):
        if repository := Repository.find(root):
            history = History(repository)
            # Listed after the history was read, since another command may be adding to both.
            return list(history.lost({name.removesuffix(".json") for name in entry_names(root)}))
    return None
